use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::cli::{Ctx, Reply};
use crate::engine::{Reader, session};
use crate::model::values::{Status, TaskType};
use crate::query::{Expr, Flag, Op, TextField};
use crate::store::FILE_NAME;
use crate::work::workflow::verdicts;

/// Show where the store is, and count its tasks
#[derive(clap::Args)]
#[command(after_help = "Example: td info")]
pub struct Info {}

fn counts(
    r: &Reader,
    field: TextField,
    values: impl Iterator<Item = &'static str>,
) -> Result<Map<String, Value>> {
    let count = |value: &str| {
        let filter =
            Expr::all([Expr::Text(field.clone(), Op::Equal, value.into()), !Expr::Is(Flag::Deleted)]);
        Ok((value.to_owned(), r.store.count_tasks(&filter, &r.now)?.into()))
    };
    values.map(count).collect()
}

fn in_words(counts: &Map<String, Value>) -> String {
    counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

pub fn run(ctx: &Ctx, _: Info) -> Result<Reply> {
    ctx.app.read(|r| {
        let total = r.store.count_tasks(&!Expr::Is(Flag::Deleted), &r.now)?;
        let mut tasks = Map::from_iter([("total".into(), total.into())]);
        tasks.extend(counts(r, TextField::Status, Status::ALL.iter().map(|status| status.as_str()))?);
        let types = counts(r, TextField::Type, TaskType::ALL.iter().map(|task_type| task_type.as_str()))?;
        let (queue, session) = (verdicts::queue(r)?, session::own(r)?.name);
        let project = r.app.home.root.file_name().unwrap_or_default().to_string_lossy();
        let store = r.app.home.local.join(FILE_NAME).display().to_string();
        let json = || {
            json!({
                "project": project,
                "database": store,
                "current_session": session,
                "issues": tasks,
                "by_type": types,
                "review_queue": {
                    "awaiting_review": queue.total,
                    "you_can_review": queue.awaiting.len(),
                    "you_can_close_after": queue.ready_to_close.len(),
                },
            })
        };
        let (tasks_text, types_text, yours) = (in_words(&tasks), in_words(&types), queue.awaiting.len());
        let text = format!(
            "Project: {project}\nStore: {store}\nSession: {session}\n\
             Tasks: {tasks_text}\nTypes: {types_text}\nYou can review: {yours}"
        );
        Ok(ctx.reply(json, || text))
    })
}

/// Migrate the store to this version's format. Any command does so when it must
#[derive(clap::Args)]
#[command(after_help = "Example: td upgrade")]
pub struct Upgrade {}

pub fn upgrade(ctx: &Ctx, _: Upgrade) -> Result<Reply> {
    let format = ctx.app.read(|r| r.store.version())?;
    Ok(ctx.reply(
        || json!({ "action": "upgraded", "format": format }),
        || format!("The store has the current format, {format}."),
    ))
}

/// Print the store's size and counts
#[derive(clap::Args)]
#[command(after_help = "Example: td debug-stats")]
pub struct DebugStats {}

pub fn debug_stats(ctx: &Ctx, _: DebugStats) -> Result<Reply> {
    let bytes = std::fs::metadata(ctx.app.home.local.join(FILE_NAME)).map_or(0, |file| file.len());
    ctx.app.read(|r| {
        Ok(Reply::Json(
            json!({ "format": r.store.version()?, "events": r.store.event_count()?, "bytes": bytes }),
        ))
    })
}
