//! What each probe of a series is told, and what is noted.

use crate::sim::program::app;
use crate::sim::world::run;
use drainit::facts::http::Reply;
use drainit::model::readiness::{Judge, Signs};
use nix::errno::Errno;

/// Whether it is stopping, whether the second port listens, the check's status, and what comes of that.
type Probe = (bool, Result<bool, Errno>, Option<u16>, &'static str);

#[track_caller]
fn check(options: &str, probes: &[Probe]) {
    let (config, mut judge) = (run(app()).with(options).config().unwrap(), Judge::default());
    for &(is_stopping, listens, status, expected) in probes {
        let is_listening = &|port| if port == 81 { listens } else { Ok(true) };
        let (signs, mut notes) =
            (Signs { is_stopping, is_listening, health: status.map(Reply::Status) }, Vec::new());
        assert_eq!(format!("{:?} {notes:?}", judge.judge(&config, signs, &mut notes)), expected);
    }
}

#[test]
fn readiness_follows_the_listeners() {
    check(
        "--port 80,81",
        &[
            (false, Ok(false), None, "Some(Starting) [Unready { why: NotListening(81), was_ready: false }]"),
            (false, Ok(true), None, "Some(Serving) [Ready]"),
            (false, Ok(false), None, "Some(Failing) [Unready { why: NotListening(81), was_ready: true }]"),
            (false, Ok(false), None, "Some(Failing) []"),
            (false, Err(Errno::EACCES), None, "Some(Serving) [PortUnknown(81, EACCES), Ready]"),
            (false, Err(Errno::EACCES), None, "Some(Serving) []"),
            (true, Ok(true), None, "Some(Stopping) []"),
        ],
    );
}

#[test]
fn the_health_check_is_asked_only_when_it_decides() {
    check(
        "--port 81 --ready 82 --health http://localhost",
        &[
            (false, Ok(true), None, "None []"),
            (false, Ok(true), Some(200), "Some(Serving) []"),
            (
                false,
                Ok(true),
                Some(302),
                "Some(Failing) [Unready { why: Unhealthy(Status(302)), was_ready: true }]",
            ),
            (false, Ok(false), None, "Some(Failing) [Unready { why: NotListening(81), was_ready: false }]"),
            (true, Ok(true), None, "Some(Stopping) []"),
        ],
    );
}
