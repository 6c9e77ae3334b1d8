use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::documents::{Filler, Gap};
use crate::model::error::invalid;
use crate::view::text::{counted, say};
use crate::work::specs::render::{self, Options, Outcome, Which};

const DOCUMENTS: [&str; 9] =
    ["spec", "tasks", "proposal", "design", "plan", "findings", "progress", "changelog", "features"];

/// Write the OpenSpec documents of this worktree's changes
#[derive(clap::Args)]
#[command(after_help = "Examples: td render --check\n          td render --doc tasks td-1a2b3c")]
pub struct Render {
    /// The changes to write, by name or id. With --doc, any task
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Every change, whichever worktree it belongs to
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Write nothing, and exit 1 if a file differs
    #[arg(long)]
    check: bool,
    /// Also replace files that were edited by hand or rendered elsewhere
    #[arg(long, conflicts_with = "check")]
    force: bool,
    /// Print one document for a task and everything under it
    #[arg(long, value_name = "KIND", conflicts_with_all = ["all", "check", "force"],
        value_parser = DOCUMENTS)]
    doc: Option<String>,
}

pub fn run(ctx: &Ctx, args: Render) -> Result<Reply> {
    if let Some(kind) = args.doc {
        if args.names.len() > 1 {
            return Err(invalid("--doc prints the document of one task", "give one id"));
        }
        return ctx.app.read(|r| {
            let task = render::root(r, args.names.first().map(String::as_str))?;
            let text = render::document(r, &kind, &task)?;
            Ok(if ctx.json {
                Reply::Json(json!({ "id": task.name, "doc": kind, "text": text }))
            } else {
                Reply::Raw(text)
            })
        });
    }
    let which = match (args.all, &args.names[..]) {
        (true, _) => Which::All,
        (false, []) => Which::Here,
        (false, names) => Which::Named(names),
    };
    let outcome = render::render(&ctx.app, &which, Options { check: args.check, force: args.force })?;
    if !args.check {
        report_filler(ctx, &outcome.filler);
    }
    Ok(ctx.reply(|| json!(outcome), || summary(&outcome)))
}

fn summary(outcome: &Outcome) -> String {
    let mut out = String::new();
    for (verb, paths) in [("WROTE", &outcome.written), ("REMOVED", &outcome.removed)] {
        for path in paths {
            say!(out, "{verb} {path}");
        }
    }
    if outcome.changes.is_empty() {
        say!(
            out,
            "No active change belongs to this worktree. See `td change new NAME` and `td render --all`."
        );
    } else if out.is_empty() {
        say!(out, "UP TO DATE: {}", counted(outcome.unchanged.len(), "file"));
    }
    out
}

fn report_filler(ctx: &Ctx, filler: &[Filler]) {
    const SHOWN: usize = 5;
    let gaps = [
        (Gap::Why, "filler stands in for the proposal of"),
        (Gap::Purpose, "filler stands in for a purpose of 50 characters in"),
        (Gap::Shall, "filler stands in for a sentence with SHALL or MUST in"),
        (Gap::Scenario, "filler stands in for the acceptance criteria of"),
        (Gap::Capability, "no capability, and so no spec, holds the requirement"),
    ];
    for (gap, what) in gaps {
        let remedy = gap.remedy("ID");
        let ids: Vec<_> =
            filler.iter().filter(|item| item.missing == gap).map(|item| item.id.as_str()).collect();
        let more = if ids.len() > SHOWN {
            format!(" and {} more (--json lists all)", ids.len() - SHOWN)
        } else {
            String::new()
        };
        if !ids.is_empty() {
            ctx.app.notice(format!("{what} {}{more}: `{remedy}`", ids[..ids.len().min(SHOWN)].join(", ")));
        }
    }
}
