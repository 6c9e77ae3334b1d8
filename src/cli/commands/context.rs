use anyhow::Result;

use crate::api::data::OneOrMany;
use crate::api::handoff::context::{self, TaskPage};
use crate::api::tasks::tree::Outline;
use crate::api::{Ids, NoMore};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::budget::{self, Fitted};
use crate::view::page::{self, Options};
use crate::view::pull_request::Description;
use crate::view::{AsText, joined, lists};

/// Show all that is known about a task: state, reasons, dead ends
#[derive(clap::Args)]
#[command(after_help = "Example: td context td-1a2b3c --children")]
pub struct Context {
    /// The tasks; by default your current one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// List the tasks directly under it
    #[arg(long)]
    children: bool,
    /// Add times, ids and metadata, and keep every entry in the history
    #[arg(long)]
    long: bool,
    /// Show the tree under it instead
    #[arg(long)]
    tree: bool,
    /// One line
    #[arg(long, conflicts_with = "long")]
    short: bool,
    /// Print at most this many tokens, keeping what matters most
    #[arg(
        long,
        value_name = "TOKENS",
        conflicts_with_all = ["long", "short", "tree", "children", "render_markdown"]
    )]
    budget: Option<usize>,
    /// `pr` is Markdown for a pull request; the others are --long, --short and --json
    #[arg(short, long, value_parser = ["pr", "long", "short", "json"])]
    format: Option<String>,
    /// Lay out the Markdown in its texts
    #[arg(short = 'm', long)]
    render_markdown: bool,
}

answers!(Context: OneOrMany<TaskPage>, OneOrMany<Outline>, OneOrMany<Description>, Fitted<NoMore>);

pub fn run(ctx: &Ctx, args: Context) -> Result<Reply> {
    let Context {
        ids,
        children,
        budget,
        ..
    } = args;
    let id = Ids(ids);
    let format = args.format.as_deref().unwrap_or("");
    if budget.is_some() && format == "pr" {
        return Err(context::budget_is_for_one_page());
    }
    if args.tree {
        return trees(ctx, id);
    }
    if (args.short || format == "short") && !ctx.json {
        return Ok(Reply::Text(
            ctx.execute(context::Glance { id, children })?.text(),
        ));
    }
    if format == "pr" {
        let contexts = ctx.execute(context::ShowShared { id })?;
        return ctx.show(
            &contexts
                .as_slice()
                .iter()
                .map(|tree| Description::of(tree))
                .collect::<OneOrMany<_>>(),
            AsText::text,
        );
    }
    let pages = ctx.execute(context::Show {
        id,
        children,
        budget,
    })?;
    if let (Some(budget), [only]) = (budget, pages.as_slice()) {
        let fitted = budget::fit(only, "", NoMore {}, budget, ctx.json)?;
        fitted
            .cut(only, budget)
            .map_or(Ok(()), |cut| ctx.execute(cut))?;
        return ctx.show(&fitted, |fitted| fitted.page.text.clone());
    }
    if ctx.json {
        return Reply::json(&pages);
    }
    let options = Options {
        long: args.long || format == "long",
        markdown: args.render_markdown,
        colour: args.render_markdown && ctx.colour(),
    };
    let text = joined(
        pages
            .as_slice()
            .iter()
            .map(|each| page::page(&each.context, &each.now, &options)),
    );
    Ok(if options.colour {
        Reply::Raw(text)
    } else {
        Reply::Text(text)
    })
}

fn trees(ctx: &Ctx, id: Ids) -> Result<Reply> {
    let outlines = ctx.execute(context::ShowTrees { id })?;
    if ctx.json {
        return Reply::json(&outlines);
    }
    Ok(ctx.table(joined(
        outlines
            .as_slice()
            .iter()
            .map(|outline| lists::outline(outline, ctx.terminal())),
    )))
}
