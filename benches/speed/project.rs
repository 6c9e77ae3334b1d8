//! A seeded, made-up project of any size, written as a Go td export.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

/// In about one entry in three, and in one title in twenty.
pub const COMMON_WORD: &str = "cache";
/// In one entry of one task.
pub const RARE_WORD: &str = "zeppelin";
/// Every tenth task is the parent of the nine after it, so this task has children at any size.
pub const PARENT: usize = 500;
/// It has ten entries, a handoff and a parent.
pub const TYPICAL: usize = 503;

const VERBS: &[&str] = &[
    "Fix", "Add", "Remove", "Rework", "Document", "Test", "Profile", "Migrate", "Validate", "Retry",
];
const NOUNS: &[&str] = &[
    COMMON_WORD,
    "parser",
    "login",
    "export",
    "queue",
    "schema",
    "index",
    "upload",
    "token",
    "report",
    "socket",
    "worker",
    "invoice",
    "search",
    "theme",
    "webhook",
    "backup",
    "locale",
    "router",
    "metric",
];
const FILLER: &[&str] = &[
    "the", "a", "when", "after", "because", "fails", "returns", "is", "not", "with", "for", "slow",
    "empty", "error", "test", "now", "passes", "call", "value", "request", "twice", "timeout",
    "missing", "branch",
];

pub fn id(number: usize) -> String {
    // An odd factor permutes the six-digit ids, so they are spread as random ones are.
    format!("td-{:06x}", (number + 1) * 0x9E_3779 % (1 << 24))
}

pub struct Prose(pub fastrand::Rng);

impl Prose {
    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.0.usize(..words.len())]
    }

    /// Common words, with a long tail of identifiers as in real logs.
    pub fn sentence(&mut self, words: usize) -> String {
        let word = |_| match self.0.u8(..10) {
            0 => format!("{}_v{}", self.pick(NOUNS), self.0.u16(..20_000)),
            1..=4 => self.pick(NOUNS).into(),
            _ => self.pick(FILLER).into(),
        };
        (0..words).map(word).collect::<Vec<String>>().join(" ")
    }

    pub fn title(&mut self) -> String {
        format!(
            "{} the {} {} path {}",
            self.pick(VERBS),
            self.pick(NOUNS),
            self.pick(FILLER),
            self.0.u16(..)
        )
    }
}

fn at(number: usize, step: usize) -> String {
    let seconds = 1_700_000_000 + number as i64 * 600 + step as i64 * 30;
    chrono::DateTime::from_timestamp(seconds, 0)
        .unwrap()
        .to_rfc3339()
}

fn issue(
    prose: &mut Prose,
    number: usize,
    task_type: &str,
    status: &str,
    parent: Option<usize>,
) -> Value {
    json!({
        "id": id(number), "title": prose.title(), "type": task_type, "status": status,
        "description": prose.sentence(30), "acceptance": format!("- {}\n- {}", prose.sentence(8), prose.sentence(8)),
        "priority": format!("P{}", prose.0.u8(..5)), "labels": [prose.pick(NOUNS)],
        "parent_id": parent.map(id).unwrap_or_default(), "creator_session": session(number),
        "created_at": at(number, 0), "updated_at": at(number, 12),
    })
}

fn session(number: usize) -> String {
    format!("ses_{:06x}", number / 20)
}

fn task(prose: &mut Prose, number: usize) -> Value {
    let status = match prose.0.u8(..100) {
        _ if (PARENT..PARENT + 10).contains(&number) => "open",
        0..60 => "closed",
        60..88 => "open",
        88..94 => "in_progress",
        94..97 => "in_review",
        _ => "blocked",
    };
    let (task_type, parent) = match number {
        _ if number.is_multiple_of(100) => ("epic", None),
        _ if number.is_multiple_of(10) => ("feature", Some(number / 100 * 100)),
        _ => (
            prose.pick(&["task", "task", "bug", "chore"]),
            Some(number / 10 * 10),
        ),
    };
    let log = |step| {
        let rare = if (number, step) == (TYPICAL + 1, 3) {
            RARE_WORD
        } else {
            ""
        };
        json!({
            "id": format!("lg-{:08x}", number * 10 + step), "session_id": session(number),
                "timestamp": at(number, step + 1),
            "type": prose.pick(&LOG_TYPES),
            "message": format!("{} {rare}", prose.sentence(14)),
        })
    };
    let logs: Vec<_> = (0..10).map(log).collect();
    let handoffs = (number % 3 == 2).then(|| {
        json!({
            "id": format!("ho-{number:08x}"), "session_id": session(number), "timestamp": at(number, 11),
            "done": [prose.sentence(8), prose.sentence(8)], "remaining": [prose.sentence(8)],
            "decisions": [prose.sentence(12)],
        })
    });
    let needs = (number % 10 > 4 && prose.0.bool()).then(
        || json!({ "issue_id": id(number), "depends_on_id": id(number - 1), "relation_type": "depends_on" }),
    );
    json!({
        "issue": issue(prose, number, task_type, status, parent),
        "logs": logs, "handoffs": Vec::from_iter(handoffs), "dependencies": Vec::from_iter(needs),
    })
}

fn write_array(path: &Path, elements: impl Iterator<Item = Value>) {
    let mut file = BufWriter::new(std::fs::File::create(path).unwrap());
    for (place, element) in elements.enumerate() {
        writeln!(file, "{}{element}", if place == 0 { '[' } else { ',' }).unwrap();
    }
    file.write_all(b"]\n").unwrap();
}

/// `tasks` tasks with ten log entries each, in trees three deep, with dependencies and handoffs.
pub fn write(path: &Path, tasks: usize) {
    let mut prose = Prose(fastrand::Rng::with_seed(1));
    write_array(path, (0..tasks).map(|number| task(&mut prose, number)));
}

/// A feature of ten capabilities with `requirements` among them. Returns its id.
pub fn write_change(path: &Path, requirements: usize) -> String {
    const FIRST: usize = 1_000_000;
    let mut prose = Prose(fastrand::Rng::with_seed(2));
    let element = |offset| {
        let (task_type, parent) = match offset {
            0 => ("feature", None),
            1..=10 => ("feature", Some(FIRST)),
            _ => ("task", Some(FIRST + 1 + offset % 10)),
        };
        json!({ "issue": issue(&mut prose, FIRST + offset, task_type, "open", parent) })
    };
    write_array(path, (0..requirements + 11).map(element));
    id(FIRST)
}

/// One task with `entries` log entries. Returns its id.
pub fn write_long_task(path: &Path, number: usize, entries: usize) -> String {
    let mut prose = Prose(fastrand::Rng::with_seed(3));
    let log = |step| {
        json!({
            "id": format!("lg-{step:08x}"), "session_id": session(step), "timestamp": at(number, step),
            "type": "progress", "message": prose.sentence(14),
        })
    };
    let logs: Vec<_> = (0..entries).map(log).collect();
    write_array(
        path,
        std::iter::once(
            json!({ "issue": issue(&mut prose, number, "task", "closed", None), "logs": logs }),
        ),
    );
    id(number)
}

const LOG_TYPES: [&str; 8] = [
    "progress",
    "progress",
    "progress",
    "progress",
    "decision",
    "tried",
    "hypothesis",
    "result",
];
