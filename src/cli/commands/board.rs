use std::num::NonZeroUsize;

use anyhow::Result;

use crate::api::tasks::boards::{
    BoardData, Card, ChangedBoard, CreateBoard, DeleteBoard, EditBoard, ListBoards, ListCards,
    OnBoard, PlaceTask, Placed,
};
use crate::cli::answers::answers;
use crate::cli::layout::{Layout, say_if_cut};
use crate::cli::{Ctx, Reply};
use crate::view::rows;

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
    Move {
        board: String,
        id: String,
        row: NonZeroUsize,
    },
    /// Return a task to the query's order
    Unposition { board: String, id: String },
    /// Delete a board. Its tasks stay
    #[command(alias = "rm")]
    Delete { board: String },
}

pub fn run(ctx: &Ctx, args: Board) -> Result<Reply> {
    match args.action.unwrap_or(Action::List) {
        Action::List => ctx.answer(ListBoards {}),
        Action::Show {
            board,
            status,
            layout,
        } => show(
            ctx,
            OnBoard {
                board,
                statuses: status,
            },
            &layout,
        ),
        Action::Create { name, query } => ctx.answer(CreateBoard {
            name,
            query: query.unwrap_or_default(),
        }),
        Action::Edit {
            board,
            name,
            query,
            view_mode,
        } => ctx.answer(EditBoard {
            board,
            name,
            query,
            view_mode,
        }),
        Action::Delete { board } => ctx.answer(DeleteBoard { board }),
        Action::Move { board, id, row } => ctx.answer(PlaceTask {
            board,
            id,
            row: Some(row),
        }),
        Action::Unposition { board, id } => ctx.answer(PlaceTask {
            board,
            id,
            row: None,
        }),
    }
}

fn show(ctx: &Ctx, select: OnBoard, layout: &Layout) -> Result<Reply> {
    if !ctx.json || layout.is_ids() {
        return layout.print(ctx, select, rows::remark);
    }
    let count = ctx.stream_json(ListCards {
        select,
        limit: layout.rows(ctx),
    })?;
    say_if_cut(ctx, count.shown, count.total, "tasks");
    Ok(Reply::Printed)
}

answers!(Board { "" | "list" => Vec<BoardData>, "show" => Vec<Card>, "show" => Vec<String>, "create" | "edit" | "delete" => ChangedBoard, "move" | "unposition" => Placed });
