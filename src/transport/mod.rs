//! Sync's format and its transport. What is sent and when is decided in `work::sync`.

pub mod batch;
mod bundles;
pub mod chains;
pub mod destination;
pub mod github;
#[cfg(feature = "semantic")]
pub mod hub;
pub mod identity;
pub mod members;
pub mod remote;
pub mod seal;
pub mod spool;
