use anyhow::Result;

use crate::api::Changed;
use crate::api::data::OneOrMany;
use crate::api::tasks::edit::SetDeleted;
use crate::api::tasks::lists::{self, Listed};
use crate::cli::answers::answers;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};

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

answers!(Delete: OneOrMany<Changed>);

pub fn run(ctx: &Ctx, args: Delete) -> Result<Reply> {
    ctx.answer(SetDeleted {
        id: args.ids.into(),
        deleted: true,
    })
}

/// Bring a deleted task back, with all that it had
#[derive(clap::Args)]
#[command(after_help = "Example: td restore td-1a2b3c")]
pub struct Restore {
    /// The tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

answers!(Restore: OneOrMany<Changed>);

pub fn restore(ctx: &Ctx, args: Restore) -> Result<Reply> {
    ctx.answer(SetDeleted {
        id: args.ids.into(),
        deleted: false,
    })
}

/// List the deleted tasks, the latest first
#[derive(clap::Args)]
#[command(after_help = "Example: td deleted")]
pub struct Deleted {
    #[command(flatten)]
    layout: Layout,
}

answers!(Deleted: Vec<Listed>);

pub fn deleted(ctx: &Ctx, args: Deleted) -> Result<Reply> {
    args.layout.print(ctx, lists::Deleted {}, |_| None)
}
