use anyhow::Result;

use super::log::Category;
use crate::api::data::WorkSessionData;
use crate::api::sessions::work_sessions::{
    ActiveWorkSession, InWorkSession, ListWorkSessions, ShowActiveWorkSession, ShowWorkSession,
    StartWorkSession, StartedWorkSession, WorkSessionLog, Worked,
};
use crate::cli::answers::answers;
use crate::cli::handoff_content::Content;
use crate::cli::words::text_or_stdin;
use crate::cli::{Ctx, Reply};
use crate::view;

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
    match args.action {
        Action::Current => ctx.answer(ShowActiveWorkSession {}),
        Action::Start { name } => ctx.answer(StartWorkSession { name }),
        Action::Tag { ids, no_start } => ctx.answer(InWorkSession::Tag {
            ids,
            start: !no_start,
        }),
        Action::Untag { ids } => ctx.answer(InWorkSession::Untag { ids }),
        Action::Log {
            text,
            only,
            category,
        } => {
            let text = text_or_stdin(text, "write `td ws log \"the text\"`")?;
            ctx.answer(InWorkSession::Log {
                text,
                category: category.get(),
                only,
            })
        }
        Action::Handoff {
            content,
            carry_on,
            review,
        } => ctx.answer(InWorkSession::HandOff {
            report: Box::new(content.read(ctx, None)?),
            carry_on,
            review,
        }),
        Action::End => ctx.answer(InWorkSession::End),
        Action::List => ctx.answer(ListWorkSessions {}),
        Action::Show { id, full } => ctx.show(&ctx.execute(ShowWorkSession { id })?, |shown| {
            view::sessions::work_session(shown, full)
        }),
    }
}

answers!(Ws { "current" => ActiveWorkSession, "start" => StartedWorkSession, "tag" | "untag" | "log" | "handoff" | "end" => Worked, "list" => Vec<WorkSessionData>, "show" => WorkSessionLog });
