use anyhow::Result;

use crate::api::sessions::own::{Identity, WhoAmI};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Show your session, and the tasks that it has written to
#[derive(clap::Args)]
#[command(after_help = "Example: td whoami")]
pub struct Whoami {}

pub fn run(ctx: &Ctx, _: Whoami) -> Result<Reply> {
    ctx.answer(WhoAmI {})
}

answers!(Whoami: Identity);
