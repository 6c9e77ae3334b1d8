use anyhow::Result;

use crate::api::checkpoints::saved::{Collect, Collection};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Drop old checkpoints, by the settings checkpoint.keep and checkpoint.keep_days
#[derive(clap::Args)]
#[command(after_help = "Example: td gc --dry-run")]
pub struct Gc {
    /// Say what would be dropped, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(ctx: &Ctx, args: Gc) -> Result<Reply> {
    ctx.answer(Collect {
        dry_run: args.dry_run,
    })
}

answers!(Gc: Collection);
