use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::model::tokens::estimate;
use crate::view::text::{clip, counted, say};
use crate::view::{checkpoints, json};
use crate::work::handoff::context;
use crate::work::handoff::resume::{self, Options, Resumed};

const DEFAULT_BUDGET: usize = 2000;

/// Claim a task, restore its code, and print what matters
#[derive(clap::Args)]
#[command(after_help = "Example: td resume td-1a2b3c")]
pub struct Resume {
    /// The task; by default your last, else the unfinished work of this worktree, else of the store
    id: Option<String>,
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

pub fn run(ctx: &Ctx, args: Resume) -> Result<Reply> {
    let Resumed { task, state, restored, missing, since } = resume::resume(
        &ctx.app,
        args.id.as_deref(),
        Options { force: args.force, restore: !args.no_restore, sync: args.sync },
    )?;
    let tokens = args.budget.unwrap_or(DEFAULT_BUDGET);
    let has_conflicts = restored.as_ref().is_some_and(|restored| !restored.conflicts.is_empty());
    let has_failed = restored.as_ref().is_some_and(|restored| restored.failed);
    let (reply, is_cut) = ctx.app.read(|r| {
        let context = context::gather(r, r.load(task)?, ctx.json)?.against_tree(r)?;
        let keys =
            json!({ "action": "resumed", "has_conflicts": has_conflicts, "complete": missing.is_empty() });
        if ctx.json && args.budget.is_none() {
            let news = json::merged(
                keys,
                json!({ "missing": missing, "restored": restored, "since_handoff": since }),
            );
            return Ok((Reply::Json(json::merged(news, json::context(r, &context))), false));
        }
        let mut news = restored
            .as_ref()
            .filter(|restored| !restored.failed)
            .map(|restored| format!("{}\n", checkpoints::restored(restored).trim_end()))
            .unwrap_or_default();
        news.extend(
            state
                .iter()
                .flat_map(|state| checkpoints::cautions(r, &context.story, state))
                .map(|caution| caution + "\n"),
        );
        if let Some(since) = &since {
            let (commits, files) =
                (counted(since.commits.len(), "commit"), counted(since.files.len(), "file"));
            say!(
                news,
                "Since the handoff: {commits}, changing {files} ({})",
                clip(&since.files.join(", "), 160)
            );
            since.commits.iter().take(3).for_each(|commit| say!(news, "  {}", clip(commit, 80)));
        }
        // What happened to the files must be said, so where it would crowd the page it goes to stderr.
        let mut lacking = checkpoints::incomplete(&missing);
        // JSON has each part twice, in `missing` and in the text.
        let share = if ctx.json { tokens / 6 } else { tokens / 2 };
        let is_lacking_shown = estimate(&lacking) <= share;
        if !is_lacking_shown {
            std::mem::replace(&mut lacking, "INCOMPLETE: see stderr\n".into())
                .lines()
                .for_each(|text| r.app.notice(text));
        }
        if estimate(&news) > tokens / 3 {
            std::mem::take(&mut news).lines().for_each(|text| r.app.notice(text));
        }
        let kinds = missing
            .iter()
            .map(|part| if is_lacking_shown { json!(part) } else { json!({ "kind": part.kind }) });
        let keys = json::merged(keys, json!({ "missing": Vec::from_iter(kinds) }));
        let lead = format!("{lacking}RESUMED {}\n{news}", context.task.name);
        super::context::budgeted(ctx, r, &context, (&lead, keys), tokens)
    })?;
    if is_cut {
        context::note_truncation(&ctx.app, task, tokens);
    }
    Ok(reply.failing_if(has_conflicts || has_failed))
}
