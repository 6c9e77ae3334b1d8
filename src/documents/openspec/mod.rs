//! OpenSpec's rules, on text alone. Its parsers work line by line, so these do too: a Markdown parser would disagree.

pub mod checklist;
pub mod config;
pub mod delta;
pub(super) mod files;
pub mod lines;
pub mod merge;
mod problem;
pub mod validate;

pub use files::{METADATA, Texts, deltas};
pub use problem::{Level, Problem};
