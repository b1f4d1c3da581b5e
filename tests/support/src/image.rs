//! A `FROM scratch` image of drainit and `tiny`, for one container at a time of the same name.

use crate::{Sandbox, output};
use std::process::Command;

/// Dropping it removes the container and the image.
pub struct Image {
    pub name: String,
}

impl Image {
    pub fn build(sandbox: &Sandbox) -> Image {
        let image = Image { name: format!("drainit-tiny-{:x}", fastrand::u64(..)) };
        // The label keeps it apart from another test's image of the same files.
        sandbox.write(
            "bin/Dockerfile",
            format!("FROM scratch\nLABEL name={}\nCOPY drainit tiny /\n", image.name),
        );
        output(
            Command::new("docker").args(["build", "--quiet", "--tag", &image.name]).arg(sandbox.path("bin")),
        );
        image
    }

    /// `docker run`, up to the command.
    pub fn run(&self, options: &[&str]) -> Command {
        let mut command = Command::new("docker");
        command.args(["run", "--network=none", "--name", &self.name]).args(options).arg(&self.name);
        command
    }

    /// A docker command on the container.
    pub fn docker(&self, arguments: &[&str]) -> String {
        output(Command::new("docker").arg("container").args(arguments).arg(&self.name))
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        for kind in ["container", "image"] {
            let _ = Command::new("docker").args([kind, "rm", "--force", &self.name]).output();
        }
    }
}
