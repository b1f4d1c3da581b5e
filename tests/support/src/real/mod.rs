//! Launchers and servers that others wrote, each stopped with work in flight.

mod gate;
mod machine;
mod managers;
mod row;
mod runners;
mod servers;
mod stop;

pub use gate::is_listening;
pub use machine::conda;
pub use row::{Remedy, Row, Work};
pub use stop::{Init, Stop};

/// Every row, or those whose names contain one of the comma-separated words in `$ONLY`.
pub fn rows() -> Vec<Row> {
    machine::install_npm();
    let only = std::env::var("ONLY").unwrap_or_default();
    let mut rows = [servers::SERVERS, managers::MANAGERS, runners::RUNNERS].concat();
    rows.retain(|row| only.split(',').any(|word| row.name.contains(word)));
    assert!(!rows.is_empty(), "no row's name contains {only:?}");
    rows
}
