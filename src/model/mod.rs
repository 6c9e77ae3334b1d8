//! Tasks, sessions, events and the rules between them. No I/O and no clock.

pub mod blob;
pub mod board;
pub mod carrier;
pub mod checkpoint;
pub mod entry;
pub mod erasure;
pub mod error;
pub mod event;
pub mod fields;
pub mod figures;
pub mod file_choice;
pub mod handoff_text;
pub mod ids;
pub mod lack;
pub mod layout;
pub mod manifest;
pub mod note;
#[cfg(test)]
pub mod property;
pub mod record;
pub mod rendered;
pub mod resemblance;
pub mod review;
pub mod save_choice;
pub mod secrets;
pub mod session;
pub mod spans;
pub mod steps;
pub mod story;
pub mod task;
pub mod time;
pub mod tokens;
pub mod trace;
pub mod values;
pub mod work_session;
