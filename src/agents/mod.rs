//! Coding agents' harnesses: their hooks, and setting them up.

pub mod hook;
pub mod setup;

pub use crate::model::harness::Harness;
