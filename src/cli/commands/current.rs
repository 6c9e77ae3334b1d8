use anyhow::Result;

use crate::api::handoff::current::{self, ShowCurrent, Standing};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;

/// Show what you were doing, or else the unfinished work here
#[derive(clap::Args)]
#[command(after_help = "Example: td current")]
pub struct Current {}

pub fn run(ctx: &Ctx, _: Current) -> Result<Reply> {
    let text = |standing: &Standing| {
        view::briefing::current(&standing.situation, standing.in_review, standing.ready)
    };
    ctx.show(&ctx.execute(ShowCurrent {})?, |current| {
        current.iter().map(text).collect()
    })
}

answers!(Current: current::Current);
