use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::documents::CHANGES;
use crate::input;
use crate::view::json;
use crate::work::changes;

/// Make an OpenSpec change: a task tree that is rendered to documents
#[derive(clap::Args)]
#[command(after_help = "Example: td change new add-export -d \"People cannot take their notes along.\"")]
pub struct Change {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a feature task that is rendered to openspec/changes/NAME/
    #[command(alias = "create")]
    New(New),
}

#[derive(clap::Args)]
struct New {
    /// Lower-case words joined by hyphens
    name: String,
    /// The proposal: why, and what changes
    #[arg(short, long, aliases = ["desc", "body"], value_name = "TEXT")]
    description: Option<String>,
    /// Read the proposal from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "description")]
    description_file: Option<PathBuf>,
    /// The task that it is part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// Make this task the change, in place of a new one
    #[arg(long, value_name = "ID")]
    from: Option<String>,
}

pub fn run(ctx: &Ctx, args: Change) -> Result<Reply> {
    let Action::New(args) = args.action;
    let file = args.description_file.map(|path| input::file_or_stdin(&ctx.app.cwd, &path)).transpose()?;
    let description = file.or(args.description);
    ctx.app.write(|w| {
        let task = changes::new(w, &args.name, args.from.as_deref(), description.clone(), args.parent.clone())?;
        changes::hook_notice(w)?.into_iter().for_each(|notice| ctx.app.notice(notice));
        let action = if args.from.is_some() { "adopted" } else { "created" };
        let (id, path) = (&task.name, format!("{CHANGES}/{}", args.name));
        Ok(ctx.reply(
            || json::merged(json::action(w, action, &task), json!({ "change": args.name, "path": path })),
            || {
                let next = format!("td create TITLE --type feature --parent {id}");
                format!("{} {id} for {path}/\nAdd a capability with `{next}`, then its requirements as tasks under it.", action.to_uppercase())
            },
        ))
    })
}
