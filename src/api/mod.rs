//! One layer of operations.

pub mod tasks;
pub mod upkeep;
