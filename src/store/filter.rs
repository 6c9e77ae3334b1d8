//! A query's tree as SQL over `tasks t`. Users' values are always bound, and no test yields NULL.

use anyhow::Result;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use rusqlite::{Connection, Params, params_from_iter};
use uuid::Uuid;

use super::{Selection, entries};
use crate::model::entry::EntryKind;
use crate::model::error::{Reason, refuse};
use crate::model::fields::Field;
use crate::model::ids::TaskId;
use crate::model::task::Task;
use crate::model::time::{Now, Time};
use crate::query::{
    Column, Expr, Flag, Op, Reference, Relation, RowTest, SortField, TextField, TimeField,
};
use crate::search::fold;

const FIELDS: &str = "(SELECT fields FROM records WHERE id = t.id)";
const NAME: &str = "(SELECT +name FROM records WHERE id = t.id)";

pub struct Sql {
    pub text: String,
    values: Vec<Value>,
}

impl Sql {
    pub fn params(&self) -> Result<impl Params> {
        /// SQLite's own limit.
        const MOST_VALUES: usize = 32_766;
        if self.values.len() > MOST_VALUES {
            return Err(refuse(
                Reason::TooLarge,
                "the filter has more values than can be looked up at once",
                "give fewer ids, labels or statuses",
            ));
        }
        Ok(params_from_iter(&self.values))
    }
}

pub fn add_functions(conn: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    // LIKE folds only ASCII, and gives `%` and `_` a meaning.
    conn.create_scalar_function("holds", 2, flags, |call| {
        let text = |index| call.get_raw(index).as_str().unwrap_or("");
        Ok(fold(text(0)).contains(text(1)))
    })?;
    Ok(())
}

pub fn select(selection: &Selection, now: &Now) -> Sql {
    let Sql { text, values } = choice(selection, now);
    Sql {
        text: format!(
            "SELECT t.id FROM tasks t {} {text}",
            index_for(&selection.filter)
        ),
        values,
    }
}

/// Each task's id and status, for a selection that has to test every task.
/// Reading the records in their own order is three times as quick as looking each one up.
pub fn sweep(selection: &Selection, now: &Now) -> Sql {
    let Sql { text, values } = choice(selection, now);
    let direct = text
        .replace(FIELDS, "own.fields")
        .replace(NAME, "+own.name");
    let from = if direct == text {
        "tasks t"
    } else {
        "records own CROSS JOIN tasks t ON t.id = own.id"
    };
    Sql {
        text: format!("SELECT t.id, t.status FROM {from} {direct}"),
        values,
    }
}

/// The clauses from WHERE on.
fn choice(selection: &Selection, now: &Now) -> Sql {
    let mut sql = Compiler {
        now,
        values: Vec::new(),
    };
    let condition = sql.expr(&selection.filter);
    let key = match selection.sort.field {
        SortField::Priority => "t.priority".into(),
        SortField::Created => "t.created_at".into(),
        SortField::Updated => "t.updated_at".into(),
        SortField::Closed => "t.closed_at".into(),
        SortField::Status => "t.status".into(),
        SortField::Type => "t.type".into(),
        SortField::Due => "t.due".into(),
        SortField::Defer => "t.defer".into(),
        SortField::Id => sql.text_field(&TextField::Id),
        SortField::Deleted => stored(Task::DELETED_AT.name()),
        SortField::Title => format!("{} COLLATE NOCASE", stored(Task::TITLE.name())),
        SortField::Points => points(),
    };
    let way = if selection.sort.descending {
        "DESC"
    } else {
        "ASC"
    };
    let limit = selection
        .limit
        .map_or(-1, |limit| i64::try_from(limit).unwrap_or(-1));
    let text = format!(
        "WHERE {condition} ORDER BY {key} {way}, t.created_at {way}, t.id {way} LIMIT {limit}"
    );
    Sql {
        text,
        values: sql.values,
    }
}

