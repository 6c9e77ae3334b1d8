//! The filter language, against a plain reading of the same tasks.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::world::{World, assert_has};

const WORDS: [&str; 7] = ["Parser", "parser", "50%", "a_b", "it's", "Ошибка", "解析"];
const TYPES: [&str; 3] = ["task", "bug", "chore"];
const LABELS: [&str; 3] = ["api", "api2", "ui"];
const DAYS: [&str; 3] = ["2020-01-31", "2020-02-01", "2200-01-01"];
const LOG_TYPES: [&str; 3] = ["progress", "decision", "tried"];
const SIGNS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];

/// What the test itself knows of a task, without asking the store.
#[derive(Default)]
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

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn maybe<T: Copy>(rng: &mut Rng, from: &[T]) -> Option<T> {
    (rng.bool() && !from.is_empty()).then(|| pick(rng, from))
}

fn populate(world: &World, rng: &mut Rng) -> Vec<Known> {
    let mut tasks: Vec<Known> = Vec::new();
    for n in 0..24 {
        let roots: Vec<_> = (0..n).filter(|n| n % 3 == 0).collect();
        let others: Vec<_> = (0..n)
            .filter(|n| n % 3 != 0 && tasks[*n].parent.is_none() && tasks[*n].needs.is_none())
            .collect();
        let mut task = Known {
            title: format!("{} {}", pick(rng, &WORDS), pick(rng, &WORDS)),
            description: maybe(rng, &WORDS).unwrap_or(""),
            status: "open",
            task_type: pick(rng, &TYPES),
            priority: rng.usize(..5),
            points: pick(rng, &[0, 2, 13]),
            minor: rng.bool(),
            labels: LABELS.into_iter().filter(|_| rng.bool()).collect(),
            due: maybe(rng, &DAYS),
            defer: maybe(rng, &DAYS),
            parent: maybe(rng, &roots),
            needs: maybe(rng, &others),
            ..Known::default()
        };
        let mut flags = vec![format!("-t={}", task.task_type), format!("-p={}", task.priority)];
        flags.extend([format!("--points={}", task.points), format!("-d={}", task.description)]);
        flags.extend(task.labels.iter().map(|label| format!("-l={label}")));
        flags.extend(task.minor.then(|| "--minor".into()));
        flags.extend(task.due.map(|day| format!("--due={day}")));
        flags.extend(task.defer.map(|day| format!("--defer={day}")));
        flags.extend(task.parent.map(|n| format!("--parent={}", tasks[n].id)));
        flags.extend(task.needs.map(|n| format!("--depends-on={}", tasks[n].id)));
        task.id = world.create(&task.title, &flags.iter().map(String::as_str).collect::<Vec<_>>());
        for _ in 0..rng.usize(..3) {
            let (log_type, text) = (pick(rng, &LOG_TYPES), pick(rng, &WORDS));
            world.td(&["log", &task.id, text, "--type", log_type]);
            task.logs.push((log_type, text));
        }
        task.done = maybe(rng, &WORDS);
        let list = task.done.map_or("--remaining=more".into(), |done| format!("--done={done}"));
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

/// One random test, and the tasks that pass it.
fn term(rng: &mut Rng, tasks: &[Known]) -> (String, Vec<bool>) {
    let (word, sign, label, day) =
        (pick(rng, &WORDS), pick(rng, &SIGNS), pick(rng, &LABELS), pick(rng, &DAYS));
    let (n, small, task_type, log_type) =
        (rng.usize(..tasks.len()), rng.usize(..5), pick(rng, &TYPES), pick(rng, &LOG_TYPES));
    let id = &tasks[n].id;
    let holds = |text: &str| text.to_lowercase().contains(&word.to_lowercase());
    let line = |task: &Known| std::iter::successors(task.parent, |n| tasks[*n].parent).collect::<Vec<_>>();
    let needs_open = |task: &Known| task.needs.is_some_and(|n| tasks[n].status != "closed");
    let waits = |task: &Known| needs_open(task) || line(task).iter().any(|n| needs_open(&tasks[*n]));
    let dated = |set: Option<&str>| set.map_or(sign == "!=", |set| passes(set, sign, day));
    // Closing a task writes a log of its own.
    let logged = |test: &str| format!("({test} and status != closed)");
    let any_log =
        |t: &Known, test: &dyn Fn(&(&str, &str)) -> bool| t.status != "closed" && t.logs.iter().any(test);
    let (text, test): (String, &dyn Fn(&Known) -> bool) = match rng.u32(..28) {
        0 => (format!("title ~ {word:?}"), &|t| holds(&t.title)),
        1 => (format!("description {sign} {word:?}"), &|t| passes(t.description, sign, word)),
        2 => (format!("{word:?}"), &|t| holds(&t.title) || holds(t.description)),
        3 => (format!("priority{sign}p{small}"), &|t| passes(t.priority, sign, small)),
        4 => (format!("points \\{sign} {small}"), &|t| passes(t.points, sign, small)),
        5 => (format!("type in ({task_type}, epic)"), &|t| t.task_type == task_type),
        6 => (format!("type not in ({task_type}, story)"), &|t| t.task_type != task_type),
        7 => ("is(closed)".into(), &|t| t.status == "closed"),
        8 => (format!("label({label})"), &|t| t.labels.contains(&label)),
        9 => (format!("none(labels, {label}, zz)"), &|t| !t.labels.join(",").contains(label)),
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
        18 => (format!("blocks({id})"), &|t| tasks[n].needs.is_some_and(|n| tasks[n].id == t.id)),
        19 => ("has_open_deps()".into(), &needs_open),
        20 => ("blocked".into(), &waits),
        21 => ("ready".into(), &|t| t.status == "open" && !waits(t) && t.defer != Some(DAYS[2])),
        22 => (logged(&format!("log.message !~ {word:?}")), &|t| any_log(t, &|log| !holds(log.1))),
        23 => (logged(&format!("log.type not in ({log_type}, tried)")), &|t| {
            any_log(t, &|log| ![log_type, "tried"].contains(&log.0))
        }),
        24 => (format!("handoff.done = {word:?}"), &|t| t.done == Some(word)),
        25 => ("has(handoff.done)".into(), &|t| t.done.is_some()),
        26 => ("closed >= -1d".into(), &|t| t.status == "closed"),
        _ => ("has(dep.blocks)".into(), &|t| {
            tasks.iter().any(|other| other.needs.is_some_and(|n| tasks[n].id == t.id))
        }),
    };
    (text, tasks.iter().map(test).collect())
}

/// A random query of `or` over `and` over `not`, with parentheses only where they are needed.
fn query(rng: &mut Rng, tasks: &[Known], depth: u32) -> (String, Vec<bool>) {
    let (mut text, mut any) = (String::new(), vec![false; tasks.len()]);
    for group in 0..rng.usize(1..3) {
        text += if group > 0 { pick(rng, &[" OR ", " or ", "||"]) } else { "" };
        let mut all = vec![true; tasks.len()];
        for part in 0..rng.usize(1..3) {
            text += if part > 0 { pick(rng, &[" AND ", " ", "&&"]) } else { "" };
            let not = pick(rng, &["", "", "", "NOT ", "!", "-"]);
            let (inner, passed) = if depth > 0 && rng.u32(..4) == 0 {
                let (inner, passed) = query(rng, tasks, depth - 1);
                (format!("({inner})"), passed)
            } else {
                term(rng, tasks)
            };
            text += &format!("{not}{inner}");
            all.iter_mut().zip(passed).for_each(|(all, passed)| *all &= passed == not.is_empty());
        }
        any.iter_mut().zip(all).for_each(|(any, all)| *any |= all);
    }
    (text, any)
}

#[test]
fn the_store_selects_what_a_plain_reading_selects() {
    let (world, rng) = (World::new(), &mut Rng::with_seed(7));
    let tasks = populate(&world, rng);
    for round in 0..std::env::var("TD_FUZZ_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap()) {
        let (text, passed) = if round % 2 == 0 { term(rng, &tasks) } else { query(rng, &tasks, 2) };
        let wanted: BTreeSet<_> =
            tasks.iter().zip(passed).filter(|(_, passed)| *passed).map(|(task, _)| &*task.id).collect();
        assert_eq!(
            world.td(&["query", "-o", "ids", "--", &text]).lines().collect::<BTreeSet<_>>(),
            wanted,
            "{text}"
        );
        if round % 3 == 0 {
            assert_eq!(world.json(&["query", "-o", "count", "--", &text]), wanted.len(), "{text}");
        }
    }
}

#[test]
fn query_takes_its_flags() {
    let world = World::new();
    let first = world.create("ΟΔΟΣΑ", &["--defer", "+1w"]);
    let second = world.create("Second", &[]);
    world.td(&["close", &second]);
    assert_eq!(world.ids(&["query", "--max-scan", "1"]), [&*first, &second]);
    assert_eq!(world.ids(&["query", "sort:created", "--sort", "-created", "-n", "1"]), [second]);
    assert_eq!(world.ids(&["query", "title ~ ΟΔΟΣ"]), [first]);
    for flags in [&["-o", "json"][..], &["-ojson"], &["--output=json"]] {
        assert_eq!(world.run(&[&["query"], flags].concat()).ok().json(), world.json(&["query"]));
    }
    assert_eq!(
        world.td(&["query", "--explain", "type:story or priority = 1", "!blocked"]),
        "(type = \"feature\" or (priority = \"P1\" and not blocked))\nsort:priority\n"
    );
    for example in world.json(&["query", "--examples"]).as_array().unwrap() {
        world.td(&["query", example["query"].as_str().unwrap()]);
    }
    for field in world.json(&["query", "--fields"])["fields"].as_array().unwrap() {
        world.td(&["query", &format!("has({})", field.as_str().unwrap())]);
    }
}

#[test]
fn a_bad_query_is_shown_with_its_place() {
    let world = World::new().with("TZ", "Pacific/Kiritimati");
    for (text, wanted) in [
        ("is(open) and priorty = 1", &["column 14", "`priority`", "             ^"][..]),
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
    for args in [&["list", "--mine"][..], &["query", "ready and reviewer = @me"]] {
        assert_eq!(world.as_agent("newcomer").ids(args), [""; 0]);
    }
}
