//! What a task's entries add up to: what remains, what is open, and who worked when.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, EntryKind, EntryState, Evidence, Handoff};
use super::ids::SessionId;
use super::steps::is_pending;
use super::time::Time;

/// The entries of one task, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Story(pub Vec<Entry>);

#[derive(Debug, Default, PartialEq)]
pub struct Remaining {
    pub items: Vec<String>,
    /// The newest handoff did not name these itself, so they may be done.
    pub carried_over: bool,
}

/// One session's work on the task.
pub struct Stint<'a> {
    pub session: SessionId,
    pub started_at: Time,
    pub seconds: i64,
    pub entries: Vec<&'a Entry>,
}

impl Story {
    pub fn of_kind(&self, kind: EntryKind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.kind() == kind)
    }

    pub fn handoffs(&self) -> impl DoubleEndedIterator<Item = (&Entry, &Handoff)> {
        self.0
            .iter()
            .filter_map(|entry| Some((entry, entry.handoff()?)))
    }

    pub fn last_handoff(&self) -> Option<&Entry> {
        self.of_kind(EntryKind::Handoff).next_back()
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = (&Entry, &Evidence)> {
        self.0
            .iter()
            .filter_map(|entry| Some((entry, entry.evidence()?)))
    }

    /// The newest run of each command in each folder, oldest first, less those that were resolved
    /// or were not of the task's code.
    pub fn latest_runs(&self) -> Vec<(&Entry, &Evidence)> {
        let mut seen = HashSet::new();
        let newest = self
            .runs()
            .rev()
            .filter(|(entry, run)| !run.elsewhere && seen.insert((&entry.text, &run.folder)));
        let mut runs: Vec<_> = newest
            .filter(|(entry, _)| entry.state != EntryState::Resolved)
            .collect();
        runs.reverse();
        runs
    }

    pub fn last_start(&self) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.is_start())
    }

    /// The handoffs that someone wrote. An automatic one only repeats the plan and the log.
    pub fn written_handoffs(&self) -> impl DoubleEndedIterator<Item = (&Entry, &Handoff)> {
        self.handoffs().filter(|(_, handoff)| !handoff.automatic)
    }

    /// The items of a handoff that are entries of their own.
    pub fn parts_of(&self, handoff: &Entry) -> impl Iterator<Item = &Entry> {
        let key = (handoff.lamport, handoff.event);
        let first = self
            .0
            .partition_point(|entry| (entry.lamport, entry.event, entry.part) <= (key.0, key.1, 0));
        self.0[first..]
            .iter()
            .take_while(move |entry| (entry.lamport, entry.event) == key)
    }

    pub fn open_blockers(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.is_open_blocker())
    }

    /// The questions and a handoff's doubts that have no answer yet.
    pub fn open_questions(&self) -> impl Iterator<Item = &Entry> {
        self.0
            .iter()
            .filter(|entry| entry.is_question() && entry.is_open())
    }

    /// The decisions that no later one has superseded.
    pub fn decisions(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.is_standing_decision())
    }

    /// Those decisions, and the answers to questions.
    pub fn binding(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.is_binding())
    }

    /// The newest entry, other than a comment, that records the commit it was written on.
    pub fn last_placed(&self) -> Option<&Entry> {
        self.0
            .iter()
            .rfind(|entry| entry.kind() != EntryKind::Comment && !entry.commit.is_empty())
    }

    /// What was logged since the last handoff: work that no handoff covers.
    pub fn since_handoff(&self) -> impl Iterator<Item = &Entry> {
        let after = self
            .0
            .iter()
            .rposition(|entry| entry.kind() == EntryKind::Handoff)
            .map_or(0, |at| at + 1);
        self.0[after..]
            .iter()
            .filter(|entry| entry.kind() == EntryKind::Log)
    }

    pub fn remaining(&self) -> Remaining {
        let mut remaining = Remaining::default();
        // An automatic handoff copies the plan, so what it lists ends with the step, however that ends.
        let mut is_copy_of_plan = false;
        for (_, handoff) in self.handoffs() {
            if !handoff.remaining.is_empty() || handoff.nothing_remains {
                remaining = Remaining {
                    items: handoff.remaining.clone(),
                    carried_over: false,
                };
                is_copy_of_plan = handoff.automatic;
            } else {
                let done: HashSet<_> = handoff.done.iter().map(|item| words_of(item)).collect();
                remaining
                    .items
                    .retain(|item| !done.contains(&words_of(item)));
                remaining.carried_over = !remaining.items.is_empty();
            }
        }
        let is_over = |step: &&Entry| {
            step.state == EntryState::Done || (is_copy_of_plan && !is_pending(step))
        };
        let finished = self.of_kind(EntryKind::Step).filter(is_over);
        let finished: HashSet<_> = finished.map(|step| words_of(&step.text)).collect();
        remaining
            .items
            .retain(|item| finished.is_empty() || !finished.contains(&words_of(item)));
        remaining
    }

    /// The sessions in the order they joined. Time between a handoff and a return does not count.
    pub fn stints(&self) -> Vec<Stint<'_>> {
        let mut stints: Vec<Stint> = Vec::new();
        let mut places: HashMap<SessionId, (usize, Option<Time>)> = HashMap::new();
        for entry in self
            .0
            .iter()
            .filter(|entry| entry.part == 0 && entry.kind() != EntryKind::Checkpoint)
        {
            let (place, working_since) = places.entry(entry.session).or_insert_with(|| {
                stints.push(Stint {
                    session: entry.session,
                    started_at: entry.at,
                    seconds: 0,
                    entries: Vec::new(),
                });
                (stints.len() - 1, None)
            });
            let stint = &mut stints[*place];
            let since = working_since.unwrap_or(entry.at);
            let whole = entry.at.seconds_since(since);
            stint.seconds += whole;
            stint.entries.push(entry);
            *working_since = (entry.kind() != EntryKind::Handoff)
                .then_some(Time(since.0 + whole * 1_000_000_000));
        }
        stints
    }
}

/// An item's words, so that case, spacing and a final stop do not make it another item.
pub fn words_of(item: &str) -> String {
    item.trim()
        .trim_end_matches('.')
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}
