//! A RabbitMQ consumer with manual acks, behind a start script.

use std::fs;
use support::Run;
use support::recipes::host::Host;

const BROKER: [&str; 7] = [
    "RABBITMQ_NODENAME=rabbit@localhost",
    "RABBITMQ_NODE_IP_ADDRESS=127.0.0.1",
    "RABBITMQ_MNESIA_BASE=data",
    "RABBITMQ_ENABLED_PLUGINS_FILE=plugins",
    "RABBITMQ_LOGS=-",
    // One scheduler that does not spin leaves the other tests their CPU.
    "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
    "/usr/lib/rabbitmq/bin/rabbitmq-server",
];

/// Three messages, and a worker that is in the middle of the second until `finish_message`.
struct Queue {
    host: Host,
    _broker: Run,
}

impl Queue {
    fn with_worker(argv: &[&str]) -> (Queue, Run) {
        let host = Host::for_recipe("rabbitmq");
        let _broker = host.start_until("Server startup complete", &BROKER);
        host.output(&["java", "Publisher", "one", "two", "three"]);
        host.sandbox.write("two", "");
        let worker = host.start_until("began two", argv);
        (Queue { host, _broker }, worker)
    }

    fn finish_message(&self) {
        fs::remove_file(self.host.sandbox.path("two")).unwrap();
    }

    /// What the next worker does until it finds the queue empty.
    fn rest(&self) -> String {
        let worker = self.host.start_until("empty", &["java", "Worker"]);
        worker.so_far().stdout.split("empty").next().unwrap().to_owned()
    }
}

#[test]
fn the_worker_finishes_its_message_and_takes_no_other() {
    let (queue, mut worker) = Queue::with_worker(&["entrypoint.sh"]);
    worker.signal(libc::SIGTERM);
    worker.wait_for("stopping");
    queue.finish_message();
    let outcome = worker.finish();
    assert_eq!(outcome.code, 143, "{outcome:#?}");
    assert!(
        outcome.stdout.ends_with("began one\nacked one\nbegan two\nstopping\nacked two\n"),
        "{outcome:#?}"
    );
    assert_eq!(queue.rest(), "began three\nacked three\n");
}

#[test]
fn control_under_tini_the_message_is_handled_twice() {
    let (queue, worker) = Queue::with_worker(&["tini", "--", "start.sh"]);
    let outcome = worker.stop();
    assert!(outcome.stdout.ends_with("began two\n"), "{outcome:#?}");
    queue.finish_message();
    assert!(queue.rest().contains("began two\n"));
}

#[test]
fn with_finish_jobs_a_consumer_needs_no_shutdown_code() {
    support::private_tmp();
    let (queue, mut consumer) =
        Queue::with_worker(&["drainit", "-v", "--deadline=50", "--finish-jobs", "java", "Consumer"]);
    consumer.signal(libc::SIGTERM);
    consumer.wait_for("waiting for java");
    queue.finish_message();
    let outcome = consumer.finish();
    assert!(outcome.stdout.ends_with("acked two\nbegan three\nacked three\n"), "{outcome:#?}");
    assert_eq!((outcome.code, queue.rest().as_str()), (143, ""));
}
