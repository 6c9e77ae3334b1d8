use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::model::checkpoint::{State, kept};
use crate::model::entry::Entry;
use crate::model::error::invalid;
use crate::view::checkpoints as shown;
use crate::view::json::{self, merged};
use crate::work::checkpoints::{self, Mode, Occasion};
use crate::work::sessions::focus;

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

pub fn run(ctx: &Ctx, args: Checkpoint) -> Result<Reply> {
    let app = &ctx.app;
    let find = |id: Option<String>| app.read(|r| checkpoints::find(r, id.as_deref()));
    match args.action {
        None => {
            let task = app.read(|r| focus::task_or_current(r, args.id.as_deref()))?;
            let saved = checkpoints::save(app, task.id, Occasion::Manual, &args.message.unwrap_or_default())?;
            let why_not = match (&saved.checkpoint, saved.uncommitted) {
                (Some(clean), _) => format!("the tree is clean, and {} records that", clean.alias),
                (None, Some(0)) => "the tree is clean".into(),
                (None, _) => "nothing here is new".into(),
            };
            let taken = saved.checkpoint.filter(|entry| State::of(entry).has_work());
            let action = if taken.is_some() { "checkpoint_taken" } else { "unchanged" };
            let saved = app.read(|r| Ok(taken.as_ref().map(|entry| json::checkpoint(r, entry))))?;
            Ok(ctx.reply(
                || json!({ "action": action, "id": task.name, "checkpoint": saved }),
                || match &taken {
                    Some(entry) => {
                        format!("CHECKPOINT {} of {} ({})", entry.alias, task.name, shown::files(entry))
                    }
                    None => format!("NOTHING TO SAVE: {why_not}"),
                },
            ))
        }
        Some(Action::List { id }) => app.read(|r| {
            let task = focus::task_or_current(r, id.as_deref())?;
            let story = r.story(task.id)?;
            let kept: Vec<_> = kept(&story).rev().collect();
            Ok(ctx.reply(
                || kept.iter().map(|entry| json::checkpoint(r, entry)).collect(),
                || match kept.is_empty() {
                    true => format!("{} has no checkpoints", task.name),
                    false => kept.iter().map(|entry| shown::row(entry)).collect::<Vec<_>>().join("\n"),
                },
            ))
        }),
        Some(Action::Diff { id, staged }) => {
            let checkpoint = find(id)?;
            print(ctx, &checkpoint, "patch", app.read(|r| checkpoints::patch(r, &checkpoint, staged))?)
        }
        Some(Action::Cat { id, path }) => {
            let checkpoint = find(Some(id))?;
            print(ctx, &checkpoint, "content", app.read(|r| checkpoints::file(r, &checkpoint, &path))?)
        }
        Some(Action::Restore { id, force, dry_run }) => {
            let (checkpoint, mode) = (find(id)?, if force { Mode::Force } else { Mode::Restore });
            let restored = match dry_run {
                true => checkpoints::preview(app, &checkpoint, mode)?.report(),
                false => checkpoints::prepare(app, &checkpoint, mode)?.carry_out(app)?,
            };
            let heading = merged(
                json!({ "action": "checkpoint_restored", "dry_run": dry_run }),
                json::completeness(&restored.missing),
            );
            let reply = ctx.reply(
                || merged(heading, json!(restored)),
                || shown::incomplete(&restored.missing) + &shown::restored(&restored),
            );
            Ok(reply.failing_if(
                !restored.conflicts.is_empty() || (dry_run && !force && !restored.in_the_way.is_empty()),
            ))
        }
    }
}

/// A pipe gets the exact bytes.
fn print(ctx: &Ctx, checkpoint: &Entry, key: &str, bytes: Vec<u8>) -> Result<Reply> {
    if ctx.json {
        let text = String::from_utf8(bytes)
            .map_err(|_| invalid(format!("the {key} is not UTF-8"), "leave out --json"))?;
        return Ok(Reply::Json(json!({ "checkpoint_id": checkpoint.alias, key: text })));
    }
    if io::stdout().is_terminal() {
        return Ok(Reply::Text(String::from_utf8_lossy(&bytes).into()));
    }
    let mut out = io::stdout().lock();
    Ok(out.write_all(&bytes).and_then(|()| out.flush()).map(|()| Reply::Printed)?)
}
