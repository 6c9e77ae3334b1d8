use anyhow::Result;

use crate::api::Changed;
use crate::api::sessions::own::{self, Unfocused};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Make a task your current one, without claiming it
#[derive(clap::Args)]
#[command(after_help = "Example: td focus td-1a2b3c")]
pub struct Focus {
    /// The task
    id: String,
}

pub fn run(ctx: &Ctx, args: Focus) -> Result<Reply> {
    ctx.answer(own::Focus { id: args.id })
}

/// Have no current task
#[derive(clap::Args)]
#[command(after_help = "Example: td unfocus")]
pub struct Unfocus {}

pub fn unfocus(ctx: &Ctx, _: Unfocus) -> Result<Reply> {
    ctx.answer(own::Unfocus {})
}

answers!(Focus: Changed);

answers!(Unfocus: Unfocused);
