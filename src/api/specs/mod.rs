//! OpenSpec changes, and the documents that are rendered from tasks.

pub mod changes;
pub mod render;
pub mod setup;