pub fn count(filter: &Expr, now: &Now) -> Sql {
    let mut sql = Compiler {
        now,
        values: Vec::new(),
    };
    let condition = sql.expr(filter);
    // These test only the columns that `task_counts` has.
    let grouped = |test: &Expr| {
        matches!(
            test,
            Expr::Is(
                Flag::Deleted | Flag::Unfinished | Flag::Blocked | Flag::Offered | Flag::Deferred
            ) | Expr::Text(
                TextField::Status | TextField::Type | TextField::Priority | TextField::Defer,
                ..
            )
        )
    };
    let text = if filter.mentions(&|test| !grouped(test)) {
        format!(
            "SELECT count(*) FROM tasks t {} WHERE {condition}",
            index_for(filter)
        )
    } else {
        format!("SELECT sum(n) FROM task_counts t WHERE {condition}")
    };
    Sql {
        text,
        values: sql.values,
    }
}

/// Without statistics SQLite prefers the index that gives the order, however many rows it then reads.
fn index_for(filter: &Expr) -> &'static str {
    let parts = if let Expr::And(parts) = filter {
        &parts[..]
    } else {
        std::slice::from_ref(filter)
    };
    let choice = |part: &Expr| match part {
        Expr::Refers(Reference::Parent, _) => Some((0, "INDEXED BY tasks_parent")),
        Expr::Refers(Reference::Holder, _) => Some((0, "INDEXED BY tasks_holder")),
        Expr::Refers(
            Reference::Id | Reference::Ancestor | Reference::Dependency | Reference::Dependent,
            _,
        )
        | Expr::Among(..)
        | Expr::Label(_) => Some((1, "INDEXED BY sqlite_autoindex_tasks_1")),
        Expr::Is(Flag::Offered) => Some((2, "INDEXED BY tasks_offered")),
        Expr::Is(Flag::Restricted) => Some((2, "INDEXED BY tasks_restricted")),
        Expr::Is(Flag::Blocker) => Some((2, "INDEXED BY tasks_blockers")),
        Expr::Text(TextField::Status, Op::Equal, _) => Some((3, "INDEXED BY tasks_status")),
        Expr::Is(Flag::Unfinished) => Some((4, "INDEXED BY tasks_live")),
        _ => None,
    };
    parts
        .iter()
        .filter_map(choice)
        .min()
        .map_or("", |(_, index)| index)
}

fn stored(field: &str) -> String {
    format!("ifnull({FIELDS} ->> '{field}', '')")
}

fn points() -> String {
    format!("ifnull({FIELDS} ->> '{}', 0)", Task::POINTS.name())
}

/// The table of a keyed field's items, with the columns `key` and `value`.
fn items<T>(field: Field<TaskId, T>) -> String {
    format!("json_each({FIELDS}, '$.{}')", field.name())
}

/// The id that a field or key holds as text, as it is in the tables.
fn as_id(text: &str) -> String {
    format!("unhex({text}, '-')")
}

/// The text form of the id of `t`, as keys hold it.
const T_KEY: &str = "lower(format('%.8s-%.4s-%.4s-%.4s-%s', hex(t.id), substr(hex(t.id), 9), substr(hex(t.id), 13), \
                     substr(hex(t.id), 17), substr(hex(t.id), 21)))";

struct Compiler<'a> {
    now: &'a Now,
    values: Vec<Value>,
}

