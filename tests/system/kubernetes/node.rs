//! A Kubernetes node of the test's own, and the pods on it.

use super::cgroups::Cgroups;
use serde_json::Value;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::{env, io, thread};
use support::{Run, Sandbox, eventually, output, private_network, project};

const PACKAGE: &str = "kubernetes-node=1.34";

fn kubelet() -> PathBuf {
    let prefix = env::home_dir().unwrap().join(".cache/drainit").join(PACKAGE.replace('=', "-"));
    let kubelet = prefix.join("bin/kubelet");
    if !kubelet.exists() {
        output(
            Command::new("micromamba")
                .args(["create", "-qy", "-c", "conda-forge", PACKAGE, "-p"])
                .arg(prefix),
        );
    }
    kubelet
}

/// The body of a 200 reply.
pub fn get(url: &str) -> Option<String> {
    let reply =
        Command::new("curl").args(["-sf", "--noproxy", "*", "--max-time", "60", url]).output().unwrap();
    reply.status.success().then(|| String::from_utf8(reply.stdout).unwrap())
}

/// The fields are dropped in this order: the processes, then their cgroups and files.
pub struct Node {
    run: Run,
    _cgroups: Cgroups,
    sandbox: Sandbox,
}

impl Node {
    /// Starts a node that has the images in the sandbox's `images`. This thread joins its network.
    pub fn start(sandbox: Sandbox) -> Node {
        let kubelet = kubelet();
        private_network();
        fs::create_dir(sandbox.path("pods")).unwrap();
        let cgroups = Cgroups::create();
        let mut command = sandbox.privileged_pid1(&["sh"]);
        command.arg(project().join("tests/system/kubernetes/node/start.sh")).arg(kubelet).args(&cgroups.0);
        let node = Node { run: Run::start(&mut command), _cgroups: cgroups, sandbox };
        eventually("the kubelet", || get("http://127.0.0.1:10255/pods"));
        node
    }

    /// Starts a manifest's pod, and waits until its container `app` has started.
    pub fn create(&self, name: &str, manifest: &str) -> Pod<'_> {
        // The kubelet passes over hidden files, so it never reads half a manifest.
        let hidden = format!("pods/.{name}");
        self.sandbox.write(&hidden, manifest);
        fs::rename(self.sandbox.path(&hidden), self.sandbox.path(&format!("pods/{name}"))).unwrap();

        let (id, log) = eventually(&format!("pod {name} to start"), || {
            let pod = self.find(name)?;
            let id = pod["status"]["containerStatuses"][0]["containerID"].as_str()?.rsplit('/').next()?;
            let folder = format!("default_{name}-node_{}", pod["metadata"]["uid"].as_str()?);
            let log = File::open(format!("/proc/{}/root/var/log/pods/{folder}/app/0.log", self.run.pid()));
            Some((id.to_owned(), log.ok()?))
        });
        Pod { node: self, name: name.to_owned(), id, log }
    }

    fn find(&self, name: &str) -> Option<Value> {
        let list: Value = serde_json::from_str(&get("http://127.0.0.1:10255/pods")?).unwrap();
        list["items"]
            .as_array()?
            .iter()
            .find(|pod| pod["metadata"]["name"] == format!("{name}-node"))
            .cloned()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}\n{:#?}", self.sandbox.read("kubelet.log"), self.run.so_far());
        }
    }
}

pub struct Pod<'a> {
    node: &'a Node,
    name: String,
    /// Of its container.
    id: String,
    /// Held open, since the kubelet removes it with the pod.
    log: File,
}

impl Pod<'_> {
    /// Waits until the pod's status has something at a JSON pointer.
    pub fn status(&self, pointer: &str) -> Value {
        eventually(pointer, || self.node.find(&self.name)?["status"].pointer(pointer).cloned())
    }

    pub fn url(&self, port: u16, path: &str) -> String {
        format!("http://{}:{port}{path}", self.status("/podIP").as_str().unwrap())
    }

    pub fn is_ready(&self) -> bool {
        self.status("/containerStatuses/0/ready") == true
    }

    /// How often the kubelet has logged a readiness probe that got 503.
    pub fn refused_probes(&self) -> usize {
        let marks = ["probeType=\"Readiness\"", &format!("default/{}-node\"", self.name), "statuscode: 503"];
        let log = self.node.sandbox.read("kubelet.log");
        log.lines().filter(|line| marks.iter().all(|mark| line.contains(mark))).count()
    }

    /// What the container has printed.
    pub fn log(&self) -> String {
        let mut log = &self.log;
        io::Seek::rewind(&mut log).unwrap();
        let log = io::read_to_string(log).unwrap();
        log.lines().filter_map(|line| line.split_once(" F ")).flat_map(|(_, text)| [text, "\n"]).collect()
    }

    pub fn wait_for(&self, text: &str) {
        eventually(&format!("{text:?} from {}", self.name), || self.log().contains(text).then_some(()));
    }

    /// Runs a command in the container, as `kubectl exec` does.
    pub fn exec(&self, argv: &[&str]) -> String {
        let node = self.node.run.pid().to_string();
        let mut command = Command::new("nsenter");
        command.args(["-t", &node, "--mount", "--pid", "ctr", "-n", "k8s.io", "tasks", "exec", "--exec-id"]);
        output(command.arg(fastrand::u64(..).to_string()).arg(&self.id).args(argv))
    }

    pub fn delete(&self) {
        fs::remove_file(self.node.sandbox.path(&format!("pods/{}", self.name))).unwrap();
    }

    /// Waits for the container's end. It comes from containerd's events, since a deleted pod has no status.
    pub fn exit_code(&self) -> u64 {
        eventually("the container to exit", || {
            let events = self.node.run.so_far().stdout;
            let exits = events.lines().filter_map(|line| line.split_once("/tasks/exit "));
            let mut exits = exits.filter_map(|(_, exit)| serde_json::from_str::<Value>(exit).ok());
            Some(exits.find(|exit| exit["id"] == self.id)?["exit_status"].as_u64().unwrap_or(0))
        })
    }
}
