use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::entry::Entry;
use crate::model::event::Event;
use crate::view::history::shown;
use crate::view::text::{hanging, line, when};
use crate::work::checkpoints;
use crate::work::sync::conflicts::{self, Conflict, handle};

/// Show what merging could not decide: rival edits, two claims, two heads, cycles and clashing ids
#[derive(clap::Args)]
#[command(after_help = "Example: td conflicts")]
pub struct Conflicts {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Keep one of the rival values, on every replica
    #[command(aliases = ["resolve", "keep"])]
    Choose {
        /// Its id, as ed-…; or the head to go on from, as cp-…
        value: String,
    },
}

pub fn run(ctx: &Ctx, args: Conflicts) -> Result<Reply> {
    if let Some(Action::Choose { value }) = args.action {
        return ctx.app.write(|w| {
            if value.trim().to_lowercase().starts_with("cp-") {
                let head = checkpoints::choose(w, value.trim())?;
                let id = w.name(head.subject);
                return Ok(ctx.reply(
                    || json!({ "action": "chosen", "id": id, "field": "code", "value": head.alias }),
                    || format!("CHOSE {} for the code of {id}; `td resume {id}` restores it", head.alias),
                ));
            }
            let edit = conflicts::choose(w, &value)?;
            let (id, field) = (w.name(edit.subject), shown(w, &edit.body["field"]));
            Ok(ctx.reply(
                || json!({ "action": "chosen", "id": id, "field": field, "value": edit.body["value"] }),
                || format!("CHOSE {value} for the {field} of {id}"),
            ))
        });
    }
    ctx.app.read(|r| {
        let all = conflicts::all(r, true)?;
        let text = || {
            if all.is_empty() {
                "No conflicts.".into()
            } else {
                all.iter().map(|conflict| in_words(r, conflict)).collect()
            }
        };
        Ok(ctx.reply(|| all.iter().map(|conflict| as_json(r, conflict)).collect(), text))
    })
}

fn as_json(r: &Reader, conflict: &Conflict) -> Value {
    let edit = |edit: &Event| {
        let value = &edit.body["value"];
        json!({
            "id": handle(edit),
            "value": if value.is_string() { shown(r, value).into() } else { value.clone() },
            "session": r.name(edit.session),
            "timestamp": edit.at,
        })
    };
    match conflict {
        Conflict::Field { record, winner, losers } => json!({
            "kind": if winner.body["field"] == "holder" { "claim" } else { "field" },
            "id": record.name,
            "field": winner.body["field"],
            "key": winner.body["key"],
            "winner": edit(winner),
            "losers": losers.iter().map(edit).collect::<Value>(),
        }),
        Conflict::Cycle { of, tasks } => {
            json!({ "kind": "cycle", "of": of, "ids": tasks.iter().map(|id| r.name(*id)).collect::<Value>() })
        }
        Conflict::Heads(heads) => json!({
            "kind": "heads",
            "id": r.name(heads[0].subject),
            "heads": heads.iter().map(|head| crate::view::json::checkpoint(r, head)).collect::<Value>(),
        }),
        Conflict::Clash { alias, names } => json!({ "kind": "clash", "id": alias, "ids": names }),
    }
}

fn in_words(r: &Reader, conflict: &Conflict) -> String {
    match conflict {
        Conflict::Field { record, winner, losers } => {
            let edit = |state: &str, edit: &Event| {
                format!(
                    "  {} {state}, by {} at {}: {}\n",
                    handle(edit),
                    r.name(edit.session),
                    when(edit.at),
                    hanging(&shown(r, &edit.body["value"]), 6)
                )
            };
            let (field, key) = (
                shown(r, &winner.body["field"]),
                winner.body.get("key").map(|key| format!(" {}", shown(r, key))),
            );
            let what = if field == "holder" {
                "two claims".into()
            } else {
                format!("rival edits of {field}{}", key.unwrap_or_default())
            };
            let values: String = std::iter::once(edit("won", winner))
                .chain(losers.iter().map(|loser| edit("lost", loser)))
                .collect();
            format!("{}: {}; keep one with `td conflicts choose ID`\n{values}", record.name, line(&what))
        }
        Conflict::Cycle { of, tasks } => {
            let names: Vec<_> = tasks.iter().chain(tasks.first()).map(|id| r.name(*id)).collect();
            let remedy = if *of == "parents" { "td update ID --parent \"\"" } else { "td dep rm A B" };
            format!("A cycle of {of}: {}; break it with `{remedy}`\n", names.join(" -> "))
        }
        Conflict::Heads(heads) => {
            let head = |head: &Entry| {
                format!("  {} at {}: {}\n", head.alias, when(head.at), line(&checkpoints::describe(r, head)))
            };
            format!(
                "{}: two heads; keep one with `td conflicts choose ID`, or join them with `td checkpoint restore ID`\n{}",
                r.name(heads[0].subject),
                heads.iter().map(head).collect::<String>()
            )
        }
        Conflict::Clash { alias, names } => {
            format!("{alias} is a clash of ids; its tasks are now {}\n", names.join(", "))
        }
    }
}
