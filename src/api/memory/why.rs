//! The tasks behind a line, a file or a commit, with their reasons.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::{BriefTask, EntryData};
use crate::api::{Call, Operation};
use crate::engine::Reader;
use crate::model::entry::{Entry, EntryState};
use crate::model::story::Story;
use crate::model::task::Task;
use crate::work::code::why::{self, Written};

pub use crate::work::code::why::Link;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Why {
    /// PATH, PATH:LINE, PATH:FIRST-LAST or a commit
    pub target: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Reasons {
    /// Null when a commit was asked about.
    pub path: Option<String>,
    /// The certain ones first, and then by their number of lines. Empty when no task is known.
    pub tasks: Vec<Writer>,
    /// The lines that are no known task's, as first and last.
    pub unknown_lines: Vec<[usize; 2]>,
    /// Their commits, or the one asked about if it is no task's.
    pub unknown_commits: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "CodeWriter")]
pub struct Writer {
    #[serde(flatten)]
    brief: BriefTask,
    /// How the code is known to be its.
    pub link: Link,
    /// False where its work is in the commit, and td cannot tell whose these lines are.
    pub certain: bool,
    /// Runs of lines, as first and last.
    pub lines: Vec<[usize; 2]>,
    pub commits: Vec<String>,
    description: String,
    decisions: Vec<EntryData>,
    /// Each has its successor's id as its `resolution`.
    superseded: Vec<EntryData>,
    dead_ends: Vec<EntryData>,
    rulings: Vec<EntryData>,
    #[serde(skip)]
    pub task: Task,
    #[serde(skip)]
    pub story: Story,
}

fn runs(lines: &[usize]) -> Vec<[usize; 2]> {
    let runs = lines.chunk_by(|line, next| line + 1 == *next);
    runs.map(|run| [run[0], run[run.len() - 1]]).collect()
}

impl Writer {
    fn of(r: &Reader, written: Written) -> Result<Writer> {
        let task = r.load(written.task)?;
        let story = r.story(task.id)?;
        let those =
            |test: fn(&Entry) -> bool| EntryData::all(r, story.0.iter().filter(|it| test(it)));
        Ok(Writer {
            brief: BriefTask::of(&task),
            link: written.link,
            certain: written.is_certain,
            lines: runs(&written.lines),
            commits: written.commits,
            description: task.text(Task::DESCRIPTION).into(),
            decisions: those(Entry::is_standing_decision),
            superseded: those(|entry| entry.state == EntryState::Superseded),
            dead_ends: those(Entry::is_dead_end),
            rulings: those(Entry::is_ruling),
            task,
            story,
        })
    }
}

impl Operation for Why {
    type Response = Reasons;

    fn run(self, call: &Call) -> Result<Reasons> {
        call.app.read(|r| {
            let trail = why::trail(r, &self.target)?;
            let tasks = trail
                .written
                .into_iter()
                .map(|written| Writer::of(r, written));
            Ok(Reasons {
                path: trail.path,
                tasks: tasks.collect::<Result<_>>()?,
                unknown_lines: runs(&trail.unknown_lines),
                unknown_commits: trail.unknown_commits,
            })
        })
    }
}
