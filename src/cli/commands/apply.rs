use std::path::PathBuf;

use anyhow::Result;

use crate::api::tasks::apply::{self, PlanApplied};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::input;

const FORMATS: &str = "\
A nested Markdown list. Under a task, `field: value` sets a field and other text is its description:
  - Export notes
    - Lexer
    - Parser
      depends_on: Lexer
Or JSON: [{\"key\":\"parser\",\"title\":\"Parser\",\"parent\":\"export\",\"depends_on\":[\"lexer\"]}]
Fields: key, title, parent, depends_on, description, acceptance, check, type, priority, points,
labels, assign. Applying an edited plan again updates its tasks, and deletes none.

Example: td apply plan.md --dry-run";

/// Make or update a tree of tasks from one plan
#[derive(clap::Args)]
#[command(after_help = FORMATS)]
pub struct Apply {
    /// The plan; - is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Put its top tasks under this one
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// Show what it would do, and write nothing
    #[arg(long)]
    dry_run: bool,
}

answers!(Apply: PlanApplied);

pub fn run(ctx: &Ctx, args: Apply) -> Result<Reply> {
    let file = (args.file.as_os_str() != "-").then_some(args.file);
    let plan = match &file {
        Some(file) => input::file(&ctx.place().cwd.join(file))?,
        None => input::stdin("pipe the plan in, or name its file")?,
    };
    ctx.answer(apply::Apply {
        plan,
        file: file.map(|file| file.to_string_lossy().into()),
        parent: args.parent,
        dry_run: args.dry_run,
    })
}
