//! ZooKeeper as a service registry, with a session that outlives its provider by 40 s.

use support::recipes::host::{Host, wait_for_port};

/// Stops the first of two providers, and returns what a consumer saw until well after that.
fn stop_a_provider(init: &str) -> String {
    let host = Host::for_recipe("zookeeper")
        .with("ZOOKEEPER", "127.0.0.1:2181")
        .with("SERVICE", "com.example.Orders")
        .with("HOST", "127.0.0.1");
    host.sandbox
        .write("zoo.cfg", "tickTime=2000\ndataDir=./data\nclientPort=2181\nadmin.enableServer=false\n");
    let mut zookeeper = host.start(&["java", "org.apache.zookeeper.server.ZooKeeperServerMain", "./zoo.cfg"]);
    wait_for_port(&mut zookeeper, 2181);

    let [first, _second] = ["PORT=8081", "PORT=8082"]
        .map(|port| host.start_until("registered", &[port, init, "java", "Provider"]));
    let consumer = host.start_until("called 8082", &["java", "Caller"]);

    let stopped = first.stop();
    assert!(stopped.code == 143 && stopped.stdout.contains("session of 40000 ms"), "{stopped:#?}");
    let said = consumer.so_far().stdout.len();
    consumer.wait_until("more calls", |outcome| outcome.stdout[said..].matches("8082").count() >= 5);
    consumer.so_far().stdout
}

#[test]
fn the_node_goes_while_the_provider_still_serves_and_no_call_fails() {
    let seen = stop_a_provider("entrypoint.sh");
    assert!(seen.contains("providers [8082]\ncalled 8081\n") && !seen.contains("failed"), "{seen}");
}

#[test]
fn control_under_tini_the_node_stays_and_calls_fail() {
    let seen = stop_a_provider("tini");
    assert!(seen.contains("failed 8081") && !seen.contains("providers [8082]"), "{seen}");
}
