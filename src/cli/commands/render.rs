use anyhow::Result;

use crate::api::specs::render::{self, Document, Outcome, ShowDocument};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::error::{invalid, some_of};
use crate::view::{self, AsText};

const DOCUMENTS: [&str; 9] = [
    "spec",
    "tasks",
    "proposal",
    "design",
    "plan",
    "findings",
    "progress",
    "changelog",
    "features",
];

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
    let Render {
        mut names,
        all,
        check,
        force,
        doc,
    } = args;
    if let Some(doc) = doc {
        if names.len() > 1 {
            return Err(invalid(
                "--doc prints the document of one task",
                "give one id",
            ));
        }
        let document = ctx.execute(ShowDocument {
            id: names.pop(),
            doc,
        })?;
        return if ctx.json {
            Reply::json(&document)
        } else {
            Ok(Reply::Raw(document.text))
        };
    }
    let outcome = ctx.execute(render::Render {
        names,
        all,
        check,
        force,
    })?;
    if !check {
        for notice in view::changes::filler_notices(&outcome.filler) {
            ctx.notice(notice);
        }
        if !outcome.unticked.is_empty() {
            ctx.notice(format!(
                "closed, but not ticked, as this branch lacks the code: {}",
                some_of(&outcome.unticked)
            ));
        }
    }
    ctx.show(&outcome, AsText::text)
}

answers!(Render: Outcome, Document);
