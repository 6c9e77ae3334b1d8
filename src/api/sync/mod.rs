//! Exchanging events with a remote, and who may.

pub mod access;
pub mod conflicts;
pub mod exchange;
pub mod github;
