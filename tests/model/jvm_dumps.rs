//! Reading a JVM's thread dump, and its options. Real dumps are read in the system suite.

use drainit::facts::jvm::{Obstacle, Sight};
use drainit::model::jvm::consent::check_options;
use drainit::model::jvm::dump::Dump;
use proptest::prelude::*;

const PARK: &str = "jdk.internal.misc.Unsafe.park(java.base@17/Native Method)";
const WORKER: &str = "java.util.concurrent.ThreadPoolExecutor.runWorker(ThreadPoolExecutor.java:1)";
const TAKE: &str = "java.util.concurrent.LinkedBlockingQueue.take(LinkedBlockingQueue.java:1)";
const APP: &str = "com.shop.Orders.next(Orders.java:7)";
const RUN_HOOKS: &str = "java.lang.Shutdown.runHooks(Shutdown.java:1)";

fn thread(name: &str, number: u32, lines: &[&str]) -> String {
    let lines =
        lines.iter().map(|line| format!("\t{}{line}\n", if line.starts_with('-') { "" } else { "at " }));
    format!("\"{name}\" #{number} prio=5 tid=0x7f nid=0x1a\n{}\n", lines.collect::<String>())
}

fn read_in_pieces(text: &[u8], size: usize) -> Option<Box<Sight>> {
    let mut dump = Dump::default();
    text.chunks(size).all(|piece| dump.feed(piece)).then(|| dump.finish())?
}

fn read(threads: &[String]) -> Box<Sight> {
    read_in_pieces(format!("0\n{}JNI global refs: 1\n", threads.concat()).as_bytes(), 7).unwrap()
}

#[test]
fn what_counts_as_a_task() {
    let get_task = "org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask(ThreadPoolExecutor.java:1)";
    let kafka = "org.apache.kafka.clients.consumer.KafkaConsumer.poll(KafkaConsumer.java:1)";
    let select = "sun.nio.ch.EPoll.wait(Native Method)";
    // Each has the number of tasks, whether a thread stirs, and whether there is a poll loop.
    for (frames, expected) in [
        (&[PARK, APP, WORKER][..], (1, false, false)),
        (&[PARK, APP], (0, false, false)),
        (&[PARK, TAKE, get_task, WORKER], (0, false, false)),
        (&[TAKE, get_task, WORKER], (0, true, false)),
        (&[WORKER], (0, true, false)),
        (
            &[PARK, TAKE, APP, APP, APP, "com.shop.Orders$$Lambda/0x1.run(Unknown Source)", WORKER],
            (0, false, true),
        ),
        (&[PARK, TAKE, APP, APP, APP, APP, WORKER], (1, false, false)),
        (&[TAKE, APP, WORKER], (1, false, false)),
        (
            &[PARK, TAKE, "java.util.concurrent.ExecutorCompletionService.take(X.java:1)", APP, WORKER],
            (1, false, false),
        ),
        (&[select, kafka, APP, WORKER], (0, false, false)),
    ] {
        let sight = read(&[thread("worker", 9, frames)]);
        assert_eq!((sight.tasks, sight.is_stirring, sight.poll_loop.is_some()), expected, "{frames:#?}");
    }
}

#[test]
fn the_hook_is_found_in_either_order_among_older_and_newer_threads() {
    let mut threads = [
        thread("Reference Handler", 2, &[PARK]),
        thread("waiter", 8, &[PARK, "- waiting on <0x10> (a L)", APP, "- locked <0x10> (a L)"]),
        thread("holder", 9, &[PARK, APP, "- locked <0x10> (a L)"]),
        thread("SIGTERM handler", 20, &[PARK, RUN_HOOKS]),
        thread(
            "hook",
            10,
            &["org.postgresql.Pool.close(Pool.java:1)", "- waiting to lock <0x10> (a L)", APP],
        ),
        thread("library's hook", 11, &[PARK, "org.apache.Log.stop(Log.java:1)"]),
        thread("started by a hook", 21, &[PARK, APP]),
    ];
    for _ in 0..2 {
        let hook = read(&threads).holdup.unwrap();
        let seen = [hook.thread.name, hook.thread.at, hook.holder.unwrap()].map(|text| text.to_string());
        assert_eq!(seen, ["hook", APP, "holder"]);
        threads.reverse();
    }
}

#[test]
fn a_dump_that_is_cut_short_or_too_long_shows_nothing() {
    let task = thread("worker", 9, &[PARK, APP, WORKER]);
    assert!(read_in_pieces(task.as_bytes(), 7).is_none());
    assert!(
        read_in_pieces(&[&vec![b'x'; 64 << 20][..], b"\nJNI global refs: 1\n"].concat(), 1 << 20).is_none()
    );
}

#[test]
fn options_that_may_disable_attaching() {
    let (allows, forbids) = ("sun.rt.jvmCapabilities\0\x0011", "sun.rt.jvmCapabilities\x0001");
    for (command_line, environment, counters, expected) in [
        ("java\0App\0a@b", "MAIL=a@b\0OTHER=-XX:+DisableAttachMechanism", "", Ok(())),
        ("java", "JAVA_TOOL_OPTIONS=-Xmx1g -XX:+DisableAttachMechanism", allows, Err(Obstacle::Disabled)),
        ("java", "", forbids, Err(Obstacle::Disabled)),
        ("java", "JDK_JAVA_OPTIONS=@file", "", Err(Obstacle::HiddenOptions)),
        ("java\0-XX:VMOptionsFile=file", "", "", Err(Obstacle::HiddenOptions)),
        ("java\0-XX:VMOptionsFile=file", "", allows, Ok(())),
    ] {
        let seen = check_options(command_line.as_bytes(), environment.as_bytes(), counters.as_bytes());
        assert_eq!(seen, expected, "{command_line:?} {environment:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_threads_name_changes_nothing_else(parts in prop::collection::vec("[\"\n\t #é]|\nJNI global refs\n|\n\tat a.b|x{2000}", 0..8)) {
        let (name, frames) = (parts.concat(), [PARK, APP, WORKER]);
        let sight = read(&[thread(&name, 9, &frames), thread("next", 10, &frames)]);
        prop_assert_eq!(sight.tasks, 2);
        prop_assert!(name.as_bytes().starts_with(sight.named[0].name.as_bytes()));
    }
}
