//! The Go td's `.todos/issues.db`, of any schema version. A table or column that it lacks is empty.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::item::{Explicit, Happening, Incoming, Item, Link, Role, Who};
use super::object::{Object, instant};
use super::{Sink, go, within};
use crate::model::entry::Body;
use crate::model::event::{Fields, kind};
use crate::model::ids::Kind;
use crate::model::task::HOLDER;
use crate::model::values::Status;
use crate::store::GoStore;
use crate::work::fields;

/// Columns that describe one machine, or the Go td's own sync.
const LOCAL: &[&str] = &["worktree_id", "worktree_root", "repo_root", "agent_pid", "synced_at", "server_seq"];
/// The longest that a git snapshot is taken after the entry that it belongs to.
const SNAPSHOT_SECONDS: i64 = 5;

struct Reading<'a> {
    db: &'a GoStore,
    /// The project's folder, which early versions put before each linked file.
    root: Option<&'a Path>,
    /// For each session of a named caller, the one that the caller goes on with.
    successors: HashMap<Who, Who>,
}

pub fn read(path: &Path, sink: Sink) -> Result<()> {
    let db = GoStore::open(path)?;
    let mut reading = Reading { db: &db, root: path.ancestors().nth(2), successors: HashMap::new() };
    reading.sessions(sink).map_err(|error| within("table sessions", error))?;
    type Convert<'a> = fn(&Reading<'a>, Object) -> Result<Option<Incoming>>;
    let tables: [(&str, Convert); 4] = [
        ("issues", Reading::task),
        ("work_sessions", Reading::work_session),
        ("notes", Reading::note),
        ("boards", Reading::board),
    ];
    for (table, convert) in tables {
        db.each(table, &mut |row| {
            let place = format!("table {table}, id {}", row.get("id").unwrap_or_default());
            let taken = convert(&reading, Object(row))
                .and_then(|record| record.map_or(Ok(()), |record| sink(record.into())));
            taken.map_err(|error| within(&place, error))
        })?;
    }
    let mut orphans = 0;
    db.each_stray(&mut |table, row| {
        orphans += usize::from(table != "action_log");
        let stray = if table == "action_log" { action(Object(row)) } else { trace(table, Object(row)) };
        sink(Item::Stray(stray.map_err(|error| within(&format!("table {table}"), error))?))
    })?;
    if orphans > 0 {
        sink(Item::Warning(format!("rows of missing issues, kept only in the event log: {orphans}")))?;
    }
    if let Some((count, first)) = db.repaired() {
        sink(Item::Warning(format!(
            "texts with invalid UTF-8, replaced by U+FFFD: {count} (first in {first})"
        )))?;
    }
    settings(&path.with_file_name("config.json"), sink)
}

fn settings(path: &Path, sink: Sink) -> Result<()> {
    sink(Item::Setting("review.required", "true".into()))?;
    if !path.exists() {
        return Ok(());
    }
    let config = match crate::input::file(path).and_then(|text| Ok(serde_json::from_str::<Value>(&text)?)) {
        Ok(config) => config,
        Err(error) => return sink(Item::Warning(format!("config.json was not read: {error}"))),
    };
    if let Some(mode) = config["feature_string_flags"]["review_policy_mode"].as_str() {
        sink(Item::Setting("review.mode", mode.into()))?;
    }
    let limit = config["title_max_length"].as_u64().filter(|limit| *limit > 0);
    limit.map_or(Ok(()), |limit| sink(Item::Setting("title.max_length", limit.to_string())))
}

