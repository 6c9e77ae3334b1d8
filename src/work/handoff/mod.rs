//! What an agent leaves for its successor, and how the successor takes it up.

pub mod autosave;
pub mod briefing;
pub mod capture;
pub mod context;
pub mod ephemeral;
pub mod handoffs;
pub mod inbox;
pub mod log;
pub mod related;
pub mod resume;
pub mod steps;
pub mod subagents;
pub mod verify;
pub mod waiting;
pub mod work_sessions;
