//! What others have done to the caller's tasks, in a bounded number of bytes.

use std::collections::BTreeSet;

use super::text::{clip, line};
use crate::api::sessions::own::News;

/// Of more than this, the newest are told.
const MOST_ITEMS: usize = 12;
/// For the quoted texts together. The start hook must have room for them beside a task's page.
const MOST_BYTES: usize = 1800;
const MOST_BYTES_OF_LEAD: usize = 400;

/// A line for each, oldest first.
pub fn lines(news: &[News]) -> Vec<String> {
    let (earlier, told) = news.split_at(news.len().saturating_sub(MOST_ITEMS));
    let mut lines = Vec::new();
    if !earlier.is_empty() {
        let tasks: BTreeSet<_> = earlier.iter().map(|item| item.task.as_str()).collect();
        lines.push(format!(
            "{} earlier messages are left out; see `td context {}`",
            earlier.len(),
            clip(&Vec::from_iter(tasks).join(" "), 200)
        ));
    }
    for item in told {
        let quoted = clip(&item.quoted, MOST_BYTES / told.len());
        let rest = if quoted == line(&item.quoted) {
            String::new()
        } else {
            format!(" (all of it: `td context {}`)", item.task)
        };
        lines.push(format!(
            "{}{quoted}{rest}",
            clip(&item.what, MOST_BYTES_OF_LEAD)
        ));
    }
    lines
}
