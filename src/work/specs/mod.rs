//! OpenSpec changes, and the documents that are rendered from tasks.

pub mod archive;
pub mod catalog;
pub mod changes;
pub mod commit_hook;
mod contents;
pub mod deltas;
pub mod import_openspec;
pub mod importing;
pub mod openspec_setup;
pub mod progress_files;
pub mod render;
pub mod spec_folders;
pub mod stand_ins;
pub mod status;
mod ticks;
mod transfer;
