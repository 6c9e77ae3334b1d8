//! Everyday commands cost no more in a large store than in a small one. Work is counted, never timed.

#[allow(dead_code)]
#[path = "../../benches/speed/project.rs"]
mod project;

use std::collections::BTreeMap;

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use crate::world::{Ran, TD, World, assert_has, assert_lacks};

/// Each caller and command, run in this order, writes first.
/// `NEW` is a fresh task, and `LEAF` a fresh one in a large tree.
const HOT: &[(&str, &str)] = &[
    ("writer", "create Retry-the-upload"),
    ("writer", "start NEW"),
    ("writer", "log Progress"),
    ("writer", "handoff NEW --done Half --remaining More"),
    ("writer", "start LEAF"),
    ("writer", "close LEAF --self-close-exception Trivial"),
    ("alice", "context TYPICAL"),
    ("alice", "show TYPICAL"),
    ("alice", "current"),
    ("alice", "usage"),
    ("newcomer", "current"),
    ("newcomer", "usage"),
    ("alice", "inbox"),
    ("alice", "next"),
    ("alice", "ready"),
    ("alice", "list"),
    ("alice", "list --parent PARENT --filter not+blocked"),
    ("alice", "search RARE"),
    ("alice", "search COMMON"),
    ("alice", "search RARE+COMMON"),
    ("alice", "search COMMON --status open"),
    ("alice", "search webho"),
    ("alice", "search nowhere"),
    ("alice", "render small"),
    ("alice", "hook git"),
];

/// What a plan may read whole: tables that do not grow with the tasks, and a statement's own results.
const SMALL: &[&str] = &[
    "ephemeral",
    "remote_events",
    "clock",
    "sqlite_master",
    "main.search_config",
    "CONSTANT",
    "holders",
    "under",
];

struct Project {
    world: World,
    large_tree: String,
}

impl Project {
    fn of(tasks: usize) -> Project {
        let world = World::new();
        let file = world.outside("import.json");
        let import = || world.td(&["import", file.to_str().unwrap()]);
        project::write_change(&file, tasks / 2);
        import();
        project::write(&file, tasks);
        import();
        let large_tree = project::id(1_000_001);
        world.td(&["update", &large_tree, "--type", "epic"]);
        world.td(&[
            "change",
            "new",
            "small",
            "--from",
            &project::id(project::PARENT + 10),
        ]);
        world.td(&["start", &project::id(project::TYPICAL)]);
        // With a claim in this worktree, a newcomer would not be shown those of the whole store.
        world.db().execute("DELETE FROM worked", []).unwrap();
        world.commit("Add a change");
        Project { world, large_tree }
    }

    /// What `measure` makes of each of the `first` hot commands.
    fn each<T>(&self, first: usize, measure: impl Fn(&World, &[&str]) -> T) -> Vec<T> {
        let names = [
            ("NEW", self.world.create("A fresh task", &[])),
            (
                "LEAF",
                self.world
                    .create("A fresh leaf", &["--parent", &self.large_tree]),
            ),
            ("TYPICAL", project::id(project::TYPICAL)),
            ("PARENT", project::id(project::PARENT)),
            ("RARE", project::RARE_WORD.into()),
            ("COMMON", project::COMMON_WORD.into()),
            ("+", " ".into()),
        ];
        let fill = |word: &str| {
            names.iter().fold(word.to_owned(), |word, (name, value)| {
                word.replace(name, value)
            })
        };
        let one = |(caller, command): &(&str, &str)| {
            let args: Vec<_> = command.split(' ').map(fill).collect();
            measure(
                &self.world.as_agent(caller),
                &args.iter().map(String::as_str).collect::<Vec<_>>(),
            )
        };
        HOT[..first].iter().map(one).collect()
    }
}

#[derive(serde::Deserialize)]
struct Traced {
    sql: String,
    steps: u64,
    scanned: u64,
}

/// Each distinct statement that a command ran, with its last counts.
fn trace(world: &World, args: &[&str]) -> Vec<Traced> {
    let file = world.outside("trace");
    std::fs::write(&file, "").unwrap();
    world.with("TD_TRACE_SQL", file.to_str().unwrap()).td(args);
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text
        .lines()
        .map(|line| serde_json::from_str::<Traced>(line).unwrap());
    let last: BTreeMap<_, _> = lines.map(|traced| (traced.sql.clone(), traced)).collect();
    assert!(!last.is_empty(), "{args:?} ran no statement");
    last.into_values().collect()
}

fn planner(world: &World) -> Connection {
    let db = world.db();
    db.create_scalar_function("holds", 2, FunctionFlags::SQLITE_UTF8, |_| Ok(true))
        .unwrap();
    db
}

