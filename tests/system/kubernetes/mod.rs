//! drainit in pods on a real kubelet, and the manifests in docs/recipes/kubernetes.

mod cgroups;
mod image;
mod node;

use image::Image;
use node::{Node, Pod, get};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};
use support::{Sandbox, app, drainit, eventually};

const DRAIN: &str = include_str!("../../../docs/recipes/kubernetes/drain.yaml");
const VOLUME: &str = include_str!("../../../docs/recipes/kubernetes/volume.yaml");
const GRACE_PERIOD: Duration = Duration::from_secs(30);

/// A request that goes on for `?SECONDS` after the stop has begun.
const SLOW_REQUEST: &str = r#"echo working >&2
while wget -qO /dev/null http://127.0.0.1:8081 2>/dev/null; do sleep .1; done
sleep "$QUERY_STRING" && printf 'Content-Type: text/plain\r\n\r\nanswered'"#;

/// `web` is a server with no shutdown code, which listens once the test creates `/listen`.
fn build_images(folder: &Path) {
    fs::create_dir(folder).unwrap();
    let with_drainit = |image: Image| image.program(drainit(), "/drainit");
    with_drainit(Image::scratch()).save("pause", &["/drainit", "-P"], folder);
    with_drainit(Image::busybox()).save("drainit-busybox", &["sh"], folder);
    with_drainit(Image::busybox()).program(app(), "/bin/app").save("tools", &["/drainit", "--"], folder);
    with_drainit(Image::busybox())
        .script("/start.sh", "until [ -e /listen ]; do sleep .1; done; exec httpd -f -p 8080")
        .script("/healthz", "")
        .script("/cgi-bin/slow", SLOW_REQUEST)
        .save("web", &["/drainit", "--", "/start.sh"], folder);
    Image::busybox().program(app(), "/bin/app").script("/start.sh", "app; echo next").save(
        "legacy",
        &["/start.sh"],
        folder,
    );
}

/// One node serves them all, side by side: the longest takes just over a grace period.
#[test]
fn pods_on_a_real_kubelet() {
    let sandbox = Sandbox::new();
    build_images(&sandbox.path("images"));
    let node = Node::start(sandbox);
    macro_rules! side_by_side {
        ($($check:ident,)*) => {
            thread::scope(|scope| {
                $(thread::Builder::new().name(stringify!($check).into()).spawn_scoped(scope, || $check(&node)).unwrap();)*
            })
        };
    }
    side_by_side! {
        a_stop_is_overdue_after_29_seconds_and_that_is_the_termination_message,
        an_overdue_stop_that_ends_well_leaves_no_termination_message,
        the_kill_at_a_deadline_that_is_set_is_the_termination_message,
        the_readiness_probe_follows_the_app_and_the_stop,
        a_deleted_pod_answers_its_request_and_exits_early,
        a_deleted_pod_loses_its_request_without_the_port,
        an_oom_kill_is_the_termination_message,
        an_ordinary_exit_leaves_the_termination_message_alone,
        drainit_is_the_pause_container,
        a_volume_adds_drainit_to_an_image,
        that_image_is_killed_without_drainit,
    }
}

/// A recipe's manifest with some of its text replaced.
fn edited(manifest: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(manifest.to_owned(), |manifest, (from, to)| {
        assert!(manifest.contains(from), "the recipe no longer has {from:?}");
        manifest.replace(from, to)
    })
}

/// A pod that runs once, with drainit as its entrypoint.
fn run_once<'a>(node: &'a Node, name: &str, grace: Duration, mut container: Value) -> Pod<'a> {
    container["name"] = "app".into();
    container["image"] = "localhost/tools:1".into();
    let spec = json!({ "restartPolicy": "Never", "terminationGracePeriodSeconds": grace.as_secs(), "containers": [container] });
    node.create(name, &manifest(name, spec))
}

fn manifest(name: &str, spec: Value) -> String {
    json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": name }, "spec": spec }).to_string()
}

/// The exit code and termination message in the pod's status.
fn ending(pod: &Pod) -> (u64, String) {
    let state = pod.status("/containerStatuses/0/state/terminated");
    (state["exitCode"].as_u64().unwrap(), state["message"].as_str().unwrap_or_default().to_owned())
}

