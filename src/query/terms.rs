//! What each field and function of the language means.

use anyhow::Result;

use super::dates::Period;
use super::{Column, Expr, Flag, Op, Reference, Relation, RowTest, Scope, TextField, TimeField};
use crate::model::entry::HandoffList;
use crate::model::error::{invalid, nearest};
use crate::model::ids::{Kind, SessionId};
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
    compare(field, operator, &[Literal { text: value.into(), quoted: !value.starts_with('@') }], scope)
}

/// A field against any of `values`; with `!=` or `!~`, against none of them.
pub(super) fn compare(field: &str, operator: &str, values: &[Literal], scope: &dyn Scope) -> Result<Expr> {
    let op = match operator {
        "~" | "!~" => Op::Contains,
        "<" => Op::Less,
        "<=" => Op::AtMost,
        ">" => Op::Greater,
        ">=" => Op::AtLeast,
        _ => Op::Equal,
    };
    if values.is_empty() {
        return Err(invalid("the list is empty", "put values in it, as in `status in (open, blocked)`"));
    }
    let negated = operator.starts_with('!');
    let tests = values.iter().map(|value| test(field, op, value, scope)).collect::<Result<Vec<_>>>()?;
    if !negated {
        return Ok(Expr::any(tests));
    }
    // `log.type != x` asks for some row that differs, not for the lack of one that matches.
    let rows =
        tests.iter().map(|test| if let Expr::Related(_, row) = test { Some(row.clone()) } else { None });
    Ok(match (&tests[0], rows.collect()) {
        (Expr::Related(relation, _), Some(rows)) => Expr::Related(*relation, RowTest::NoneOf(rows)),
        _ => !Expr::any(tests),
    })
}

fn test(field: &str, op: Op, value: &Literal, scope: &dyn Scope) -> Result<Expr> {
    let typed = value.text.as_str();
    let nothing = op == Op::Equal && value.is_nothing();
    let text = |field| Ok(Expr::Text(field, op, if nothing { "" } else { typed }.into()));
    let word = |field, parsed: Result<String>| match op {
        Op::Contains => text(field),
        _ if nothing => text(field),
        _ => Ok(Expr::Text(field, op, parsed?)),
    };
    let only_equal = |test: Result<Expr>| match op {
        Op::Equal => test,
        _ => Err(invalid(format!("`{field}` takes only = and !="), "change the operator")),
    };
    let flag = |flag: Expr| match typed.to_lowercase().as_str() {
        "true" | "yes" | "1" => only_equal(Ok(flag)),
        "false" | "no" | "0" | "" | "empty" | "null" => only_equal(Ok(!flag)),
        _ => Err(invalid(
            format!("`{field}` is true or false, not {typed:?}"),
            format!("write `{field} = true`"),
        )),
    };
    let task = |reference| Ok(Expr::Refers(reference, scope.resolve(Kind::Task, typed)?));
    let exact = op == Op::Equal && !nothing;
    let session = |name| match exact {
        true => Ok(Expr::any(
            sessions(value, scope)?.into_iter().map(|id| Expr::Refers(Reference::Session(name), id.0)),
        )),
        false => text(TextField::NameIn(name)),
    };
    let time = |field| match nothing {
        true => Ok(!Expr::Between(field, Time(i64::MIN), Time(i64::MAX))),
        false => Period::parse(typed, scope)?.bounds(op).map(|(from, to)| Expr::Between(field, from, to)),
    };
    let day = |field| if nothing { text(field) } else { Period::parse(typed, scope)?.days(field, op) };
    if let Some(key) = field.strip_prefix("meta.").or(field.strip_prefix("metadata.")) {
        return text(TextField::Metadata(key.into()));
    }
    match field.to_lowercase().as_str() {
        "id" if exact => task(Reference::Id),
        "id" => text(TextField::Id),
        "title" => text(TextField::Stored(Task::TITLE.name())),
        "description" => text(TextField::Stored(Task::DESCRIPTION.name())),
        "acceptance" => text(TextField::Stored(Task::ACCEPTANCE.name())),
        "branch" => text(TextField::Stored(Task::CREATED_BRANCH.name())),
        "sprint" => text(TextField::Stored(Task::SPRINT.name())),
        "status" if op == Op::Contains => text(TextField::Status),
        "status" => {
            only_equal(word(TextField::Status, typed.parse().map(|status: Status| status.to_string())))
        }
        "type" if op == Op::Contains => text(TextField::Type),
        "type" => {
            only_equal(word(TextField::Type, typed.parse().map(|task_type: TaskType| task_type.to_string())))
        }
        "priority" => word(TextField::Priority, typed.parse().map(|priority: Priority| priority.to_string())),
        "points" if nothing => Ok(Expr::Points(op, 0)),
        "points" => match typed.parse() {
            Ok(points) if op != Op::Contains => Ok(Expr::Points(op, points)),
            _ => Err(invalid("`points` is compared with a whole number", "write `points >= 3`")),
        },
        "label" | "labels" if nothing || op == Op::Contains => text(TextField::Labels),
        "label" | "labels" => {
            only_equal(Ok(Expr::all(typed.split(',').map(|name| Expr::Label(name.trim().into())))))
        }
        "parent" if exact => task(Reference::Parent),
        "epic" if exact => task(Reference::Ancestor),
        "parent" | "epic" => text(TextField::NameIn(Task::PARENT.name())),
        "implementer" => session(Task::IMPLEMENTER.name()),
        "reviewer" => session(Task::REVIEWER.name()),
        "creator" => session(Task::CREATOR.name()),
        "minor" => flag(Expr::Is(Flag::Minor)),
        "blocked" => flag(Expr::Is(Flag::Blocked)),
        "ready" => flag(scope.ready()?),
        "created" => time(TimeField::Created),
        "updated" => time(TimeField::Updated),
        "closed" => time(TimeField::Closed),
        "due" => day(TextField::Due),
        "defer" => day(TextField::Defer),
        related => related_test(related, op, value, scope),
    }
}

