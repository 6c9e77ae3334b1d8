//! Accounts of the whole record, for people and for supervisors.

pub mod report;
pub mod spending;
pub mod stats;
pub mod trace;
pub mod watch;
