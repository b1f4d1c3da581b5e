//! Servers and databases, directly and behind their usual start scripts.

use super::row::{Remedy, Row, Work, row};
use libc::{SIGINT, SIGQUIT, SIGUSR1, SIGWINCH};

const NGINX: &str = "exec nginx -g 'daemon off;'";
const APACHE: &str = ". /etc/apache2/envvars\nmkdir -p $APACHE_RUN_DIR\nexec apache2 -DFOREGROUND";
const HAPROXY: &str = "exec haproxy -W -db -f /etc/haproxy/haproxy.cfg";
const FPM: &str = "LISTEN=8080 exec php-fpm -F -y fpm.conf";

const fn php(name: &'static str, script: &'static str) -> Row {
    let client = "SCRIPT_FILENAME=/tmp/index.php REQUEST_METHOD=GET cgi-fcgi -bind -connect 127.0.0.1:8080";
    row(name, script).works("php-fpm", Work::Request(client)).prepare(
        r#"ln -s /usr/sbin/php-fpm[0-9]* bin/php-fpm
        echo '<?php echo file_get_contents("http://127.0.0.1:9999/");' >index.php
        mkdir fpm.d
        echo 'process_control_timeout = 60' >fpm.d/drain.conf"#,
    )
}

const fn rack(name: &'static str, script: &'static str, app: &'static str) -> Row {
    row(name, script).serves(app).prepare(
        r#"echo 'require "net/http"; run proc { [200, {}, [Net::HTTP.get("127.0.0.1", "/", 9999)]] }' >config.ru
        echo 'worker_processes 2' >unicorn.rb"#,
    )
}

