//! The use cases. Each takes a `Reader` or a `Writer`, or an `App` if it needs git between transactions.

pub mod admin;
pub mod checkpoints;
pub mod code;
pub mod github;
pub mod handoff;
pub mod memory;
pub mod reports;
pub mod runs;
pub mod sessions;
pub mod specs;
pub mod sync;
pub mod tasks;
pub mod workflow;
