//! The recipes in docs/recipes.md, with Debian's servers. The tests run the files under docs/recipes.

mod consul;
mod haproxy;
mod nginx;
mod protocols;
mod rabbitmq;
mod redis;
mod staying;
mod streams;
mod tls;
mod tomcat;
mod zookeeper;
