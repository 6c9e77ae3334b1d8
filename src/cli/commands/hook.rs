use std::path::PathBuf;

use anyhow::Result;

use crate::agents::{Harness, hook};
use crate::api::specs::setup::{AddTrailer, MergeDocument, StageDocuments, Staged};
use crate::api::{Form, NoMore};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// What the hooks of other tools run
#[derive(clap::Args)]
#[command(after_help = "Example: td hook git")]
pub struct Hook {
    #[command(subcommand)]
    caller: Caller,
}

#[derive(clap::Subcommand)]
enum Caller {
    /// Render and stage this worktree's documents. It warns, but never fails a commit
    Git {
        #[arg(default_value = "pre-commit")]
        stage: Stage,
    },
    /// Add `Task: ID` to a commit's message
    Trailer {
        /// The file that git gives to its commit-msg hook
        message_file: PathBuf,
    },
    /// Merge two versions of a document into OURS, as git's merge driver
    Merge {
        /// The file that git gives as %O
        base: PathBuf,
        /// As %A
        ours: PathBuf,
        /// As %B
        theirs: PathBuf,
        /// As %P
        path: String,
    },
    /// Read one of Claude Code's hook events on stdin. Like the others below, it always exits 0
    Claude,
    /// One of Codex's
    Codex,
    /// One of Gemini CLI's
    Gemini,
    /// One of Cursor's
    Cursor,
    /// One from td's OpenCode plugin
    Opencode,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    PreCommit,
    PostCommit,
}

pub fn run(ctx: &Ctx, args: Hook) -> Result<Reply> {
    let harness = match args.caller {
        Caller::Git { stage } => {
            let staged = ctx.execute(StageDocuments {
                after_commit: stage == Stage::PostCommit,
            })?;
            return ctx.show(&staged, |_| String::new());
        }
        Caller::Trailer { message_file } => {
            return ctx.show(&ctx.execute(AddTrailer { message_file })?, |_| {
                String::new()
            });
        }
        Caller::Merge {
            base,
            ours,
            theirs,
            path,
        } => {
            return ctx.show(
                &ctx.execute(MergeDocument {
                    base,
                    ours,
                    theirs,
                    path,
                })?,
                |_| String::new(),
            );
        }
        Caller::Claude => Harness::Claude,
        Caller::Codex => Harness::Codex,
        Caller::Gemini => Harness::Gemini,
        Caller::Cursor => Harness::Cursor,
        Caller::Opencode => Harness::OpenCode,
    };
    let here = ctx.opener()()?.for_command(&["hook", harness.as_str()], Form::Text);
    match hook::run(here, harness) {
        Some(answer) => Reply::json(&answer),
        None => ctx.show(&NoMore {}, |_| String::new()),
    }
}

answers!(Hook { "git" => Staged, "trailer" | "merge" => NoMore, "claude" | "codex" | "gemini" | "cursor" | "opencode" => hook::Answer, "claude" | "codex" | "gemini" | "cursor" | "opencode" => NoMore });
