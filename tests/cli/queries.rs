//! The filter language, against a plain reading of the same tasks.

use std::collections::BTreeSet;

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::{BoxedStrategy, Strategy, any, prop_compose, prop_oneof};
use proptest::sample::{select, subsequence};

use crate::world::{World, assert_has, property};

const WORDS: [&str; 7] = ["Parser", "parser", "50%", "a_b", "it's", "Ошибка", "解析"];
const TYPES: [&str; 3] = ["task", "bug", "chore"];
const LABELS: [&str; 3] = ["api", "api2", "ui"];
const DAYS: [&str; 3] = ["2020-01-31", "2020-02-01", "2200-01-01"];
const LOG_TYPES: [&str; 3] = ["progress", "decision", "tried"];
const SIGNS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];
const TASKS: usize = 24;
const QUERIES: u32 = 250;

/// What the test itself knows of a task, without asking the store.
#[derive(Debug)]
struct Known {
    id: String,
    title: String,
    description: &'static str,
    status: &'static str,
    task_type: &'static str,
    priority: usize,
    points: usize,
    minor: bool,
    labels: Vec<&'static str>,
    due: Option<&'static str>,
    defer: Option<&'static str>,
    parent: Option<usize>,
    needs: Option<usize>,
    logs: Vec<(&'static str, &'static str)>,
    done: Option<&'static str>,
}

prop_compose! {
    /// It has no id yet, and its `parent` and `needs` are any numbers: `populate` settles them.
    fn any_task()(
        title in vec(select(&WORDS), 2),
        description in option::of(select(&WORDS)),
        task_type in select(&TYPES),
        (priority, points, minor) in (0..5_usize, select(&[0, 2, 13]), any::<bool>()),
        labels in subsequence(&LABELS, 0..=3),
        (due, defer) in (option::of(select(&DAYS)), option::of(select(&DAYS))),
        (parent, needs) in (option::of(0..TASKS), option::of(0..TASKS)),
        logs in vec((select(&LOG_TYPES), select(&WORDS)), 0..3),
        done in option::of(select(&WORDS)),
    ) -> Known {
        Known {
            id: String::new(),
            title: title.join(" "),
            description: description.unwrap_or(""),
            status: "open",
            task_type, priority, points, minor, labels, due, defer, parent, needs, logs, done,
        }
    }
}

/// The candidate that a number of any size stands for, if there are any.
fn among(candidates: &[usize], number: Option<usize>) -> Option<usize> {
    Some(candidates[number?.checked_rem(candidates.len())?])
}

