use anyhow::Result;

use crate::api::workflow::rules::{Move, Rules, ShowRules};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Show which command moves a task from each status to each other
#[derive(clap::Args)]
#[command(after_help = "Example: td workflow")]
pub struct Workflow {}

pub fn run(ctx: &Ctx, _: Workflow) -> Result<Reply> {
    let row = |Move { from, name, to, .. }: &Move| format!("{from:<11} {name:<7} -> {to}\n");
    ctx.show(&ctx.execute(ShowRules {})?, |rules| {
        rules.transitions.iter().map(row).collect()
    })
}

answers!(Workflow: Rules);
