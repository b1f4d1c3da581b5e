//! Failing system calls, scarce resources and lost races. `FAULTS=1000` fails every call in turn, not a sample.

mod strace;

mod failing_calls;
mod frozen_shells;
mod own_bugs;
mod races;
mod scarcity;
