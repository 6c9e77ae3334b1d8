//! A task's plan: its steps in the order that they are to be done.

use super::entry::{Anchor, Entry, EntryBody, EntryKind, EntryState};
use super::story::Story;

pub fn is_pending(step: &Entry) -> bool {
    step.state == EntryState::Pending
}

impl Entry {
    pub fn anchor(&self) -> Option<Anchor> {
        match &self.body {
            EntryBody::Step(step) => step.anchor,
            _ => None,
        }
    }
}

impl Story {
    /// Each step names the one that it went `before` or `after`; any other goes last.
    pub fn plan(&self) -> Vec<&Entry> {
        let mut steps: Vec<&Entry> = Vec::new();
        for step in self.of_kind(EntryKind::Step) {
            let place_of = |other| steps.iter().position(|known| known.event == other);
            let place = match step.anchor() {
                Some(Anchor::Before(other)) => place_of(other),
                Some(Anchor::After(other)) => place_of(other).map(|place| place + 1),
                None => None,
            };
            steps.insert(place.unwrap_or(steps.len()), step);
        }
        steps
    }

    pub fn top_step(&self) -> Option<&Entry> {
        self.plan().into_iter().find(|step| is_pending(step))
    }

    /// The plan's first pending step, else the first thing that a handoff left and no step has done.
    pub fn next_step(&self) -> Option<String> {
        self.top_step()
            .map(|step| step.text.clone())
            .or_else(|| self.remaining().items.into_iter().next())
    }
}