/// The steps of a statement's plan that read a growing table or index from end to end.
fn scans(db: &Connection, Traced { sql, scanned, .. }: &Traced) -> Vec<String> {
    if sql.starts_with("CREATE VIRTUAL TABLE IF NOT EXISTS temp.") {
        db.execute_batch(sql).unwrap();
    }
    if !["SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE"]
        .iter()
        .any(|verb| sql.starts_with(verb))
    {
        return Vec::new();
    }
    let mut explain = db.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
    let plan: Vec<String> = explain
        .raw_query()
        .mapped(|row| row.get(3))
        .map(Result::unwrap)
        .collect();
    // A limit helps only if the rows come in order and most of them are wanted.
    let limit = sql
        .rsplit_once("LIMIT ")
        .and_then(|(_, limit)| limit.parse::<u64>().ok());
    let stops_early = limit.is_some_and(|limit| *scanned <= 2 * limit + 10);
    let is_scan = |step: &String| {
        let Some(table) = step
            .strip_prefix("SCAN ")
            .and_then(|rest| rest.split(' ').next())
        else {
            return false;
        };
        let is_small = SMALL.iter().any(|small| table.ends_with(small))
            || sql.contains(&format!("task_counts {table} "));
        // These hold only the unfinished work that has no task, and the code that has yet to land.
        let is_small = is_small
            || ["tasks_loose", "landings_open"]
                .iter()
                .any(|index| step.ends_with(index));
        !(is_small || stops_early || table.starts_with('(') || step.contains("VIRTUAL TABLE"))
    };
    plan.into_iter()
        .filter(is_scan)
        .map(|step| format!("{step} in {sql}"))
        .collect()
}

#[test]
fn no_hot_command_scans_a_large_table() {
    let project = Project::of(520);
    let db = planner(&project.world);
    let scans_of = |world: &World, args: &[&str]| -> Vec<String> {
        trace(world, args)
            .iter()
            .flat_map(|traced| scans(&db, traced))
            .map(|scan| format!("{args:?}: {scan}"))
            .collect()
    };
    let found = project.each(HOT.len(), scans_of).concat();
    assert!(found.is_empty(), "{found:#?}");
    let unindexed = scans_of(&project.world, &["list", "--filter", "title ~ nowhere"]);
    assert!(!unindexed.is_empty(), "a real scan goes unnoticed");
}

#[test]
fn a_trace_holds_no_text_and_must_be_writable() {
    let world = World::new();
    let statements: String = trace(&world, &["create", "Confidential"])
        .into_iter()
        .map(|traced| traced.sql)
        .collect();
    assert_has(&statements, &["INTO events"]);
    assert_lacks(&statements, &["onfidential"]);
    assert_has(
        &world
            .with("TD_TRACE_SQL", "no/such/folder")
            .fails(&["list"]),
        &["TD_TRACE_SQL"],
    );
}

fn instructions(world: &World, args: &[&str]) -> u64 {
    let file = world.outside("counts");
    let mut valgrind = world.command("valgrind");
    valgrind.args([
        "--tool=cachegrind",
        "--cache-sim=no",
        &format!("--cachegrind-out-file={}", file.display()),
        TD,
    ]);
    Ran::of(valgrind.args(args).output().expect("valgrind is installed")).ok();
    let counts = std::fs::read_to_string(file).unwrap();
    counts
        .lines()
        .find_map(|line| line.strip_prefix("summary: "))
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs valgrind"]
fn ten_times_the_tasks_cost_at_most_a_quarter_more() {
    // Even the smaller store has nearly as many events as a search reads.
    let [small, large] = [600, 6000]
        .map(|tasks| {
            std::thread::spawn(move || {
                let project = Project::of(tasks);
                let steps = project.each(HOT.len(), |world, args| {
                    trace(world, args)
                        .iter()
                        .map(|traced| traced.steps)
                        .sum::<u64>()
                });
                // Now and then a write also merges segments of the index of words, so the cheaper of two counts.
                let again = project.each(
                    HOT.iter()
                        .take_while(|(caller, _)| *caller == "writer")
                        .count(),
                    instructions,
                );
                let counts = project
                    .each(HOT.len(), instructions)
                    .into_iter()
                    .enumerate();
                counts
                    .map(|(at, count)| count.min(*again.get(at).unwrap_or(&count)))
                    .zip(steps)
                    .collect::<Vec<_>>()
            })
        })
        .map(|thread| thread.join().unwrap());
    let mut grown: Vec<&(&str, &str)> = Vec::new();
    for ((command, (before, steps_before)), (after, steps_after)) in
        HOT.iter().zip(small).zip(large)
    {
        let ratio = after as f64 / before as f64;
        println!(
            "{ratio:.2}: {before} to {after} instructions, {steps_before} to {steps_after} SQL steps: {command:?}"
        );
        grown.extend((ratio > 1.25).then_some(command));
    }
    assert!(grown.is_empty(), "these grow with the store: {grown:?}");
}
