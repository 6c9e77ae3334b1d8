//! Tasks, sessions, events and the rules between them. No I/O and no clock.

pub mod blob;
pub mod carrier;
pub mod checkpoint;
pub mod entry;
pub mod erasure;
pub mod error;
pub mod event;
pub mod figures;
pub mod file_choice;
pub mod handoff_text;
pub mod ids;
pub mod manifest;
pub mod plan;
pub mod record;
pub mod rendered;
pub mod resemblance;
pub mod review;
pub mod secrets;
pub mod session;
pub mod story;
pub mod task;
pub mod time;
pub mod tokens;
pub mod trace;
pub mod values;
