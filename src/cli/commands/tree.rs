use anyhow::Result;
use serde_json::Value;

use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::task::Task;
use crate::model::values::words;
use crate::view::text::counted;
use crate::view::{diagram, json, rows};
use crate::work::sessions::focus;
use crate::work::tasks::graph;

words!(Format, "format for a tree", {
    Text => "text",
    Json => "json",
    Mermaid => "mermaid",
    Dot => "dot" | "graphviz",
});

/// Show a task and all that is under it
#[derive(clap::Args)]
#[command(after_help = "Example: td tree td-1a2b3c --depth 2")]
pub struct Tree {
    /// The task; by default your current one, or for a diagram every task
    id: Option<String>,
    /// How many levels; 0 is all
    #[arg(long)]
    depth: Option<usize>,
    /// text, json, or a diagram with the dependencies: mermaid or dot
    #[arg(long)]
    format: Option<String>,
}

pub fn run(ctx: &Ctx, args: Tree) -> Result<Reply> {
    let format = args.format.as_deref().map_or(Ok(Format::Text), str::parse)?;
    ctx.app.read(|r| {
        let draw = match format {
            Format::Mermaid => diagram::mermaid,
            Format::Dot => diagram::dot,
            Format::Text | Format::Json => {
                return show(ctx, r, &focus::task_or_current(r, args.id.as_deref())?, args.depth);
            }
        };
        let shown = if args.id.is_none() && args.depth.unwrap_or(0) == 0 {
            let (linked, alone) = graph::diagram(r, graph::scope(r, None)?)?.without_loners();
            if alone > 0 {
                r.app.notice(format!(
                    "left out: {} with no parent, child or dependency",
                    counted(alone, "task")
                ));
            }
            linked
        } else {
            let outline = outline(r, &focus::task_or_current(r, args.id.as_deref())?, args.depth)?;
            graph::diagram(r, outline.tasks.into_iter().map(|(_, task)| task).collect())?
        };
        let text = draw(&shown);
        if format == Format::Mermaid && diagram::is_beyond_mermaid(&shown, &text) {
            r.app
                .notice("Mermaid refuses a diagram this large by default; name an epic, or use --format dot");
        }
        Ok(ctx.reply(|| serde_json::json!({ "format": format, "diagram": text }), || text.clone()))
    })
}

fn outline(r: &Reader, root: &Task, depth: Option<usize>) -> Result<graph::Outline> {
    let outline = graph::outline(r, root, depth.filter(|depth| *depth > 0))?;
    if outline.hidden > 0 {
        r.app.notice(format!("{} deeper tasks are left out; --depth 0 shows all", outline.hidden));
    }
    Ok(outline)
}

pub fn show(ctx: &Ctx, r: &Reader, root: &Task, depth: Option<usize>) -> Result<Reply> {
    let outline = outline(r, root, depth)?;
    if !ctx.json {
        let tasks: Vec<_> =
            outline.tasks.iter().map(|(_, task)| (task.clone(), rows::remark(task))).collect();
        return Ok(ctx.table(rows::led_table(&tasks, |at| "  ".repeat(outline.tasks[at].0), ctx.terminal())));
    }
    // From the last task back, each one's children are on top of the stack.
    let mut built: Vec<(usize, Value)> = Vec::new();
    for (level, task) in outline.tasks.iter().rev() {
        let children: Vec<_> = std::iter::from_fn(|| built.pop_if(|(deeper, _)| *deeper > *level))
            .map(|(_, child)| child)
            .collect();
        let mut node = json::brief(task);
        node["children"] = children.into();
        built.push((*level, node));
    }
    Ok(Reply::Json(built.pop().map(|(_, root)| root).unwrap_or_default()))
}
