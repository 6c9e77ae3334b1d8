use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::Harness;
use crate::agents::setup::{self, Change, Goal};
use crate::cli::{Ctx, Reply};
use crate::view::text::say;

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

#[derive(Serialize, JsonSchema)]
pub struct HarnessSetup {
    action: &'static str,
    harness: Harness,
    dry_run: bool,
    /// False when a check found a file out of date.
    ok: bool,
    files: Vec<ChangedFile>,
    /// What the user must still do or know.
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct ChangedFile {
    /// `create`, `update` or `delete`.
    change: &'static str,
    path: String,
    parts: Vec<&'static str>,
}

impl From<Change> for ChangedFile {
    fn from(change: Change) -> ChangedFile {
        let verb = match (&change.before, &change.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "update",
        };
        ChangedFile {
            change: verb,
            path: change.name,
            parts: change.holds,
        }
    }
}

pub fn run(ctx: &Ctx, harness: Harness, options: &Options) -> Result<Reply> {
    let (goal, action, when_unchanged) = match (options.check, options.remove) {
        (true, _) => (Goal::Check, "checked", "UP TO DATE"),
        (_, true) => (Goal::Remove, "removed", "NOT INSTALLED"),
        _ => (Goal::Install, "installed", "ALREADY INSTALLED"),
    };
    let mut plan = setup::plan(ctx, harness, goal, options.mcp)?;
    let dry_run = options.dry_run || options.check;
    if !dry_run {
        plan.apply()?;
    }
    let is_stale = options.check && !plan.changes.is_empty();
    if is_stale {
        let mcp = if options.mcp { " --mcp" } else { "" };
        plan.notes.push(format!("Run `td setup {harness}{mcp}`."));
    }
    let done = HarnessSetup {
        action,
        harness,
        dry_run,
        ok: !is_stale,
        files: plan.changes.into_iter().map(ChangedFile::from).collect(),
        notes: plan.notes,
    };
    Ok(ctx
        .show(&done, |done| text(done, when_unchanged))?
        .failing_if(is_stale))
}

fn text(done: &HarnessSetup, when_unchanged: &str) -> String {
    let mut out = String::new();
    for ChangedFile {
        change,
        path,
        parts,
    } in &done.files
    {
        let verb = if done.dry_run {
            format!("would {change}")
        } else {
            format!("{change}d")
        };
        say!(out, "{} {path} ({})", verb.to_uppercase(), parts.join(", "));
    }
    if done.files.is_empty() {
        say!(out, "{when_unchanged} for {}", done.harness);
    }
    out + &done.notes.join("\n")
}
