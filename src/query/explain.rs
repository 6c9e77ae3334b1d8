//! A query's tree in words, with its grouping, dates and ids spelled out.

use uuid::Uuid;

use super::{Column, Expr, Flag, Op, Reference, Relation, RowTest, TextField, TimeField};
use crate::model::time::Time;

type Names<'a> = &'a dyn Fn(Uuid) -> String;

pub fn explain(expr: &Expr, name: Names) -> String {
    let group = |parts: &[Expr], word| {
        format!(
            "({})",
            parts
                .iter()
                .map(|part| explain(part, name))
                .collect::<Vec<_>>()
                .join(word)
        )
    };
    match expr {
        Expr::And(parts) if parts.is_empty() => "every task".into(),
        Expr::Or(parts) if parts.is_empty() => "no task".into(),
        Expr::And(parts) => group(parts, " and "),
        Expr::Or(parts) => group(parts, " or "),
        Expr::Not(inner) => format!("not {}", explain(inner, name)),
        Expr::Is(flag) => flag_name(*flag).into(),
        Expr::Text(field, op, value) => format!("{} {} {value:?}", field_name(field), sign(*op)),
        Expr::Points(op, points) => format!("points {} {points}", sign(*op)),
        Expr::Between(TimeField::Created, from, to) => between("created", *from, *to),
        Expr::Between(TimeField::Updated, from, to) => between("updated", *from, *to),
        Expr::Between(TimeField::Closed, from, to) => between("closed", *from, *to),
        Expr::Among(term, _) => term.clone(),
        Expr::Label(label) => format!("label({label:?})"),
        Expr::Refers(reference, id) => {
            let field = match reference {
                Reference::Id => "id",
                Reference::Parent => "parent",
                Reference::Ancestor => "epic",
                Reference::Holder => "holder",
                Reference::Dependency => "dep.depends_on",
                Reference::Dependent => "dep.blocks",
                Reference::Session(field) => field,
            };
            format!("{field} = {}", name(*id))
        }
        Expr::Related(relation, test) => {
            let rows = match relation {
                Relation::Logs => "log",
                Relation::Comments => "comment",
                Relation::Handoffs => "handoff",
                Relation::File => "file",
                Relation::Dependency => "dependency",
                Relation::Dependent => "dependent",
            };
            format!("some {rows}({})", row(test, name))
        }
    }
}

fn row(test: &RowTest, name: Names) -> String {
    match test {
        RowTest::Any => String::new(),
        RowTest::NoneOf(tests) => tests
            .iter()
            .map(|test| format!("not {}", row(test, name)))
            .collect::<Vec<_>>()
            .join(" and "),
        RowTest::Text(Column::Text, op, value) => format!("text {} {value:?}", sign(*op)),
        RowTest::Text(Column::Type, op, value) => format!("type {} {value:?}", sign(*op)),
        RowTest::Text(Column::List(list), op, value) => format!("{list} {} {value:?}", sign(*op)),
        RowTest::Between(from, to) => between("time", *from, *to),
        RowTest::Session(ids) => {
            format!(
                "session in ({})",
                ids.iter()
                    .map(|id| name(id.0))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
    }
}

fn between(field: &str, from: Time, to: Time) -> String {
    match (from.0, to.0) {
        (i64::MIN, i64::MAX) => format!("has({field})"),
        (i64::MIN, _) => format!("{field} < {}", to.to_second()),
        (_, i64::MAX) => format!("{field} >= {}", from.to_second()),
        _ => format!(
            "({field} >= {} and {field} < {})",
            from.to_second(),
            to.to_second()
        ),
    }
}

fn flag_name(flag: Flag) -> &'static str {
    match flag {
        Flag::Deleted => "deleted",
        Flag::Unfinished => "unfinished",
        Flag::Blocked => "blocked",
        Flag::Offered => "free to take up",
        Flag::Restricted => "free for some to take up",
        Flag::Deferred => "deferred",
        Flag::Parked => "under a deferred or blocked task",
        Flag::Blocker => "has an open blocker",
        Flag::OpenEpic => "an epic with unfinished tasks",
        Flag::Minor => "minor",
        Flag::Rework => "rework()",
        Flag::OpenDependency => "has_open_deps()",
    }
}

fn field_name(field: &TextField) -> String {
    match field {
        TextField::Id => "id",
        TextField::Status => "status",
        TextField::Type => "type",
        TextField::Priority => "priority",
        TextField::Labels => "labels",
        TextField::Due => "due",
        TextField::Defer => "defer",
        TextField::Assignee => "assignee",
        TextField::NameIn(field) | TextField::Stored(field) => field,
        TextField::Metadata(key) => return format!("meta.{key}"),
    }
    .into()
}

fn sign(op: Op) -> &'static str {
    match op {
        Op::Equal => "=",
        Op::Contains => "~",
        Op::Less => "<",
        Op::AtMost => "<=",
        Op::Greater => ">",
        Op::AtLeast => ">=",
    }
}
