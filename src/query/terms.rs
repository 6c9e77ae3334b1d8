//! What each field and function of the language means.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::Result;

use super::dates::Period;
use super::{
    Column, Expr, Flag, LANDED, Op, Reference, Relation, RowTest, Scope, TextField, TimeField,
};
use crate::model::entry::HandoffList;
use crate::model::error::{invalid, nearest};
use crate::model::ids::{Kind, SessionId};
use crate::model::session::label_key;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::{Priority, Status, TaskType};

pub const FIELDS: &[&str] = &[
    "id",
    "title",
    "description",
    "acceptance",
    "status",
    "type",
    "priority",
    "points",
    "labels",
    "parent",
    "epic",
    "assignee",
    "implementer",
    "reviewer",
    "creator",
    "minor",
    "branch",
    "sprint",
    "created",
    "updated",
    "closed",
    "due",
    "defer",
    "blocked",
    "ready",
    "landed",
    "meta.KEY",
    "log.message",
    "log.type",
    "log.timestamp",
    "log.session",
    "comment.text",
    "comment.created",
    "comment.session",
    "handoff.done",
    "handoff.remaining",
    "handoff.decisions",
    "handoff.uncertain",
    "handoff.blockers",
    "handoff.note",
    "handoff.timestamp",
    "file.path",
    "file.role",
    "dep.depends_on",
    "dep.blocks",
];

pub const FUNCTIONS: &[&str] = &[
    "is(status)",
    "has(field)",
    "any(field, value…)",
    "all(field, value…)",
    "none(field, value…)",
    "label(name)",
    "child_of(id)",
    "descendant_of(id)",
    "blocks(id)",
    "blocked_by(id)",
    "linked_to(path)",
    "touches(path)",
    "rework()",
    "is_ready()",
    "has_open_deps()",
];

pub struct Literal {
    pub text: String,
    pub quoted: bool,
}

impl Literal {
    fn is_word(&self, word: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(word)
    }

    fn is_nothing(&self) -> bool {
        self.text.is_empty() || self.is_word("empty") || self.is_word("null")
    }
}

/// One `field operator value` test, for the flags that are shorthand for one.
pub fn comparison(field: &str, operator: &str, value: &str, scope: &dyn Scope) -> Result<Expr> {
    compare(
        field,
        operator,
        &[Literal {
            text: value.into(),
            quoted: !value.starts_with('@'),
        }],
        scope,
    )
}

/// A field against any of `values`; with `!=` or `!~`, against none of them.
pub(super) fn compare(
    field: &str,
    operator: &str,
    values: &[Literal],
    scope: &dyn Scope,
) -> Result<Expr> {
    let op = match operator {
        "~" | "!~" => Op::Contains,
        "<" => Op::Less,
        "<=" => Op::AtMost,
        ">" => Op::Greater,
        ">=" => Op::AtLeast,
        _ => Op::Equal,
    };
    if values.is_empty() {
        return Err(invalid(
            "the list is empty",
            "put values in it, as in `status in (open, blocked)`",
        ));
    }
    let negated = operator.starts_with('!');
    let tests = values
        .iter()
        .map(|value| test(field, op, value, scope))
        .collect::<Result<Vec<_>>>()?;
    if !negated {
        return Ok(Expr::any(tests));
    }
    // `log.type != x` asks for some row that differs, not for the lack of one that matches.
    let rows = tests.iter().map(|test| {
        if let Expr::Related(_, row) = test {
            Some(row.clone())
        } else {
            None
        }
    });
    Ok(match (&tests[0], rows.collect()) {
        (Expr::Related(relation, _), Some(rows)) => Expr::Related(*relation, RowTest::NoneOf(rows)),
        _ => !Expr::any(tests),
    })
}

