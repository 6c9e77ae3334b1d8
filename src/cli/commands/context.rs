use std::cell::Cell;

use anyhow::Result;
use serde_json::{Value, json};
use termimad::MadSkin;

use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::error::invalid;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::tokens::estimate;
use crate::view::page::{self, Options};
use crate::view::{budget, json, pull_request, rows};
use crate::work::handoff::context;
use crate::work::sessions::focus;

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

pub fn run(ctx: &Ctx, args: Context) -> Result<Reply> {
    let format = args.format.as_deref().unwrap_or("");
    if args.budget.is_some() && (format == "pr" || args.ids.len() > 1) {
        return Err(invalid("--budget is for the page of one task", "give one id, and no --format pr"));
    }
    let skin = || if ctx.colour() { MadSkin::default() } else { MadSkin::no_style() };
    let options = Options { long: args.long || format == "long", markdown: args.render_markdown.then(skin) };
    let cut = Cell::new(None);
    let reply = ctx.app.read(|r| {
        let show = |task: Task| {
            if args.tree {
                return super::tree::show(ctx, r, &task, None);
            }
            if (args.short || format == "short") && !ctx.json {
                let children = if args.children { r.store.children(task.id)? } else { Vec::new() };
                return Ok(Reply::Text(
                    children.iter().fold(rows::row(&task), |out, child| out + "\n  " + &rows::row(child)),
                ));
            }
            let context = context::gather(r, task, args.children || ctx.json)?;
            let context = if format == "pr" { context } else { context.with_ephemeral(r)? };
            if let Some(tokens) = args.budget {
                let (reply, is_cut) = budgeted(ctx, r, &context, ("", json!({})), tokens)?;
                cut.set(is_cut.then_some((context.task.id, tokens)));
                return Ok(reply);
            }
            let context = if ctx.json || format == "pr" { context.against_tree(r)? } else { context };
            if format == "pr" {
                let text = pull_request::markdown(&context);
                return Ok(
                    ctx.reply(|| json!({ "id": context.task.name, "markdown": text }), || text.clone())
                );
            }
            Ok(match ctx.json {
                true => Reply::Json(json::context(r, &context)),
                false if args.render_markdown && ctx.colour() && args.ids.len() < 2 => {
                    Reply::Raw(page::page(&context, &r.now, &options))
                }
                false => Reply::Text(page::page(&context, &r.now, &options)),
            })
        };
        if args.ids.is_empty() {
            return show(focus::task_to_read(r)?);
        }
        Ok(ctx.joined(args.ids.iter().map(|id| show(r.load(r.find::<TaskId>(id)?)?)).collect::<Result<_>>()?))
    })?;
    if let Some((task, tokens)) = cut.get() {
        context::note_truncation(&ctx.app, task, tokens);
    }
    Ok(reply)
}

/// The page after `lead`, and whether it was cut. In JSON it has the other `keys` too.
/// In JSON the keys and escapes count too, so the page shrinks until the whole value fits.
pub fn budgeted(
    ctx: &Ctx,
    r: &Reader,
    context: &context::Context,
    (lead, keys): (&str, Value),
    tokens: usize,
) -> Result<(Reply, bool)> {
    let mut room = tokens;
    loop {
        let page = budget::page(context, &r.now, lead, room)?;
        let is_cut = !page.left_out.is_empty();
        if !ctx.json {
            return Ok((Reply::Text(page.text), is_cut));
        }
        let value = json!({ "id": context.task.name, "text": page.text, "left_out": page.left_out });
        let value = json::merged(keys.clone(), value);
        match estimate(&format!("{value}\n")).saturating_sub(tokens) {
            0 => return Ok((Reply::Json(value), is_cut)),
            excess => room = room.saturating_sub(excess.min(room / 8).max(1)),
        }
    }
}
