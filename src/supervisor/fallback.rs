//! The loop that takes over after a fault of drainit's own.

use crate::facts::action::Target;
use crate::facts::event::{Event, Origin, Place, Received};
use crate::facts::process::Pid;
use crate::facts::signal::{Signal, Signals};
use crate::model::fallback::{Fallback, Kernel, Next};
use crate::report::fault::FaultLog;
use crate::sys::fault::Survivor;
use crate::sys::{children, clock, descriptors, kill, signals};
use std::time::Duration;

pub struct Spare<'a> {
    pub fallback: Fallback<'a>,
    pub log: FaultLog,
    pub place: Place,
    pub start: Duration,
}

struct Linux;

impl Kernel for Linux {
    fn send(&mut self, target: Target, signal: Signal) {
        let _ = kill::send(target, signal, None);
    }

    fn exists(&mut self, pid: Pid) -> bool {
        kill::exists(pid)
    }
}

impl Survivor for Spare<'_> {
    fn take_over(&mut self, fault: Signal) -> u8 {
        let Spare { fallback, log, place, start } = self;
        let now = || clock::now().saturating_sub(*start);
        fallback.begin(&mut Linux);
        descriptors::close_all_but_readers();
        log.fault(fault);
        loop {
            while let Ok(Some(event)) = children::news() {
                fallback.step(now(), &event, &mut Linux);
                if matches!(event, Event::Childless) {
                    break;
                }
            }
            let wake_at = match fallback.next(now(), &mut Linux) {
                Next::Wait(at) => at,
                Next::Exit(code) => return code,
                Next::Killed(code) => {
                    log.kill();
                    return code;
                }
            };
            let info = signals::take(Signals::ALL, wake_at.map(|at| at.saturating_sub(now())));
            // A write to stderr raises signals in drainit's own name.
            if let Some(info) =
                info.filter(|info| info.signal() != Signal::CHLD && info.sender.pid != place.pid)
            {
                // A hang-up may have come to drainit alone.
                let is_shared = place.terminal_group.is_some()
                    && info.code == libc::SI_KERNEL
                    && info.signal() != Signal::HUP;
                let origin =
                    if is_shared { Origin::Terminal { command_got_it: true } } else { Origin::Process(0) };
                let received = Received { signal: info.signal(), value: None, origin };
                fallback.step(now(), &Event::Received(received), &mut Linux);
            }
        }
    }
}