fn test(field: &str, op: Op, value: &Literal, scope: &dyn Scope) -> Result<Expr> {
    let asked = Comparison {
        field,
        op,
        value,
        scope,
    };
    if let Some(key) = field
        .strip_prefix("meta.")
        .or(field.strip_prefix("metadata."))
    {
        return asked.text(TextField::Metadata(key.into()));
    }
    match field.to_lowercase().as_str() {
        "id" if asked.is_exact() => asked.task(Reference::Id),
        "id" => asked.text(TextField::Id),
        "title" => asked.text(TextField::Stored(Task::TITLE.name())),
        "description" => asked.text(TextField::Stored(Task::DESCRIPTION.name())),
        "acceptance" => asked.text(TextField::Stored(Task::ACCEPTANCE.name())),
        "branch" => asked.text(TextField::Stored(Task::CREATED_BRANCH.name())),
        "sprint" => asked.text(TextField::Stored(Task::SPRINT.name())),
        "status" => asked.unordered_word::<Status>(TextField::Status),
        "type" => asked.unordered_word::<TaskType>(TextField::Type),
        "priority" => asked.word::<Priority>(TextField::Priority),
        "points" => asked.points(),
        "label" | "labels" => asked.labels(),
        "parent" if asked.is_exact() => asked.task(Reference::Parent),
        "epic" if asked.is_exact() => asked.task(Reference::Ancestor),
        "parent" | "epic" => asked.text(TextField::NameIn(Task::PARENT.name())),
        "assignee" if asked.is_exact() => {
            Ok(Expr::Text(TextField::Assignee, op, label_key(&value.text)))
        }
        "assignee" => asked.text(TextField::Assignee),
        "implementer" => asked.session(Task::IMPLEMENTER.name()),
        "reviewer" => asked.session(Task::REVIEWER.name()),
        "creator" => asked.session(Task::CREATOR.name()),
        "minor" => asked.flag(Expr::Is(Flag::Minor)),
        "blocked" => asked.flag(Expr::Is(Flag::Blocked)),
        "ready" => asked.flag(scope.ready()?),
        LANDED => asked.flag(landed(scope)?),
        "created" => asked.time(TimeField::Created),
        "updated" => asked.time(TimeField::Updated),
        "closed" => asked.time(TimeField::Closed),
        "due" => asked.day(TextField::Due),
        "defer" => asked.day(TextField::Defer),
        related => related_test(related, op, value, scope),
    }
}

/// One `field operator value`, with a method for each kind of field that it may be about.
struct Comparison<'a> {
    /// As it was typed, for errors.
    field: &'a str,
    op: Op,
    value: &'a Literal,
    scope: &'a dyn Scope,
}

