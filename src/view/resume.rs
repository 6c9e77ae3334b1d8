//! The page of a resume: what is lacking, what happened to the files, and then the task's context.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::budget::{self, Fitted};
use super::checkpoints;
use super::text::{clip, counted, line, say};
use crate::api::handoff::context::Page;
use crate::api::handoff::resume::{Missing, Resumed, Summary};
use crate::model::lack;
use crate::model::tokens::estimate;

pub const DEFAULT_BUDGET: usize = 2000;

#[derive(Serialize, JsonSchema)]
pub struct Keys {
    #[serde(flatten)]
    summary: Summary,
    missing: Vec<Lack>,
}

/// Where there is no room for the whole of it, only its kind.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Lack {
    Whole(Missing),
    Kind { kind: lack::Kind },
}

pub struct ResumePage {
    pub fitted: Fitted<Keys>,
    /// What must be said, and would crowd the page.
    pub notices: Vec<String>,
}

/// What goes at the top of the page. The rest goes to stderr.
#[derive(Clone, Copy, Default)]
struct Room {
    for_lacks: bool,
    for_news: bool,
}

pub fn page(resumed: &Resumed, budget: usize, as_json: bool) -> Result<ResumePage> {
    let lacking = checkpoints::incomplete(&resumed.missing);
    let news = news(resumed);
    // JSON has each part twice, in `missing` and in the text.
    let share_of_lacks = budget / if as_json { 6 } else { 2 };
    let room = Room {
        for_lacks: estimate(&lacking) <= share_of_lacks,
        for_news: estimate(&news) <= budget / 3,
    };
    let within = |room| arrange(resumed, &lacking, &news, room, budget, as_json);
    // Each may be within its share, and the two together still leave no room for the task's name.
    within(room).or_else(|_| within(Room::default()))
}

fn arrange(
    resumed: &Resumed,
    mut lacking: &str,
    mut news: &str,
    room: Room,
    budget: usize,
    as_json: bool,
) -> Result<ResumePage> {
    let mut notices = Vec::new();
    if !room.for_lacks && !lacking.is_empty() {
        notices.extend(lacking.lines().map(String::from));
        lacking = "INCOMPLETE: see stderr\n";
    }
    if !room.for_news {
        notices.extend(news.lines().map(String::from));
        news = "";
    }
    let lack = |part: &Missing| {
        if room.for_lacks {
            Lack::Whole(part.clone())
        } else {
            Lack::Kind { kind: part.kind }
        }
    };
    let keys = Keys {
        summary: resumed.summary,
        missing: resumed.missing.iter().map(lack).collect(),
    };
    let lead = format!(
        "{lacking}RESUMED {}\n{news}",
        resumed.page.context.task.name
    );
    Ok(ResumePage {
        fitted: budget::fit(&resumed.page, &lead, keys, budget, as_json)?,
        notices,
    })
}

fn news(resumed: &Resumed) -> String {
    let mut out = String::new();
    for warning in &resumed.absent_dependencies {
        say!(out, "{}", line(warning));
    }
    if let Some(restored) = resumed
        .restored
        .as_ref()
        .filter(|restored| !restored.failed)
    {
        say!(out, "{}", checkpoints::restored(restored).trim_end());
    }
    if let Some(state) = &resumed.state {
        let Page { context, now } = &resumed.page.facts;
        for caution in checkpoints::cautions(&context.story, state, &resumed.shared_with, now.time)
        {
            say!(out, "{caution}");
        }
    }
    if let Some(since) = &resumed.since_handoff {
        let commits = counted(since.commits.len(), "commit");
        let files = counted(since.files.len(), "file");
        say!(
            out,
            "Since the work was left: {commits}, changing {files} ({})",
            clip(&since.files.join(", "), 160)
        );
        for commit in since.commits.iter().take(3) {
            say!(out, "  {}", clip(commit, 80));
        }
    }
    out
}
