use anyhow::Result;
use termimad::MadSkin;

use crate::cli::{Ctx, Reply};
use crate::model::ids::Kind;
use crate::model::task::Task;
use crate::model::values::Status;
use crate::view::page::{self, Options};
use crate::view::{json, rows};
use crate::work::{Reader, context, listing, sessions};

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
    /// The same as --long, --short or --json
    #[arg(short, long, value_parser = ["long", "short", "json"])]
    format: Option<String>,
    /// Lay out the Markdown in its texts
    #[arg(short = 'm', long)]
    render_markdown: bool,
}

pub fn run(ctx: &Ctx, args: Context) -> Result<Reply> {
    let format = args.format.as_deref().unwrap_or("");
    let skin = || if ctx.colour() { MadSkin::default() } else { MadSkin::no_style() };
    let options = Options { long: args.long || format == "long", markdown: args.render_markdown.then(skin) };
    ctx.app.read(|r| {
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
            Ok(match ctx.json {
                true => Reply::Json(json::context(r, &context)),
                false if args.render_markdown && ctx.colour() && args.ids.len() < 2 => {
                    Reply::Raw(page::page(&context, &r.now, &options))
                }
                false => Reply::Text(page::page(&context, &r.now, &options)),
            })
        };
        if args.ids.is_empty() {
            return show(default_task(r)?);
        }
        Ok(ctx
            .joined(args.ids.iter().map(|id| show(r.load(r.find(Kind::Task, id)?)?)).collect::<Result<_>>()?))
    })
}

/// Reading does no harm, so a caller with no task gets the only one in progress.
fn default_task(r: &Reader) -> Result<Task> {
    sessions::current_task(r).or_else(|none| {
        match listing::with_status(r, Status::InProgress, Some(2))?.ids[..] {
            [only] => r.load(only),
            _ => Err(none),
        }
    })
}
