//! Loading the board. A filter may have to read every task, so this has a thread of its own.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;

use super::load::{ROWS, row, who};
use super::state::{Board, Row, Tone, View};
use crate::engine::{App, Reader};
use crate::model::task::Task;
use crate::model::values::{Priority, Status};
use crate::query::{self, Expr, Sort, SortField};
use crate::work::tasks::listing;

/// Answers each view that it is sent, less those that a newer one overtook.
pub fn serve(
    open: impl Fn() -> Result<App> + Send + 'static,
    answer: impl Fn(View, Result<Board>) + Send + 'static,
) -> Sender<View> {
    let (sender, views) = mpsc::channel::<View>();
    std::thread::spawn(move || {
        while let Ok(first) = views.recv() {
            let view = views.try_iter().last().unwrap_or(first);
            let board = open().and_then(|app| load(&app, &view));
            answer(view, board);
        }
    });
    sender
}

pub fn load(app: &App, view: &View) -> Result<Board> {
    app.read(|r| {
        let (query, shown) = (query::parse(&view.filter, r)?, view.status());
        let newest = Sort { field: SortField::Closed, descending: true };
        let sort = query.sort.unwrap_or(if shown == Status::Closed { newest } else { Sort::PRIORITY });
        let page = |status: &Status| {
            listing::page(r, Expr::living(*status), sort, Some(if *status == shown { ROWS } else { 0 }))
        };
        let pages = match view.filter.is_empty() {
            true => Status::ALL.iter().map(page).collect::<Result<_>>()?,
            false => listing::by_status(r, query.filter, sort, ROWS)?,
        };
        let rows =
            pages[view.column].tasks(r)?.iter().map(|task| task_row(r, task)).collect::<Result<_>>()?;
        Ok(Board { rows, counts: pages.iter().map(|page| page.total).collect() })
    })
}

fn task_row(r: &Reader, task: &Task) -> Result<Row> {
    let note = match task.holder() {
        _ if !task.is_unfinished() => String::new(),
        Some(holder) => who(r, holder)?,
        None if task.blockers > 0 => "has a blocker".into(),
        None if task.waiting => "waiting".into(),
        None => listing::offer_reason(task).unwrap_or_default(),
    };
    let tone = if task.priority() <= Priority::P1 { Tone::Urgent } else { Tone::Plain };
    Ok(Row { tag: task.priority().to_string(), tone, note, ..row(task) })
}