impl Comparison<'_> {
    fn asks_for_unset(&self) -> bool {
        self.op == Op::Equal && self.value.is_nothing()
    }

    fn is_exact(&self) -> bool {
        self.op == Op::Equal && !self.value.is_nothing()
    }

    fn require_equal(&self) -> Result<()> {
        if self.op != Op::Equal {
            return Err(invalid(
                format!("`{}` takes only = and !=", self.field),
                "change the operator",
            ));
        }
        Ok(())
    }

    fn text(&self, field: TextField) -> Result<Expr> {
        let text = if self.asks_for_unset() {
            ""
        } else {
            &self.value.text
        };
        Ok(Expr::Text(field, self.op, text.into()))
    }

    /// One of the words of `T`, in any of its spellings.
    fn word<T: FromStr<Err = anyhow::Error> + Display>(&self, field: TextField) -> Result<Expr> {
        if self.op == Op::Contains || self.asks_for_unset() {
            return self.text(field);
        }
        Ok(Expr::Text(
            field,
            self.op,
            self.value.text.parse::<T>()?.to_string(),
        ))
    }

    fn unordered_word<T: FromStr<Err = anyhow::Error> + Display>(
        &self,
        field: TextField,
    ) -> Result<Expr> {
        if self.op != Op::Contains {
            self.require_equal()?;
        }
        self.word::<T>(field)
    }

    fn points(&self) -> Result<Expr> {
        if self.asks_for_unset() {
            return Ok(Expr::Points(self.op, 0));
        }
        match self.value.text.parse() {
            Ok(points) if self.op != Op::Contains => Ok(Expr::Points(self.op, points)),
            _ => Err(invalid(
                "`points` is compared with a whole number",
                "write `points >= 3`",
            )),
        }
    }

    fn labels(&self) -> Result<Expr> {
        if self.op == Op::Contains || self.asks_for_unset() {
            return self.text(TextField::Labels);
        }
        self.require_equal()?;
        Ok(Expr::all(
            self.value
                .text
                .split(',')
                .map(|name| Expr::Label(name.trim().into())),
        ))
    }

    fn flag(&self, flag: Expr) -> Result<Expr> {
        let field = self.field;
        let typed = &self.value.text;
        let test = match typed.to_lowercase().as_str() {
            "true" | "yes" | "1" => flag,
            "false" | "no" | "0" | "" | "empty" | "null" => !flag,
            _ => {
                return Err(invalid(
                    format!("`{field}` is true or false, not {typed:?}"),
                    format!("write `{field} = true`"),
                ));
            }
        };
        self.require_equal()?;
        Ok(test)
    }

    fn task(&self, reference: Reference) -> Result<Expr> {
        Ok(Expr::Refers(
            reference,
            self.scope.resolve(Kind::Task, &self.value.text)?,
        ))
    }

    fn session(&self, field: &'static str) -> Result<Expr> {
        if !self.is_exact() {
            return self.text(TextField::NameIn(field));
        }
        let ids = sessions(self.value, self.scope)?;
        Ok(Expr::any(
            ids.into_iter()
                .map(|id| Expr::Refers(Reference::Session(field), id.0)),
        ))
    }

    fn time(&self, field: TimeField) -> Result<Expr> {
        if self.asks_for_unset() {
            return Ok(!Expr::Between(field, Time(i64::MIN), Time(i64::MAX)));
        }
        let (from, to) = Period::parse(&self.value.text, self.scope)?.bounds(self.op)?;
        Ok(Expr::Between(field, from, to))
    }

    fn day(&self, field: TextField) -> Result<Expr> {
        if self.asks_for_unset() {
            return self.text(field);
        }
        Period::parse(&self.value.text, self.scope)?.days(field, self.op)
    }
}

/// The rows that a field such as `log.type` is about.
fn relation_of(field: &str) -> Result<Relation> {
    let parts = if FIELDS.contains(&field) {
        field.split_once('.')
    } else {
        None
    };
    match parts {
        Some(("log", _)) => Ok(Relation::Logs),
        Some(("comment", _)) => Ok(Relation::Comments),
        Some(("handoff", _)) => Ok(Relation::Handoffs),
        Some(("file", _)) => Ok(Relation::File),
        Some(("dep", "blocks")) => Ok(Relation::Dependent),
        Some(("dep", _)) => Ok(Relation::Dependency),
        _ => {
            let hint = nearest(field, FIELDS.iter().copied())
                .map(|near| format!("did you mean `{near}`?"));
            Err(invalid(
                format!("there is no field `{field}`"),
                hint.unwrap_or("see `td query --fields`".into()),
            ))
        }
    }
}

