//! Filling the panes other than the board from one snapshot of the store. Every list is bounded.

use anyhow::Result;

use super::state::{Pane, Row, State, Target, Tone};
use crate::engine::{App, Reader, session};
use crate::model::event::{Event, EventBody};
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::{Session, chosen_name};
use crate::model::task::Task;
use crate::model::time::{Time, span};
use crate::model::values::{LogType, Status};
use crate::query::{Expr, Reference, Sort, SortField};
use crate::view::{history, page};
use crate::work;
use crate::work::handoff::context;
use crate::work::tasks::listing;
use crate::work::tasks::undo::Action;

/// The most rows that a pane loads of one kind.
pub const ROWS: usize = 200;
/// How many of the newest events the feed is made from.
const EVENTS: i64 = 500;
/// For how many seconds a session that holds nothing counts as active.
const ACTIVE: i64 = 3600;

type Rows = (Vec<Row>, usize);

pub fn refresh(app: &App, state: &mut State) -> Result<()> {
    app.read(|r| {
        let cursor = r.store.last_arrival()?;
        let recent = r.store.arrived_after(cursor - EVENTS, EVENTS)?;
        let events: Vec<_> = recent.into_iter().map(|(_, event)| event).collect();
        state.list(Pane::Needs).replace(needs(r)?);
        state.list(Pane::Sessions).replace(active_sessions(r, &events)?);
        let follows = state.focus != Pane::Feed;
        let list = state.list(Pane::Feed);
        list.replace(feed(r, &events)?);
        if follows {
            list.selected = 0;
        }
        if let Some(open) = &mut state.page
            && let Some(target) = &open.target
        {
            let context = context::gather(r, r.load(target.task)?, false)?;
            open.text = page::page(&context, &r.now, &page::Options::default());
        }
        (state.cursor, state.board_is_due) = (cursor, true);
        Ok(())
    })
}

pub fn row(task: &Task) -> Row {
    let target = Target { task: task.id, name: task.name.clone(), entry: None, title: task.title().into() };
    Row { key: task.id.to_string(), target: Some(target), text: task.title().into(), ..Row::default() }
}

/// To the minute, so that an idle screen stays still.
fn age(r: &Reader, time: Time) -> String {
    match r.now.time.seconds_since(time) {
        ..60 => "<1m".into(),
        seconds => span(seconds),
    }
}

/// A session's label, or else the name that it was given in the environment, or else its id.
pub fn who(r: &Reader, session: SessionId) -> Result<String> {
    let Some(record) = r.store.record(session)? else { return Ok(r.name(session)) };
    let label = Some(record.text(Session::NAME)).filter(|label| !label.is_empty());
    Ok(label.or(chosen_name(record.text(Session::AGENT))).unwrap_or(&record.name).into())
}

fn needs(r: &Reader) -> Result<Rows> {
    let (entries, open) = r.store.open_entries(ROWS)?;
    let mut rows = Vec::new();
    for entry in entries {
        let task = row(&r.load(entry.task())?);
        let (tag, tone) = match entry.log_type() {
            Some(LogType::Blocker) => ("blocker", Tone::Urgent),
            Some(LogType::Question) => ("question", Tone::Asking),
            _ => ("uncertain", Tone::Plain),
        };
        rows.push(Row {
            key: entry.alias.clone(),
            target: task
                .target
                .map(|target| Target { entry: Some((entry.alias.clone(), entry.text.clone())), ..target }),
            tag: tag.into(),
            tone,
            text: entry.text.clone(),
            note: match entry.owner() {
                "" => age(r, entry.at),
                owner => format!("for {owner}, {}", age(r, entry.at)),
            },
        });
    }
    let reviews = listing::with_status(r, Status::InReview, Some(ROWS))?;
    let to_row = |task: Task| Row {
        tag: "review".into(),
        tone: Tone::Review,
        note: age(r, task.updated_at),
        ..row(&task)
    };
    // Doubts stop nobody, so they come after the reviews.
    let place = rows.iter().position(|row| matches!(row.tone, Tone::Plain)).unwrap_or(rows.len());
    rows.splice(place..place, reviews.tasks(r)?.into_iter().map(to_row));
    Ok((rows, open + reviews.total))
}

fn active_sessions(r: &Reader, recent: &[Event]) -> Result<Rows> {
    let holders: std::collections::BTreeSet<_> = r.store.holders()?.into_iter().collect();
    let mut ids = holders.clone();
    ids.extend(recent.iter().map(|event| event.session));
    let mut active = Vec::new();
    for id in ids {
        let Some(session) = r.store.record(id)? else { continue };
        let (at, gone) = (session::last_activity(r, &session)?, session::is_gone(r, &session)?);
        let holds = holders.contains(&id);
        if holds || (!gone && r.now.time.seconds_since(at) < ACTIVE) {
            active.push((holds, at, id, gone));
        }
    }
    active.sort_unstable_by(|a, b| b.cmp(a));
    let mut rows = Vec::new();
    for (_, at, id, gone) in active.iter().copied().take(ROWS) {
        let latest = Sort { field: SortField::Updated, descending: true };
        let held = listing::page(r, Expr::Refers(Reference::Holder, id.0), latest, Some(1))?;
        let task =
            held.tasks(r)?.first().map_or_else(|| Row { text: "no task".into(), ..Row::default() }, row);
        let more = if held.total > 1 { format!("+{} more, ", held.total - 1) } else { String::new() };
        let (standing, tone) = if gone { ("gone", Tone::Urgent) } else { ("idle", Tone::Plain) };
        let note = format!("{more}{standing} {}", age(r, at));
        rows.push(Row { key: id.to_string(), tag: who(r, id)?, tone, note, ..task });
    }
    Ok((rows, active.len()))
}

/// A row for each command that changed a task, the newest first.
fn feed(r: &Reader, recent: &[Event]) -> Result<Rows> {
    let mut rows = Vec::new();
    for events in recent.chunk_by(|a, b| a.command == b.command && a.subject == b.subject).rev() {
        let Some(task) = r.store.task(TaskId(events[0].subject))? else { continue };
        let action = Action { events: events.to_vec(), undone: false };
        let (event, name) = history::gist(&action);
        let text = match event.decode() {
            EventBody::Created(_) => format!("Created: {}", task.title()),
            EventBody::Marked(mark) => format!("{}: {}", mark.state, mark.text),
            EventBody::Entry(entry) if entry.transition().is_some() => entry.text,
            EventBody::Entry(entry) if !entry.text.is_empty() => format!(
                "{}: {}",
                if entry.type_word().is_empty() { &name } else { entry.type_word() },
                entry.text
            ),
            EventBody::Entry(ref entry) if let Some(handoff) = entry.handoff() => {
                match handoff.remaining.first() {
                    Some(next) => format!("Handed off; next: {next}"),
                    None => "Handed off".into(),
                }
            }
            _ => history::describe(r, event, &work::tasks::history::replaced(r, event)?),
        };
        let (tag, note) = (who(r, event.session)?, age(r, event.at));
        rows.push(Row { key: event.id.to_string(), tag, text, note, ..row(&task) });
    }
    let total = rows.len();
    Ok((rows, total))
}
