//! What one task or note says now, and which of its texts is most like a question.

use anyhow::Result;
use uuid::Uuid;

use super::{Hit, Reason};
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::model::memory::Memory;
use crate::model::note::Note;
use crate::model::task::Task;
use crate::search::{Likeness, Question};

/// A decision is followed through so many that superseded it. A merge can make that chain a circle.
const MOST_SUCCESSORS: usize = 50;

pub struct Source {
    /// It has one of the two.
    pub task: Option<Task>,
    pub note: Option<Note>,
    /// The task's or the note's own text comes first.
    pub memories: Vec<Memory>,
}

impl Source {
    /// `None` for what is deleted or retired, and for what is neither a task nor a note.
    pub fn read(r: &Reader, subject: Uuid) -> Result<Option<Source>> {
        if let Some(task) = r.store.task(TaskId(subject))? {
            if task.is_deleted() {
                return Ok(None);
            }
            let mut memories = vec![Memory::of_task(&task)];
            memories.extend(
                r.store
                    .entries(subject)?
                    .iter()
                    .filter_map(Memory::of_entry),
            );
            return Ok(Some(Source {
                task: Some(task),
                note: None,
                memories,
            }));
        }
        let note: Option<Note> = r.store.record(subject)?.and_then(|any| any.of_kind());
        let Some(note) = note.filter(|note| !note.is_deleted() && !note.flag(Note::ARCHIVED))
        else {
            return Ok(None);
        };
        Ok(Some(Source {
            task: None,
            memories: vec![Memory::of_note(&note)],
            note: Some(note),
        }))
    }

    pub fn title(&self) -> &str {
        match (&self.note, &self.task) {
            (Some(note), _) => note.text(Note::TITLE),
            (None, Some(task)) => task.text(Task::TITLE),
            (None, None) => "",
        }
    }

    /// For each memory, its likeness, and whether it has any of the words itself and not only in its task's title.
    pub fn likenesses(&self, question: &Question) -> Vec<(Likeness, bool)> {
        let title = question.tally(self.title());
        let texts = self.memories.iter().map(|memory| &memory.text);
        let tallies = Vec::from_iter(texts.map(|text| question.tally(text)));
        let mut whole = title.clone();
        tallies.iter().for_each(|tally| whole.add(tally));
        let judge = |tally| (question.likeness(tally, &title, &whole), !tally.is_empty());
        tallies.iter().map(judge).collect()
    }

    /// The memory at `place` as a hit. For a superseded decision that is the one that stands now, if any does.
    pub fn hit(&self, r: &Reader, place: usize, score: f32, reason: Reason) -> Result<Option<Hit>> {
        let asked = &self.memories[place];
        let mut hit = Hit {
            memory: asked.clone(),
            task: self.task.clone(),
            score: score.min(1.0),
            reason,
            replaces: asked.superseded_by.as_ref().and(asked.entry.clone()),
            stale: false,
            also: Vec::new(),
        };
        for _ in 0..MOST_SUCCESSORS {
            let Some(successor) = &hit.memory.superseded_by else {
                let is_deleted = hit.replaces.is_some()
                    && hit.task.as_ref().is_none_or(|task| task.is_deleted());
                return Ok((!is_deleted).then_some(hit));
            };
            let named = r.store.entries_named(successor)?;
            let found = named.iter().find(|entry| entry.alias == *successor);
            let Some(memory) = found.and_then(Memory::of_entry) else {
                break;
            };
            hit.task = r.store.task(TaskId(memory.subject))?;
            hit.memory = memory;
        }
        Ok(None)
    }
}
