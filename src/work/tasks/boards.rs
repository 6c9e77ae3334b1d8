//! Boards: saved queries, whose tasks can be put in an order by hand.

use std::collections::HashMap;

use anyhow::Result;

use super::listing;
use crate::engine::{Reader, Writer};
use crate::model::board::Board;
use crate::model::error::{Reason, invalid, nearest, not_found, refuse, reword};
use crate::model::fields::Values;
use crate::model::ids::{BoardId, TaskId};
use crate::model::task::Task;
use crate::query::{self, Expr, Sort};
use crate::search::fold;

/// The room left between two positions, so that a move seldom changes more than one.
const GAP: i64 = 1 << 16;
const MAX_NAME_CHARS: usize = 200;

/// A task on a board, with its position if it was placed by hand.
pub type Card = (TaskId, Option<i64>);

#[derive(Default)]
pub struct Edit<'a> {
    pub name: Option<&'a str>,
    pub query: Option<&'a str>,
    pub view_mode: Option<&'a str>,
}

pub fn is_built_in(board: &Board) -> bool {
    board.id == BoardId::default()
}

/// The built-in board, which is not stored, and then the others from the oldest.
pub fn all(r: &Reader) -> Result<Vec<Board>> {
    let built_in = Board {
        name: "bd-all-issues".into(),
        fields: Values::new().with(Board::NAME, "All Issues"),
        ..Board::default()
    };
    let stored = r
        .store
        .records::<BoardId>()?
        .into_iter()
        .filter(|board| !board.is_deleted());
    Ok([built_in].into_iter().chain(stored).collect())
}

/// The board with this id or name, in any case.
pub fn find(r: &Reader, typed: &str) -> Result<Board> {
    let boards = all(r)?;
    let wanted = fold(typed.trim());
    let has_id =
        |board: &&Board| board.name == wanted || board.name.strip_prefix("bd-") == Some(&wanted);
    let named: Vec<_> = boards
        .iter()
        .filter(|board| fold(board.text(Board::NAME)) == wanted)
        .collect();
    match (boards.iter().find(has_id), &named[..]) {
        (Some(board), _) | (None, &[board]) => Ok(board.clone()),
        (None, []) => {
            let near = nearest(typed, boards.iter().map(|board| board.text(Board::NAME)));
            let hint = near.map_or("see `td board list`".into(), |near| {
                format!("did you mean {near:?}?")
            });
            Err(not_found(format!("board not found: {typed}"), hint))
        }
        (None, several) => {
            let ids: Vec<_> = several.iter().map(|board| board.name.as_str()).collect();
            Err(refuse(
                Reason::AmbiguousId,
                format!("{typed} is ambiguous: {}", ids.join(", ")),
                "give the board's id",
            ))
        }
    }
}

/// As `find`, for a board that is to be changed.
pub fn find_stored(r: &Reader, typed: &str) -> Result<Board> {
    let board = find(r, typed)?;
    if is_built_in(&board) {
        return Err(invalid(
            "the built-in board cannot be changed",
            "make your own with `td board create NAME`",
        ));
    }
    Ok(board)
}

pub fn create(w: &Writer, name: &str, query: &str) -> Result<BoardId> {
    let name = free_name(w, name, None)?;
    query::parse(query, &**w)?;
    w.create(
        Values::new()
            .with(Board::NAME, name)
            .with(Board::QUERY, query),
    )
}

pub fn edit(w: &Writer, board: &Board, edit: &Edit) -> Result<()> {
    if let Some(name) = edit.name {
        w.set(board.id, Board::NAME, free_name(w, name, Some(board.id))?)?;
    }
    if let Some(query) = edit.query {
        query::parse(query, &**w)?;
        w.set(board.id, Board::QUERY, query)?;
    }
    if let Some(mode) = edit.view_mode {
        w.set(board.id, Board::VIEW_MODE, mode)?;
    }
    Ok(())
}

