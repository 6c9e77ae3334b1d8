//! Filling the panes other than the board.

use anyhow::Result;

use super::state::{Pane, Row, State, Target, Tone};
use crate::api::Client;
use crate::api::reports::overview::{ActiveSession, Happened, Overview, ShowOverview};
use crate::model::entry::Entry;
use crate::model::task::Task;
use crate::model::time::{Time, span};
use crate::model::values::LogType;
use crate::view::{feed, page};

type Rows = (Vec<Row>, usize);

pub fn refresh(client: &Client, state: &mut State) -> Result<()> {
    let open_task = state
        .page
        .as_ref()
        .and_then(|open| open.target.as_ref())
        .map(|target| target.task);
    let overview = client.execute(ShowOverview { page: open_task })?;
    let now = overview.now;
    state.list(Pane::Needs).replace(needs(&overview));
    let sessions = overview
        .sessions
        .first
        .iter()
        .map(|session| session_row(session, now))
        .collect();
    state
        .list(Pane::Sessions)
        .replace((sessions, overview.sessions.total));
    let follows = state.focus != Pane::Feed;
    let feed = state.list(Pane::Feed);
    feed.replace((
        overview
            .feed
            .iter()
            .map(|happened| feed_row(happened, now))
            .collect(),
        overview.feed.len(),
    ));
    if follows {
        feed.selected = 0;
    }
    if let Some(open) = &mut state.page
        && let Some(facts) = &overview.page
    {
        open.text = page::page(&facts.context, &facts.now, &page::Options::default());
    }
    state.cursor = overview.cursor;
    state.board_is_due = true;
    Ok(())
}

pub fn row(task: &Task) -> Row {
    let target = Target {
        task: task.id,
        name: task.name.clone(),
        entry: None,
        title: task.shown_title().into(),
    };
    Row {
        key: task.id.to_string(),
        target: Some(target),
        text: task.shown_title().into(),
        ..Row::default()
    }
}

/// To the minute, so that an idle screen stays still.
fn age(time: Time, now: Time) -> String {
    match now.seconds_since(time) {
        ..60 => "<1m".into(),
        seconds => span(seconds),
    }
}

fn needs(overview: &Overview) -> Rows {
    let Overview {
        open,
        in_review,
        now,
        ..
    } = overview;
    let mut rows: Vec<_> = open
        .first
        .iter()
        .map(|(entry, task)| entry_row(entry, task, *now))
        .collect();
    let review_row = |task: &Task| Row {
        tag: "review".into(),
        tone: Tone::Review,
        note: age(task.updated_at, *now),
        ..row(task)
    };
    // Doubts stop nobody, so they come after the reviews.
    let place = rows
        .iter()
        .position(|row| matches!(row.tone, Tone::Plain))
        .unwrap_or(rows.len());
    rows.splice(place..place, in_review.first.iter().map(review_row));
    (rows, open.total + in_review.total)
}

fn entry_row(entry: &Entry, task: &Task, now: Time) -> Row {
    let (tag, tone) = match entry.log_type() {
        Some(LogType::Blocker) => ("blocker", Tone::Urgent),
        Some(LogType::Question) => ("question", Tone::Asking),
        _ => ("uncertain", Tone::Plain),
    };
    Row {
        key: entry.alias.clone(),
        target: row(task).target.map(|target| Target {
            entry: Some((entry.alias.clone(), entry.text.clone())),
            ..target
        }),
        tag: tag.into(),
        tone,
        text: entry.text.clone(),
        note: match entry.owner() {
            "" => age(entry.at, now),
            owner => format!("for {owner}, {}", age(entry.at, now)),
        },
    }
}

fn session_row(session: &ActiveSession, now: Time) -> Row {
    let task = session.held.first.first().map_or_else(
        || Row {
            text: "no task".into(),
            ..Row::default()
        },
        row,
    );
    let more = if session.held.total > 1 {
        format!("+{} more, ", session.held.total - 1)
    } else {
        String::new()
    };
    let (standing, tone) = if session.is_gone {
        ("gone", Tone::Urgent)
    } else {
        ("idle", Tone::Plain)
    };
    Row {
        key: session.id.to_string(),
        tag: session.name.clone(),
        tone,
        note: format!("{more}{standing} {}", age(session.last_activity, now)),
        ..task
    }
}

fn feed_row(happened: &Happened, now: Time) -> Row {
    let Happened { task, by, gist } = happened;
    Row {
        key: gist.event.id.to_string(),
        tag: by.clone(),
        text: feed::sentence(task, gist),
        note: age(gist.event.at, now),
        ..row(task)
    }
}
