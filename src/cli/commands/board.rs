use std::num::NonZeroUsize;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::layout::{Layout, say_if_cut};
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::ids::{BoardId, TaskId};
use crate::model::values::split_commas;
use crate::query::{Expr, comparison};
use crate::view::text::line;
use crate::view::{json, rows};
use crate::work::tasks::boards::{self, Edit};
use crate::work::tasks::listing::Page;

/// Keep a query under a name, and order its tasks by hand
#[derive(clap::Args)]
#[command(after_help = "Example: td board create Bugs --query \"type = bug\"")]
pub struct Board {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a board
    #[command(aliases = ["add", "new"])]
    Create {
        name: String,
        /// Which tasks are on it; by default, all
        #[arg(short, long)]
        query: Option<String>,
    },
    /// List the boards
    #[command(alias = "ls")]
    List,
    /// List a board's tasks. Closed ones are hidden unless asked for
    Show {
        /// Its name or id
        board: String,
        /// Only these statuses, or `all`
        #[arg(short, long)]
        status: Vec<String>,
        #[command(flatten)]
        layout: Layout,
    },
    /// Change a board's name, query or view
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Edit {
        /// Its name or id
        board: String,
        /// The new name
        #[arg(short, long, group = "change")]
        name: Option<String>,
        /// The new query
        #[arg(short, long, group = "change")]
        query: Option<String>,
        /// How a viewer should lay it out
        #[arg(long, group = "change", value_parser = ["swimlanes", "backlog"])]
        view_mode: Option<String>,
    },
    /// Put a task in a row; 1 is the top
    Move { board: String, id: String, row: NonZeroUsize },
    /// Return a task to the query's order
    Unposition { board: String, id: String },
    /// Delete a board. Its tasks stay
    #[command(alias = "rm")]
    Delete { board: String },
}

pub fn run(ctx: &Ctx, args: Board) -> Result<Reply> {
    match args.action.unwrap_or(Action::List) {
        Action::List => ctx.app.read(|r| {
            let boards = boards::all(r)?;
            Ok(ctx.reply(|| boards.iter().map(as_json).collect(), || boards.iter().map(row).collect()))
        }),
        Action::Show { board, status, layout } => ctx.app.read(|r| show(ctx, r, &board, &status, &layout)),
        Action::Create { name, query } => ctx
            .app
            .write(|w| changed(ctx, w, "created", boards::create(w, &name, query.as_deref().unwrap_or(""))?)),
        Action::Edit { board, name, query, view_mode } => ctx.app.write(|w| {
            let board = boards::find_stored(w, &board)?;
            let edit =
                Edit { name: name.as_deref(), query: query.as_deref(), view_mode: view_mode.as_deref() };
            boards::edit(w, &board, &edit)?;
            changed(ctx, w, "updated", board.id)
        }),
        Action::Delete { board } => ctx.app.write(|w| {
            let board = boards::find_stored(w, &board)?;
            boards::delete(w, &board)?;
            changed(ctx, w, "deleted", board.id)
        }),
        Action::Move { board, id, row } => ctx.app.write(|w| {
            let (board, task) = (boards::find_stored(w, &board)?, w.task(&id)?);
            let row = boards::place(w, &board, &task, row.get())?;
            Ok(ctx.reply(
                || json!({ "action": "moved", "id": task.name, "board_id": board.name, "row": row }),
                || {
                    format!(
                        "MOVED {} to row {row} of {}",
                        task.name,
                        line(board.text(crate::model::board::Board::NAME))
                    )
                },
            ))
        }),
        Action::Unposition { board, id } => ctx.app.write(|w| {
            let (board, task) = (boards::find_stored(w, &board)?, w.find::<TaskId>(&id)?);
            boards::unplace(w, &board, task)?;
            Ok(ctx.reply(
                || json!({ "action": "unpositioned", "id": w.name(task), "board_id": board.name }),
                || {
                    format!(
                        "UNPOSITIONED {} on {}",
                        w.name(task),
                        line(board.text(crate::model::board::Board::NAME))
                    )
                },
            ))
        }),
    }
}

fn show(ctx: &Ctx, r: &Reader, board: &str, statuses: &[String], layout: &Layout) -> Result<Reply> {
    let board = boards::find(r, board)?;
    let test = |status: &String| {
        if status == "all" { Ok(Expr::all([])) } else { comparison("status", "=", status, r) }
    };
    let tests = split_commas(statuses).iter().map(test).collect::<Result<Vec<_>>>()?;
    let cards = boards::cards(r, &board, (!tests.is_empty()).then(|| Expr::any(tests)))?;
    let page = Page::of(cards.iter().map(|(id, _)| *id).collect(), layout.rows(ctx));
    if !ctx.json || layout.is_ids() {
        return layout.print(ctx, r, &page, rows::remark);
    }
    say_if_cut(ctx, page.ids.len(), page.total, "tasks");
    ctx.stream(cards[..page.ids.len()].iter().map(|(id, position)| {
        Ok(json!({
            "board_id": board.name,
            "position": position.unwrap_or(0),
            "has_position": position.is_some(),
            "issue": json::task(r, &r.load(*id)?),
            "category": "",
        }))
    }))
}

fn changed(ctx: &Ctx, r: &Reader, action: &str, board: BoardId) -> Result<Reply> {
    let board = r.record(board)?;
    Ok(ctx.reply(
        || json!({ "action": action, "id": board.name, "board": as_json(&board) }),
        || format!("{} {}", action.to_uppercase(), row(&board)),
    ))
}

fn row(board: &crate::model::board::Board) -> String {
    let query = Some(board.text(crate::model::board::Board::QUERY))
        .filter(|query| !query.is_empty())
        .unwrap_or("every task");
    format!(
        "{}  {}  ({})\n",
        line(&board.name),
        line(board.text(crate::model::board::Board::NAME)),
        line(query)
    )
}

fn as_json(board: &crate::model::board::Board) -> Value {
    json!({
        "id": board.name,
        "name": board.text(crate::model::board::Board::NAME),
        "query": board.text(crate::model::board::Board::QUERY),
        "is_builtin": boards::is_built_in(board),
        "view_mode": board.text_if_set(crate::model::board::Board::VIEW_MODE).unwrap_or("swimlanes"),
        "created_at": board.created_at,
        "updated_at": board.updated_at,
    })
}
