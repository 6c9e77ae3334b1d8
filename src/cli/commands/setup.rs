use anyhow::Result;

use super::setup_harness::{self, HarnessSetup, Options};
use super::setup_project::{self, ProjectSetup};
use crate::agents::Harness;
use crate::api::specs::setup::{GitOptions, GitSetup, OpenSpecSetup, SetUpGit, SetUpOpenSpec};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;

/// Connect td to this project's agents, or to one tool
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "With no tool, it sets up each harness that has files in this project, and prints the commands for \
whatever else it finds: other harnesses, spec folders, an old tracker and git's hooks.\n\nExample: td setup"
)]
pub struct Setup {
    #[command(subcommand)]
    tool: Option<Tool>,
    /// Say what would change, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Tool {
    /// Add Claude Code's hooks, a skill and instructions
    Claude(Options),
    /// Add Codex's hooks, a skill and instructions
    Codex(Options),
    /// Add Gemini CLI's hooks, a skill and instructions
    Gemini(Options),
    /// Add Cursor's hooks, a skill and instructions
    Cursor(Options),
    /// Add OpenCode's plugin, a skill and instructions
    Opencode(Options),
    /// Record each task's commits, render documents as you commit, and merge them without conflicts
    Git {
        /// Also end each commit's message with `Task: ID`
        #[arg(long)]
        trailer: bool,
        /// Edit the hooks even in a folder that other repositories may share
        #[arg(long)]
        force: bool,
        /// Take it out again
        #[arg(long, alias = "uninstall")]
        remove: bool,
    },
    /// Give agents /opsx-new, /opsx-continue and /opsx-archive, and tell them to close tasks in td
    Openspec {
        /// Take them out again
        #[arg(long, alias = "uninstall")]
        remove: bool,
    },
}

pub fn run(ctx: &Ctx, args: Setup) -> Result<Reply> {
    let Some(tool) = args.tool else {
        return setup_project::run(ctx, args.dry_run);
    };
    match tool {
        Tool::Claude(options) => setup_harness::run(ctx, Harness::Claude, &options),
        Tool::Codex(options) => setup_harness::run(ctx, Harness::Codex, &options),
        Tool::Gemini(options) => setup_harness::run(ctx, Harness::Gemini, &options),
        Tool::Cursor(options) => setup_harness::run(ctx, Harness::Cursor, &options),
        Tool::Opencode(options) => setup_harness::run(ctx, Harness::OpenCode, &options),
        Tool::Git {
            remove,
            trailer,
            force,
        } => ctx.show(
            &ctx.execute(SetUpGit(GitOptions {
                remove,
                trailer,
                force,
            }))?,
            |setup| view::changes::git_setup(setup, ctx.place().cwd),
        ),
        Tool::Openspec { remove } => ctx.answer(SetUpOpenSpec { remove }),
    }
}

answers!(Setup { "" => ProjectSetup, "claude" | "codex" | "gemini" | "cursor" | "opencode" => HarnessSetup, "git" => GitSetup, "openspec" => OpenSpecSetup });
