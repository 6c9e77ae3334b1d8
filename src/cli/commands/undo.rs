use anyhow::Result;

use crate::api::tasks::history::{self, LastCommands, PastCommand, Undone};
use crate::cli::answers::answers;
use crate::cli::layout::limit;
use crate::cli::{Ctx, Reply};

/// Revert your session's last command, as a whole
#[derive(clap::Args)]
#[command(after_help = "Example: td undo")]
pub struct Undo {
    /// Show the last ten commands instead
    #[arg(long)]
    list: bool,
}

pub fn undo(ctx: &Ctx, args: Undo) -> Result<Reply> {
    if args.list {
        return last(ctx, Last { limit: 10 });
    }
    ctx.answer(history::Undo {})
}

/// Show your session's last commands, newest first
#[derive(clap::Args)]
#[command(after_help = "Example: td last -n 5")]
pub struct Last {
    /// How many; 0 is all
    #[arg(short = 'n', long, alias = "n", default_value = "1")]
    limit: usize,
}

pub fn last(ctx: &Ctx, args: Last) -> Result<Reply> {
    ctx.answer(LastCommands {
        limit: limit(Some(args.limit), true),
    })
}

answers!(Undo: Undone, Vec<PastCommand>);

answers!(Last: Vec<PastCommand>);
