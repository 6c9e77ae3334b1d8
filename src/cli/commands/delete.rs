use anyhow::Result;
use serde_json::Value;

use crate::cli::args::changed;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::model::ids::TaskId;
use crate::query::{Expr, Flag, Sort, SortField};
use crate::work::tasks::listing;
use crate::work::workflow::status;

/// Hide a task. Nothing is lost, and `td restore` brings it back
#[derive(clap::Args)]
#[command(after_help = "Example: td delete td-1a2b3c")]
pub struct Delete {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[arg(short, long, alias = "yes", short_alias = 'y', hide = true)]
    force: bool,
}

pub fn run(ctx: &Ctx, args: Delete) -> Result<Reply> {
    set_deleted(ctx, &args.ids, true)
}

/// Bring a deleted task back, with all that it had
#[derive(clap::Args)]
#[command(after_help = "Example: td restore td-1a2b3c")]
pub struct Restore {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub fn restore(ctx: &Ctx, args: Restore) -> Result<Reply> {
    set_deleted(ctx, &args.ids, false)
}

fn set_deleted(ctx: &Ctx, ids: &[String], deleted: bool) -> Result<Reply> {
    ctx.app.write(|w| {
        let one = |id: &String| {
            let task = w.load(w.find::<TaskId>(id)?)?;
            status::set_deleted(w, &task, deleted)?;
            changed(ctx, w, if deleted { "deleted" } else { "restored" }, &task, Value::Null)
        };
        Ok(ctx.joined(ids.iter().map(one).collect::<Result<_>>()?))
    })
}

/// List the deleted tasks, the latest first
#[derive(clap::Args)]
#[command(after_help = "Example: td deleted")]
pub struct Deleted {
    #[command(flatten)]
    layout: Layout,
}

pub fn deleted(ctx: &Ctx, args: Deleted) -> Result<Reply> {
    let sort = Sort { field: SortField::Deleted, descending: true };
    ctx.app.read(|r| {
        args.layout.print(
            ctx,
            r,
            &listing::page(r, Expr::Is(Flag::Deleted), sort, args.layout.rows(ctx))?,
            |_| None,
        )
    })
}
