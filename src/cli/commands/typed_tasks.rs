use anyhow::Result;

use super::create::{self, Create};
use super::list::{self, List};
use crate::api::Changed;
use crate::api::tasks::lists::Listed;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::values::TaskType;

#[derive(clap::Subcommand)]
enum Action {
    /// Add one
    #[command(aliases = ["add", "new"])]
    Create(Box<Create>),
    /// List them
    #[command(alias = "ls")]
    List(Box<List>),
}

/// `create` and `list`, for epics
#[derive(clap::Args)]
#[command(after_help = "Example: td epic create \"Offline mode\"")]
pub struct Epic {
    #[command(subcommand)]
    action: Action,
}

/// `create` and `list`, for the type task
#[derive(clap::Args)]
#[command(after_help = "Example: td task list")]
pub struct Task {
    #[command(subcommand)]
    action: Action,
}

answers!(Epic { "create" => Changed, "list" => Vec<Listed> });
answers!(Task { "create" => Changed, "list" => Vec<Listed> });

pub fn epic(ctx: &Ctx, args: Epic) -> Result<Reply> {
    run(ctx, args.action, TaskType::Epic)
}

pub fn task(ctx: &Ctx, args: Task) -> Result<Reply> {
    run(ctx, args.action, TaskType::Task)
}

fn run(ctx: &Ctx, action: Action, task_type: TaskType) -> Result<Reply> {
    match action {
        Action::Create(mut args) => {
            args.fields.task_type.get_or_insert(task_type);
            create::run(ctx, *args)
        }
        Action::List(mut args) => {
            args.narrow.types.push(task_type.to_string());
            list::run(ctx, *args)
        }
    }
}
