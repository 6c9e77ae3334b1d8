use anyhow::Result;
use serde_json::Value;

use crate::cli::args::{Fields, changed, each_task, typed};
use crate::cli::{Ctx, Reply};
use crate::model::values::Status;
use crate::work::tasks::edit::Edit;

/// Change a task's fields; an empty string clears one
#[derive(clap::Args)]
#[command(after_help = "Example: td update td-1a2b3c -p P0 --append -d \"It also fails on Windows\"")]
pub struct Update {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    fields: Fields,
    /// Move it, by the rules of start, block, review or close
    #[arg(short, long, value_parser = typed::<Status>)]
    status: Option<Status>,
    /// Add to the description, acceptance criteria or design, instead of replacing it
    #[arg(long)]
    append: bool,
    /// Add a comment
    #[arg(short = 'm', long, value_name = "TEXT")]
    comment: Option<String>,
    /// Go on without the evidence that the task requires; the reason is recorded
    #[arg(long, value_name = "REASON")]
    skip_check: Option<String>,
    /// Fail unless the task's version is still this
    #[arg(long, value_name = "N")]
    if_version: Option<i64>,
}

pub fn run(ctx: &Ctx, args: Update) -> Result<Reply> {
    let Update { ids, fields, status, append, comment, if_version, skip_check } = args;
    let edit = Edit { status, append, comment, if_version, skip_check, ..fields.into_edit(ctx)? };
    if let Some(status) = status {
        crate::work::checkpoints::before_move(&ctx.app, &ids, status);
    }
    each_task(ctx, &ids, |w, task| {
        let updated = crate::api::tasks::update(w, task, &edit)?;
        if updated.version == task.version && edit.comment.is_none() && edit.blocks.is_empty() {
            w.app.notice(format!("nothing changed in {}", task.name));
        }
        changed(ctx, w, "updated", task, Value::Null)
    })
}
