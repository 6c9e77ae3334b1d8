use anyhow::Result;

use crate::api::admin::store::{self, Initialized};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Make an empty store. In a git repository the first write does this for you
#[derive(clap::Args)]
#[command(after_help = "Example: td init")]
pub struct Init {}

pub fn run(ctx: &Ctx, _: Init) -> Result<Reply> {
    ctx.answer(store::Init {})
}

answers!(Init: Initialized);
