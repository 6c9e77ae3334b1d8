use anyhow::Result;

use crate::api::Ids;
use crate::api::handoff::context::ShowShared;
use crate::api::sync::github::{
    AdoptIssue, Followed, OnPullRequest, PostOnPullRequest, Rehearsable, SyncIssues, SyncedIssues,
};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view::pull_request::Description;

/// Follow GitHub issues, and post on them and on pull requests, through `gh`
#[derive(clap::Args)]
#[command(after_help = "Example: td github adopt 12")]
pub struct Github {
    #[command(subcommand)]
    action: Action,
    /// Change nothing, and show what would be posted
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a task that follows an issue
    Adopt {
        /// The issue's number
        #[arg(value_parser = |typed: &str| typed.trim_start_matches('#').parse::<u64>())]
        number: u64,
    },
    /// Take in the issues' new comments and state, and keep each task's status and handoff in one comment
    Sync,
    /// Keep the text of `td context --format pr` in one comment on this branch's pull request
    Pr {
        /// By default your current task
        id: Option<String>,
    },
}

pub fn run(ctx: &Ctx, Github { action, dry_run }: Github) -> Result<Reply> {
    match action {
        Action::Adopt { number } => ctx.answer(AdoptIssue { number, dry_run }),
        Action::Sync => ctx.answer(SyncIssues { dry_run }),
        Action::Pr { id } => {
            let trees = ctx.execute(ShowShared {
                id: Ids(Vec::from_iter(id)),
            })?;
            let tree = &trees.as_slice()[0];
            ctx.answer(PostOnPullRequest {
                task: tree[0].task.id,
                text: Description::of(tree).markdown,
                dry_run,
            })
        }
    }
}

answers!(Github { "adopt" => Rehearsable<Followed>, "sync" => Rehearsable<SyncedIssues>, "pr" => Rehearsable<OnPullRequest> });