impl Reading<'_> {
    fn rows(&self, table: &str, wanted: &[(&str, &str)]) -> Result<Vec<Object>> {
        Ok(self.db.rows(table, wanted)?.into_iter().map(Object).collect())
    }

    fn sessions(&mut self, sink: Sink) -> Result<()> {
        let mut rows = self.rows("sessions", &[])?;
        rows.sort_by_cached_key(|row| instant(row.peek("started_at")));
        let known: HashSet<String> = rows.iter().map(|row| row.peek("id").into()).collect();
        let live = rows.iter().filter(|row| row.peek("ended_at").is_empty());
        let newest: HashMap<Explicit, String> =
            live.filter_map(|row| Some((explicit(row)?, row.peek("id").into()))).collect();
        for mut row in rows {
            let (mut caller, id) = (explicit(&row), row.required("id")?);
            if let Some(caller) = &mut caller
                && let Some(successor) = newest.get(caller)
            {
                caller.continues = *successor == id;
                self.successors.insert(Who::Session(id.clone()), Who::Session(successor.clone()));
            }
            let agent = match (&caller, row.peek("agent_type").rsplit_once('_')) {
                (Some(caller), _) => &caller.agent,
                (None, Some((agent, pid))) if pid.parse::<u32>().is_ok() => agent,
                (None, _) => row.peek("agent_type"),
            }
            .to_owned();
            let fields = fields! {
                "name": row.text("name")?, "agent": agent, "branch": row.text("branch")?, "ended_at": row.time("ended_at")?,
            };
            let mut session = Incoming::new(Kind::Session, id, row.time("started_at")?, fields);
            let previous = Some(row.text("previous_session_id")?).filter(|id| known.contains(id));
            session.links.extend(previous.map(|id| Link::new(Role::Field("previous", Kind::Session), id)));
            let states = self.rows("session_state", &[("session_id", &session.alias)])?;
            if let Some(mut state) = states.into_iter().max_by_key(|state| instant(state.peek("updated_at")))
            {
                for (field, kind, column) in [
                    ("focus", Kind::Task, "focused_issue_id"),
                    ("work_session", Kind::WorkSession, "active_work_session_id"),
                ] {
                    let target = Some(state.text(column)?).filter(|id| !id.is_empty());
                    session.links.extend(target.map(|id| Link::new(Role::Field(field, kind), id)));
                }
            }
            sink(Item::Session(Box::new(session), caller))?;
        }
        Ok(())
    }

    fn task(&self, mut issue: Object) -> Result<Option<Incoming>> {
        let id = issue.peek("id").to_owned();
        let of_issue = [("issue_id", id.as_str())];
        if issue.peek("title").trim().is_empty() {
            // Unlike a file, a store cannot be corrected in an editor.
            issue.0.insert("title".into(), "(untitled)".into());
        }
        let mut logs = self.db.rows("logs", &of_issue)?;
        for tag in self.rows("work_session_issues", &of_issue)? {
            logs.extend(self.shared_logs(tag.peek("work_session_id"))?);
        }
        let mut handoffs = self.db.rows("handoffs", &of_issue)?;
        for (column, list) in handoffs.iter_mut().flatten() {
            if matches!(column.as_str(), "done" | "remaining" | "decisions" | "uncertain") {
                *list = handoff_list(list.as_str().unwrap_or(""));
            }
        }
        let mut files = self.db.rows("issue_files", &of_issue)?;
        for path in files.iter_mut().filter_map(|file| file.get_mut("file_path")) {
            if let Some(inside) = self.root.and_then(|root| Path::new(path.as_str()?).strip_prefix(root).ok())
            {
                *path = inside.to_string_lossy().into();
            }
        }
        let mut task = go::task(Object(fields! {
            "issue": issue.0,
            "logs": logs,
            "handoffs": handoffs,
            "files": files,
            "comments": self.db.rows("comments", &of_issue)?,
            "dependencies": self.db.rows("issue_dependencies", &of_issue)?,
        }))?;
        for (_, holder) in task.people.iter_mut().filter(|(field, _)| *field == HOLDER) {
            *holder = self.successors.get(holder).unwrap_or(holder).clone();
        }
        for snapshot in self.rows("git_snapshots", &of_issue)? {
            attach(snapshot, &mut task.history)?;
        }
        let may_stand =
            task.fields["status"].as_str().and_then(|status| status.parse().ok()) >= Some(Status::InReview);
        for row in self.rows("issue_reviews", &of_issue)? {
            task.history.push(review(row, may_stand)?);
        }
        for row in self.rows("issue_session_history", &of_issue)? {
            if row.peek("action") == "started" {
                task.implementers.push(Who::session(row.peek("session_id").into()));
            }
            task.history.push(trace("issue_session_history", row)?);
        }
        for row in self.rows("action_log", &of_issue)? {
            task.history.push(action(row)?);
        }
        Ok(Some(task))
    }

    /// The logs that belong to a work session, and to no issue.
    fn shared_logs(&self, work_session: &str) -> Result<Vec<Fields>> {
        self.db.rows("logs", &[("issue_id", ""), ("work_session_id", work_session)])
    }

    fn work_session(&self, mut row: Object) -> Result<Option<Incoming>> {
        let fields = fields! {
            "name": row.text("name")?,
            "start_sha": row.text("start_sha")?,
            "end_sha": row.text("end_sha")?,
            "ended_at": row.time("ended_at")?,
        };
        let mut group =
            Incoming::new(Kind::WorkSession, row.required("id")?, row.time("started_at")?, fields);
        group.people.push(("session", Who::session(row.text("session_id")?)));
        let mut has_task = false;
        for mut tag in self.rows("work_session_issues", &[("work_session_id", &group.alias)])? {
            let (task, at) = (tag.text("issue_id")?, tag.time("tagged_at")?.or(group.created_at));
            has_task = has_task || !self.db.rows("issues", &[("id", &task)])?.is_empty();
            let tagged = Box::new(at.unwrap_or_default().to_string().into());
            group.links.push(Link { at, ..Link::new(Role::Item("tasks", tagged), task) });
        }
        if !has_task {
            let logs = self.shared_logs(&group.alias)?.into_iter();
            group.history = logs.map(|log| go::log(Object(log), false)).collect::<Result<_>>()?;
        }
        Ok(Some(group))
    }

    fn note(&self, mut row: Object) -> Result<Option<Incoming>> {
        let fields = fields! {
            "title": row.text("title")?,
            "content": row.text("content")?,
            "pinned": row.flag("pinned")?,
            "archived": row.flag("archived")?,
            "deleted_at": row.time("deleted_at")?,
        };
        let note = Incoming::new(Kind::Note, row.required("id")?, row.time("created_at")?, fields);
        Ok(Some(Incoming { updated_at: row.time("updated_at")?, ..note }))
    }

    fn board(&self, mut row: Object) -> Result<Option<Incoming>> {
        if row.flag("is_builtin")? {
            return Ok(None);
        }
        let fields = fields! { "name": row.text("name")?, "query": row.text("query")?, "view_mode": row.text("view_mode")? };
        let mut board = Incoming::new(Kind::Board, row.required("id")?, row.time("created_at")?, fields);
        board.updated_at = row.time("updated_at")?;
        for mut place in self.rows("board_issue_positions", &[("board_id", &board.alias)])? {
            if place.time("deleted_at")?.is_none() {
                let role = Role::Item("positions", Box::new(place.number("position")?.into()));
                board
                    .links
                    .push(Link { at: place.time("added_at")?, ..Link::new(role, place.text("issue_id")?) });
            }
        }
        Ok(Some(board))
    }
}

