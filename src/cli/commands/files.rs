use anyhow::Result;
use serde_json::json;

use crate::cli::args::typed;
use crate::cli::layout::footer;
use crate::cli::{Ctx, Reply};
use crate::model::task::{FileLink, Task};
use crate::view::json;
use crate::view::text::{counted, line};
use crate::work::handoff::handoffs;
use crate::work::sessions::focus;
use crate::work::tasks::files::{self, Drift, Role};

/// Link files to a task, with the hash of what they hold now
#[derive(clap::Args)]
#[command(after_help = "Example: td link td-1a2b3c \"tests/*.rs\" --role test")]
pub struct Link {
    /// The task
    id: String,
    /// Files, folders or patterns inside the repository
    #[arg(required_unless_present = "depends_on", value_name = "PATH")]
    paths: Vec<String>,
    /// implementation, test, reference or config
    #[arg(long, default_value = "implementation", value_parser = typed::<Role>)]
    role: Role,
    /// Take the subfolders of a folder too
    #[arg(short, long)]
    recursive: bool,
    /// The same as `td dep add`
    #[arg(long, value_name = "IDS", conflicts_with = "paths")]
    depends_on: Vec<String>,
}

fn report(ctx: &Ctx, action: &str, task: &Task, paths: &[&str]) -> Reply {
    ctx.reply(
        || json!({ "action": action, "issue": task.name, "count": paths.len(), "files": paths }),
        || format!("{} {} ({})", action.to_uppercase(), task.name, counted(paths.len(), "file")),
    )
}

pub fn link(ctx: &Ctx, args: Link) -> Result<Reply> {
    if !args.depends_on.is_empty() {
        return super::dep::change(ctx, &args.id, &args.depends_on, true);
    }
    let hashed = files::hash_all(&ctx.app, &args.paths, args.recursive)?;
    ctx.app.write(|w| {
        let task = w.task(&args.id)?;
        files::link(w, &task, &hashed, args.role)?;
        Ok(report(ctx, "linked", &task, &hashed.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>()))
    })
}

/// Remove links to files
#[derive(clap::Args)]
#[command(after_help = "Example: td unlink td-1a2b3c \"tests/*\"")]
pub struct Unlink {
    /// The task
    id: String,
    /// Files, folders or patterns
    #[arg(required = true, value_name = "PATH")]
    patterns: Vec<String>,
}

pub fn unlink(ctx: &Ctx, args: Unlink) -> Result<Reply> {
    ctx.app.write(|w| {
        let paths = args
            .patterns
            .iter()
            .map(|pattern| files::unlink(w, &w.task(&args.id)?, pattern))
            .collect::<Result<Vec<_>>>()?;
        Ok(report(
            ctx,
            "unlinked",
            &w.task(&args.id)?,
            &paths.iter().flatten().map(String::as_str).collect::<Vec<_>>(),
        ))
    })
}

/// Show a task's linked files, and which have changed since
#[derive(clap::Args)]
#[command(after_help = "Example: td files td-1a2b3c --changed")]
pub struct Files {
    /// The task; by default your current one
    id: Option<String>,
    /// Only those that are modified or missing
    #[arg(long)]
    changed: bool,
    /// Also the uncommitted files that are not linked
    #[arg(short, long)]
    untracked: bool,
}

pub fn run(ctx: &Ctx, args: Files) -> Result<Reply> {
    let task = ctx.app.read(|r| focus::task_or_current(r, args.id.as_deref()))?;
    let linked =
        task.items(Task::FILES).map(|(path, link)| (path, link.clone(), files::drift(&ctx.app, path, &link)));
    let mut rows: Vec<_> = linked
        .filter(|(.., drift)| !args.changed || *drift != Drift::Unchanged)
        .map(|(path, link, drift)| (path, link, drift.as_str()))
        .collect();
    let dirty = args.untracked.then(|| handoffs::dirty_files(&ctx.app)).flatten().unwrap_or_default();
    rows.extend(
        dirty
            .iter()
            .filter(|path| task.item(Task::FILES, path).is_none())
            .map(|path| (path.as_str(), FileLink::default(), "not linked")),
    );
    let text = |(path, link, state): &(&str, FileLink, &str)| {
        format!("{}  {}  [{state}]\n", line(path), line(if link.role.is_empty() { "-" } else { &link.role }))
    };
    Ok(ctx.reply(
        || {
            rows.iter()
                .map(|(path, link, state)| {
                    json::merged(json::file(&task, path, link), json!({ "state": state }))
                })
                .collect()
        },
        || rows.iter().map(text).collect::<String>() + &footer(rows.len(), rows.len(), "files"),
    ))
}
