//! The requests that drainit makes: HTTP hooks and `--health`. The test itself is the server.

mod health;
mod hooks;
mod names;
mod server;
