use anyhow::Result;

use crate::api::tasks::dependencies::{ShowWorkingOrder, WorkingOrder};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;

/// Order the tasks that have dependencies, so that the most work is freed first
#[derive(clap::Args)]
#[command(after_help = "Example: td critical-path -n 5")]
pub struct CriticalPath {
    /// How many; 0 is all. By default 10, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

pub fn run(ctx: &Ctx, args: CriticalPath) -> Result<Reply> {
    let limit = match args.limit {
        None if !ctx.json => Some(10),
        None | Some(0) => None,
        asked => asked,
    };
    let order = ctx.execute(ShowWorkingOrder { limit })?;
    if ctx.json {
        return Reply::json(&order);
    }
    Ok(ctx.table(view::links::critical_path(&order, ctx.terminal())))
}

answers!(CriticalPath: WorkingOrder);
