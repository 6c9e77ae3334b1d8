use anyhow::Result;
use serde_json::{Value, json};

use super::list::footer;
use crate::cli::{Ctx, Reply};
use crate::view::rows::row;
use crate::view::text::say;
use crate::work::graph::{self, Step};

/// Order the tasks that have dependencies, so that the most work is freed first
#[derive(clap::Args)]
#[command(after_help = "Example: td critical-path -n 5")]
pub struct CriticalPath {
    /// How many; 0 is all. By default 10, and all in JSON
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

pub fn run(ctx: &Ctx, args: CriticalPath) -> Result<Reply> {
    ctx.app.read(|r| {
        let order = graph::working_order(r)?;
        let limit = args.limit.or((!ctx.json).then_some(10)).filter(|limit| *limit > 0).unwrap_or(usize::MAX);
        let is_ready = |step: &&Step| step.task.is_available() && !r.now.is_before(step.task.text("defer_until"));
        if ctx.json {
            let mut ranking: Vec<_> = order.iter().filter(|step| step.unblocks > 0).collect();
            ranking.sort_by_key(|step| std::cmp::Reverse(step.unblocks));
            let ids = |steps: &mut dyn Iterator<Item = &Step>| steps.take(limit).map(|step| step.task.name.as_str()).collect::<Value>();
            return Ok(Reply::Json(json!({
                "critical_path": ids(&mut order.iter()),
                "ready_to_start": ids(&mut order.iter().filter(is_ready)),
                "bottleneck_ranking": ranking.iter().take(limit).map(|step| json!({ "id": step.task.name, "unblocks": step.unblocks })).collect::<Value>(),
                "total": order.len(),
            })));
        }
        let mut out = String::new();
        for (place, step) in order.iter().take(limit).enumerate() {
            say!(out, "{}. {}  ({}unblocks {})", place + 1, row(&step.task), if is_ready(&step) { "ready; " } else { "" }, step.unblocks);
        }
        Ok(Reply::Text(out + &footer(order.len().min(limit), order.len(), "tasks with open dependencies")))
    })
}
