use anyhow::Result;
use serde_json::json;

use crate::agents::Harness;
use crate::agents::setup::{self, Change, Goal};
use crate::cli::{Ctx, Reply};

#[derive(clap::Args)]
pub struct Options {
    /// Also add the MCP server
    #[arg(long)]
    mcp: bool,
    /// Say what would change, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Exit 1 if a shared file is missing or out of date, and write nothing
    #[arg(long, conflicts_with = "remove")]
    check: bool,
    /// Take it all out again, the MCP server included
    #[arg(long, alias = "uninstall")]
    remove: bool,
}

pub fn run(ctx: &Ctx, harness: Harness, options: &Options) -> Result<Reply> {
    let (goal, action, nothing) = match (options.check, options.remove) {
        (true, _) => (Goal::Check, "checked", "UP TO DATE"),
        (_, true) => (Goal::Remove, "removed", "NOT INSTALLED"),
        _ => (Goal::Install, "installed", "ALREADY INSTALLED"),
    };
    let mut plan = setup::plan(&ctx.app, harness, goal, options.mcp)?;
    let writes = !options.dry_run && !options.check;
    if writes {
        plan.apply()?;
    }
    let stale = options.check && !plan.changes.is_empty();
    if stale {
        let mcp = if options.mcp { " --mcp" } else { "" };
        plan.notes.push(format!("Run `td setup {harness}{mcp}`."));
    }
    let verb = |change: &Change| match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "delete",
        _ => "update",
    };
    let json = || {
        let file = |change| json!({ "change": verb(change), "path": change.name, "parts": change.holds });
        let files: Vec<_> = plan.changes.iter().map(file).collect();
        json!({
            "action": action,
            "harness": harness,
            "dry_run": !writes,
            "ok": !stale,
            "files": files,
            "notes": plan.notes,
        })
    };
    let text = || {
        let line = |change| {
            let verb = if writes { format!("{}d", verb(change)) } else { format!("would {}", verb(change)) };
            format!("{} {} ({})", verb.to_uppercase(), change.name, change.holds.join(", "))
        };
        let mut lines: Vec<_> = plan.changes.iter().map(line).collect();
        if lines.is_empty() {
            lines.push(format!("{nothing} for {harness}"));
        }
        [lines, plan.notes.clone()].concat().join("\n")
    };
    Ok(ctx.reply(json, text).failing_if(stale))
}
