//! Taking observations into a capture: once each, redacted and bounded.

use std::path::Path;

use anyhow::Result;

use crate::engine::redactor::Redactor;
use crate::engine::{Reader, Writer};
use crate::formats::conversations;
use crate::model::capture::{Capture, MOST_TEXT_BYTES};
use crate::model::followed::{Followed, Source};
use crate::model::harness::Harness;
use crate::model::ids::{self, TaskId};
use crate::model::observation::{Call, Observation, Outcome};
use crate::model::time::Time;
use crate::store::Trail;
use crate::work::tasks::captures;

/// So much of the end of a failed command's output is kept.
const OUTPUT_BYTES: usize = 1000;
const MOST_ITEM_BYTES: usize = 2000;
/// So much more than is kept is searched for secrets, so that a cut cannot hide one.
const MARGIN: usize = 16 << 10;

/// A conversation, and the capture that it is adding to.
#[derive(Clone, PartialEq)]
pub struct Reading {
    pub trail: Trail,
    pub capture: Capture,
    /// Among the observations taken was a compaction.
    pub has_compacted: bool,
}

pub fn key(harness: Harness, conversation: &str) -> String {
    format!("{harness} {conversation}")
}

impl Reading {
    /// Where that conversation was left, or else its beginning.
    pub fn of(r: &Reader, conversation: String) -> Result<Reading> {
        let begin = || Trail {
            capture: ids::derived(&format!("capture {conversation} {}", r.now.time)),
            conversation: conversation.clone(),
            at: r.now.time,
            followed: Followed::default(),
        };
        Reading::along(r, r.store.trail(&conversation)?.unwrap_or_else(begin))
    }

    pub fn along(r: &Reader, trail: Trail) -> Result<Reading> {
        let capture = r.store.capture(trail.capture)?.unwrap_or(Capture {
            id: trail.capture,
            began_at: r.now.time,
            ..Capture::default()
        });
        Ok(Reading {
            trail,
            capture,
            has_compacted: false,
        })
    }

    /// Takes in the transcript's new lines. Of more than `most_bytes`, only the last are read.
    pub fn read_on(&mut self, redactor: &Redactor, most_bytes: u64) {
        let Some(path) = self.trail.followed.transcript.clone() else {
            return;
        };
        let from = self.trail.followed.read_to;
        self.trail.followed.read_to =
            conversations::read_on(&path, from, most_bytes, &mut |observation| {
                self.take(redactor, observation, Source::Transcript)
            });
    }

    /// For a conversation that goes on after its earlier work ended, and its capture with it.
    pub fn recover_prompts(&mut self, redactor: &Redactor, most_bytes: u64) {
        let followed = &self.trail.followed;
        let can_recover = followed.session.is_some() && !followed.is_sealed;
        let Some(path) = followed.transcript.clone().filter(|_| can_recover) else {
            return;
        };
        conversations::read_on(&path, 0, most_bytes, &mut |observation| {
            if matches!(observation, Observation::Prompt(_)) {
                let prompt = self.cleaned(redactor, observation);
                self.capture.extract.take(prompt);
            }
        });
        self.capture.extract = self.capture.extract.for_other_work();
    }

    pub fn take(&mut self, redactor: &Redactor, observation: Observation, source: Source) {
        let observation = self.cleaned(redactor, observation);
        if self.trail.followed.admit(&observation, source) {
            self.has_compacted |= observation == Observation::Compacted;
            self.capture.extract.take(observation);
        }
    }

    fn cleaned(&self, redactor: &Redactor, mut observation: Observation) -> Observation {
        let clean = |text: &mut String, most| *text = beginning(redactor, text, most);
        match &mut observation {
            Observation::Prompt(text)
            | Observation::Said(text)
            | Observation::Called {
                call: Call::Plan(text),
                ..
            }
            | Observation::Returned {
                outcome: Outcome::Succeeded { text },
                ..
            } => clean(text, MOST_TEXT_BYTES),
            Observation::Called { call, .. } => {
                if let Call::Edit(paths) = call {
                    *paths = paths
                        .iter()
                        .filter_map(|path| shown_path(&self.trail.followed.root, path))
                        .collect();
                }
                for text in call.texts_mut() {
                    clean(text, MOST_ITEM_BYTES);
                }
            }
            Observation::Returned {
                outcome: Outcome::Failed { output, .. },
                ..
            } => *output = end(redactor, output),
            Observation::Failed(cause) => clean(cause, 100),
            Observation::Returned { .. }
            | Observation::Answered(_)
            | Observation::Allowance(_)
            | Observation::Compacted => {}
        }
        observation
    }

    /// Stores what differs from `before`.
    pub fn store(&mut self, w: &Writer, before: &Reading) -> Result<()> {
        if self.capture != before.capture {
            self.capture.at = w.now.time;
            w.store.put_capture(&self.capture)?;
        }
        if self != before {
            self.trail.at = w.now.time;
            w.store.put_trail(&self.trail)?;
        }
        Ok(())
    }

    /// As `store`, for lines that were written long before they are read. A conversation that came later stays later.
    pub fn store_as_of_last_hook(&mut self, w: &Writer, before: &Reading) -> Result<()> {
        if self.capture != before.capture {
            self.capture.at = Time(before.capture.at.0 + 1);
            w.store.put_capture(&self.capture)?;
        }
        w.store.put_trail(&self.trail)
    }

    /// From now on the conversation works on `task`, or on none. A task that it leaves keeps its capture.
    pub fn turn_to(&mut self, w: &Writer, task: Option<TaskId>) -> Result<()> {
        if self.capture.task == task {
            return Ok(());
        }
        if self.capture.task.is_some() {
            w.store.put_capture(&self.capture)?;
            self.trail.capture = ids::derived(&format!("after {} {}", self.capture.id, w.now.time));
            self.capture = Capture {
                id: self.trail.capture,
                began_at: w.now.time,
                extract: self.capture.extract.for_other_work(),
                ..Capture::default()
            };
        }
        if let Some(task) = task {
            self.capture = captures::attach(w, self.capture.clone(), task)?;
        }
        Ok(())
    }
}

fn beginning(redactor: &Redactor, text: &str, most: usize) -> String {
    let text = text.trim();
    let clean = redactor.quietly(&text[..text.floor_char_boundary(most + MARGIN)]);
    if clean.len() <= most && text.len() <= most + MARGIN {
        return clean;
    }
    format!(
        "{} [cut; it had {} bytes]",
        &clean[..clean.floor_char_boundary(most)],
        text.len()
    )
}

fn end(redactor: &Redactor, text: &str) -> String {
    let last = |text: &str, bytes| {
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].to_owned()
    };
    let clean = redactor.quietly(&last(text.trim(), OUTPUT_BYTES + MARGIN));
    if clean.len() <= OUTPUT_BYTES {
        clean
    } else {
        format!("…{}", last(&clean, OUTPUT_BYTES))
    }
}

/// From the worktree's top, if it is inside. A harness's own files, such as its plans, are not the work.
fn shown_path(root: &Path, path: &str) -> Option<String> {
    match Path::new(path).strip_prefix(root) {
        Ok(inside) => Some(inside.to_string_lossy().into()),
        Err(_) => (!path.contains("/.claude/") && !path.contains("/.gemini/")).then(|| path.into()),
    }
}
