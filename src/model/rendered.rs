//! The `rendered` event: what a replica wrote into a change's documents, so that every replica knows it as td's.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::event::Body;
use super::ids::TaskId;

const DIGITS: usize = 16;

/// Renderings have a subject of their own, which keeps them out of the task's history.
pub fn subject(change: TaskId) -> Uuid {
    Uuid::new_v5(&change.0, Rendered::KIND.as_bytes())
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rendered {
    change: TaskId,
    /// The digests that no earlier rendering had, 16 hex digits each, with nothing between them.
    digests: String,
}

impl Rendered {
    pub fn new(change: TaskId, digests: &[u64]) -> Rendered {
        Rendered {
            change,
            digests: digests
                .iter()
                .map(|digest| format!("{digest:016x}"))
                .collect(),
        }
    }

    pub fn digests(&self) -> Vec<u64> {
        let parse = |hex| u64::from_str_radix(str::from_utf8(hex).ok()?, 16).ok();
        self.digests
            .as_bytes()
            .chunks(DIGITS)
            .filter_map(parse)
            .collect()
    }
}
