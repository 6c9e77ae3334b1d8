//! Loading the board. A filter may have to read every task, so this has a thread of its own.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;

use super::load::row;
use super::state::{Board, Row, Tone, View};
use crate::api::Client;
use crate::api::reports::overview::ShowColumn;
use crate::model::task::Task;
use crate::model::values::Priority;

/// Answers each view that it is sent, less those that a newer one overtook.
pub fn serve(
    open: impl Fn() -> Result<Client> + Send + 'static,
    answer: impl Fn(View, Result<Board>) + Send + 'static,
) -> Sender<View> {
    let (sender, views) = mpsc::channel::<View>();
    std::thread::spawn(move || {
        while let Ok(first) = views.recv() {
            let view = views.try_iter().last().unwrap_or(first);
            let board = open().and_then(|client| load(&client, &view));
            answer(view, board);
        }
    });
    sender
}

pub fn load(client: &Client, view: &View) -> Result<Board> {
    let column = client.execute(ShowColumn {
        filter: view.filter.clone(),
        status: view.status(),
    })?;
    Ok(Board {
        rows: column
            .tasks
            .into_iter()
            .map(|(task, holder)| task_row(&task, holder))
            .collect(),
        counts: column.counts,
    })
}

fn task_row(task: &Task, holder: Option<String>) -> Row {
    let note = match holder {
        _ if !task.is_unfinished() => String::new(),
        Some(holder) => holder,
        None if task.blockers > 0 => "has a blocker".into(),
        None if task.waiting => "waiting".into(),
        None => task.offer_reason().unwrap_or_default(),
    };
    let tone = if task.priority() <= Priority::P1 {
        Tone::Urgent
    } else {
        Tone::Plain
    };
    Row {
        tag: task.priority().to_string(),
        tone,
        note,
        ..row(task)
    }
}
