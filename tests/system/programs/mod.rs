//! Real programs under drainit, each with work in flight, started directly and in shell form.

mod dump;
mod finish_jobs;
mod postgres;
mod rehearsal;
mod servers;
mod setup;
mod upload;
