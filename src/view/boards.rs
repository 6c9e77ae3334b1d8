//! Boards, and what was done to one.

use super::AsText;
use super::text::{line, shout};
use crate::api::tasks::boards::{BoardData, ChangedBoard, Placed};

impl AsText for BoardData {
    fn text(&self) -> String {
        let query = if self.query.is_empty() {
            "every task"
        } else {
            &self.query
        };
        format!(
            "{}  {}  ({})\n",
            line(&self.id),
            line(&self.name),
            line(query)
        )
    }
}

impl AsText for Vec<BoardData> {
    fn text(&self) -> String {
        self.iter().map(AsText::text).collect()
    }
}

impl AsText for ChangedBoard {
    fn text(&self) -> String {
        format!("{} {}", shout(self.action), self.board.text())
    }
}

impl AsText for Placed {
    fn text(&self) -> String {
        let board = line(&self.board_name);
        match self.row {
            Some(row) => format!("MOVED {} to row {row} of {board}", self.id),
            None => format!("UNPOSITIONED {} on {board}", self.id),
        }
    }
}
