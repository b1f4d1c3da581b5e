# shellcheck shell=bash disable=SC2016,SC2154 # single quotes are for the container, and the caller sets work
# The core cases: what drainit must do on every kernel, CPU and engine. They run in bash or BusyBox's sh.
# The caller sources this, calls `core_cases`, and provides:
#   contain ARGS...   runs /drainit ARGS as PID 1 in the files of root.sh, with its own loopback and 64 MiB
#   send SIGNAL       signals that PID 1. `contain` is the background job $job
#   $work             a folder

start() {
    rm -f "$work/stdout" && mkfifo "$work/stdout"
    contain "$@" >"$work/stdout" 2>"$work/stderr" </dev/null &
    job=$! stdout=
    exec 3<"$work/stdout"
}

# Reads stdout up to a line that matches the pattern.
await() {
    while read -r -t 60 line <&3; do
        stdout="$stdout$line; "
        # shellcheck disable=SC2254 # a pattern
        case $line in $1) return ;; esac
    done
    # Either stdout has ended, or the case is stuck.
    send KILL 2>/dev/null
    return 1
}

# Starts drainit, and asks for a stop when the app is ready.
stop() {
    start "$@" && await ready && send TERM
}

# ends CODE STDOUT STDERR. The last two are patterns, and each line of stdout ends with a semicolon.
ends() {
    await 'a line that never comes'
    wait "$job"
    code=$? stderr=$(cat "$work/stderr")
    # shellcheck disable=SC2254 # patterns
    case "$code|${stdout% }|$stderr" in $1\|$2\|$3) return ;; esac
    printf 'wanted %s | %s | %s\ngot    %s | %s| %s\n' "$1" "$2" "$3" "$code" "$stdout" "$stderr"
    return 1
}

drained='ready; got TERM; done;'

exits_as_the_app_did() {
    start -- sh -c 'exit 42'
    ends 42 '' ''
}

exits_as_a_crashed_app_did() {
    start -- sh -c 'kill -SEGV $$'
    ends 139 '' '*SIGSEGV*'
}

names_a_missing_command() {
    start -- /missing
    ends 127 '' "drainit: can't run*/missing*"
}

reaps_an_orphan() {
    start -- sh -c 'pid=$(/bin/true & echo $!); while [ -e /proc/$pid ]; do /bin/sleep 0.1; done; echo reaped'
    ends 0 'reaped;' ''
}

forwards_a_real_time_signal() {
    start -- sh -c 'trap "exit 40" 40; echo ready; while :; do /bin/sleep 0.1; done' && await ready && send 40
    ends 40 'ready;' ''
}

# drainit has a handler for this one, and each CPU has its own way back from a handler.
forwards_the_signal_of_a_fault() {
    start -- sh -c 'trap "exit 11" SEGV; echo ready; while :; do /bin/sleep 0.1; done' && await ready && send SEGV
    ends 11 'ready;' ''
}

forwards_a_reload_through_a_shell() {
    start -- sh -c '/app; echo next' && await ready && send HUP && await 'got HUP' && send TERM
    ends 7 'ready; got HUP; got TERM; done;' ''
}

stops_an_app_behind_a_shell() {
    stop -- sh -c '/app; echo next'
    ends 7 "$drained" ''
}

# As systemd stops a service.
stops_on_term_followed_by_cont() {
    stop -- sh -c '/app; echo next' && send CONT 2>/dev/null
    ends 7 "$drained" ''
}

stops_an_app_behind_a_program_that_only_waits() {
    stop -- time -o /dev/null /app
    ends 7 "$drained" ''
}

stops_what_the_command_left() {
    start -- sh -c 'trap "exit 3" USR1; /app & wait' && await ready && send USR1
    ends 3 "$drained" ''
}

keeps_a_daemons_last_line_in_a_pipeline() {
    start -- sh -c '/bin/syslogd -n -O - | /bin/cat; echo next' && await '*started*' && send TERM
    ends 143 '*syslogd exiting;' ''
}

kills_at_the_deadline() {
    stop --deadline 1s -- sh -c 'trap "" TERM; echo ready; exec /bin/sleep 100'
    ends 137 'ready;' 'drainit: killed *'
}

runs_the_hooks() {
    stop --pre-stop 'echo before' --post-stop 'echo after' --post-stop-time 20s --deadline 60s -- /app
    ends 7 'ready; before; got TERM; done; after;' ''
}

fails_readiness_and_waits_for_a_connection() {
    stop --ready 8081 --port 8080 --deadline never -- sh -c '/client 4>&1 & exec /bin/httpd -f -p 8080'
    ends 143 'ready; not ready; still connected;' ''
}

glutton='/bin/dd if=/dev/zero of=/dev/null bs=200M count=1'

explains_an_oom_kill() {
    start -- sh -c "exec $glutton"
    ends 137 '' '*OOM*64 MiB*'
}

explains_an_oom_kill_behind_a_shell() {
    start --log-format json -- sh -c "$glutton; exit \$?"
    ends 137 '' '*"cause":"oom"*'
}

tells_a_kill_9_from_an_oom_kill() {
    start --log-format json -- sh -c 'kill -9 $$'
    ends 137 '' '*"cause":"signalled"*'
}

core_cases() {
    failed=0
    for name in exits_as_the_app_did exits_as_a_crashed_app_did names_a_missing_command reaps_an_orphan \
        forwards_a_real_time_signal forwards_the_signal_of_a_fault forwards_a_reload_through_a_shell \
        stops_an_app_behind_a_shell stops_on_term_followed_by_cont stops_an_app_behind_a_program_that_only_waits \
        stops_what_the_command_left keeps_a_daemons_last_line_in_a_pipeline \
        kills_at_the_deadline runs_the_hooks fails_readiness_and_waits_for_a_connection explains_an_oom_kill \
        explains_an_oom_kill_behind_a_shell tells_a_kill_9_from_an_oom_kill; do
        if "$name"; then echo "ok      $name"; else echo "FAILED  $name" && failed=$((failed + 1)); fi
    done
    echo "core cases: $failed failed"
    [ "$failed" = 0 ]
}
