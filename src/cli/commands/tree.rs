use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::tasks::tree;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::values::words;
use crate::view::text::counted;
use crate::view::{diagram, lists};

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

#[derive(Serialize, JsonSchema)]
struct Drawing {
    format: Format,
    diagram: String,
}

answers!(Tree: tree::Outline, Drawing);

pub fn run(ctx: &Ctx, args: Tree) -> Result<Reply> {
    let format = args
        .format
        .as_deref()
        .map_or(Ok(Format::Text), str::parse)?;
    let request = tree::Tree {
        id: args.id,
        depth: args.depth.unwrap_or(0),
    };
    let draw = match format {
        Format::Mermaid => diagram::mermaid,
        Format::Dot => diagram::dot,
        Format::Text | Format::Json => {
            let outline = ctx.execute(request)?;
            return if ctx.json {
                Reply::json(&outline)
            } else {
                Ok(ctx.table(lists::outline(&outline, ctx.terminal())))
            };
        }
    };
    let linked = ctx.execute(tree::Links(request))?;
    if linked.alone > 0 {
        ctx.notice(format!(
            "left out: {} with no parent, child or dependency",
            counted(linked.alone, "task")
        ));
    }
    let text = draw(&linked.diagram);
    if format == Format::Mermaid && diagram::is_beyond_mermaid(&linked.diagram, &text) {
        ctx.notice(
            "Mermaid refuses a diagram this large by default; name an epic, or use --format dot",
        );
    }
    ctx.show(
        &Drawing {
            format,
            diagram: text,
        },
        |drawing| drawing.diagram.clone(),
    )
}
