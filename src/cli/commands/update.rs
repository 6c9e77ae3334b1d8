use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::tasks::edit::{self, Edit};
use crate::cli::answers::answers;
use crate::cli::args::{Fields, typed};
use crate::cli::{Ctx, Reply};
use crate::model::values::Status;

/// Change a task's fields; an empty string clears one
#[derive(clap::Args)]
#[command(
    after_help = "Example: td update td-1a2b3c -p P0 --append -d \"It also fails on Windows\""
)]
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

answers!(Update: OneOrMany<Changed>);

pub fn run(ctx: &Ctx, args: Update) -> Result<Reply> {
    let Update {
        ids,
        fields,
        status,
        append,
        comment,
        if_version,
        skip_check,
    } = args;
    let fields = Edit {
        append,
        comment,
        if_version,
        ..fields.into_edit(ctx)?
    };
    ctx.answer(edit::Update {
        id: ids.into(),
        fields,
        status,
        skip_check,
    })
}
