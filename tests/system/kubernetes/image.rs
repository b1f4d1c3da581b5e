//! Builds an image from this machine's programs, as a `docker save` archive.

use serde_json::json;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use support::output;

pub struct Image(tempfile::TempDir);

impl Image {
    pub fn scratch() -> Image {
        let image = Image(tempfile::tempdir().unwrap());
        fs::create_dir(image.path("root")).unwrap();
        image
    }

    pub fn busybox() -> Image {
        let image = Image::scratch().program(Path::new("/usr/bin/busybox"), "/bin/busybox");
        output(Command::new("chroot").arg(image.path("root")).args([
            "/bin/busybox",
            "--install",
            "-s",
            "/bin",
        ]));
        image
    }

    /// Adds a program, and the libraries that it loads.
    pub fn program(self, from: &Path, to: &str) -> Image {
        // ldd fails on a static program, and lists nothing.
        let listing = String::from_utf8(Command::new("ldd").arg(from).output().unwrap().stdout).unwrap();
        let libraries = listing.split_whitespace().filter(|word| word.starts_with('/'));
        for (from, to) in libraries.map(|library| (Path::new(library), library)).chain([(from, to)]) {
            output(Command::new("install").arg("-D").arg(from).arg(self.path(&format!("root{to}"))));
        }
        self
    }

    pub fn script(self, path: &str, body: &str) -> Image {
        let path = self.path(&format!("root{path}"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes `localhost/NAME:1` into a folder.
    pub fn save(&self, name: &str, entrypoint: &[&str], folder: &Path) {
        let run = |argv: &[&str]| output(Command::new(argv[0]).args(&argv[1..]).current_dir(self.0.path()));
        run(&["tar", "-cf", "layer.tar", "-C", "root", "."]);
        let digest = format!("sha256:{}", &run(&["sha256sum", "layer.tar"])[..64]);
        let config = json!({
            "os": "linux",
            "architecture": run(&["dpkg", "--print-architecture"]).trim(),
            "config": { "Entrypoint": entrypoint, "Env": ["PATH=/bin"] },
            "rootfs": { "type": "layers", "diff_ids": [digest] },
        });
        let tag = format!("localhost/{name}:1");
        let manifest = json!([{ "Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"] }]);
        fs::write(self.path("config.json"), config.to_string()).unwrap();
        fs::write(self.path("manifest.json"), manifest.to_string()).unwrap();
        let archive = folder.join(format!("{name}.tar"));
        run(&["tar", "-cf", archive.to_str().unwrap(), "manifest.json", "config.json", "layer.tar"]);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}
