use anyhow::Result;

use crate::api::sessions::all::{CleanUpSessions, CleanedUp, ListSessions, ListedSession};
use crate::api::sessions::own::{OwnSession, SetSession};
use crate::cli::answers::answers;
use crate::cli::layout::truncate;
use crate::cli::{Ctx, Reply};
use crate::view;

/// Show, label or renew your session, or list them all
#[derive(clap::Args)]
#[command(
    after_help = "Example: td session \"Parser rewrite\"",
    args_conflicts_with_subcommands = true
)]
pub struct Session {
    #[command(subcommand)]
    action: Option<Action>,
    /// A label for the session, shown wherever its work is
    label: Option<String>,
    /// End this session and start its successor
    #[arg(long)]
    new: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the sessions, the most recently active first
    #[command(alias = "ls")]
    List {
        /// How many; 0 is all. By default 50, and all in JSON
        #[arg(short = 'n', long)]
        limit: Option<usize>,
    },
    /// Take idle sessions that hold nothing off the list; their work keeps their names
    Cleanup {
        /// How long they must have been idle
        #[arg(long, default_value = "7d", value_name = "TIME")]
        older_than: String,
        /// Do it; without this, only show what would be done
        #[arg(short, long)]
        force: bool,
    },
}

pub fn run(ctx: &Ctx, args: Session) -> Result<Reply> {
    match args.action {
        None => ctx.answer(SetSession {
            new: args.new,
            label: args.label,
        }),
        Some(Action::List { limit }) => list(ctx, limit),
        Some(Action::Cleanup { older_than, force }) => {
            ctx.answer(CleanUpSessions { older_than, force })
        }
    }
}

fn list(ctx: &Ctx, limit: Option<usize>) -> Result<Reply> {
    let mut sessions = ctx.execute(ListSessions {})?;
    let total = truncate(ctx, &mut sessions, limit, "sessions");
    if ctx.json {
        return Reply::json_rows(&sessions);
    }
    Ok(Reply::Text(view::sessions::list(
        &sessions,
        total,
        ctx.width(),
    )))
}

answers!(Session { "" => OwnSession, "list" => Vec<ListedSession>, "cleanup" => CleanedUp });