impl Compiler<'_> {
    fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("?{}", self.values.len())
    }

    fn id(&mut self, id: Uuid) -> String {
        self.bind(id.as_bytes().to_vec())
    }

    fn expr(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::And(parts) => self.join(parts, Self::expr, "AND", "1"),
            // SQLite drops the tests beside a bare 0, and a partial index that needs them is then refused.
            Expr::Or(parts) => self.join(parts, Self::expr, "OR", "0 = 1"),
            // Loose work is neither among the deleted tasks nor among the others.
            Expr::Not(inner) if **inner == Expr::Is(Flag::Deleted) => "NOT t.deleted".into(),
            Expr::Not(inner) => format!("NOT ({})", self.expr(inner)),
            Expr::Is(flag) => self.flag(*flag),
            Expr::Text(field, op, value) => {
                let field = self.text_field(field);
                self.compare(&field, *op, value)
            }
            Expr::Points(op, value) => format!("{} {} {}", points(), sign(*op), self.bind(*value)),
            Expr::Between(field, from, to) => match field {
                TimeField::Created => self.between("t.created_at", *from, *to),
                TimeField::Updated => self.between("t.updated_at", *from, *to),
                TimeField::Closed => {
                    format!(
                        "(t.closed_at IS NOT NULL AND {})",
                        self.between("t.closed_at", *from, *to)
                    )
                }
            },
            Expr::Refers(reference, id) => self.refers(*reference, *id),
            Expr::Label(name) => self.having(Task::LABELS.name(), name.clone()),
            Expr::Among(_, ids) => {
                let ids =
                    serde_json::Value::from_iter(ids.iter().map(TaskId::to_string)).to_string();
                format!(
                    "t.id IN (SELECT {} FROM json_each({}))",
                    as_id("value"),
                    self.bind(ids)
                )
            }
            Expr::Related(relation, test) => self.related(*relation, test),
        }
    }

    /// Halves long lists, since SQLite limits how deep an expression may be.
    fn join<T>(
        &mut self,
        parts: &[T],
        one: fn(&mut Self, &T) -> String,
        word: &str,
        if_empty: &str,
    ) -> String {
        match parts {
            [] => if_empty.into(),
            [only] => one(self, only),
            _ => {
                let (left, right) = parts.split_at(parts.len() / 2);
                format!(
                    "({} {word} {})",
                    self.join(left, one, word, if_empty),
                    self.join(right, one, word, if_empty)
                )
            }
        }
    }

    fn flag(&mut self, flag: Flag) -> String {
        match flag {
            Flag::Deleted => "t.deleted = 1".into(),
            Flag::Unfinished => "(t.deleted = 0 AND t.status != 'closed')".into(),
            Flag::Blocked => "t.blocked".into(),
            Flag::Offered => "t.offered = 1".into(),
            Flag::Restricted => "t.offered = 2".into(),
            Flag::Deferred => self.is_ahead("t.defer"),
            Flag::Parked => self.is_ahead("t.parked_until"),
            Flag::Blocker => "t.blockers > 0".into(),
            Flag::OpenEpic => {
                "(t.type = 'epic' AND EXISTS (SELECT 1 FROM tasks c INDEXED BY tasks_open_children
                 WHERE c.parent = t.id AND c.deleted = 0 AND c.status != 'closed'))"
                    .into()
            }
            Flag::Minor => format!("{} = 1", stored(Task::MINOR.name())),
            Flag::Rework => {
                format!(
                    "(t.status IN ('open', 'in_progress', 'blocked') AND {} != '')",
                    stored(Task::REJECTION.name())
                )
            }
            Flag::OpenDependency => format!(
                "(t.waiting AND EXISTS (SELECT 1 FROM {} j CROSS JOIN tasks d ON d.id = {}
                 WHERE NOT d.deleted AND d.status != 'closed'))",
                items(Task::DEPENDS),
                as_id("j.key")
            ),
        }
    }

    /// Whether the day or the instant in a column has yet to come.
    fn is_ahead(&mut self, column: &str) -> String {
        let day = self.bind(self.now.today.to_string());
        let instant = self.bind(self.now.time.to_second());
        format!("{column} > CASE length({column}) WHEN 10 THEN {day} ELSE {instant} END")
    }

    fn text_field(&mut self, field: &TextField) -> String {
        let day =
            |column| format!("iif(length({column}) > 10, date({column}, 'localtime'), {column})");
        match field {
            TextField::Id => NAME.into(),
            TextField::Status => "t.status".into(),
            TextField::Type => "t.type".into(),
            TextField::Priority => "t.priority".into(),
            TextField::Due => day("t.due"),
            TextField::Defer => day("t.defer"),
            TextField::Assignee => "t.assignee".into(),
            TextField::Labels => {
                format!(
                    "ifnull((SELECT group_concat(key, ',' ORDER BY value, key)
                     FROM {}), '')",
                    items(Task::LABELS)
                )
            }
            TextField::NameIn(field) => {
                format!(
                    "ifnull((SELECT name FROM records WHERE id = {}), '')",
                    as_id(&stored(field))
                )
            }
            TextField::Stored(field) => stored(field),
            TextField::Metadata(key) => format!(
                "ifnull((SELECT iif(type IN ('true', 'false'), type, CAST(value AS TEXT))
                 FROM {} WHERE key = {}), '')",
                items(Task::METADATA),
                self.bind(key.clone())
            ),
        }
    }

    fn compare(&mut self, left: &str, op: Op, value: &str) -> String {
        match op {
            Op::Contains => format!("holds({left}, {})", self.bind(fold(value))),
            _ => format!("{left} {} {}", sign(op), self.bind(value.to_owned())),
        }
    }

    fn between(&mut self, column: &str, from: Time, to: Time) -> String {
        format!(
            "({column} >= {} AND {column} < {})",
            self.bind(from.0),
            self.bind(to.0)
        )
    }

    fn having(&mut self, field: &str, key: String) -> String {
        format!(
            "t.id IN (SELECT subject FROM items WHERE field = '{field}' AND key = {})",
            self.bind(key)
        )
    }

    fn refers(&mut self, reference: Reference, id: Uuid) -> String {
        match reference {
            Reference::Id => format!("t.id = {}", self.id(id)),
            Reference::Parent => format!("(t.parent IS NOT NULL AND t.parent = {})", self.id(id)),
            Reference::Holder => format!("(t.holder IS NOT NULL AND t.holder = {})", self.id(id)),
            Reference::Ancestor => format!(
                "t.id IN (WITH RECURSIVE under (id) AS (SELECT id FROM tasks WHERE parent = {}
                 UNION SELECT c.id FROM under CROSS JOIN tasks c ON c.parent = under.id) SELECT id FROM under)",
                self.id(id)
            ),
            Reference::Dependency => self.having(Task::DEPENDS.name(), id.to_string()),
            Reference::Dependent => format!(
                "t.id IN (SELECT ifnull({}, x'') FROM records r, json_each(r.fields, '$.{}') j WHERE r.id = {})",
                as_id("j.key"),
                Task::DEPENDS.name(),
                self.id(id)
            ),
            Reference::Session(field) => format!("{} = {}", stored(field), self.bind(id.to_string())),
        }
    }

    fn related(&mut self, relation: Relation, test: &RowTest) -> String {
        let entries = |kind: EntryKind| {
            format!(
                "(SELECT {} AS text, type, detail, at, session FROM entries
                 WHERE subject = t.id AND kind = '{kind}' AND state != 'retracted') WHERE 1",
                entries::TEXT
            )
        };
        let rows = match relation {
            Relation::Logs => entries(EntryKind::Log),
            Relation::Comments => entries(EntryKind::Comment),
            Relation::Handoffs => entries(EntryKind::Handoff),
            Relation::File => {
                format!(
                    "(SELECT key AS text, value ->> 'role' AS type FROM {}) WHERE 1",
                    items(Task::FILES)
                )
            }
            Relation::Dependency => format!(
                "(SELECT r.name AS text FROM {} j
                 CROSS JOIN records r ON r.id = {}) WHERE 1",
                items(Task::DEPENDS),
                as_id("j.key")
            ),
            Relation::Dependent => format!(
                "(SELECT r.name AS text FROM items i CROSS JOIN records r ON r.id = i.subject
                 WHERE i.field = '{}' AND i.key = {T_KEY}) WHERE 1",
                Task::DEPENDS.name()
            ),
        };
        format!("EXISTS (SELECT 1 FROM {rows} AND {})", self.row(test))
    }

    fn row(&mut self, test: &RowTest) -> String {
        match test {
            RowTest::Any => "1".into(),
            RowTest::NoneOf(tests) => format!("NOT ({})", self.join(tests, Self::row, "OR", "0")),
            RowTest::Text(Column::Text, op, value) => self.compare("text", *op, value),
            RowTest::Text(Column::Type, op, value) => self.compare("type", *op, value),
            RowTest::Text(Column::List(list), op, value) => format!(
                "EXISTS (SELECT 1 FROM json_each(nullif(detail, ''), '$.{list}') item WHERE {})",
                self.compare("item.value", *op, value)
            ),
            RowTest::Between(from, to) => self.between("at", *from, *to),
            RowTest::Session(ids) => {
                format!(
                    "session IN ({})",
                    ids.iter()
                        .map(|id| self.id(id.0))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}

fn sign(op: Op) -> &'static str {
    match op {
        Op::Equal | Op::Contains => "=",
        Op::Less => "<",
        Op::AtMost => "<=",
        Op::Greater => ">",
        Op::AtLeast => ">=",
    }
}