fn serve(pod: &Pod) {
    pod.exec(&["touch", "/listen"]);
    eventually("the pod to be ready", || pod.is_ready().then_some(()));
}

fn slow_request(pod: &Pod, seconds: u32) -> thread::JoinHandle<Option<String>> {
    let url = pod.url(8080, &format!("/cgi-bin/slow?{seconds}"));
    let request = thread::spawn(move || get(&url));
    pod.wait_for("working");
    request
}

/// Deletes the pod, and returns its exit code and how long it took to go.
fn delete(pod: &Pod) -> (u64, Duration) {
    let start = Instant::now();
    pod.delete();
    (pod.exit_code(), start.elapsed())
}

fn the_readiness_probe_follows_the_app_and_the_stop(node: &Node) {
    let pod = node.create("probed", &edited(DRAIN, &[("name: web", "name: probed")]));
    eventually("probes that get 503", || (pod.refused_probes() >= 2).then_some(()));
    assert!(!pod.is_ready());
    serve(&pod);

    pod.exec(&["mv", "/healthz", "/broken"]);
    eventually("the app's own check to make it unready", || (!pod.is_ready()).then_some(()));
    pod.exec(&["mv", "/broken", "/healthz"]);
    serve(&pod);

    // A deleted static pod has no status, so this stop comes from inside. The request keeps it going.
    slow_request(&pod, 60);
    let refused = pod.refused_probes();
    pod.exec(&["kill", "1"]);
    eventually("503 to make it unready", || {
        (pod.refused_probes() > refused && !pod.is_ready()).then_some(())
    });
    assert_eq!(get(&pod.url(8080, "/cgi-bin/slow?0")).as_deref(), Some("answered"), "it still serves");
}

fn a_deleted_pod_answers_its_request_and_exits_early(node: &Node) {
    let pod = node.create("web", DRAIN);
    serve(&pod);
    let request = slow_request(&pod, 8);
    let (code, took) = delete(&pod);
    assert_eq!(request.join().unwrap().as_deref(), Some("answered"));
    assert_eq!((code, pod.log().as_str()), (143, "working\n"));
    assert!(took < GRACE_PERIOD, "{took:?}");
}

fn a_deleted_pod_loses_its_request_without_the_port(node: &Node) {
    let pod =
        node.create("hasty", &edited(DRAIN, &[("name: web", "name: hasty"), ("DRAINIT_PORT", "UNUSED")]));
    serve(&pod);
    eventually("the server", || get(&pod.url(8080, "/start.sh")));
    let request = slow_request(&pod, 8);
    assert_eq!(delete(&pod).0, 143);
    assert_ne!(request.join().unwrap().as_deref(), Some("answered"));
}

/// Has the kubelet stop the container for a failed liveness probe, which keeps the pod's status.
fn stop_as_sick<'a>(node: &'a Node, name: &str, grace: Duration, args: &[&str], env: Value) -> Pod<'a> {
    let probe = json!({
        "exec": { "command": ["test", "!", "-e", "/sick"] },
        "periodSeconds": 1,
        "timeoutSeconds": 60,
    });
    let pod = run_once(node, name, grace, json!({ "args": args, "env": env, "livenessProbe": probe }));
    pod.wait_for("app ready");
    assert!(!pod.exec(&["env"]).contains("KUBERNETES"));
    pod.exec(&["touch", "/sick"]);
    pod.wait_for("app got TERM");
    pod
}

/// With no API server the pod has no KUBERNETES_SERVICE_HOST, so drainit must know Kubernetes by more than that.
fn a_stop_is_overdue_after_29_seconds_and_that_is_the_termination_message(node: &Node) {
    let pod = stop_as_sick(node, "stuck", GRACE_PERIOD, &["app", "100000"], json!([]));
    let (code, message) = ending(&pod);
    assert_eq!(code, 137);
    assert!(["overdue", "app (pid ", " 29s"].iter().all(|text| message.contains(text)), "{message}");
    assert!(!pod.log().contains("killed"), "the kill is the kubelet's: {}", pod.log());
    assert!(message.lines().all(|line| pod.log().contains(line)), "{message} is not in {}", pod.log());
}

