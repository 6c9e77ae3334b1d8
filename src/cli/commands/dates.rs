use anyhow::Result;
use serde_json::json;

use crate::cli::args::{changed, each_task};
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::work::tasks::edit::Edit;

// A task and a date.
#[derive(clap::Args)]
struct Dated {
    /// The task
    id: String,
    /// YYYY-MM-DD, today, tomorrow, next-week, next-month, a weekday, +2h, +3d, +1w or +1m
    #[arg(required_unless_present = "clear")]
    date: Option<String>,
    /// Remove the date
    #[arg(long, conflicts_with = "date")]
    clear: bool,
}

/// Hide a task from the lists until a date
#[derive(clap::Args)]
#[command(after_help = "Example: td defer td-1a2b3c next-week")]
pub struct Defer {
    #[command(flatten)]
    dated: Dated,
}

/// Say when a task is due
#[derive(clap::Args)]
#[command(after_help = "Example: td due td-1a2b3c friday")]
pub struct Due {
    #[command(flatten)]
    dated: Dated,
}

pub fn defer(ctx: &Ctx, Defer { dated }: Defer) -> Result<Reply> {
    set(
        ctx,
        &dated,
        Edit { defer: Some(dated.date.clone().unwrap_or_default()), ..Edit::default() },
        Task::DEFER_UNTIL,
        ["deferred", "deferral_cleared"],
    )
}

pub fn due(ctx: &Ctx, Due { dated }: Due) -> Result<Reply> {
    set(
        ctx,
        &dated,
        Edit { due: Some(dated.date.clone().unwrap_or_default()), ..Edit::default() },
        Task::DUE_DATE,
        ["due_set", "due_cleared"],
    )
}

fn set(
    ctx: &Ctx,
    dated: &Dated,
    edit: Edit,
    field: crate::model::fields::Field<TaskId, String>,
    actions: [&str; 2],
) -> Result<Reply> {
    if dated.date.as_deref() == Some("") {
        return Err(invalid("the date is empty", "give one, or use --clear"));
    }
    let action = actions[usize::from(dated.clear)];
    each_task(ctx, std::slice::from_ref(&dated.id), |w, task| {
        let task = crate::api::tasks::update(w, task, &edit)?;
        match ctx.json {
            true => changed(ctx, w, action, &task, json!({ field.name(): task.text(field) })),
            false => Ok(Reply::Text(
                format!("{} {} {}", action.replace('_', " ").to_uppercase(), task.name, task.text(field))
                    .trim_end()
                    .into(),
            )),
        }
    })
}
