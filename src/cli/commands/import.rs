use std::path::PathBuf;

use anyhow::Result;

use crate::api::admin::import::{self, Imported};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Bring in OpenSpec, Spec Kit or Kiro folders, a Go td store, a td export, beads issues or GitHub issues
#[derive(clap::Args)]
#[command(after_help = "Example: td import .todos --dry-run")]
pub struct Import {
    /// A file, an openspec, change, specs, feature, .todos or .beads folder, or - for stdin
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
    let Import {
        path,
        format,
        dry_run,
        force,
        archived,
    } = args;
    ctx.answer(import::Import {
        path,
        format: format.as_deref().map(str::parse).transpose()?,
        dry_run,
        force,
        archived,
    })
}

answers!(Import: Imported);
