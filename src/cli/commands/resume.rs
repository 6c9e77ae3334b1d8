use anyhow::Result;

use crate::api::handoff::resume;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;
use crate::view::budget::Fitted;
use crate::view::resume::{DEFAULT_BUDGET, Keys, ResumePage};

/// Claim a task, restore its code, and print what matters
#[derive(clap::Args)]
#[command(after_help = "Example: td resume td-1a2b3c")]
pub struct Resume {
    /// The task; by default your last, else the unfinished work of this worktree, else of the store
    id: Option<String>,
    /// Take up a conversation that td did not follow: the newest here of claude, codex, gemini or opencode, or a transcript
    #[arg(long, value_name = "HARNESS|PATH")]
    from: Option<String>,
    /// Take it from its holder, or although its status is blocked
    #[arg(short, long)]
    force: bool,
    /// Sync first, and win the claim on the remote so that no other machine gets it
    #[arg(long)]
    sync: bool,
    /// Leave the files alone
    #[arg(long)]
    no_restore: bool,
    /// The most tokens to print; 2000 by default. JSON is whole unless this is given
    #[arg(
        long,
        value_name = "TOKENS",
        value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(100..)
    )]
    budget: Option<usize>,
}

answers!(Resume: resume::Resumed, Fitted<Keys>);

pub fn run(ctx: &Ctx, args: Resume) -> Result<Reply> {
    let Resume {
        id,
        from,
        force,
        sync,
        no_restore,
        budget,
    } = args;
    let budget = if ctx.json {
        budget
    } else {
        budget.or(Some(DEFAULT_BUDGET))
    };
    let resumed = ctx.execute(resume::Resume {
        id,
        from,
        force,
        sync,
        no_restore,
        budget,
    })?;
    let reply = match budget {
        None => Reply::json(&resumed)?,
        Some(budget) => {
            let ResumePage { fitted, notices } = view::resume::page(&resumed, budget, ctx.json)?;
            for notice in notices {
                ctx.notice(notice);
            }
            fitted
                .cut(&resumed.page, budget)
                .map_or(Ok(()), |cut| ctx.execute(cut))?;
            ctx.show(&fitted, |fitted| fitted.page.text.clone())?
        }
    };
    Ok(reply.failing_if(resumed.has_failed()))
}
