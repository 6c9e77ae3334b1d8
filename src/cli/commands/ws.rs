use anyhow::Result;
use serde_json::{Value, json};

use super::log::Category;
use crate::cli::handoff_content::Content;
use crate::cli::layout::footer;
use crate::cli::words::text_or_stdin;
use crate::cli::{Ctx, Reply};
use crate::engine::{Reader, Writer, session};
use crate::model::ids::WorkSessionId;
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::work_session::WorkSession;
use crate::view::briefing::session_line;
use crate::view::json;
use crate::view::rows::row;
use crate::view::text::{hanging, line, say, when};
use crate::work::handoff::handoffs::Uncommitted;
use crate::work::handoff::work_sessions;
use crate::work::sessions::focus;

/// Work on several tasks as a named group; `ws current` shows your session
#[derive(clap::Args)]
#[command(after_help = "Example: td ws start \"Login fixes\"")]
pub struct Ws {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show your session, its current task and its work session
    Current,
    /// Begin a work session
    Start { name: String },
    /// Add tasks to it, and start them
    Tag {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Do not start them
        #[arg(long)]
        no_start: bool,
    },
    /// Take tasks out of it
    Untag {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Log on each of its tasks
    Log {
        text: Option<String>,
        /// On this task only
        #[arg(long, value_name = "ID")]
        only: Option<String>,
        #[command(flatten)]
        category: Category,
    },
    /// Hand off each of its unfinished tasks, and end it
    Handoff {
        #[command(flatten)]
        content: Content,
        /// Keep the work session and the claims
        #[arg(long = "continue")]
        carry_on: bool,
        /// Send the tasks to review too
        #[arg(long)]
        review: bool,
    },
    /// End it without a handoff
    End,
    /// List the work sessions, newest first
    #[command(alias = "ls")]
    List,
    /// Show one
    Show {
        id: String,
        /// With what was logged through it
        #[arg(long)]
        full: bool,
    },
}

pub fn run(ctx: &Ctx, args: Ws) -> Result<Reply> {
    let write = |action: &str, act: &dyn Fn(&Writer, &WorkSession) -> Result<Vec<Task>>| {
        ctx.app.write(|w| {
            let group = work_sessions::required(w)?;
            let ids: Vec<_> = act(w, &group)?.iter().map(|task| task.name.clone()).collect();
            Ok(ctx.reply(
                || json!({ "action": action, "id": group.name, "issues": ids }),
                || {
                    format!("{} {} {}", action.replace('_', " ").to_uppercase(), group.name, ids.join(" "))
                        .trim_end()
                        .into()
                },
            ))
        })
    };
    let each = |w: &Writer, ids: &[String], act: &dyn Fn(&Task) -> Result<()>| {
        ids.iter().map(|id| w.task(id).and_then(|task| act(&task).map(|()| task))).collect()
    };
    match args.action {
        Action::Current => ctx.app.read(|r| current(ctx, r)),
        Action::Start { name } => {
            let group = ctx.app.write(|w| work_sessions::start(w, &name))?;
            Ok(ctx.reply(
                || json!({ "action": "started", "id": group.name, "name": name }),
                || format!("WORK SESSION STARTED {}", group.name),
            ))
        }
        Action::Tag { ids, no_start } => {
            write("tagged", &|w, group| each(w, &ids, &|task| work_sessions::tag(w, group, task, !no_start)))
        }
        Action::Untag { ids } => {
            write("untagged", &|w, group| each(w, &ids, &|task| work_sessions::untag(w, group, task)))
        }
        Action::Log { text, only, category } => {
            let text = text_or_stdin(text, "write `td ws log \"the text\"`")?;
            write("logged", &|w, group| {
                let tasks = only
                    .as_ref()
                    .map_or_else(|| work_sessions::tasks(w, group), |id| Ok(vec![w.task(id)?]))?;
                work_sessions::log(w, group, &tasks, category.get(), &text).map(|()| tasks)
            })
        }
        Action::Handoff { content, carry_on, review } => {
            let report = content.read(ctx, None)?;
            let tasks =
                ctx.app.read(|r| work_sessions::tasks(r, &work_sessions::required(r)?)).unwrap_or_default();
            let (work, then) =
                (Uncommitted::read(&ctx.app, &tasks), work_sessions::Then { carry_on, review });
            write("handoff_recorded", &|w, group| work_sessions::hand_off(w, group, &report, &work, then))
        }
        Action::End => write("ended", &|w, group| work_sessions::end(w, group).map(|()| Vec::new())),
        Action::List => ctx.app.read(|r| {
            let groups = work_sessions::all(r)?;
            Ok(ctx.reply(
                || groups.iter().map(|group| json::work_session(r, group)).collect(),
                || {
                    groups.iter().map(heading).collect::<String>()
                        + &footer(groups.len(), groups.len(), "work sessions")
                },
            ))
        }),
        Action::Show { id, full } => {
            ctx.app.read(|r| show(ctx, r, &r.record(r.find::<WorkSessionId>(&id)?)?, full))
        }
    }
}

fn heading(group: &WorkSession) -> String {
    let state = if group.get(WorkSession::ENDED_AT).is_some() { "ended" } else { "active" };
    format!(
        "Work session {} \"{}\", started {} [{state}]\n",
        group.name,
        line(group.text(WorkSession::NAME)),
        when(group.created_at)
    )
}

fn with_tasks(group: &WorkSession, tasks: &[Task]) -> String {
    tasks.iter().fold(heading(group), |out, task| format!("{out}  {}\n", row(task)))
}

fn current(ctx: &Ctx, r: &Reader) -> Result<Reply> {
    let (session, hand, group) = (session::own(r)?, focus::hand(r)?, work_sessions::active(r)?);
    let tasks = group.as_ref().map(|group| work_sessions::tasks(r, group)).transpose()?.unwrap_or_default();
    let mut out = format!("{}, started {}\n", session_line(&session), when(session.created_at));
    hand.current.iter().for_each(|task| say!(out, "Current: {}", row(task)));
    out.extend(group.iter().map(|group| with_tasks(group, &tasks)));
    let json = || {
        json!({
            "session": session.name,
            "name": session.text(Session::NAME),
            "work_session": group.as_ref().map(|group| json::work_session(r, group)),
            "issues": tasks.iter().map(|task| task.name.as_str()).collect::<Value>(),
        })
    };
    Ok(ctx.reply(json, || out))
}

fn show(ctx: &Ctx, r: &Reader, group: &WorkSession, full: bool) -> Result<Reply> {
    let tasks = work_sessions::tasks(r, group)?;
    let logs = work_sessions::logs(r, group, &tasks)?;
    let mut out = with_tasks(group, &tasks);
    for entry in logs.iter().filter(|_| full) {
        say!(out, "{} {}: {}", when(entry.at), line(&entry.type_word()), hanging(&entry.text, 4));
    }
    let json = || {
        json::merged(
            json::work_session(r, group),
            json!({ "logs": logs.iter().map(|entry| json::entry(r, entry)).collect::<Value>() }),
        )
    };
    Ok(ctx.reply(json, || out))
}
