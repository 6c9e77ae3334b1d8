//! Seeded fuzzing of the parser and the compiler. `TD_FUZZ_ROUNDS` makes it run longer.

use std::cell::Cell;

use anyhow::Result;
use chrono::{NaiveDate, NaiveTime};
use proptest::collection::vec;
use proptest::prelude::{BoxedStrategy, Strategy, any, prop_oneof};
use proptest::sample::{Index, select};
use uuid::Uuid;

use super::{Expr, FIELDS, FUNCTIONS, Flag, Reference, Scope, Sort, explain, parse};
use crate::model::error::Refusal;
use crate::model::ids::{self, Kind, SessionId};
use crate::model::property;
use crate::model::time::{Now, Time};
use crate::store::{Selection, Store};

struct Fixed;

impl Scope for Fixed {
    fn now(&self) -> Now {
        let today = NaiveDate::from_ymd_opt(2028, 2, 29).unwrap();
        Now {
            time: self.midnight(today),
            today,
        }
    }

    fn midnight(&self, day: NaiveDate) -> Time {
        Time(
            day.and_time(NaiveTime::MIN)
                .and_utc()
                .timestamp()
                .saturating_mul(1_000_000_000),
        )
    }

    fn resolve(&self, _: Kind, typed: &str) -> Result<Uuid> {
        Ok(ids::derived(typed))
    }

    fn me(&self) -> Result<Vec<SessionId>> {
        Ok(Vec::new())
    }

    fn landed(&self) -> Result<Vec<ids::TaskId>> {
        Ok(vec![Uuid::max().into()])
    }

    fn touching(&self, _: &str) -> Result<Vec<ids::TaskId>> {
        Ok(Vec::new())
    }

    fn ready(&self) -> Result<Expr> {
        Ok(Expr::any([
            Expr::all([Expr::Is(Flag::Offered), !Expr::Is(Flag::Deferred)]),
            Expr::Refers(Reference::Holder, Uuid::max()),
        ]))
    }
}

const OPERATORS: &str = "= != ~ !~ < <= > >= : \\= \\!= == in";
const VALUES: &str = "open review bug P1 high 3 -1 9223372036854775807 true EMPTY NULL @me '' \"a\\\"b\" '%_' \
    td-a1b2c3 today this_week last_month -7d +3w -1m -12h +4294967295d -4294967295m +99999999h -2000000d \
    +95000000d 0000-01-01 9999-12-31 +262142-12-31 2028-02-29T23:59:60Z 解析 İΣ \
    a,b (a,b) (open,EMPTY) (today,-1d) () ');--";
const NOISE: &str = "( ) ' \" \\ , ! - & | && || not and or in sort: sort:-title sort:due \
    blocked ready \0 \n \u{a0} é 🚀 \u{301} .";

fn one_of(words: &'static str) -> impl Strategy<Value = &'static str> {
    select(words.split(' ').collect::<Vec<_>>())
}

fn term() -> BoxedStrategy<String> {
    let word = one_of("blocked ready word 'text' sort:-title sort:id sort:points sort:deleted");
    let comparison = (select(FIELDS), one_of(OPERATORS), one_of(VALUES))
        .prop_map(|(field, operator, value)| format!("{field} {operator} {value}"));
    let call =
        (select(FUNCTIONS), select(FIELDS), one_of(VALUES)).prop_map(|(form, field, value)| {
            form.replace("field", field)
                .replace("value…", value)
                .replace("(status)", "(open)")
        });
    prop_oneof![1 => word.prop_map(String::from), 4 => comparison, 1 => call].boxed()
}

fn query(depth: u32) -> BoxedStrategy<String> {
    if depth == 0 {
        return term();
    }
    let inner = query(depth - 1);
    let negated = inner.clone().prop_map(|inner| format!("not ({inner})"));
    let joined = (inner.clone(), one_of("and or && || "), inner)
        .prop_map(|(left, joint, right)| format!("{left} {joint} {right}"));
    prop_oneof![6 => term(), 1 => negated, 3 => joined].boxed()
}

/// A query, two times in five with noise written over a few of its bytes.
fn any_text() -> impl Strategy<Value = String> {
    let typos = |count| vec((any::<Index>(), 0..3_usize, one_of(NOISE)), count);
    (query(3), prop_oneof![3 => typos(0..1), 2 => typos(1..3)]).prop_map(|(mut text, typos)| {
        for (place, length, noise) in typos {
            let at = text.floor_char_boundary(place.index(text.len() + 1));
            let end = text.floor_char_boundary(at + length);
            text.replace_range(at..end, noise);
        }
        text
    })
}

/// A text is refused with its place, or else SQLite runs it. Says which.
fn runs(store: &Store, text: &str) -> bool {
    let shown = &text[..text.floor_char_boundary(300)];
    let now = Fixed.now();
    let query = match std::panic::catch_unwind(|| parse(text, &Fixed))
        .unwrap_or_else(|_| panic!("{shown:?}"))
    {
        Ok(query) => query,
        Err(error) => {
            let refusal = error
                .downcast_ref::<Refusal>()
                .unwrap_or_else(|| panic!("{shown:?}: {error}"));
            assert!(
                refusal.message.contains("at column") && !refusal.hint.is_empty(),
                "{shown:?}: {error}"
            );
            return false;
        }
    };
    assert!(!explain(&query.filter, &|id| id.to_string()).is_empty());
    for living in [!Expr::Is(Flag::Deleted), Expr::Is(Flag::Unfinished)] {
        let filter = Expr::all([query.filter.clone(), living]);
        let selection = Selection {
            filter,
            sort: query.sort.unwrap_or(Sort::PRIORITY),
            limit: None,
        };
        let ran = store
            .select_ids(&selection, &now)
            .and_then(|_| store.count_tasks(&selection.filter, &now));
        ran.unwrap_or_else(|error| panic!("{shown:?}: {:.200}", error.to_string()));
    }
    true
}

#[test]
fn any_text_is_run_or_refused_with_its_place() {
    let rounds = property::rounds(3000);
    let store = Store::empty().unwrap();
    let ran = Cell::new(0);
    property::check(rounds, any_text(), |text| {
        ran.set(ran.get() + u32::from(runs(&store, &text)))
    });
    let ran = ran.get();
    assert!(ran > rounds / 5 && ran < rounds, "{ran} of {rounds} ran");
}

#[test]
fn the_largest_queries_run_and_larger_ones_are_refused() {
    let store = Store::empty().unwrap();
    let nested = |depth| {
        format!(
            "{}handoff.done !~ x{}",
            "not (a or b ".repeat(depth),
            ")".repeat(depth)
        )
    };
    assert!(
        runs(&store, &nested(50))
            && !runs(&store, &nested(51))
            && !runs(&store, &"(".repeat(100_000))
    );
    for field in ["id in", "log.type not in"] {
        let list = |count| format!("{field} ({})", vec!["a"; count].join(","));
        assert!(
            runs(&store, &list(2000)) && !runs(&store, &list(2001)),
            "{field}"
        );
    }
    assert!(runs(&store, &format!("{}a", "not ".repeat(100_000))));
}
