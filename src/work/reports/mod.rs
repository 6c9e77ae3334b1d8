//! Accounts of the whole record, for people and for supervisors.

pub mod citations;
pub mod lanes;
mod periods;
pub mod progress;
pub mod report;
pub mod spending;
pub mod stats;
pub mod trace;
pub mod watch;
