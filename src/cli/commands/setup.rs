use anyhow::Result;
use serde_json::json;

use super::setup_harness::{self, Options};
use crate::agents::Harness;
use crate::cli::{Ctx, Reply};
use crate::work::specs::{commit_hook, openspec_setup};

/// Connect td to another tool
#[derive(clap::Args)]
#[command(after_help = "Example: td setup claude --mcp")]
pub struct Setup {
    #[command(subcommand)]
    tool: Tool,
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
    /// Install the hook that renders and stages documents at each commit
    Git {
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
    match args.tool {
        Tool::Claude(options) => setup_harness::run(ctx, Harness::Claude, &options),
        Tool::Codex(options) => setup_harness::run(ctx, Harness::Codex, &options),
        Tool::Gemini(options) => setup_harness::run(ctx, Harness::Gemini, &options),
        Tool::Cursor(options) => setup_harness::run(ctx, Harness::Cursor, &options),
        Tool::Opencode(options) => setup_harness::run(ctx, Harness::OpenCode, &options),
        Tool::Git { remove } => git(ctx, remove),
        Tool::Openspec { remove } => openspec(ctx, remove),
    }
}

fn openspec(ctx: &Ctx, remove: bool) -> Result<Reply> {
    let changed = openspec_setup::setup(&ctx.app, remove)?;
    Ok(ctx.reply(
        || json!({ "action": if remove { "removed" } else { "installed" }, "changed": changed }),
        || match (remove, changed.is_empty()) {
            (false, false) => format!("INSTALLED in {}", changed.join(", ")),
            (false, true) => "ALREADY INSTALLED".into(),
            (true, false) => format!("REMOVED from {}", changed.join(", ")),
            (true, true) => "NOT INSTALLED".into(),
        },
    ))
}

fn git(ctx: &Ctx, remove: bool) -> Result<Reply> {
    let setup = commit_hook::setup(&ctx.app, remove)?;
    let verb = match (remove, setup.changed.is_empty()) {
        (false, false) => "INSTALLED in",
        (false, true) => "ALREADY INSTALLED in",
        (true, false) => "REMOVED from",
        (true, true) => "NOT INSTALLED in",
    };
    let files = if setup.changed.is_empty() { std::slice::from_ref(&setup.hook) } else { &setup.changed };
    let shown: Vec<_> =
        files.iter().map(|path| path.strip_prefix(&ctx.app.cwd).unwrap_or(path).to_string_lossy()).collect();
    let changed: Vec<_> = setup.changed.iter().map(|path| path.to_string_lossy()).collect();
    let action = if remove { "removed" } else { "installed" };
    Ok(ctx.reply(
        || json!({ "action": action, "hook": setup.hook.to_string_lossy(), "changed": changed }),
        || format!("{verb} {}", shown.join(", ")),
    ))
}
