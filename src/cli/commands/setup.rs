use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::work::commit_hook;

/// Connect td to another tool
#[derive(clap::Args)]
#[command(after_help = "Example: td setup git")]
pub struct Setup {
    #[command(subcommand)]
    tool: Tool,
}

#[derive(clap::Subcommand)]
enum Tool {
    /// Install the hook that renders and stages documents at each commit
    Git {
        /// Take it out again
        #[arg(long, alias = "uninstall")]
        remove: bool,
    },
}

pub fn run(ctx: &Ctx, args: Setup) -> Result<Reply> {
    let Tool::Git { remove } = args.tool;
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
    Ok(ctx.reply(
        || json!({ "action": if remove { "removed" } else { "installed" }, "hook": setup.hook.to_string_lossy(), "changed": changed }),
        || format!("{verb} {}", shown.join(", ")),
    ))
}
