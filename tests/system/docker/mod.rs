//! drainit under a real Docker engine, seen through `docker stop` and `docker inspect`.

mod compose;
mod container;
mod deadline;
mod endings;
mod engine_init;
mod example;
mod images;
mod jvm;
mod other_images;
mod processes;
mod terminal;
