//! A task's saved code.

pub mod diff;
pub mod restore;
pub mod saved;
