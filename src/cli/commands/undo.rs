use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::layout::limit;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::ids::Kind;
use crate::view::history::{gist, summary};
use crate::view::text::when;
use crate::work::tasks::history::replaced;
use crate::work::tasks::undo::{self, Action};

/// Revert your session's last command, as a whole
#[derive(clap::Args)]
#[command(after_help = "Example: td undo")]
pub struct Undo {
    /// Show the last ten commands instead
    #[arg(long)]
    list: bool,
}

pub fn undo(ctx: &Ctx, args: Undo) -> Result<Reply> {
    if args.list {
        return last(ctx, Last { limit: 10 });
    }
    ctx.app.write(|w| {
        let action = Action { undone: true, ..crate::api::tasks::undo(w)? };
        let previous = replaced(w, gist(&action).0)?;
        let undone = as_json(w, &action, &previous)?;
        Ok(ctx.reply(
            || json!({ "action": "undone", "id": undone["entity_id"], "undone": undone }),
            || format!("UNDONE {}", summary(w, &action, &previous)),
        ))
    })
}

/// Show your session's last commands, newest first
#[derive(clap::Args)]
#[command(after_help = "Example: td last -n 5")]
pub struct Last {
    /// How many; 0 is all
    #[arg(short = 'n', long, alias = "n", default_value = "1")]
    limit: usize,
}

pub fn last(ctx: &Ctx, args: Last) -> Result<Reply> {
    ctx.app.read(|r| {
        let one = |action: &Action| {
            let previous = replaced(r, gist(action).0)?;
            let mark = if action.undone { " [undone]" } else { "" };
            Ok(match ctx.json {
                true => Reply::Json(as_json(r, action, &previous)?),
                false => Reply::Text(format!(
                    "{} {}{mark}",
                    when(action.events[0].at),
                    summary(r, action, &previous)
                )),
            })
        };
        let actions = undo::actions(r, limit(Some(args.limit), true).unwrap_or(usize::MAX), false)?;
        if actions.is_empty() && !ctx.json {
            return Ok(Reply::Text("No commands in this session.".into()));
        }
        Ok(ctx.listed(actions.iter().map(one).collect::<Result<_>>()?))
    })
}

fn as_json(r: &Reader, action: &Action, previous: &Value) -> Result<Value> {
    let (event, name) = gist(action);
    let record = r.store.record(event.subject)?.map(|record| record.kind).unwrap_or_default();
    Ok(json!({
        "id": crate::model::ids::entry_alias("al-", event.command),
        "session_id": r.name(event.session),
        "action_type": name,
        "entity_type": if record == Kind::Task.as_str() { "issue" } else { &record },
        "entity_id": r.name(event.subject),
        "previous_data": if previous.is_null() { String::new() } else { previous.to_string() },
        "new_data": event.body.to_string(),
        "timestamp": event.at,
        "undone": action.undone,
    }))
}
