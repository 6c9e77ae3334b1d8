//! What a task's entries add up to: what remains, what is open, and who worked when.

use std::collections::{HashMap, HashSet};

use uuid::Uuid;

use super::entry::{Entry, UNCERTAIN};
use super::event::kind;
use super::steps::{StepStatus, is_pending};
use super::time::Time;
use super::values::LogType;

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
    pub session: Uuid,
    pub started_at: Time,
    pub seconds: i64,
    pub entries: Vec<&'a Entry>,
}

impl Story {
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl DoubleEndedIterator<Item = &'a Entry> {
        self.0.iter().filter(move |entry| entry.kind == kind)
    }

    pub fn of_type(&self, category: LogType) -> impl DoubleEndedIterator<Item = &Entry> {
        self.0.iter().filter(move |entry| entry.is(category))
    }

    pub fn handoffs(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.of_kind(kind::HANDOFF)
    }

    /// The handoffs that someone wrote. An automatic one only repeats the plan and the log.
    pub fn written_handoffs(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.handoffs().filter(|handoff| !handoff.detail_flag("automatic"))
    }

    /// The items of a handoff that are entries of their own.
    pub fn parts_of(&self, handoff: &Entry) -> impl Iterator<Item = &Entry> {
        let key = (handoff.lamport, handoff.event);
        let first =
            self.0.partition_point(|entry| (entry.lamport, entry.event, entry.part) <= (key.0, key.1, 0));
        self.0[first..].iter().take_while(move |entry| (entry.lamport, entry.event) == key)
    }

    pub fn open_blockers(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(|entry| entry.is_open_blocker())
    }

    /// The questions and a handoff's doubts that have no answer yet.
    pub fn open_questions(&self) -> impl Iterator<Item = &Entry> {
        self.0
            .iter()
            .filter(|entry| (entry.category == UNCERTAIN || entry.is(LogType::Question)) && entry.is_open())
    }

    /// The decisions that no later one has superseded.
    pub fn decisions(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.of_type(LogType::Decision).filter(|entry| entry.state.is_empty())
    }

    /// The newest entry of the work itself that knows its commit.
    pub fn last_placed(&self) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.kind != kind::COMMENT && !entry.detail_text("commit").is_empty())
    }

    /// What was logged since the last handoff: work that no handoff covers.
    pub fn since_handoff(&self) -> impl Iterator<Item = &Entry> {
        let after = self.0.iter().rposition(|entry| entry.kind == kind::HANDOFF).map_or(0, |at| at + 1);
        self.0[after..].iter().filter(|entry| entry.kind == kind::LOG)
    }

    pub fn remaining(&self) -> Remaining {
        let mut remaining = Remaining::default();
        for handoff in self.handoffs() {
            let named = handoff.list("remaining");
            if !named.is_empty() || handoff.detail_flag("nothing_remains") {
                remaining = Remaining { items: named, carried_over: false };
            } else {
                let done: HashSet<_> = handoff.list("done").iter().map(|item| words_of(item)).collect();
                remaining.items.retain(|item| !done.contains(&words_of(item)));
                remaining.carried_over = !remaining.items.is_empty();
            }
        }
        let handed_off_at = self.handoffs().rfind(|handoff| !handoff.list("remaining").is_empty());
        // An automatic handoff copies the plan, so what it lists ends with the step, however that ends.
        let copied = handed_off_at.is_some_and(|handoff| handoff.detail_flag("automatic"));
        let finished = self
            .of_kind(kind::STEP)
            .filter(|step| step.state == StepStatus::Done.as_str() || (copied && !is_pending(step)));
        let finished: HashSet<_> = finished.map(|step| words_of(&step.text)).collect();
        remaining.items.retain(|item| finished.is_empty() || !finished.contains(&words_of(item)));
        remaining
    }

    /// The sessions in the order they joined. Time between a handoff and a return does not count.
    pub fn stints(&self) -> Vec<Stint<'_>> {
        let mut stints: Vec<Stint> = Vec::new();
        let mut places: HashMap<Uuid, (usize, Option<Time>)> = HashMap::new();
        for entry in self.0.iter().filter(|entry| entry.part == 0 && entry.kind != kind::CHECKPOINT) {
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
            *working_since = (entry.kind != kind::HANDOFF).then_some(Time(since.0 + whole * 1_000_000_000));
        }
        stints
    }
}

/// An item's words, so that case, spacing and a final stop do not make it another item.
pub fn words_of(item: &str) -> String {
    item.trim().trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
