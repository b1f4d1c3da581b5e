//! A cgroup in each hierarchy, to hold all that the kubelet and containerd create.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use support::{eventually, output};

/// Dropping it removes them, with all that is below.
pub struct Cgroups(pub Vec<PathBuf>);

impl Cgroups {
    /// Creates them below this process's own, whose limits thus still hold.
    pub fn create() -> Cgroups {
        let mut cgroups = Cgroups(Vec::new());
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap();
        assert!(memberships.contains(":memory:"), "this test needs cgroup v1");
        for line in memberships.lines() {
            let [_, controllers, own] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let filter =
                if controllers.is_empty() { vec!["cgroup2"] } else { vec!["cgroup", "-O", controllers] };
            let mount = output(Command::new("findmnt").args(["-nfo", "TARGET", "-t"]).args(filter));
            let parent = PathBuf::from(format!("{}{own}", mount.trim()));
            let cgroup = parent.join(format!("drainit-node-{}", std::process::id()));
            fs::create_dir(&cgroup).unwrap();
            cgroups.0.push(cgroup.clone());
            // A new cpuset has no CPU and no memory, and takes no process until it does.
            for file in ["cpuset.cpus", "cpuset.mems"].iter().filter(|_| controllers.contains("cpuset")) {
                fs::write(cgroup.join(file), fs::read(parent.join(file)).unwrap()).unwrap();
            }
        }
        cgroups
    }
}

fn remove(cgroup: &Path) -> Option<()> {
    for entry in fs::read_dir(cgroup).ok()?.flatten().filter(|entry| entry.path().is_dir()) {
        remove(&entry.path())?;
    }
    fs::remove_dir(cgroup).ok()
}

impl Drop for Cgroups {
    fn drop(&mut self) {
        for cgroup in &self.0 {
            eventually("the node's processes to leave their cgroups", || remove(cgroup));
        }
    }
}
