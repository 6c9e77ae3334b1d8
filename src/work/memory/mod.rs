//! What the project knows: lessons, answers to questions, and what a task is told unasked.
//!
//! `lookup` has the index propose tasks and notes, `source` reads what they say now, and `search::Question` ranks that.

mod files;
pub mod lessons;
pub mod lookup;
#[cfg(feature = "semantic")]
pub mod meaning;
#[cfg(not(feature = "semantic"))]
#[path = "no_meaning.rs"]
pub mod meaning;
pub mod recall;
mod source;
mod staleness;
pub mod unasked;

use crate::model::memory::Memory;
use crate::model::task::Task;

/// A memory that fits.
pub struct Hit {
    pub memory: Memory,
    /// A lesson or a note has none.
    pub task: Option<Task>,
    /// From 0 to 1.
    pub score: f32,
    pub reason: Reason,
    /// The superseded decision that was asked about.
    pub replaces: Option<String>,
    /// Its files have changed much since it was written.
    pub stale: bool,
    /// Where a task's own text is the answer: what else the task knows, the likeliest first.
    pub also: Vec<Memory>,
}

/// Why a memory was given.
#[derive(Clone, Default)]
pub struct Reason {
    /// The words that it shares, the weightiest first.
    pub words: Vec<String>,
    pub file: Option<String>,
    pub by_meaning: bool,
}

/// The best first, and of equals the newest.
fn sort(hits: &mut [Hit]) {
    hits.sort_by(|a, b| {
        let newest_first = b.memory.at.cmp(&a.memory.at);
        b.score.total_cmp(&a.score).then(newest_first)
    });
}
