//! The recipe in docs/recipes/compose.

use super::container::{Container, docker, inspect, unique_name};
use super::images::EXAMPLE;
use serde_json::{Value, json};
use std::process::Command;
use support::{Sandbox, eventually, output, project};

/// The recipe, running on the example's image with no network. Dropping it takes it down.
struct Project {
    name: String,
    files: Sandbox,
}

impl Project {
    fn up(mut changes: Value) -> Project {
        changes["network_mode"] = json!("none");
        changes["image"] =
            json!(format!("drainit-test-compose:{:.12}", EXAMPLE.trim_start_matches("sha256:")));
        changes["build"] = json!({"context": ".", "args": {"APP_IMAGE": *EXAMPLE}});
        let project = Project { name: unique_name(), files: Sandbox::new() };
        project.files.write("changes.yaml", json!({"services": {"app": changes}}).to_string());
        output(&mut project.compose(&["up", "--build", "-d"]));
        project
    }

    fn compose(&self, args: &[&str]) -> Command {
        let mut command = Command::new("docker-compose");
        command.current_dir(project().join("docs/recipes/compose"));
        command
            .args(["-p", &self.name, "-f", "compose.yaml", "-f"])
            .arg(self.files.path("changes.yaml"))
            .args(args);
        command
    }

    fn container(&self) -> String {
        output(&mut self.compose(&["ps", "-q"])).trim().to_owned()
    }

    /// Stops it once it is healthy, for its exit code and its log.
    fn stop(&self) -> (String, String) {
        let container = self.container();
        eventually("health", || (inspect(&container, "State.Health.Status") == "healthy").then_some(()));
        assert!(docker(&["logs", &container]).contains("accepted"));
        output(&mut self.compose(&["stop"]));
        (inspect(&container, "State.ExitCode"), output(&mut self.compose(&["logs", "--no-color"])))
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let _ = self.compose(&["down", "--timeout=0"]).output();
    }
}

#[test]
fn the_image_has_no_shell_and_no_curl() {
    for program in ["sh", "curl"] {
        assert_eq!(Container::run(&[&EXAMPLE, program]).finish().code, 127);
    }
}

#[test]
fn it_turns_healthy_and_long_tasks_finish_in_the_grace_period() {
    let (code, log) = Project::up(json!({})).stop();
    let (before_the_stop, _) = log.split_once("refusing new work").expect(&log);
    assert!(!before_the_stop.contains("finished"), "{log}");
    assert!(code == "143" && log.contains("3 of 3 tasks finished"), "{code} {log}");
}

#[test]
fn with_no_deadline_the_grace_period_alone_lets_them_finish() {
    let (code, log) = Project::up(json!({"environment": {"DRAINIT_DEADLINE": ""}})).stop();
    assert!(code == "143" && log.contains("3 of 3 tasks finished"), "{code} {log}");
}

#[test]
fn control_the_grace_period_with_the_images_own_deadline_loses_them() {
    // Tasks of a minute are still running 9 s into the stop, however late that comes.
    let (code, log) =
        Project::up(json!({"environment": {"DRAINIT_DEADLINE": "9s", "TASK_MS": 60000}})).stop();
    assert!(code == "137" && log.contains("killed java") && !log.contains("finished"), "{code} {log}");
}

#[test]
fn control_the_probe_fails_while_the_app_does_not_listen_on_its_port() {
    let project = Project::up(json!({"environment": {"PORT": 9090}}));
    let container = project.container();
    eventually("the app", || docker(&["logs", &container]).contains("listening").then_some(()));
    let probes = eventually("three probes", || {
        let log =
            docker(&["inspect", "--format={{range .State.Health.Log}}{{.ExitCode}}{{end}}", &container]);
        (log.len() >= 3).then_some(log)
    });
    assert!(probes.chars().all(|code| code == '1'), "{probes}");
}
