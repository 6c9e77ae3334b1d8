use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::documents::imported::source;
use crate::formats::{Format, Source};
use crate::view::json::merged;
use crate::view::text::{counted, line, say};
use crate::work::admin::import::{self, Options, Summary};
use crate::work::specs::import_openspec::{self, Report};

/// Bring in OpenSpec changes, a Go td store, a td export, beads issues or GitHub issues
#[derive(clap::Args)]
#[command(after_help = "Example: td import .todos --dry-run")]
pub struct Import {
    /// A file, an openspec, change, .todos or .beads folder, or - for stdin
    path: PathBuf,
    /// go-store, json, md, events, beads or github; otherwise told from the content
    #[arg(long)]
    format: Option<String>,
    /// Report what would be imported, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Give tasks that are here already the source's values
    #[arg(long)]
    force: bool,
    /// Also take the archived changes of an openspec folder
    #[arg(long)]
    archived: bool,
}

pub fn run(ctx: &Ctx, args: Import) -> Result<Reply> {
    if args.format.is_none()
        && let Some(changes) = source::find(&ctx.app.cwd.join(&args.path), args.archived)?
    {
        let reports = import_openspec::run(&ctx.app, &changes, args.dry_run)?;
        let json = || merged(heading("openspec", args.dry_run), json!({ "changes": reports }));
        return Ok(ctx.reply(json, || changes_text(&reports, args.dry_run)));
    }
    let format = args.format.as_deref().map(str::parse).transpose()?;
    let source = Source::open(&ctx.app.cwd, &args.path, format)?;
    let options = Options { dry_run: args.dry_run, force: args.force };
    let summary = import::run(&ctx.app, &source, options)?;
    summary.warnings.iter().for_each(|warning| ctx.app.notice(warning));
    let heading = heading(source.format.as_str(), args.dry_run);
    Ok(ctx.reply(|| merged(heading, json!(summary)), || text(&summary, source.format, options)))
}

fn heading(format: &str, dry_run: bool) -> serde_json::Value {
    json!({ "action": "imported", "format": format, "dry_run": dry_run })
}

fn changes_text(reports: &[Report], dry_run: bool) -> String {
    let mut out = String::new();
    let (imported, updated) =
        if dry_run { ("WOULD IMPORT", "WOULD UPDATE") } else { ("IMPORTED", "UPDATED") };
    for Report { name, id, new, tasks, requirements, taken } in reports {
        if *new {
            say!(
                out,
                "{imported} {name} {id}: {}, {}",
                counted(*tasks, "task"),
                counted(*requirements, "requirement")
            );
        } else if !taken.is_empty() {
            say!(out, "{updated} {name} {id}");
        }
        for taken in taken {
            say!(out, "  {} {}: {}", taken.id, taken.what, line(&taken.title));
        }
    }
    let same = reports.iter().filter(|report| !report.new && report.taken.is_empty()).count();
    if same > 0 || reports.is_empty() {
        say!(out, "no task changed in {}", counted(same, "change"));
    }
    out
}

fn text(summary: &Summary, format: Format, options: Options) -> String {
    let unit = if format == Format::Events { "event" } else { "task" };
    let verb = if options.dry_run { "WOULD IMPORT" } else { "IMPORTED" };
    let mut out = format!("{verb} {}", counted(summary.added.get(unit).copied().unwrap_or(0), unit));
    if summary.deleted > 0 {
        out += &format!(" ({} deleted)", summary.deleted);
    }
    for (what, count) in summary.added.iter().filter(|(what, _)| **what != unit) {
        out +=
            &format!(", {}", counted(*count, &what.replace('_', " ")).replace("dependencys", "dependencies"));
    }
    out.push('\n');
    if summary.updated > 0 {
        say!(out, "updated: {}", counted(summary.updated, "record"));
    }
    if summary.skipped > 0 {
        let how = if options.force || format == Format::Events {
            ""
        } else {
            "; --force takes the source's values"
        };
        say!(out, "skipped: {} already here{how}", counted(summary.skipped, unit));
    }
    for (key, value) in &summary.settings {
        say!(out, "setting: {key} = {}, as in the Go td", line(value));
    }
    for link in &summary.dangling {
        say!(out, "dangling: {} {} {}", line(&link.id), line(&link.link.kind), line(&link.link.target));
    }
    out
}
