//! Servers behind a load balancer, as the recipes set them up.

pub mod host;
pub mod load;
pub mod protocols;
pub mod rollout;
pub mod staying;
