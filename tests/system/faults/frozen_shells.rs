//! As a plain command nothing cleans up after drainit, so it must leave no shell frozen, however it ends.

use super::strace::Strace;
use support::stress::subject::{Ended, Place, Subject};
use support::stress::tiny;
use support::{Sandbox, eventually};

/// Two frozen shells over an app that has had its TERM, and exits when it is poked.
fn frozen(sandbox: &Sandbox, options: &str) -> Subject {
    let script = "nest 1 tiny catch say ready serve gate say done exit 7; tiny say next";
    let subject = Subject::ready(sandbox, Place::Plain, options, ("dash", script));
    subject.signal(libc::SIGTERM);
    subject.run.wait_for("term");
    subject
}

fn let_the_app_exit(mut subject: Subject) -> Ended {
    subject.poke();
    subject.finish()
}

fn frozen_shells(subject: &Subject) -> usize {
    subject.run.processes().iter().filter(|(_, state)| *state == 'T').count()
}

#[test]
fn the_app_exits() {
    let sandbox = tiny::sandbox();
    let subject = frozen(&sandbox, "--deadline 60");
    // The control: there is something that could be left.
    eventually("both shells to be frozen", || (frozen_shells(&subject) == 2).then_some(()));
    let_the_app_exit(subject).check_clean(&[7]).unwrap();
}

#[test]
fn the_deadline_passes() {
    frozen(&tiny::sandbox(), "--deadline 3").finish().check_ending(&[137]).unwrap();
}

#[test]
fn drainit_gets_a_signal_that_would_end_another_program() {
    let sandbox = tiny::sandbox();
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGABRT, libc::SIGSEGV, libc::SIGPIPE] {
        let subject = frozen(&sandbox, "--deadline 60");
        subject.signal(signal);
        // The app may die of what is forwarded.
        let_the_app_exit(subject).check_ending(&[7, 128 + signal]).unwrap();
    }
}

#[test]
fn the_tree_can_no_longer_be_read() {
    let sandbox = tiny::sandbox();
    for deadline_passes in [false, true] {
        let subject = frozen(&sandbox, if deadline_passes { "--deadline 5" } else { "--deadline 60" });
        let _strace = Strace::attach(&subject, &["open,openat,pidfd_open:error=EMFILE".into()]);
        match deadline_passes {
            true => subject.finish().check_ending(&[137]).unwrap(),
            false => let_the_app_exit(subject).check_clean(&[7, 143]).unwrap(),
        }
    }
}

/// The kernel continues a stopped process group that has lost its last parent in the session.
#[test]
fn drainit_is_killed() {
    let sandbox = tiny::sandbox();
    let subject = frozen(&sandbox, "--deadline 60");
    eventually("both shells to be frozen", || (frozen_shells(&subject) == 2).then_some(()));
    subject.signal(libc::SIGKILL);
    subject.run.wait_for("code 137");
    eventually("no shell to be frozen", || (frozen_shells(&subject) == 0).then_some(()));
}