fn related_test(field: &str, op: Op, value: &Literal, scope: &dyn Scope) -> Result<Expr> {
    let typed = value.text.as_str();
    let relation = relation_of(field)?;
    let name = field.rsplit('.').next().unwrap_or(field);
    let column = HandoffList::named(name).map_or(Column::Text, Column::List);
    if op == Op::Equal && value.is_nothing() {
        // Only a handoff can be there and yet lack the part that is asked for.
        let is_optional = column != Column::Text || name == "note";
        let filled = if is_optional {
            RowTest::Text(column, Op::Greater, String::new())
        } else {
            RowTest::Any
        };
        return Ok(!Expr::Related(relation, filled));
    }
    let text = |column| RowTest::Text(column, op, typed.into());
    let row = match name {
        "blocks" if op == Op::Equal => {
            return Ok(Expr::Refers(
                Reference::Dependent,
                scope.resolve(Kind::Task, typed)?,
            ));
        }
        "depends_on" if op == Op::Equal => {
            return Ok(Expr::Refers(
                Reference::Dependency,
                scope.resolve(Kind::Task, typed)?,
            ));
        }
        "type" | "role" => text(Column::Type),
        "session" if op == Op::Equal => RowTest::Session(sessions(value, scope)?),
        "session" => {
            return Err(invalid(
                format!("`{field}` takes only = and !="),
                "give a session's id, or @me",
            ));
        }
        "timestamp" | "created" => Period::parse(typed, scope)?
            .bounds(op)
            .map(|(from, to)| RowTest::Between(from, to))?,
        _ => text(column),
    };
    Ok(Expr::Related(relation, row))
}

pub(super) fn landed(scope: &dyn Scope) -> Result<Expr> {
    Ok(Expr::Among(LANDED.into(), scope.landed()?))
}

fn sessions(value: &Literal, scope: &dyn Scope) -> Result<Vec<SessionId>> {
    if value.is_word("@me") {
        scope.me()
    } else {
        Ok(vec![scope.resolve(Kind::Session, &value.text)?.into()])
    }
}

pub(super) fn function(name: &str, arguments: &[Literal], scope: &dyn Scope) -> Result<Expr> {
    let task = |reference, id: &Literal| {
        Ok(Expr::Refers(
            reference,
            scope.resolve(Kind::Task, &id.text)?,
        ))
    };
    match (name, arguments) {
        ("is", [_]) => compare("status", "=", arguments, scope),
        ("has", [field]) => Ok(!compare(
            &field.text,
            "=",
            &[Literal {
                text: String::new(),
                quoted: true,
            }],
            scope,
        )?),
        ("any", [field, values @ ..]) => compare(&field.text, "=", values, scope),
        ("none", [field, values @ ..]) => Ok(!compare(&field.text, "~", values, scope)?),
        ("all", [field, values @ ..]) if !values.is_empty() => {
            let tests = values
                .iter()
                .map(|value| test(&field.text, Op::Contains, value, scope));
            Ok(Expr::all(tests.collect::<Result<Vec<_>>>()?))
        }
        ("label" | "labels", [label]) => Ok(Expr::Label(label.text.clone())),
        ("child_of", [id]) => task(Reference::Parent, id),
        ("descendant_of", [id]) => task(Reference::Ancestor, id),
        ("blocks", [id]) => task(Reference::Dependent, id),
        ("blocked_by", [id]) => task(Reference::Dependency, id),
        ("linked_to", [path]) => Ok(Expr::Related(
            Relation::File,
            RowTest::Text(Column::Text, Op::Contains, path.text.clone()),
        )),
        ("touches", [path]) => Ok(Expr::Among(
            format!("touches({:?})", path.text),
            scope.touching(&path.text)?,
        )),
        (LANDED, []) => landed(scope),
        ("rework", []) => Ok(Expr::Is(Flag::Rework)),
        ("is_ready", []) => Ok(!Expr::Is(Flag::OpenDependency)),
        ("has_open_deps", []) => Ok(Expr::Is(Flag::OpenDependency)),
        _ => {
            let names = FUNCTIONS.iter().filter_map(|form| form.split('(').next());
            let near = nearest(name, names);
            let form = FUNCTIONS.iter().find(|form| form.split('(').next() == near);
            let hint = form.map_or("see `td query --fields`".into(), |form| {
                format!("write `{form}`")
            });
            let problem = if near == Some(name) {
                "wrong arguments for"
            } else {
                "there is no function"
            };
            Err(invalid(format!("{problem} `{name}`"), hint))
        }
    }
}
