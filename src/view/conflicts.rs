//! Conflicts, each with the command that settles it.

use serde_json::Value;

use super::AsText;
use super::text::{hanging, line, say, when};
use crate::api::data::Names;
use crate::api::sync::conflicts::{Chosen, ConflictData, RivalEdit, Rivals};

impl AsText for Vec<ConflictData> {
    fn text(&self) -> String {
        if self.is_empty() {
            "No conflicts.".into()
        } else {
            self.iter().map(in_words).collect()
        }
    }
}

/// What is wrong, to follow the id of what it is wrong with.
pub(super) fn gist(conflict: &ConflictData) -> String {
    match conflict {
        ConflictData::Claim(_) => "there are two claims on it".into(),
        ConflictData::Field(rivals) => {
            let key = rivals.shown_key.as_ref().map(|key| format!(" {key}"));
            let field = format!(
                "{}{}",
                rivals.field.replace('_', " "),
                key.unwrap_or_default()
            );
            format!("there are rival edits of its {}", line(&field))
        }
        ConflictData::Cycle { of, ids } => {
            let circle: Vec<_> = ids.iter().chain(ids.first()).map(String::as_str).collect();
            format!("it is in a cycle of {of}: {}", circle.join(" -> "))
        }
        ConflictData::Heads { .. } => {
            "its code has two heads, and neither came from the other".into()
        }
        ConflictData::Clash { ids, .. } => format!(
            "there was a clash of ids, and its tasks are now {}",
            ids.join(", ")
        ),
    }
}

fn in_words(conflict: &ConflictData) -> String {
    let gist = gist(conflict);
    match conflict {
        ConflictData::Claim(rivals) => choice(&gist, rivals, |edit| match edit.value.as_str() {
            Some(_) => "claimed it".into(),
            None => "released it".into(),
        }),
        ConflictData::Field(rivals) => choice(&gist, rivals, |edit| match &edit.value {
            Value::Null => "removed it".into(),
            value => format!("set it to: {}", hanging(&Names::default().shown(value), 6)),
        }),
        ConflictData::Cycle { of, ids } => {
            let remedy = if *of == "parents" {
                "td update ID --parent \"\""
            } else {
                "td dep rm A B"
            };
            format!("{}: {gist}. Break it with `{remedy}`.\n", ids[0])
        }
        ConflictData::Heads {
            id,
            heads,
            descriptions,
        } => {
            let mut out = format!(
                "{id}: {gist}. Keep one with `td conflicts choose ID`, or join them with `td checkpoint restore ID`.\n"
            );
            for (head, description) in heads.iter().zip(descriptions) {
                say!(
                    out,
                    "  {} at {}: {}",
                    head.entry.alias,
                    when(head.entry.at),
                    line(description)
                );
            }
            out
        }
        ConflictData::Clash { id, .. } => format!("{id}: {gist}.\n"),
    }
}

fn choice(gist: &str, rivals: &Rivals, deed: impl Fn(&RivalEdit) -> String) -> String {
    let row = |state: &str, edit: &RivalEdit| {
        format!(
            "  {} {state}: at {}, {} {}\n",
            edit.id,
            when(edit.timestamp),
            line(&edit.by),
            deed(edit)
        )
    };
    let mut out = format!(
        "{}: {gist}. Keep one with `td conflicts choose ID`.\n",
        line(&rivals.id)
    );
    out += &row("won", &rivals.winner);
    out.extend(rivals.losers.iter().map(|loser| row("lost", loser)));
    out
}

impl AsText for Chosen {
    fn text(&self) -> String {
        let Chosen {
            id, field, choice, ..
        } = self;
        let done = format!("CHOSE {choice} for the {field} of {id}");
        if self.is_code {
            format!("{done}; `td resume {id}` restores it")
        } else {
            done
        }
    }
}
