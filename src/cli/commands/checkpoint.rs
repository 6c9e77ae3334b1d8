use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::checkpoints::restore::{Restoration, RestoreCheckpoint};
use crate::api::checkpoints::saved::{
    Checkpoints, Inspect, ListCheckpoints, SavedBytes, TakeCheckpoint, Taken,
};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::view::AsText;

/// Save the code of this worktree, or bring it back
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Example: td checkpoint -m \"Parser half done\""
)]
pub struct Checkpoint {
    #[command(subcommand)]
    action: Option<Action>,
    /// The task, unless it is your current one
    id: Option<String>,
    /// What state the work is in
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List a task's checkpoints, newest first
    #[command(alias = "ls")]
    List { id: Option<String> },
    /// Print a checkpoint as a patch on its commit
    Diff {
        /// A checkpoint, or a task for its head
        id: Option<String>,
        /// Show the versions that only the index had
        #[arg(long)]
        staged: bool,
    },
    /// Print one saved file
    Cat {
        /// A checkpoint, or a task for its head
        id: String,
        /// From the root of the worktree
        path: String,
    },
    /// Bring a checkpoint into this worktree
    Restore {
        /// A checkpoint, or a task for its head
        id: Option<String>,
        /// Replace local edits, after saving them in a safety checkpoint
        #[arg(long)]
        force: bool,
        /// Say what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Serialize, JsonSchema)]
struct Patch {
    checkpoint_id: String,
    patch: String,
}

#[derive(Serialize, JsonSchema)]
struct Content {
    checkpoint_id: String,
    content: String,
}

pub fn run(ctx: &Ctx, args: Checkpoint) -> Result<Reply> {
    match args.action {
        None => ctx.answer(TakeCheckpoint {
            id: args.id,
            message: args.message.unwrap_or_default(),
        }),
        Some(Action::List { id }) => ctx.answer(ListCheckpoints { id }),
        Some(Action::Diff { id, staged }) => print(
            ctx,
            Inspect::Patch { id, staged },
            "patch",
            |checkpoint_id, patch| Patch {
                checkpoint_id,
                patch,
            },
        ),
        Some(Action::Cat { id, path }) => print(
            ctx,
            Inspect::File { id, path },
            "content",
            |checkpoint_id, content| Content {
                checkpoint_id,
                content,
            },
        ),
        Some(Action::Restore { id, force, dry_run }) => {
            let restoration = ctx.execute(RestoreCheckpoint { id, force, dry_run })?;
            Ok(ctx
                .show(&restoration, AsText::text)?
                .failing_if(restoration.has_failed))
        }
    }
}

/// `as_json` gets the checkpoint's id and the text.
fn print<T: Serialize>(
    ctx: &Ctx,
    request: Inspect,
    what: &str,
    as_json: impl FnOnce(String, String) -> T,
) -> Result<Reply> {
    let SavedBytes {
        checkpoint_id,
        bytes,
    } = ctx.execute(request)?;
    if ctx.json {
        let text = String::from_utf8(bytes)
            .map_err(|_| invalid(format!("the {what} is not UTF-8"), "leave out --json"))?;
        return Reply::json(&as_json(checkpoint_id, text));
    }
    Reply::bytes(&bytes)
}

answers!(Checkpoint { "" => Taken, "list" => Checkpoints, "diff" => Patch, "cat" => Content, "restore" => Restoration });
