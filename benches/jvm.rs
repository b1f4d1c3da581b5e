//! What one check of a JVM's tasks costs, by the number of its threads, and how soon the signal follows the last task.

use crate::timed::{cpu_time, millis};
use crate::{Effort, table};
use std::fs;
use std::time::{Duration, SystemTime};
use support::jvm::{JAVA, Shop, assert_finished};
use support::stress::tiny::children;

/// The JVM's two threads that write a dump.
fn dumping_threads(jvm: i32) -> Vec<i32> {
    let threads = fs::read_dir(format!("/proc/{jvm}/task")).unwrap().map(|entry| entry.unwrap().path());
    let dumps = |name: String| ["VM Thread\n", "Attach Listener\n"].contains(&name.as_str());
    let threads = threads.filter(|path| fs::read_to_string(path.join("comm")).is_ok_and(dumps));
    threads.map(|path| path.file_name().unwrap().to_str().unwrap().parse().unwrap()).collect()
}

/// For how long each check has stopped the app's threads, in milliseconds, by the JVM's own log.
fn pauses(host: &Shop) -> Vec<f64> {
    let log = host.sandbox.read("pauses");
    let lines = log.lines().filter(|line| line.contains("\"PrintThreads\""));
    lines
        .filter_map(|line| Some(line.split_once("Total: ")?.1.split_once(' ')?.0.parse::<f64>().ok()? / 1e6))
        .collect()
}

fn measure(host: &Shop, threads: usize, time: Duration) -> [f64; 5] {
    let java =
        format!("{JAVA} -Xlog:safepoint:file=pauses::filecount=0 com.shop.Shop scheduled none {threads}");
    let mut run = host.serve(&format!("drainit -v --deadline 60 --finish-jobs {java}"));
    run.signal(libc::SIGTERM);
    run.wait_for("waiting for java");
    let [jvm, helper] = children(run.pid())[..] else { panic!("{:?}", run.processes()) };
    let sides = [vec![run.pid(), helper], dumping_threads(jvm)];
    let look = || {
        (sides.each_ref().map(|side| side.iter().map(|&id| cpu_time(id)).sum::<u64>()), pauses(host).len())
    };
    let before = look();
    std::thread::sleep(time);
    let after = look();

    host.release();
    run.wait_for("gets SIGTERM");
    let signalled = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 1e3;
    let outcome = run.finish();
    assert_finished(&outcome, 1);
    let finished: f64 = outcome.stdout.split_whitespace().last().unwrap().parse().unwrap();
    let checks = (after.1 - before.1) as f64;
    let [own, jvms] = [0, 1].map(|side| millis(before.0[side], after.0[side]) / checks);
    [own, jvms, table::median(pauses(host)), checks / time.as_secs_f64(), signalled - finished]
}

pub fn run(effort: Effort) {
    let host = Shop::on_debians_jdk();
    let columns = [
        "Threads",
        "drainit's CPU, ms",
        "The JVM's CPU, ms",
        "Its pause, ms",
        "Checks a second",
        "Last task to signal, ms",
    ];
    table::head("One check of a JVM's tasks", &columns);
    for threads in [50, 5000] {
        let runs: Vec<_> =
            (0..effort.pick(1, 5)).map(|_| measure(&host, threads, Duration::from_secs(2))).collect();
        let figures = [0, 1, 2, 3, 4].map(|column| table::median(runs.iter().map(|run| run[column])));
        table::row(&threads.to_string(), table::cells(&figures, 1));
    }
}
