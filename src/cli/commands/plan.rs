use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::args::Reason;
use crate::cli::words::is_whole_id;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::input;
use crate::model::entry::EntryState;
use crate::model::error::invalid;
use crate::model::steps::is_pending;
use crate::model::task::Task;
use crate::view::text::{hanging, line, say};
use crate::view::{facts, json};
use crate::work::handoff::steps::{self, Place};
use crate::work::sessions::focus;

/// Keep a task's steps in order, so that a successor knows which is next
#[derive(clap::Args)]
#[command(after_help = "Example: td plan add \"Write the lexer\" \"Write the parser\"")]
pub struct Plan {
    #[command(subcommand)]
    action: Option<Action>,
    /// The task whose plan to show; by default your current one
    id: Option<String>,
    /// The task; by default your current one
    #[arg(short = 'i', long, alias = "issue", global = true, value_name = "ID")]
    task: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add steps at the end
    Add {
        #[arg(required = true, value_name = "STEP")]
        steps: Vec<String>,
        /// Put them after this step instead
        #[arg(long, value_name = "STEP")]
        after: Option<String>,
    },
    /// Put an interruption on top, to be done first
    Push {
        #[arg(required = true, value_name = "STEP")]
        steps: Vec<String>,
    },
    /// A step is finished
    Done(Settle),
    /// A step did not work; it is remembered as a dead end
    Fail(Settle),
    /// A step is no longer needed
    Drop(Settle),
}

#[derive(clap::Args)]
struct Settle {
    /// Its number, id or text; by default the top one
    #[arg(value_name = "STEP")]
    steps: Vec<String>,
    #[command(flatten)]
    result: Reason,
}

pub fn run(ctx: &Ctx, args: Plan) -> Result<Reply> {
    let mut id = args.task.or(args.id);
    let Some(mut action) = args.action else {
        return ctx.app.read(|r| show(ctx, r, &focus::task_or_current(r, id.as_deref())?));
    };
    let (Action::Add { steps, .. }
    | Action::Push { steps }
    | Action::Done(Settle { steps, .. })
    | Action::Fail(Settle { steps, .. })
    | Action::Drop(Settle { steps, .. })) = &mut action;
    // A tool call names its task apart, so there a step is never an id.
    if id.is_none() && !input::stdin_is_reserved() && steps.first().is_some_and(|word| is_whole_id(ctx, word))
    {
        id = Some(steps.remove(0));
    }
    ctx.app.write(|w| {
        let task = focus::task_or_current(w, id.as_deref())?;
        let add = |steps: &[String], place| match steps {
            [] => Err(invalid("no step was given", "write `td plan add \"the step\"`")),
            _ => Ok(("added", steps::add(w, &task, steps, place)?)),
        };
        let settle = |Settle { steps, result }: &Settle, status: EntryState| {
            let typed: Vec<_> = if steps.is_empty() {
                vec![None]
            } else {
                steps.iter().map(|step| Some(step.as_str())).collect()
            };
            let steps =
                typed.into_iter().map(|typed| steps::find(w, &task, typed)).collect::<Result<Vec<_>>>()?;
            steps.iter().try_for_each(|step| steps::settle(w, step, status.clone(), result.get())).map(|()| {
                (
                    match status {
                        EntryState::Done => "done",
                        EntryState::Failed => "failed",
                        _ => "dropped",
                    },
                    steps,
                )
            })
        };
        let (what, steps) = match &action {
            Action::Add { steps, after } => add(steps, after.as_deref().map_or(Place::Last, Place::After))?,
            Action::Push { steps } => add(steps, Place::Top)?,
            Action::Done(which) => settle(which, EntryState::Done)?,
            Action::Fail(which) => settle(which, EntryState::Failed)?,
            Action::Drop(which) => settle(which, EntryState::Dropped)?,
        };
        let (story, ids) =
            (w.story(task.id)?, steps.iter().map(|step| step.alias.as_str()).collect::<Vec<_>>());
        let next = story
            .top_step()
            .map_or("No step is pending.".into(), |step| format!("Next: {}", line(&step.text)));
        Ok(ctx.reply(
            || json::merged(json!({ "action": what, "id": task.name, "steps": ids }), json::plan(&story)),
            || format!("PLAN {} {what} {}. {next}", task.name, ids.join(" ")),
        ))
    })
}

fn show(ctx: &Ctx, r: &Reader, task: &Task) -> Result<Reply> {
    let story = r.story(task.id)?;
    let (steps, mut out) = (story.plan(), String::new());
    let next = steps.iter().position(|step| is_pending(step));
    for (place, step) in steps.iter().enumerate() {
        let shown = facts::step(place, step, Some(place) == next);
        say!(out, "{}{}", shown.label, hanging(&shown.text, 4));
    }
    if steps.is_empty() {
        say!(out, "{} has no plan; add steps with `td plan add STEP…`", task.name);
    }
    Ok(ctx.reply(|| -> Value { json::merged(json!({ "id": task.name }), json::plan(&story)) }, || out))
}