pub fn delete(w: &Writer, board: &Board) -> Result<()> {
    w.set(board.id, Board::DELETED_AT, w.now.time).map(drop)
}

fn free_name<'a>(r: &Reader, name: &'a str, own: Option<BoardId>) -> Result<&'a str> {
    let name = name.trim();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(invalid(
            "a board's name has 1 to 200 characters",
            "give it a short name",
        ));
    }
    let clashes = |board: &&Board| {
        Some(board.id) != own
            && [board.text(Board::NAME), &board.name]
                .into_iter()
                .any(|taken| fold(taken) == fold(name))
    };
    match all(r)?.iter().find(clashes) {
        Some(board) => Err(refuse(
            Reason::AlreadyExists,
            format!("{name:?} already names the board {}", board.name),
            "choose another name, or change that board with `td board edit`",
        )),
        None => Ok(name),
    }
}

/// The placed tasks in their order, then the rest in the query's.
/// Closed tasks are left out unless `statuses` is given or the query names a status.
pub fn cards(r: &Reader, board: &Board, statuses: Option<Expr>) -> Result<Vec<Card>> {
    let query = query::parse(board.text(Board::QUERY), r).map_err(|error| {
        reword(error, |refusal| {
            refusal.hint += &format!(
                "; change it with `td board edit {} --query QUERY`",
                board.name
            )
        })
    })?;
    let with_closed = statuses.is_some() || query.filter.names_status();
    let living = Expr::listed(with_closed);
    let filter = Expr::all([query.filter, living].into_iter().chain(statuses));
    let positions: HashMap<_, _> = board.items(Board::POSITIONS).collect();
    let ids = listing::page(r, filter, query.sort.unwrap_or(Sort::PRIORITY), None)?.ids;
    let mut cards: Vec<_> = ids
        .into_iter()
        .map(|id| (id, positions.get(&id).copied()))
        .collect();
    cards.sort_by_key(|(_, position)| (position.is_none(), *position));
    Ok(cards)
}

/// Makes `task` the board's row `row`, counted from one, or its last. Returns the row that it got.
pub fn place(w: &Writer, board: &Board, task: &Task, row: usize) -> Result<usize> {
    let mut cards = cards(w, board, None)?;
    let Some(from) = cards.iter().position(|(id, _)| *id == task.id) else {
        return Err(invalid(
            format!(
                "{} is not on the board {:?}",
                task.name,
                board.text(Board::NAME)
            ),
            format!("see its tasks with `td board show {}`", board.name),
        ));
    };
    cards.remove(from);
    let to = row.saturating_sub(1).min(cards.len());
    let put = |id: TaskId, position: i64| w.set_item(board.id, Board::POSITIONS, id, position);
    if let Some(position) = free_position(&cards, to) {
        put(task.id, position)?;
    } else {
        // Unplaced tasks come last, so those above the row must be placed too.
        cards.insert(to, (task.id, None));
        for (at, (id, position)) in cards.iter().enumerate() {
            if at <= to || position.is_some() {
                put(*id, (at as i64 + 1) * GAP)?;
            }
        }
    }
    Ok(to + 1)
}

/// A position that puts a task at index `to` with no other card moved, if there is one.
fn free_position(cards: &[Card], to: usize) -> Option<i64> {
    let position_at = |index: usize| cards.get(index).and_then(|(_, position)| *position);
    let before = if to == 0 { 0 } else { position_at(to - 1)? };
    let Some(after) = position_at(to) else {
        return before.checked_add(GAP);
    };
    let middle = before.midpoint(after);
    (before < middle && middle < after).then_some(middle)
}

pub fn unplace(w: &Writer, board: &Board, task: TaskId) -> Result<()> {
    if !w.remove_item(board.id, Board::POSITIONS, task)? {
        w.app
            .notice(format!("{} had no position on this board", w.name(task)));
    }
    Ok(())
}
