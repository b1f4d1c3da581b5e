//! The record of a stop, and the warning for one that came close to its deadline.

use crate::sim::SEGV;
use crate::sim::program::*;
use crate::sim::timeline::check_only;
use crate::sim::world::*;

#[test]
fn the_record_has_each_stage_and_all_that_was_cut() {
    let in_words = |world: World| {
        let record = world.play().record;
        let stages = record
            .stages
            .iter()
            .map(|(stage, time)| format!("{stage:?} {}", (time.as_micros() + 500) / 1000));
        let kind = |cut| format!("{cut:?}").split(['(', ' ']).next().unwrap().to_owned();
        stages.chain(record.cuts.iter().map(kind)).collect::<Vec<_>>().join(", ")
    };
    let all =
        stop(app()).with("--delay 1 --port 80").pre_stop(job("hook", 300, 1)).post_stop(job("hook", 200, 0));
    assert_eq!(in_words(stop(app())), "Signal 500");
    assert_eq!(in_words(all), "PreStop 300, Delay 1000, Ports 1000, Signal 500, PostStop 200");
    assert_eq!(
        in_words(World { busy: 500..9000, ..stop(stuck("app")).with("--port 80") }),
        "Ports 4000, Signal 2000, PortStillBusy, Killed"
    );
    assert_eq!(in_words(stop(app()).at(1100, Outside::SendTo("app", SEGV))), "Signal 100, Crashed");
    assert_eq!(in_words(run(job("app", 100, 139))), "Signal 0");
}

#[test]
fn only_a_stop_that_used_over_four_fifths_of_a_set_deadline_is_warned_of() {
    check_only(
        "near",
        [
            (stop(server("app", 4790, 0)), ""),
            (stop(server("app", 4810, 0)), "5810: near the deadline by Signal 4810"),
            (stop(app()).with("--delay 5"), "6500: near the deadline by Delay 5000"),
            (stop(server("app", 8900, 0)).named("drainit"), ""),
            (stop(stuck("app")), ""),
        ],
    );
}
