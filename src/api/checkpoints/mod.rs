//! A task's saved code.

pub mod restore;
pub mod saved;
