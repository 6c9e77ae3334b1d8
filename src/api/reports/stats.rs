//! How work has gone, in figures.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::Paired;
use crate::api::{Call, Operation};
use crate::model::figures::Tally;
use crate::model::time::Time;
use crate::model::values::is_default;
use crate::work::reports::stats;

pub use crate::work::reports::spending::Spending;
pub use crate::work::reports::stats::{By, Stats};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowStats {
    /// By week unless it is given
    pub by: Option<By>,
    /// A date, or a time back such as -30d
    pub since: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Stats")]
pub struct StatsData {
    by: By,
    since: Option<Time>,
    total: Figures,
    groups: Vec<Group>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tokens: Option<Spending>,
}

#[derive(Serialize, JsonSchema)]
struct Group {
    #[serde(flatten)]
    figures: Figures,
    /// Null for the tasks that are under no epic.
    key: Option<String>,
    /// The epic's.

    #[serde(skip_serializing_if = "is_default")]
    title: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Figures {
    tasks: usize,
    completed: usize,
    median_completion_seconds: Option<i64>,
    handoffs: usize,
    handoffs_per_task: Option<f64>,
    interruptions: usize,
    interruptions_per_task: Option<f64>,
    blocked_seconds: i64,
    rejections: usize,
    plan_deviations: usize,
}

impl Operation for ShowStats {
    type Response = Paired<Stats, StatsData>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        call.app.read(|r| {
            let since = self
                .since
                .as_deref()
                .map(|typed| stats::since(r, typed))
                .transpose()?;
            Paired::new(
                call,
                stats::gather(r, self.by.unwrap_or(By::Week), since)?,
                |stats| Ok(StatsData::of(stats)),
            )
        })
    }
}

impl StatsData {
    fn of(stats: &Stats) -> StatsData {
        let group = |group: &stats::Group| Group {
            figures: Figures::of(&group.tally),
            key: (!group.key.is_empty()).then(|| group.key.clone()),
            title: (stats.by == By::Epic).then(|| group.title.clone()),
        };
        StatsData {
            by: stats.by,
            since: stats.since,
            tokens: stats.tokens.clone(),
            total: Figures::of(&stats.total),
            groups: stats.groups.iter().map(group).collect(),
        }
    }
}

impl Figures {
    fn of(tally: &Tally) -> Figures {
        Figures {
            tasks: tally.tasks(),
            completed: tally.completed,
            median_completion_seconds: tally.median_seconds(),
            handoffs: tally.handoffs,
            handoffs_per_task: tally.per_task(tally.handoffs),
            interruptions: tally.interruptions,
            interruptions_per_task: tally.per_task(tally.interruptions),
            blocked_seconds: tally.blocked_seconds(),
            rejections: tally.rejections,
            plan_deviations: tally.deviations,
        }
    }
}
