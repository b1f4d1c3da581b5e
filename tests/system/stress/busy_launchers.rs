//! Every start script with every core busy. `REPEAT=100` runs each that often.

use super::turn;
use support::clean_stops::{all_scripts, assert_all_stop_cleanly};
use support::{BusyCores, setting};

#[test]
fn start_scripts_stop_cleanly_on_a_busy_machine() {
    let (_turn, _load) = (turn(), BusyCores::start());
    assert_all_stop_cleanly(&all_scripts().repeat(setting("REPEAT").unwrap_or(1)));
}
