//! Conflicts, each with the command that settles it.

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

fn in_words(conflict: &ConflictData) -> String {
    match conflict {
        ConflictData::Claim(rivals) => choice("two claims", rivals),
        ConflictData::Field(rivals) => {
            let key = rivals
                .shown_key
                .as_ref()
                .map(|key| format!(" {key}"))
                .unwrap_or_default();
            choice(&format!("rival edits of {}{key}", rivals.field), rivals)
        }
        ConflictData::Cycle { of, ids } => {
            let circle: Vec<_> = ids.iter().chain(ids.first()).map(String::as_str).collect();
            let remedy = if *of == "parents" {
                "td update ID --parent \"\""
            } else {
                "td dep rm A B"
            };
            format!(
                "A cycle of {of}: {}; break it with `{remedy}`\n",
                circle.join(" -> ")
            )
        }
        ConflictData::Heads {
            id,
            heads,
            descriptions,
        } => {
            let mut out = format!(
                "{id}: two heads; keep one with `td conflicts choose ID`, \
                 or join them with `td checkpoint restore ID`\n"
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
        ConflictData::Clash { id, ids } => {
            format!(
                "{id} is a clash of ids; its tasks are now {}\n",
                ids.join(", ")
            )
        }
    }
}

fn choice(what: &str, rivals: &Rivals) -> String {
    let row = |state: &str, edit: &RivalEdit| {
        let value = Names::default().shown(&edit.value);
        format!(
            "  {} {state}, by {} at {}: {}\n",
            edit.id,
            edit.session,
            when(edit.timestamp),
            hanging(&value, 6)
        )
    };
    let mut out = format!(
        "{}: {}; keep one with `td conflicts choose ID`\n",
        rivals.id,
        line(what)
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
