use std::path::PathBuf;

use anyhow::Result;

use crate::api::admin::store::{BackUp, BackedUp};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Copy the store to a file, even while others write
#[derive(clap::Args)]
#[command(after_help = "Example: td backup ../tasks.db")]
pub struct Backup {
    /// Where to write the copy
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(short, long)]
    force: bool,
}

pub fn run(ctx: &Ctx, args: Backup) -> Result<Reply> {
    ctx.answer(BackUp {
        file: args.file,
        force: args.force,
    })
}

answers!(Backup: BackedUp);
