//! drainit among the real things around it: other users, Docker, a kubelet, servers and the other inits.

#[cfg(feature = "system-tests")]
mod docker;
#[cfg(feature = "system-tests")]
mod faults;
#[cfg(feature = "system-tests")]
mod generated_scripts;
#[cfg(feature = "system-tests")]
mod http;
#[cfg(feature = "system-tests")]
mod install;
#[cfg(feature = "system-tests")]
mod jdks;
#[cfg(feature = "system-tests")]
mod jvm;
#[cfg(feature = "system-tests")]
mod kubernetes;
#[cfg(feature = "system-tests")]
mod launchers;
#[cfg(feature = "system-tests")]
mod memory;
#[cfg(feature = "system-tests")]
mod network;
#[cfg(feature = "system-tests")]
mod never_waits;
#[cfg(feature = "system-tests")]
mod peers;
#[cfg(feature = "system-tests")]
mod platforms;
#[cfg(feature = "system-tests")]
mod privileges;
#[cfg(feature = "system-tests")]
mod programs;
#[cfg(feature = "system-tests")]
mod real;
#[cfg(feature = "system-tests")]
mod recipes;
#[cfg(feature = "system-tests")]
mod sandboxes;
#[cfg(feature = "system-tests")]
mod script_kinds;
#[cfg(feature = "system-tests")]
mod stress;
#[cfg(feature = "system-tests")]
mod terminal;
mod verdicts;

#[cfg(not(feature = "system-tests"))]
#[test]
#[ignore = "it needs root, Docker and Debian's servers: run scripts/test"]
fn the_system_suite() {
    panic!("run scripts/test, which installs what this suite needs");
}