fn populate(world: &World, planned: Vec<Known>) -> Vec<Known> {
    let mut tasks: Vec<Known> = Vec::new();
    for (n, mut task) in planned.into_iter().enumerate() {
        // No task is both a parent and a dependency, so there is no cycle.
        let roots: Vec<_> = (0..n).filter(|n| n % 3 == 0).collect();
        let others: Vec<_> = (0..n)
            .filter(|n| n % 3 != 0 && tasks[*n].parent.is_none() && tasks[*n].needs.is_none())
            .collect();
        task.parent = among(&roots, task.parent);
        task.needs = among(&others, task.needs);
        let mut flags = vec![
            format!("-t={}", task.task_type),
            format!("-p={}", task.priority),
        ];
        flags.extend([
            format!("--points={}", task.points),
            format!("-d={}", task.description),
        ]);
        flags.extend(task.labels.iter().map(|label| format!("-l={label}")));
        flags.extend(task.minor.then(|| "--minor".into()));
        flags.extend(task.due.map(|day| format!("--due={day}")));
        flags.extend(task.defer.map(|day| format!("--defer={day}")));
        flags.extend(task.parent.map(|n| format!("--parent={}", tasks[n].id)));
        flags.extend(task.needs.map(|n| format!("--depends-on={}", tasks[n].id)));
        task.id = world.create(
            &task.title,
            &flags.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        for (log_type, text) in &task.logs {
            world.td(&["log", &task.id, text, "--type", log_type]);
        }
        let list = task
            .done
            .map_or("--remaining=more".into(), |done| format!("--done={done}"));
        world.td(&["handoff", &task.id, &list]);
        if n % 3 == 1 && task.parent.is_none() && task.needs.is_none() {
            world.td(&["close", &task.id]);
            task.status = "closed";
        }
        tasks.push(task);
    }
    tasks
}

fn passes<T: Ord>(left: T, sign: &str, right: T) -> bool {
    match sign {
        "=" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    }
}

/// One test: which form it has, and a value for each blank that a form may have.
#[derive(Clone, Copy, Debug)]
struct Term {
    form: u32,
    word: &'static str,
    sign: &'static str,
    label: &'static str,
    day: &'static str,
    task: usize,
    small: usize,
    task_type: &'static str,
    log_type: &'static str,
}

prop_compose! {
    fn any_term()(
        form in 0..28_u32,
        word in select(&WORDS),
        sign in select(&SIGNS),
        label in select(&LABELS),
        day in select(&DAYS),
        task in 0..TASKS,
        small in 0..5_usize,
        task_type in select(&TYPES),
        log_type in select(&LOG_TYPES),
    ) -> Term {
        Term { form, word, sign, label, day, task, small, task_type, log_type }
    }
}

/// A term's text, and for each task whether it passes.
fn read_term(term: Term, tasks: &[Known]) -> (String, Vec<bool>) {
    let Term {
        form,
        word,
        sign,
        label,
        day,
        task,
        small,
        task_type,
        log_type,
    } = term;
    let n = task % tasks.len();
    let id = &tasks[n].id;
    let holds = |text: &str| text.to_lowercase().contains(&word.to_lowercase());
    let line =
        |task: &Known| std::iter::successors(task.parent, |n| tasks[*n].parent).collect::<Vec<_>>();
    let needs_open = |task: &Known| task.needs.is_some_and(|n| tasks[n].status != "closed");
    let waits =
        |task: &Known| needs_open(task) || line(task).iter().any(|n| needs_open(&tasks[*n]));
    let dated = |set: Option<&str>| set.map_or(sign == "!=", |set| passes(set, sign, day));
    // Closing a task writes a log of its own.
    let logged = |test: &str| format!("({test} and status != closed)");
    let any_log = |t: &Known, test: &dyn Fn(&(&str, &str)) -> bool| {
        t.status != "closed" && t.logs.iter().any(test)
    };
    let (text, test): (String, &dyn Fn(&Known) -> bool) = match form {
        0 => (format!("title ~ {word:?}"), &|t| holds(&t.title)),
        1 => (format!("description {sign} {word:?}"), &|t| {
            passes(t.description, sign, word)
        }),
        2 => (format!("{word:?}"), &|t| {
            holds(&t.title) || holds(t.description)
        }),
        3 => (format!("priority{sign}p{small}"), &|t| {
            passes(t.priority, sign, small)
        }),
        4 => (format!("points \\{sign} {small}"), &|t| {
            passes(t.points, sign, small)
        }),
        5 => (format!("type in ({task_type}, epic)"), &|t| {
            t.task_type == task_type
        }),
        6 => (format!("type not in ({task_type}, story)"), &|t| {
            t.task_type != task_type
        }),
        7 => ("is(closed)".into(), &|t| t.status == "closed"),
        8 => (format!("label({label})"), &|t| t.labels.contains(&label)),
        9 => (format!("none(labels, {label}, zz)"), &|t| {
            !t.labels.join(",").contains(label)
        }),
        10 => (format!("all(labels, {label}, ui)"), &|t| {
            t.labels.join(",").contains(label) && t.labels.contains(&"ui")
        }),
        11 => ("has(minor)".into(), &|t| t.minor),
        12 => (format!("due {sign} {day}"), &|t| dated(t.due)),
        13 => (format!("defer {sign} {day}"), &|t| dated(t.defer)),
        14 => ("parent = NULL".into(), &|t| t.parent.is_none()),
        15 => (format!("child_of({id})"), &|t| t.parent == Some(n)),
        16 => (format!("descendant_of({id})"), &|t| line(t).contains(&n)),
        17 => (format!("blocked_by({id})"), &|t| t.needs == Some(n)),
        18 => (format!("blocks({id})"), &|t| {
            tasks[n].needs.is_some_and(|n| tasks[n].id == t.id)
        }),
        19 => ("has_open_deps()".into(), &needs_open),
        20 => ("blocked".into(), &waits),
        21 => ("ready".into(), &|t| {
            t.status == "open" && !waits(t) && t.defer != Some(DAYS[2])
        }),
        22 => (logged(&format!("log.message !~ {word:?}")), &|t| {
            any_log(t, &|log| !holds(log.1))
        }),
        23 => (
            logged(&format!("log.type not in ({log_type}, tried)")),
            &|t| any_log(t, &|log| ![log_type, "tried"].contains(&log.0)),
        ),
        24 => (format!("handoff.done = {word:?}"), &|t| {
            t.done == Some(word)
        }),
        25 => ("has(handoff.done)".into(), &|t| t.done.is_some()),
        26 => ("closed >= -1d".into(), &|t| t.status == "closed"),
        _ => ("has(dep.blocks)".into(), &|t| {
            tasks
                .iter()
                .any(|other| other.needs.is_some_and(|n| tasks[n].id == t.id))
        }),
    };
    (text, tasks.iter().map(test).collect())
}

/// `or` over `and` over `not`, each with its spelling.
#[derive(Debug)]
enum Query {
    Term(Term),
    Not(&'static str, Box<Query>),
    Parenthesized(Box<Query>),
    And(Vec<(&'static str, Query)>),
    Or(Vec<(&'static str, Query)>),
}

/// It has parentheses only round a whole query, so the rest depends on precedence.
fn any_query(depth: u32) -> BoxedStrategy<Query> {
    let mut operand = any_term().prop_map(Query::Term).boxed();
    if depth > 0 {
        let inner = any_query(depth - 1).prop_map(|inner| Query::Parenthesized(Box::new(inner)));
        operand = prop_oneof![3 => operand, 1 => inner].boxed();
    }
    let not =
        (option::of(select(&["NOT ", "!", "-"])), operand).prop_map(|(sign, operand)| match sign {
            Some(sign) => Query::Not(sign, Box::new(operand)),
            None => operand,
        });
    let and = vec((select(&[" AND ", " ", "&&"]), not), 1..3).prop_map(Query::And);
    vec((select(&[" OR ", " or ", "||"]), and), 1..3)
        .prop_map(Query::Or)
        .boxed()
}

/// A query's text, and for each task whether it passes.
fn read(query: &Query, tasks: &[Known]) -> (String, Vec<bool>) {
    let join = |parts: &[(&str, Query)], both: fn(bool, bool) -> bool| {
        let (mut text, mut passed) = read(&parts[0].1, tasks);
        for (joint, part) in &parts[1..] {
            let (more, also_passed) = read(part, tasks);
            text += &format!("{joint}{more}");
            passed = passed
                .into_iter()
                .zip(also_passed)
                .map(|(left, right)| both(left, right))
                .collect();
        }
        (text, passed)
    };
    match query {
        Query::Term(term) => read_term(*term, tasks),
        Query::Not(sign, inner) => {
            let (text, passed) = read(inner, tasks);
            (
                format!("{sign}{text}"),
                passed.into_iter().map(|passed| !passed).collect(),
            )
        }
        Query::Parenthesized(inner) => {
            let (text, passed) = read(inner, tasks);
            (format!("({text})"), passed)
        }
        Query::And(parts) => join(parts, |left, right| left && right),
        Query::Or(parts) => join(parts, |left, right| left || right),
    }
}

#[test]
fn the_store_selects_what_a_plain_reading_selects() {
    let query = prop_oneof![any_term().prop_map(Query::Term), any_query(2)];
    let queries = property::steps((query, weighted(1.0 / 3.0)), QUERIES as usize);
    let stores = property::rounds(QUERIES).div_ceil(QUERIES);
    property::check(
        stores,
        (queries, property::steps(any_task(), TASKS)),
        |(queries, planned)| {
            let world = World::new();
            let tasks = populate(&world, planned);
            for (query, is_counted) in queries {
                let (text, passed) = read(&query, &tasks);
                let wanted: BTreeSet<_> = tasks
                    .iter()
                    .zip(passed)
                    .filter(|(_, passed)| *passed)
                    .map(|(task, _)| &*task.id)
                    .collect();
                let selected = world.td(&["query", "-o", "ids", "--", &text]);
                assert_eq!(selected.lines().collect::<BTreeSet<_>>(), wanted, "{text}");
                if is_counted {
                    assert_eq!(
                        world.json(&["query", "-o", "count", "--", &text]),
                        wanted.len(),
                        "{text}"
                    );
                }
            }
        },
    );
}

#[test]
fn query_takes_its_flags() {
    let world = World::new();
    let first = world.create("ΟΔΟΣΑ", &["--defer", "+1w"]);
    let second = world.create("Second", &[]);
    world.td(&["close", &second]);
    assert_eq!(world.ids(&["query", "--max-scan", "1"]), [&*first, &second]);
    assert_eq!(
        world.ids(&["query", "sort:created", "--sort", "-created", "-n", "1"]),
        [second]
    );
    assert_eq!(world.ids(&["query", "title ~ ΟΔΟΣ"]), [first]);
    for flags in [&["-o", "json"][..], &["-ojson"], &["--output=json"]] {
        assert_eq!(
            world.run(&[&["query"], flags].concat()).ok().json(),
            world.json(&["query"])
        );
    }
    assert_eq!(
        world.td(&[
            "query",
            "--explain",
            "type:story or priority = 1",
            "!blocked"
        ]),
        "(type = \"feature\" or (priority = \"P1\" and not blocked))\nsort:priority\n"
    );
    for example in world.json(&["query", "--examples"]).as_array().unwrap() {
        world.td(&["query", example["query"].as_str().unwrap()]);
    }
    for field in world.json(&["query", "--fields"])["fields"]
        .as_array()
        .unwrap()
    {
        world.td(&["query", &format!("has({})", field.as_str().unwrap())]);
    }
}

#[test]
fn a_bad_query_is_shown_with_its_place() {
    let world = World::new().with("TZ", "Pacific/Kiritimati");
    for (text, wanted) in [
        (
            "is(open) and priorty = 1",
            &["column 14", "`priority`", "             ^"][..],
        ),
        ("status = (", &["column 11", "value is missing"]),
        ("status = opne", &["in_progress"]),
        ("title ~ 'a", &["never closed"]),
        ("is(open) or", &["test is missing"]),
        ("lable(a)", &["label(name)"]),
        ("sort:id sort:title", &["one sort"]),
        ("note.title ~ a", &["no field"]),
        ("created > +262142-12-30", &["not a date"]),
        ("created > -262143-01-01", &["not a date"]),
    ] {
        assert_has(&world.fails(&["query", text]), wanted);
    }
}

#[test]
fn a_caller_with_no_session_has_no_tasks() {
    let world = World::new();
    world.td(&["start", &world.create("Someone else's work", &[])]);
    for args in [
        &["list", "--mine"][..],
        &["query", "ready and reviewer = @me"],
    ] {
        assert_eq!(world.as_agent("newcomer").ids(args), [""; 0]);
    }
}
