//! The rows that record what happened to an issue: git snapshots, reviews and the action log.

use anyhow::Result;
use serde_json::Value;

use crate::formats::go;
use crate::formats::item::{Happening, Who};
use crate::formats::object::{Object, instant, object};
use crate::model::entry::{EntryKind, StoredEntry, Transition, Verdict};

/// Columns that describe one machine, or the Go td's own sync.
const LOCAL: &[&str] = &[
    "worktree_id",
    "worktree_root",
    "repo_root",
    "agent_pid",
    "synced_at",
    "server_seq",
];
/// The longest that a git snapshot is taken after the entry that it belongs to.
const SNAPSHOT_SECONDS: i64 = 5;

/// Puts a git snapshot on the start or handoff that it was taken for, or else beside them.
pub(super) fn attach(mut snapshot: Object, history: &mut Vec<Happening>) -> Result<()> {
    let at = instant(snapshot.peek("timestamp"));
    let is_start = snapshot.peek("event") == "start";
    let is_near = |entry: &Happening| {
        at.zip(entry.at).is_some_and(|(at, entered)| {
            entered <= at && at.seconds_since(entered) < SNAPSHOT_SECONDS
        })
    };
    let owner = history.iter_mut().rfind(|entry| {
        let fits = if is_start {
            go::transition_of(entry) == Some(Transition::Start)
        } else {
            entry.kind == Some(EntryKind::Handoff)
        };
        fits && is_near(entry) && !entry.body.details.contains_key("commit")
    });
    match owner {
        Some(entry) => {
            entry.body = std::mem::take(&mut entry.body)
                .with("commit", snapshot.text("commit_sha")?)
                .with("branch", snapshot.text("branch")?)
                .with("dirty_count", snapshot.number("dirty_files")?);
        }
        None => history.push(trace("git_snapshots", snapshot)?),
    }
    Ok(())
}

pub(super) fn review(mut row: Object, may_stand: bool) -> Result<Happening> {
    let superseded_at = row.time("superseded_at")?;
    let body = StoredEntry {
        type_word: row.text("decision")?,
        text: row.text("summary")?,
        ..StoredEntry::default()
    }
    .with("self_review", row.flag("self_review")?.then_some(true))
    .with("superseded_at", superseded_at.map(|at| at.to_string()));
    Ok(Happening {
        stands: may_stand
            && superseded_at.is_none()
            && Verdict::from(body.type_word.as_str()) == Verdict::Approved,
        by: Who::session(row.text("reviewer_session")?),
        people: vec![(
            "requested_by",
            Who::session(row.text("requested_by_session")?),
        )],
        ..go::entry(EntryKind::Review, row, "created_at", body)?
    })
}

/// A row that has no counterpart here, as an event that only the history shows.
pub(super) fn trace(table: &str, mut row: Object) -> Result<Happening> {
    let time = ["timestamp", "created_at", "linked_at"]
        .into_iter()
        .find(|column| row.0.contains_key(*column));
    let id = row.text("id")?;
    let at = row.time(time.unwrap_or(""))?;
    let by = Who::session(row.text("session_id")?);
    let action = Some(row.text("action")?)
        .filter(|action| !action.is_empty())
        .unwrap_or(table.into());
    row.discard(LOCAL);
    let body = StoredEntry::default()
        .with("action", action)
        .with("table", table)
        .with("row", row.rest());
    let id = if id.is_empty() {
        id
    } else {
        format!("{table} {id}")
    };
    Ok(Happening::new(None, &id, at, by, body))
}

/// A row of `action_log`, whose two copies of a record are cut down to what changed.
pub(super) fn action(mut row: Object) -> Result<Happening> {
    let verb = row.text("action_type")?;
    let entity = row.peek("entity_type");
    let is_vague = entity != "issue" && matches!(verb.as_str(), "create" | "update" | "delete");
    let action = if is_vague {
        format!("{verb} {entity}")
    } else {
        verb
    };
    let [mut before, mut after] = ["previous_data", "new_data"].map(|column| {
        let mut data = serde_json::from_str(row.peek(column)).unwrap_or_else(|_| row.take(column));
        if let Value::Object(data) = &mut data {
            data.retain(|key, _| !LOCAL.contains(&key.as_str()));
        }
        data
    });
    if let (Value::Object(before), Value::Object(after)) = (&mut before, &mut after) {
        before.retain(|key, value| {
            let is_changed = after.get(key) != Some(value);
            if !is_changed {
                after.shift_remove(key);
            }
            is_changed
        });
    }
    let undone = row.flag("undone")?.then_some(true);
    row.discard(&["issue_id"]);
    row.0.extend(object([
        ("action", action.into()),
        ("previous_data", before),
        ("new_data", after),
        ("undone", undone.into()),
    ]));
    trace("action_log", row)
}