fn explicit(session: &Object) -> Option<Explicit> {
    let cleaned = session.peek("agent_type").strip_prefix("explicit_")?;
    // `agent_type` has the variable cut and cleaned; `context_id` has it as it was.
    let clean = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let whole = session.peek("context_id").strip_prefix("explicit:");
    let name = whole.filter(|whole| whole.chars().map(clean).take(32).eq(cleaned.chars())).unwrap_or(cleaned);
    let context = Some(session.peek("match_context_id")).filter(|context| !context.is_empty());
    Some(Explicit { agent: format!("explicit_{name}"), context: context.map(String::from), continues: false })
}

/// A column that should hold a JSON list of texts. Anything else is kept as one item.
fn handoff_list(stored: &str) -> Value {
    match serde_json::from_str::<Option<Vec<String>>>(stored) {
        Ok(items) => items.into(),
        Err(_) if stored.trim().is_empty() => Value::Null,
        Err(_) => vec![stored].into(),
    }
}

/// Puts a git snapshot on the start or handoff that it was taken for, or else beside them.
fn attach(mut snapshot: Object, history: &mut Vec<Happening>) -> Result<()> {
    let (at, is_start) = (instant(snapshot.peek("timestamp")), snapshot.peek("event") == "start");
    let is_near = |entry: &Happening| {
        at.zip(entry.at)
            .is_some_and(|(at, entered)| entered <= at && at.seconds_since(entered) < SNAPSHOT_SECONDS)
    };
    let owner = history.iter_mut().rfind(|entry| {
        let fits = if is_start { go::transition_of(entry) == "start" } else { entry.kind == kind::HANDOFF };
        fits && is_near(entry) && !entry.body.detail.contains_key("commit")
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

fn review(mut row: Object, may_stand: bool) -> Result<Happening> {
    let superseded_at = row.time("superseded_at")?;
    let body = Body { category: row.text("decision")?, text: row.text("summary")?, ..Body::default() }
        .with("self_review", row.flag("self_review")?.then_some(true))
        .with("superseded_at", superseded_at.map(|at| at.to_string()));
    Ok(Happening {
        stands: may_stand && superseded_at.is_none() && body.category == "approved",
        by: Who::session(row.text("reviewer_session")?),
        people: vec![("requested_by", Who::session(row.text("requested_by_session")?))],
        ..go::entry(kind::REVIEW, row, "created_at", body)?
    })
}

/// A row that has no counterpart here, as an event that only the history shows.
fn trace(table: &str, mut row: Object) -> Result<Happening> {
    let time =
        ["timestamp", "created_at", "linked_at"].into_iter().find(|column| row.0.contains_key(*column));
    let (id, at) = (row.text("id")?, row.time(time.unwrap_or(""))?);
    let by = Who::session(row.text("session_id")?);
    let action = Some(row.text("action")?).filter(|action| !action.is_empty()).unwrap_or(table.into());
    row.discard(LOCAL);
    let body = Body::default().with("action", action).with("table", table).with("row", row.rest());
    let id = if id.is_empty() { id } else { format!("{table} {id}") };
    Ok(Happening::new(kind::IMPORTED, &id, at, by, body))
}

/// A row of `action_log`, whose two copies of a record are cut down to what changed.
fn action(mut row: Object) -> Result<Happening> {
    let (verb, entity) = (row.text("action_type")?, row.peek("entity_type"));
    let is_vague = entity != "issue" && matches!(verb.as_str(), "create" | "update" | "delete");
    let action = if is_vague { format!("{verb} {entity}") } else { verb };
    let [mut before, mut after] = ["previous_data", "new_data"].map(|column| {
        let mut data = serde_json::from_str(row.peek(column)).unwrap_or_else(|_| row.take(column));
        if let Value::Object(data) = &mut data {
            data.retain(|key, _| !LOCAL.contains(&key.as_str()));
        }
        data
    });
    if let (Value::Object(before), Value::Object(after)) = (&mut before, &mut after) {
        before.retain(|key, value| after.get(key) != Some(value) || after.shift_remove(key).is_none());
    }
    let undone = row.flag("undone")?.then_some(true);
    row.discard(&["issue_id"]);
    row.0.extend(fields! { "action": action, "previous_data": before, "new_data": after, "undone": undone });
    trace("action_log", row)
}