fn related_test(field: &str, op: Op, value: &Literal, scope: &dyn Scope) -> Result<Expr> {
    let typed = value.text.as_str();
    let relation = match field.split_once('.').filter(|_| FIELDS.contains(&field)) {
        Some(("log", _)) => Relation::Logs,
        Some(("comment", _)) => Relation::Comments,
        Some(("handoff", _)) => Relation::Handoffs,
        Some(("file", _)) => Relation::File,
        Some(("dep", "blocks")) => Relation::Dependent,
        Some(("dep", _)) => Relation::Dependency,
        _ => {
            let hint = nearest(field, FIELDS.iter().copied()).map(|near| format!("did you mean `{near}`?"));
            return Err(invalid(
                format!("there is no field `{field}`"),
                hint.unwrap_or("see `td query --fields`".into()),
            ));
        }
    };
    let name = field.rsplit('.').next().unwrap_or(field);
    let column = HandoffList::named(name).map_or(Column::Text, Column::List);
    if op == Op::Equal && value.is_nothing() {
        // Only a handoff can be there and yet lack the part that is asked for.
        let is_optional = column != Column::Text || name == "note";
        let filled =
            if is_optional { RowTest::Text(column, Op::Greater, String::new()) } else { RowTest::Any };
        return Ok(!Expr::Related(relation, filled));
    }
    let text = |column| RowTest::Text(column, op, typed.into());
    let row = match name {
        "blocks" if op == Op::Equal => {
            return Ok(Expr::Refers(Reference::Dependent, scope.resolve(Kind::Task, typed)?));
        }
        "depends_on" if op == Op::Equal => {
            return Ok(Expr::Refers(Reference::Dependency, scope.resolve(Kind::Task, typed)?));
        }
        "type" | "role" => text(Column::Type),
        "session" if op == Op::Equal => RowTest::Session(sessions(value, scope)?),
        "session" => {
            return Err(invalid(format!("`{field}` takes only = and !="), "give a session's id, or @me"));
        }
        "timestamp" | "created" => {
            Period::parse(typed, scope)?.bounds(op).map(|(from, to)| RowTest::Between(from, to))?
        }
        _ => text(column),
    };
    Ok(Expr::Related(relation, row))
}

fn sessions(value: &Literal, scope: &dyn Scope) -> Result<Vec<SessionId>> {
    if value.is_word("@me") {
        scope.me()
    } else {
        Ok(vec![scope.resolve(Kind::Session, &value.text)?.into()])
    }
}

pub(super) fn function(name: &str, arguments: &[Literal], scope: &dyn Scope) -> Result<Expr> {
    let task = |reference, id: &Literal| Ok(Expr::Refers(reference, scope.resolve(Kind::Task, &id.text)?));
    match (name, arguments) {
        ("is", [_]) => compare("status", "=", arguments, scope),
        ("has", [field]) => {
            Ok(!compare(&field.text, "=", &[Literal { text: String::new(), quoted: true }], scope)?)
        }
        ("any", [field, values @ ..]) => compare(&field.text, "=", values, scope),
        ("none", [field, values @ ..]) => Ok(!compare(&field.text, "~", values, scope)?),
        ("all", [field, values @ ..]) if !values.is_empty() => {
            let tests = values.iter().map(|value| test(&field.text, Op::Contains, value, scope));
            Ok(Expr::all(tests.collect::<Result<Vec<_>>>()?))
        }
        ("label" | "labels", [label]) => Ok(Expr::Label(label.text.clone())),
        ("child_of", [id]) => task(Reference::Parent, id),
        ("descendant_of", [id]) => task(Reference::Ancestor, id),
        ("blocks", [id]) => task(Reference::Dependent, id),
        ("blocked_by", [id]) => task(Reference::Dependency, id),
        ("linked_to", [path]) => {
            Ok(Expr::Related(Relation::File, RowTest::Text(Column::Text, Op::Contains, path.text.clone())))
        }
        ("rework", []) => Ok(Expr::Is(Flag::Rework)),
        ("is_ready", []) => Ok(!Expr::Is(Flag::OpenDependency)),
        ("has_open_deps", []) => Ok(Expr::Is(Flag::OpenDependency)),
        _ => {
            let names = FUNCTIONS.iter().filter_map(|form| form.split('(').next());
            let near = nearest(name, names);
            let form = FUNCTIONS.iter().find(|form| form.split('(').next() == near);
            let hint = form.map_or("see `td query --fields`".into(), |form| format!("write `{form}`"));
            let problem = if near == Some(name) { "wrong arguments for" } else { "there is no function" };
            Err(invalid(format!("{problem} `{name}`"), hint))
        }
    }
}
