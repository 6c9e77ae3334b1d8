//! A board: a saved query, whose tasks can be put in an order by hand.

use super::fields::{Items, fields};
use super::ids::{BoardId, TaskId};
use super::record::Record;
use super::time::Time;

pub type Board = Record<BoardId>;

fields! {
    Board by BoardId;
    NAME: String = "name";
    QUERY: String = "query";
    VIEW_MODE: String = "view_mode";
    POSITIONS: Items<TaskId, i64> = "positions", Bookkeeping;
    DELETED_AT: Time = "deleted_at";
}
