//! What an agent leaves for its successor, and how the successor takes it up.

pub mod autosave;
pub mod capture;
pub mod context;
pub mod current;
pub mod handoffs;
pub mod log;
pub mod resume;
pub mod steps;
pub mod usage;
pub mod verify;
pub mod wait;