fn an_overdue_stop_that_ends_well_leaves_no_termination_message(node: &Node) {
    let pod = stop_as_sick(node, "slow", 2 * GRACE_PERIOD, &["app", "32000", "--exit", "0"], json!([]));
    assert_eq!(ending(&pod), (0, String::new()));
    assert!(pod.log().contains("overdue") && pod.log().contains("app done"), "{}", pod.log());
}

fn the_kill_at_a_deadline_that_is_set_is_the_termination_message(node: &Node) {
    let env = json!([{ "name": "DRAINIT_DEADLINE", "value": "2s" }]);
    let pod = stop_as_sick(node, "killed", GRACE_PERIOD, &["app", "100000"], env);
    let (code, message) = ending(&pod);
    assert!(code == 137 && message.contains("killed app (pid "), "{code} {message}");
    assert!(pod.log().contains(message.trim()), "{message} is not in {}", pod.log());
}

fn an_oom_kill_is_the_termination_message(node: &Node) {
    let hog = "dd if=/dev/zero of=/dev/null bs=200M count=1";
    let direct = hog.split(' ').collect::<Vec<_>>();
    let script = format!("{hog}; exit $?");
    for (name, args) in [("hog", direct), ("hog-in-shell", vec!["sh", "-c", &script])] {
        let pod = run_once(
            node,
            name,
            GRACE_PERIOD,
            json!({ "args": args, "resources": { "limits": { "memory": "64Mi" } } }),
        );
        let (code, message) = ending(&pod);
        assert_eq!(code, 137, "{name}");
        assert!(message.contains("memory") && message.contains("64 MiB"), "{name}: {message}");
    }
}

fn an_ordinary_exit_leaves_the_termination_message_alone(node: &Node) {
    let args = ["sh", "-c", "echo no database; exit 3"];
    for (name, policy, message) in
        [("plain", "File", ""), ("fallback", "FallbackToLogsOnError", "no database\n")]
    {
        let pod =
            run_once(node, name, GRACE_PERIOD, json!({ "args": args, "terminationMessagePolicy": policy }));
        assert_eq!(ending(&pod), (3, message.to_owned()));
    }
}

/// It is every pod's pause container here, and PID 1 in a pod that shares its process namespace.
fn drainit_is_the_pause_container(node: &Node) {
    let script = "for i in 1 2 3; do (sleep 100 &); done; echo orphaned; exec sleep 200";
    let container = json!({ "name": "app", "image": "localhost/legacy:1", "command": ["sh", "-c", script] });
    let spec = json!({ "shareProcessNamespace": true, "containers": [container] });
    let pod = node.create("shared", &manifest("shared", spec));
    pod.wait_for("orphaned");
    assert_eq!(pod.exec(&["cat", "/proc/1/cmdline"]), "/drainit\0-P\0");

    let children = || pod.exec(&["cat", "/proc/1/task/1/children"]);
    let orphans = children();
    assert_eq!(orphans.split_whitespace().count(), 3);
    pod.exec(&["sh", "-c", &format!("kill {orphans}")]);
    eventually("the orphans to be reaped", || children().is_empty().then_some(()));
}

fn a_volume_adds_drainit_to_an_image(node: &Node) {
    let pod = node.create("legacy", VOLUME);
    pod.wait_for("app ready");
    let (code, took) = delete(&pod);
    pod.wait_for("app done");
    assert_eq!((code, pod.log().as_str()), (7, "app ready\napp got TERM\napp done\n"));
    assert!(took < GRACE_PERIOD, "{took:?}");
}

fn that_image_is_killed_without_drainit(node: &Node) {
    let edits = [("name: legacy", "name: bare"), ("[/opt/drainit/drainit, --]", "[env]"), (": 30", ": 3")];
    let pod = node.create("bare", &edited(VOLUME, &edits));
    pod.wait_for("app ready");
    assert_eq!((delete(&pod).0, pod.log().as_str()), (137, "app ready\n"));
}