const fn tomcat(name: &'static str, script: &'static str) -> Row {
    row(name, script).serves("java").prepare(
        "cd tomcat
        home=/usr/share/tomcat10
        mkdir bin logs temp
        cp $home/etc/catalina.properties conf
        cp $home/bin/*.sh $home/bin/*.jar bin
        ln -s $home/lib .
        echo CATALINA_OPTS=-XX:TieredStopAtLevel=1 >bin/setenv.sh
        javac -J-XX:TieredStopAtLevel=1 -Xlint:all -Werror -cp lib/servlet-api.jar \
            -d webapps/ROOT/WEB-INF/classes Work.java",
    )
}

const fn postgres(name: &'static str, script: &'static str) -> Row {
    row(name, script)
        .works("postgres", Work::Data("pg/psql -h 127.0.0.1 -U postgres -c 'create table work as select 1'"))
        .prepare(
            r#"ln -s "$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)" pg
            install -d -o postgres /run/postgresql /run/data
            gosu postgres pg/initdb --no-sync --no-locale --auth trust /run/data"#,
        )
        .check("pg/pg_controldata /run/data | grep 'state: *shut down$'")
}

const fn celery(name: &'static str, script: &'static str) -> Row {
    // Its first line asks for whichever python3 is on the PATH.
    row(name, script)
        .works("python3", Work::Task("Warm shutdown"))
        .prepare("ln -s /usr/bin/python3 bin")
        .check("grep finished result")
}

pub const SERVERS: &[Row] = &[
    row("nginx", NGINX).serves("nginx").exits(0),
    row("nginx in a script", "nginx -g 'daemon off;'\nsay next").bash().serves("nginx").exits(0),
    row("nginx as a daemon", "nginx\ntail -f /var/log/nginx/error.log").serves("nginx"),
    row("nginx sent QUIT", NGINX)
        .serves("nginx")
        .sent(SIGQUIT)
        .options(&["--pre-stop", "say pre-stop"])
        .then(&["pre-stop"])
        .exits(0),
    row("service nginx", "service nginx start && tail -f /var/log/nginx/error.log").serves("nginx"),
    row("apache", APACHE).serves("apache2").exits(0),
    row("apache sent WINCH", APACHE).serves("apache2").sent(SIGWINCH).exits(0),
    row("apachectl", "exec apachectl -D FOREGROUND").serves("apache2").exits(0),
    row("apachectl sent WINCH", "exec apachectl -D FOREGROUND").serves("apache2").sent(SIGWINCH).exits(0),
    row("service apache2", "service apache2 start && tail -f /dev/null").serves("apache2"),
    row("haproxy", "exec haproxy -f /etc/haproxy/haproxy.cfg").serves("haproxy").exits(0),
    row("haproxy with a master", HAPROXY).serves("haproxy").exits(0),
    row("haproxy sent USR1", HAPROXY).serves("haproxy").sent(SIGUSR1).exits(0),
    php("php-fpm", FPM).exits(0),
    php("php-fpm sent QUIT", FPM).sent(SIGQUIT).exits(0),
    // process_control_timeout is 0 by default, so the master follows its QUIT to the workers with TERM at once.
    php("php-fpm as it comes", "rm fpm.d/drain.conf\nLISTEN=8080 exec php-fpm -F -y fpm.conf")
        .remedy(Remedy::Script(FPM))
        .exits(0),
    // With that default the request survives only if php-fpm outlives nginx.
    php(
        "php-fpm behind nginx",
        "rm fpm.d/drain.conf\nLISTEN=127.0.0.1:9000 php-fpm -D -y fpm.conf\nnginx -g 'daemon off;'",
    )
    .works("nginx", Work::Request("curl -sS 127.0.0.1:8080/php"))
    .exits(0),
    rack("unicorn", "exec unicorn -c unicorn.rb -E none", "unicorn").exits(0),
    rack("puma", "exec puma -p 8080", "puma").exits(143),
    rack("puma with workers", "puma -p 8080 -w 2\nsay next", "puma"),
    row("gunicorn", "exec gunicorn -b :8080 -w 2 web").serves("gunicorn").exits(0),
    row("gunicorn into tee", "gunicorn -b :8080 -w 2 web 2>&1 | tee log")
        .serves("gunicorn")
        .check("grep 'Shutting down: Master' log")
        .exits(0),
    row(
        "gunicorn behind nginx",
        "gunicorn -b 127.0.0.1:8000 web &\nuntil ss -ltn | grep -q :8000; do sleep .1; done\nnginx -g 'daemon off;'",
    )
    .works("nginx", Work::Request("curl -sS 127.0.0.1:8080/gunicorn"))
    .exits(0),
    row("uvicorn", "uvicorn --host 0.0.0.0 --port 8080 --lifespan off web:asgi").serves("uvicorn").exits(0),
    // uWSGI 2.0 has no signal for a graceful stop: TERM reloads it, and INT and QUIT kill its workers.
    row("uwsgi", "exec uwsgi_python3 --http-socket :8080 --master -p 2 -w web")
        .serves("uwsgi")
        .remedy(Remedy::Script(
            "exec uwsgi_python3 --http-socket :8080 --master -p 2 -w web \
            --hook-master-start 'unix_signal:15 gracefully_kill_them_all'",
        ))
        .exits(0),
    row("uwsgi --die-on-term", "exec uwsgi_python3 --http-socket :8080 --master -p 2 -w web --die-on-term")
        .serves("uwsgi")
        .remedy(Remedy::Options(&["--port", "8080"]))
        .exits(0),
    tomcat("catalina.sh run", "exec tomcat/bin/catalina.sh run").exits(143),
    tomcat("catalina.sh start", "tomcat/bin/startup.sh && tail -f tomcat/logs/catalina.out"),
    row("mysqld_safe", "exec mysqld_safe --defaults-file=/tmp/my.cnf")
        .works("mariadbd", Work::Data("mariadb -e 'create database d; create table d.work as select 1'"))
        .prepare("install -d -o mysql /run/mysqld /run/data")
        .check("grep 'Shutdown complete' /run/data/log.err; [ $(grep -c 'ready for conn' /run/data/log.err) = 1 ]")
        .exits(0),
    postgres("postgres sent INT", "exec gosu postgres pg/postgres -D /run/data").sent(SIGINT).exits(0),
    postgres("pg_ctl", "su postgres -c 'pg/pg_ctl -D /run/data -w start'\ntail -f /dev/null"),
    row("service redis-server", "service redis-server start && tail -f /dev/null")
        .works("redis-server", Work::Data("redis-cli set work finished | grep OK"))
        .check("grep finished /var/lib/redis/dump.rdb"),
    row("redis beside an app", "redis-server &\nclient 6379").client().exits(7),
    row("redis as a daemon", "redis-server --daemonize yes\nexec client 6379").client().exits(7),
    celery(
        "celery",
        "redis-server --daemonize yes\nexec celery -A tasks worker -c 1 --without-mingle --without-gossip",
    )
    .exits(0),
    celery(
        "celery in a script",
        "redis-server >log &\ncelery -A tasks worker -c 1 --without-mingle --without-gossip",
    )
    .bash()
    .exits(0),
    // The image is built on php-fpm's, and has inherited its STOPSIGNAL. `app` catches QUIT, so client.py stands in.
    row("app sent QUIT", "exec client 9999").client().sent(SIGQUIT).exits(7),
];
