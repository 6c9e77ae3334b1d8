use anyhow::Result;

use crate::api::admin::store;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Show where the store is, and count its tasks
#[derive(clap::Args)]
#[command(after_help = "Example: td info")]
pub struct Info {}

pub fn run(ctx: &Ctx, _: Info) -> Result<Reply> {
    ctx.answer(store::Describe {})
}

/// Migrate the store to this version's format. Any command does so when it must
#[derive(clap::Args)]
#[command(after_help = "Example: td upgrade")]
pub struct Upgrade {}

pub fn upgrade(ctx: &Ctx, _: Upgrade) -> Result<Reply> {
    ctx.answer(store::Upgrade {})
}

/// Print the store's size and counts
#[derive(clap::Args)]
#[command(after_help = "Example: td debug-stats")]
pub struct DebugStats {}

pub fn debug_stats(ctx: &Ctx, _: DebugStats) -> Result<Reply> {
    Reply::json(&ctx.execute(store::Measure {})?)
}

answers!(DebugStats: store::Size);

answers!(Upgrade: store::Upgraded);

answers!(Info: store::Description);
