use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::layout::footer;
use crate::cli::{Ctx, Reply};
use crate::view::rows;
use crate::work::tasks::graph::{self, Step};

/// Order the tasks that have dependencies, so that the most work is freed first
#[derive(clap::Args)]
#[command(after_help = "Example: td critical-path -n 5")]
pub struct CriticalPath {
    /// How many; 0 is all. By default 10, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

pub fn run(ctx: &Ctx, args: CriticalPath) -> Result<Reply> {
    let order = ctx.app.read(graph::working_order)?;
    let limit = args.limit.or((!ctx.json).then_some(10)).filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    Ok(if ctx.json { Reply::Json(as_json(&order, limit)) } else { ctx.table(as_text(ctx, &order, limit)) })
}

fn as_json(order: &[Step], limit: usize) -> Value {
    let id = |step: &Step| step.task.name.clone();
    let rank = |step: &&Step| json!({ "id": step.task.name, "unblocks": step.unblocks });
    let mut ranking: Vec<_> = order.iter().filter(|step| step.unblocks > 0).collect();
    ranking.sort_by_key(|step| std::cmp::Reverse(step.unblocks));
    json!({
        "critical_path": order.iter().take(limit).map(id).collect::<Value>(),
        "ready_to_start": order.iter().filter(|step| step.ready).take(limit).map(id).collect::<Value>(),
        "bottleneck_ranking": ranking.iter().take(limit).map(rank).collect::<Value>(),
        "total": order.len(),
    })
}

fn as_text(ctx: &Ctx, order: &[Step], limit: usize) -> String {
    let row = |step: &Step| {
        let ready = if step.ready { "ready; " } else { "" };
        (step.task.clone(), Some(format!("{ready}unblocks {}", step.unblocks)))
    };
    let shown: Vec<_> = order.iter().take(limit).map(row).collect();
    let table = rows::led_table(&shown, |place| format!("{}. ", place + 1), ctx.terminal());
    table + &footer(shown.len(), order.len(), "tasks with open dependencies")
}
