//! Loading the board. A filter may have to read every task, so this has a thread of its own.

use std::sync::mpsc::{self, Sender};

use anyhow::Result;

use super::load::{ROWS, row, who};
use super::state::{Board, Row, Tone, View};
use crate::model::task::Task;
use crate::model::values::{Priority, Status};
use crate::query::{self, Expr, Sort, SortField};
use crate::work::listing::{self, Page};
use crate::work::{App, Reader};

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
        let pages = Status::ALL.iter().map(|status| {
            let filter = Expr::all([Expr::living(*status), query.filter.clone()]);
            match (*status == shown, view.filter.is_empty()) {
                (false, _) => listing::page(r, filter, sort, Some(0)),
                (true, true) => listing::page(r, filter, sort, Some(ROWS)),
                // Counting apart would test every task twice.
                (true, false) => Ok(Page::of(listing::page(r, filter, sort, None)?.ids, Some(ROWS))),
            }
        });
        let pages = pages.collect::<Result<Vec<_>>>()?;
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
