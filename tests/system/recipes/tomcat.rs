//! Tomcat, stopped by its own command. It drops its shutdown hook as it obeys,
//! so a signal after that ends the JVM at once.

use std::fs;
use std::time::Duration;
use support::Outcome;
use support::recipes::host::{Host, classes, wait_for_port};

const WEB_XML: &str = "<web-app><listener><listener-class>Cleanup</listener-class></listener></web-app>";

fn stop(argv: &[&str]) -> Outcome {
    let host =
        Host::for_recipe("tomcat").with("CATALINA_HOME", "/usr/share/tomcat10").with("CATALINA_BASE", ".");
    let sandbox = &host.sandbox;
    sandbox.install("/usr/share/tomcat10/bin/catalina.sh".as_ref(), "catalina.sh");
    sandbox.write("conf/server.xml", sandbox.read("bin/server.xml"));
    sandbox.write("webapps/ROOT/WEB-INF/web.xml", WEB_XML);
    for class in ["Cleanup.class", "Pause.class"] {
        sandbox.write(
            &format!("webapps/ROOT/WEB-INF/classes/{class}"),
            fs::read(classes().join(class)).unwrap(),
        );
    }
    let mut tomcat = host.start(argv);
    wait_for_port(&mut tomcat, 8005);
    tomcat.stop()
}

#[test]
fn no_signal_lands_in_the_shutdown_and_the_stop_ends_with_tomcat() {
    let outcome = stop(&["CLEANUP_MS=3000", "entrypoint.sh"]);
    // A JVM that got the signal exits 143.
    assert_eq!((outcome.code, &*outcome.stdout), (0, "cleanup began\ncleanup finished\n"), "{outcome:#?}");
    assert!(outcome.took < Duration::from_secs(25), "it sat out the delay: {outcome:#?}");
}

#[test]
fn control_without_the_delay_the_signal_cuts_the_shutdown_short() {
    // The hook's exit races the start of the shutdown. The loop settles the race.
    let hook = "catalina.sh stop; for i in $(seq 400); do [ -e closing ] || sleep .05; done";
    let outcome = stop(&[
        "CLEANUP_MS=60000",
        "drainit",
        "--deadline",
        "60s",
        "--pre-stop",
        hook,
        "--",
        "catalina.sh",
        "run",
    ]);
    assert_eq!((outcome.code, &*outcome.stdout), (143, "cleanup began\n"), "{outcome:#?}");
}
