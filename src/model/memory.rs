//! The texts of a project that are worth finding again: what was wanted, chosen, tried and learnt.

use uuid::Uuid;

use super::entry::{Entry, EntryBody, EntryState, Item, Transition};
use super::erasure::ERASED;
use super::note::Note;
use super::task::Task;
use super::time::Time;
use super::values::{LogType, words};

words!(MemoryKind, "kind of memory", {
    Task => "task",
    Decision => "decision",
    DeadEnd => "dead_end",
    Finding => "finding",
    Answer => "answer",
    Lesson => "lesson",
    Note => "note",
    Handoff => "handoff",
    Comment => "comment",
    Log => "log",
});

impl MemoryKind {
    /// Whether it was written down so that others would know it.
    pub fn is_knowledge(self) -> bool {
        use MemoryKind::{Answer, DeadEnd, Decision, Finding, Lesson};
        matches!(self, Decision | DeadEnd | Finding | Answer | Lesson)
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    /// Its task or its note.
    pub subject: Uuid,
    /// The id of its entry or its note. A task's own text has none.
    pub entry: Option<String>,
    pub kind: MemoryKind,
    pub text: String,
    pub at: Time,
    /// The commit that the worktree was on. Empty where that is not known.
    pub commit: String,
    /// The id of the decision that has taken its place.
    pub superseded_by: Option<String>,
}

fn joined<'a>(texts: impl IntoIterator<Item = &'a str>, between: &str) -> String {
    let texts = texts.into_iter().map(str::trim);
    Vec::from_iter(texts.filter(|text| !text.is_empty())).join(between)
}

impl Memory {
    /// Its title on the first line, and then its other texts.
    pub fn of_task(task: &Task) -> Memory {
        let fields = [
            Task::TITLE,
            Task::DESCRIPTION,
            Task::ACCEPTANCE,
            Task::DESIGN,
        ];
        Memory {
            subject: task.id.into(),
            entry: None,
            kind: MemoryKind::Task,
            text: joined(fields.map(|field| task.text(field)), "\n"),
            at: task.get(Task::CLOSED_AT).unwrap_or(task.created_at),
            commit: String::new(),
            superseded_by: None,
        }
    }

    pub fn of_note(note: &Note) -> Memory {
        Memory {
            subject: note.id.into(),
            entry: Some(note.name.clone()),
            kind: if note.flag(Note::LESSON) {
                MemoryKind::Lesson
            } else {
                MemoryKind::Note
            },
            text: joined([note.text(Note::TITLE), note.text(Note::CONTENT)], "\n"),
            at: note.updated_at,
            commit: note.text(Note::COMMIT).into(),
            superseded_by: None,
        }
    }

    /// `None` for what td wrote itself.
    pub fn of_entry(entry: &Entry) -> Option<Memory> {
        let kind = kind_of(entry)?;
        let is_superseded = entry.state == EntryState::Superseded;
        let text = match (kind, entry.handoff()) {
            _ if is_superseded => entry.text.clone(),
            (MemoryKind::Answer, _) => {
                format!("{} (asked: {})", entry.resolution.trim(), entry.text.trim())
            }
            // Its decisions, doubts and blockers are entries of their own.
            (_, Some(handoff)) => {
                let done = handoff.done.iter().map(|item| format!("done: {item}"));
                let left = handoff.remaining.iter().map(|item| format!("left: {item}"));
                let items = Vec::from_iter(done.chain(left)).join("; ");
                joined([entry.text.as_str(), &items], "; ")
            }
            _ if entry.is(LogType::Hypothesis) => format!("hypothesis: {}", entry.text),
            _ => joined([entry.text.as_str(), &entry.resolution], " -> "),
        };
        (!text.is_empty() && text != ERASED).then(|| Memory {
            subject: entry.subject,
            entry: Some(entry.alias.clone()),
            kind,
            text,
            at: entry.at,
            commit: entry.commit.clone(),
            superseded_by: is_superseded.then(|| entry.resolution.clone()),
        })
    }
}

fn kind_of(entry: &Entry) -> Option<MemoryKind> {
    if entry.is_automatic() {
        return None;
    }
    if entry.is_dead_end() {
        return Some(MemoryKind::DeadEnd);
    }
    if entry.is_ruling() {
        return Some(MemoryKind::Answer);
    }
    match &entry.body {
        EntryBody::Handoff(_) => Some(MemoryKind::Handoff),
        EntryBody::Comment => Some(MemoryKind::Comment),
        EntryBody::Item(Item::Decision) => Some(MemoryKind::Decision),
        EntryBody::Item(_) => Some(MemoryKind::Log),
        // A change of status has a reason after its own words, or says nothing.
        EntryBody::Log(log) if log.transition.is_some() => {
            let has_reason = entry.text.contains(": ") && log.transition != Some(Transition::Start);
            has_reason.then_some(MemoryKind::Log)
        }
        EntryBody::Log(log) => match log.category {
            Some(LogType::Decision) => Some(MemoryKind::Decision),
            Some(LogType::Finding | LogType::Result) => Some(MemoryKind::Finding),
            Some(LogType::Security) => None,
            _ => Some(MemoryKind::Log),
        },
        EntryBody::Review(_)
        | EntryBody::Step(_)
        | EntryBody::Evidence(_)
        | EntryBody::Checkpoint(_)
        | EntryBody::Unknown(_) => None,
    }
}
