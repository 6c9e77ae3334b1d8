//! Telling an agent a lesson about files, the first time that it edits one of them.

use std::time::Duration;

use anyhow::Result;

use super::marks::{self, Mark};
use crate::api::Client;
use crate::api::memory::lessons::LessonsAbout;
use crate::view::memory::lesson_fact;
use crate::view::text::line;

const MARK: &str = "lesson";
/// The others come with the next edit.
const MOST_AT_ONCE: usize = 5;

/// With no files `edited`, it goes by those that the agent's task has changed.
pub fn tell(client: &Client, edited: &[String]) -> Result<Vec<String>> {
    let mut told = Vec::new();
    for note in client.execute(LessonsAbout { edited })? {
        let mark = Mark::of(client, &format!("{MARK}.{}", note.id));
        if told.len() < MOST_AT_ONCE && !mark.is_set() {
            mark.set(Duration::ZERO);
            let lesson = lesson_fact(&note);
            told.push(format!(
                "[td] Lesson {}{}{}",
                line(&lesson.label),
                lesson.text,
                lesson.remark
            ));
        }
    }
    Ok(told)
}

/// The agent's context is new, or has been compacted, so it is to be told again.
pub fn forget_told(client: &Client) {
    marks::forget_own(client, MARK);
}
