use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::values::split_commas;
use crate::view::json;
use crate::view::rows::{mention, row};
use crate::view::text::say;
use crate::work::sessions::focus;
use crate::work::tasks::{dependencies, graph};

/// Make a task wait for others, or show what it waits for
#[derive(clap::Args)]
#[command(
    after_help = "Example: td dep add td-1a2b3c td-4d5e6f   # the first waits for the second",
    args_conflicts_with_subcommands = true
)]
pub struct Dep {
    #[command(subcommand)]
    action: Option<Action>,
    /// With one id, show its dependencies; with more, the same as `add`
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Show the tasks that wait for it instead
    #[arg(long)]
    blocking: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// The first task waits for the others
    Add(Pair),
    /// The first task no longer waits for the others
    #[command(alias = "remove")]
    Rm(Pair),
}

#[derive(clap::Args)]
struct Pair {
    /// The task that waits
    id: String,
    /// The tasks that it waits for
    #[arg(value_name = "NEEDED")]
    needed: Vec<String>,
    /// The same, as a flag
    #[arg(long, value_name = "IDS")]
    depends_on: Vec<String>,
}

pub fn run(ctx: &Ctx, args: Dep) -> Result<Reply> {
    match (args.action, &args.ids[..]) {
        (Some(Action::Add(pair)), _) => change(ctx, &pair.id, &[pair.needed, pair.depends_on].concat(), true),
        (Some(Action::Rm(pair)), _) => change(ctx, &pair.id, &[pair.needed, pair.depends_on].concat(), false),
        (None, [id, needed @ ..]) if !needed.is_empty() => change(ctx, id, needed, true),
        (None, ids) => show(ctx, ids.first().map(String::as_str), args.blocking),
    }
}

pub fn change(ctx: &Ctx, id: &str, needed: &[String], add: bool) -> Result<Reply> {
    let needed = split_commas(needed);
    if needed.is_empty() {
        return Err(invalid("two tasks are needed", "write `td dep add A B`, where A waits for B"));
    }
    ctx.app.write(|w| {
        let waiter = w.task(id)?;
        let (mut out, mut names) = (String::new(), Vec::new());
        for typed in &needed {
            let needed = if add { w.task(typed)? } else { w.load(w.find::<TaskId>(typed)?)? };
            let (word, verb) = match add {
                true if dependencies::add(w, &waiter, &needed)? => ("ADDED", "waits"),
                true => ("UNCHANGED", "already waits"),
                false => {
                    dependencies::remove(w, &waiter, &needed).map(|()| ("REMOVED", "no longer waits"))?
                }
            };
            say!(out, "{word}: {} {verb} for {}", mention(&waiter), mention(&needed));
            names.push(needed.name.clone());
        }
        let action = if add { "dependency_added" } else { "dependency_removed" };
        Ok(ctx.reply(|| json!({ "action": action, "id": waiter.name, "depends_on": names }), || out))
    })
}

fn names(tasks: &[Task]) -> Vec<&str> {
    tasks.iter().map(|task| task.name.as_str()).collect()
}

fn listed(title: String, tasks: &[Task]) -> String {
    match tasks {
        [] => format!("{title} nothing\n"),
        _ => tasks.iter().fold(format!("{title}:\n"), |out, task| format!("{out}  {}\n", row(task))),
    }
}

fn show(ctx: &Ctx, id: Option<&str>, blocking: bool) -> Result<Reply> {
    ctx.app.read(|r| {
        let task = focus::task_or_current(r, id)?;
        if blocking {
            let (direct, _) = graph::waiters(r, &task)?;
            let text = || listed(format!("{} is needed by", task.name), &direct);
            return Ok(ctx.reply(|| json!({ "issue": json::task(r, &task), "blocked": names(&direct) }), text));
        }
        let (own, inherited) = dependencies::needs(r, &task)?;
        let through_parent = match inherited.is_empty() {
            true => String::new(),
            false => listed("Through a parent, it waits for".into(), &inherited),
        };
        let json = || {
            json!({ "issue": json::task(r, &task), "dependencies": names(&own), "inherited": names(&inherited) })
        };
        Ok(ctx.reply(json, || listed(format!("{} depends on", task.name), &own) + &through_parent))
    })
}

/// Show what a task waits for
#[derive(clap::Args)]
#[command(after_help = "Example: td depends-on td-1a2b3c")]
pub struct DependsOn {
    /// The task; by default your current one
    id: Option<String>,
}

pub fn depends_on(ctx: &Ctx, args: DependsOn) -> Result<Reply> {
    show(ctx, args.id.as_deref(), false)
}

/// Show the tasks that wait for a task, directly or not
#[derive(clap::Args)]
#[command(after_help = "Example: td blocked-by td-1a2b3c")]
pub struct BlockedBy {
    /// The task; by default your current one
    id: Option<String>,
    /// Only those that name it themselves
    #[arg(long)]
    direct: bool,
}

pub fn blocked_by(ctx: &Ctx, args: BlockedBy) -> Result<Reply> {
    ctx.app.read(|r| {
        let task = focus::task_or_current(r, args.id.as_deref())?;
        let (direct, mut further) = graph::waiters(r, &task)?;
        further.retain(|_| !args.direct);
        let indirect =
            if further.is_empty() { String::new() } else { listed("And through them by".into(), &further) };
        let json = || -> Value {
            json!({
                "issue": json::task(r, &task),
                "direct": names(&direct),
                "all": ([names(&direct), names(&further)].concat()),
                "direct_count": direct.len(),
                "transitive_count": further.len(),
            })
        };
        Ok(ctx.reply(json, || listed(format!("{} is needed by", task.name), &direct) + &indirect))
    })
}
