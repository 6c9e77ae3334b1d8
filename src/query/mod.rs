//! The filter language: text in, a tree out. `store` compiles the tree to SQL.

mod dates;
mod explain;
#[cfg(test)]
mod fuzz;
mod parse;
mod terms;

use anyhow::Result;
use chrono::NaiveDate;
use uuid::Uuid;

use crate::model::entry::HandoffList;
use crate::model::ids::{Kind, SessionId, TaskId};
use crate::model::task::Task;
use crate::model::time::{Now, Time};
use crate::model::values::{Status, words};

pub use dates::Period;
pub use explain::explain;
pub use parse::parse;
pub use terms::{FIELDS, FUNCTIONS, comparison};

const LANDED: &str = "landed";

/// What a query needs to know of the store and the caller.
pub trait Scope {
    fn now(&self) -> Now;
    fn midnight(&self, day: NaiveDate) -> Time;
    fn resolve(&self, kind: Kind, typed: &str) -> Result<Uuid>;
    /// The caller's sessions, for `@me`.
    fn me(&self) -> Result<Vec<SessionId>>;
    fn ready(&self) -> Result<Expr>;
    /// The tasks whose code is in the default branch.
    fn landed(&self) -> Result<Vec<TaskId>>;
    /// The tasks that change a file, or any in a folder.
    fn touching(&self, path: &str) -> Result<Vec<TaskId>>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Empty, it matches every task.
    And(Vec<Expr>),
    /// Empty, it matches none.
    Or(Vec<Expr>),
    Not(Box<Expr>),
    Is(Flag),
    Text(TextField, Op, String),
    Points(Op, i64),
    /// The time is set, and from the first bound up to but not including the second.
    Between(TimeField, Time, Time),
    Refers(Reference, Uuid),
    Label(String),
    /// One of these tasks, which git was asked for. The text is the term that they stand for.
    Among(String, Vec<TaskId>),
    /// Some row that belongs to the task passes the test.
    Related(Relation, RowTest),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    Deleted,
    /// Neither closed nor deleted.
    Unfinished,
    Blocked,
    /// Ready, deferral aside.
    Offered,
    /// As `Offered`, but it has an assignee, or an ancestor that is or was deferred.
    Restricted,
    Deferred,
    /// An ancestor is deferred or blocked.
    Parked,
    /// It has an open blocker.
    Blocker,
    /// An epic that has unfinished children.
    OpenEpic,
    Minor,
    Rework,
    OpenDependency,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Equal,
    Contains,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TextField {
    Id,
    Status,
    Type,
    Priority,
    Labels,
    /// The day of a due or defer date; empty when there is none.
    Due,
    Defer,
    /// As `label_key` gives it.
    Assignee,
    /// The id of the record that a field points at.
    NameIn(&'static str),
    Stored(&'static str),
    Metadata(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeField {
    Created,
    Updated,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    Id,
    Parent,
    Ancestor,
    Holder,
    /// The task depends on the one given.
    Dependency,
    /// The one given depends on the task.
    Dependent,
    Session(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Logs,
    Comments,
    Handoffs,
    File,
    Dependency,
    Dependent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowTest {
    Any,
    NoneOf(Vec<RowTest>),
    Text(Column, Op, String),
    Between(Time, Time),
    Session(Vec<SessionId>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    /// An entry's text, a file's path, a task's id.
    Text,
    /// A log's type, a file's role.
    Type,
    /// Any item of one of a handoff's lists.
    List(HandoffList),
}

words!(SortField, "sort field", {
    Priority => "priority",
    Created => "created" | "created_at",
    Updated => "updated" | "updated_at",
    Closed => "closed" | "closed_at",
    Deleted => "deleted" | "deleted_at",
    Id => "id",
    Title => "title",
    Status => "status",
    Type => "type",
    Points => "points",
    Due => "due" | "due_date",
    Defer => "defer" | "defer_until",
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sort {
    pub field: SortField,
    pub descending: bool,
}

impl Sort {
    pub const PRIORITY: Sort = Sort {
        field: SortField::Priority,
        descending: false,
    };
}

impl std::str::FromStr for Sort {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Sort> {
        let field = typed.strip_prefix('-');
        Ok(Sort {
            field: field.unwrap_or(typed).parse()?,
            descending: field.is_some(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub filter: Expr,
    pub sort: Option<Sort>,
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        match self {
            Expr::Not(inner) => *inner,
            other => Expr::Not(Box::new(other)),
        }
    }
}

impl Expr {
    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let flat = parts.into_iter().flat_map(|part| {
            if let Expr::And(inner) = part {
                inner
            } else {
                vec![part]
            }
        });
        Expr::joined(flat.collect(), Expr::And)
    }

    pub fn any(parts: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::joined(parts.into_iter().collect(), Expr::Or)
    }

    fn joined(parts: Vec<Expr>, join: fn(Vec<Expr>) -> Expr) -> Expr {
        <[Expr; 1]>::try_from(parts).map_or_else(join, |[only]| only)
    }

    pub fn status(status: Status) -> Expr {
        Expr::Text(TextField::Status, Op::Equal, status.to_string())
    }

    /// Tasks in this status that are not deleted.
    pub fn living(status: Status) -> Expr {
        Expr::all([Expr::status(status), !Expr::Is(Flag::Deleted)])
    }

    /// The tasks that a list shows: never deleted ones, and closed ones only when asked for.
    pub fn listed(with_closed: bool) -> Expr {
        if with_closed {
            !Expr::Is(Flag::Deleted)
        } else {
            Expr::Is(Flag::Unfinished)
        }
    }

    /// A text search in the id, the title and the description.
    pub fn search(text: &str) -> Expr {
        let fields = [
            TextField::Id,
            TextField::Stored(Task::TITLE.name()),
            TextField::Stored(Task::DESCRIPTION.name()),
        ];
        Expr::any(fields.map(|field| Expr::Text(field, Op::Contains, text.into())))
    }

    /// Whether any single test in the tree satisfies `wanted`.
    pub fn mentions(&self, wanted: &impl Fn(&Expr) -> bool) -> bool {
        match self {
            Expr::And(parts) | Expr::Or(parts) => parts.iter().any(|part| part.mentions(wanted)),
            Expr::Not(inner) => inner.mentions(wanted),
            test => wanted(test),
        }
    }

    /// Whether it says for itself which statuses it wants.
    pub fn names_status(&self) -> bool {
        self.mentions(&|test| {
            matches!(
                test,
                Expr::Text(TextField::Status, ..) | Expr::Between(TimeField::Closed, ..)
            ) || matches!(test, Expr::Among(term, _) if term == LANDED)
        })
    }
}
