//! Undo, and the properties that hold after any sequence of commands.

use std::cell::Cell;

use proptest::bool::weighted;
use proptest::prelude::Strategy;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::world::{Ran, World, assert_has, property};

#[test]
fn undo_reverts_a_whole_command_and_then_the_one_before() {
    let world = World::new();
    let (a, b) = (
        world.create("First of two", &[]),
        world.create("Second of two", &[]),
    );
    world.td(&["log", &a, "--blocker", "Stuck"]);
    world.td(&["update", &a, &b, "-p", "P0", "-l", "x"]);
    world.td(&["close", &a]);
    assert_has(&world.td(&["undo"]), &[&format!("UNDONE close {a}")]);
    assert_eq!(
        (&world.show(&a)["status"], &world.show(&a)["blocked"]),
        (&json!("open"), &json!(true))
    );
    world.td(&["undo"]);
    assert_eq!(
        world
            .ids(&["list", "priority = P2 and not has(labels)"])
            .len(),
        2
    );
    assert_eq!(world.json(&["last"])[0]["undone"], true);
    for _ in 0..3 {
        world.td(&["undo"]);
    }
    assert_eq!(world.ids(&["deleted"]).len(), 2);
    assert_has(&world.fails(&["undo"]), &["nothing to undo"]);
}

#[test]
fn undo_refuses_only_when_the_same_field_has_moved() {
    let (alice, bob) = World::new().and_agent("bob");
    let id = alice.create("Shared task", &[]);
    alice.td(&["update", &id, "-p", "P0"]);
    bob.td(&["update", &id, "--title", "Renamed task"]);
    bob.td(&["update", &id, "-p", "P4"]);
    bob.td(&["update", &id, "-p", "P0"]);
    assert_has(
        &alice.fails(&["undo"]),
        &["conflict", "has since changed the priority"],
    );
    bob.td(&["undo"]);
    bob.td(&["undo"]);
    alice.td(&["undo"]);
    assert_eq!(
        (&alice.show(&id)["priority"], &alice.show(&id)["title"]),
        (&json!("P2"), &json!("Renamed task"))
    );
    assert_has(&alice.fails(&["undo"]), &["conflict"]);

    let other = alice.create("Another task", &["--blocks", &id]);
    alice.td(&["dep", "rm", &id, &other]);
    bob.td(&["dep", "add", &other, &id]);
    assert_has(&alice.fails(&["undo"]), &["cycle"]);
}

/// A command that may well be refused. In its form, `A` and `B` are tasks, `N` a digit and `_` a space.
#[derive(Debug)]
pub struct Command {
    form: &'static str,
    /// Places in the list of tasks, counted round and round, so that they fit however many there are.
    tasks: [usize; 2],
    digit: u8,
}

impl Command {
    pub fn run(&self, world: &World, ids: &[String]) -> Ran {
        let word = |word: &str| match word {
            "A" => ids[self.tasks[0] % ids.len()].clone(),
            "B" => ids[self.tasks[1] % ids.len()].clone(),
            _ => word.replace('N', &self.digit.to_string()).replace('_', " "),
        };
        let words: Vec<_> = self.form.split(' ').map(word).collect();
        world.run(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

pub fn any_command() -> impl Strategy<Value = Command> {
    let forms = vec![
        "create Task_N --parent A",
        "create Task_N --depends-on A -t epic",
        "update A --title Title_N",
        "update A B -p PN",
        "update A -l lN,l1",
        "update A --parent B",
        "update A --append -d textN",
        "update A --set kN=v",
        "update A -t epic",
        "start A",
        "start A --force",
        "unstart A",
        "block A -m whyN",
        "unblock A",
        "close A",
        "close A",
        "reopen A",
        "review A",
        "approve A",
        "approve A --record-only",
        "reject A -m noN",
        "dep add A B",
        "dep add A B",
        "dep rm A B",
        "log A --blocker stuckN",
        "log A --decision choiceN",
        "handoff A --remaining stepN --blocker snagN",
        "comment A remarkN",
        "delete A",
        "restore A",
        "defer A +Nd",
        "link A README.md",
        "unlink A README.md",
        "next --start",
    ];
    (select(forms), [0..60_usize, 0..60], 0..5_u8).prop_map(|(form, tasks, digit)| Command {
        form,
        tasks,
        digit,
    })
}

/// All that commands show of the living tasks, less the counters that any edit moves.
fn state(world: &World) -> Value {
    let ids = world.ids(&["list", "--all"]);
    let mut tasks = world.json(
        &[
            &["show"],
            &ids.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ]
        .concat(),
    );
    for task in tasks.as_array_mut().unwrap() {
        task.as_object_mut()
            .unwrap()
            .retain(|key, _| !["version", "updated_at"].contains(&key.as_str()));
        task["dependencies"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(Value::to_string);
        task["waits_for"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(Value::to_string);
    }
    json!([
        tasks,
        world.ids(&["ready"]),
        world.ids(&["list", "--all", "has(file.path)"])
    ])
}

#[derive(Debug)]
struct Step {
    agent: &'static str,
    command: Command,
    is_undone: bool,
}

#[test]
fn any_command_can_be_undone_and_any_history_rebuilt() {
    let step = (
        select(&["alice", "bob"]),
        any_command(),
        weighted(1.0 / 3.0),
    )
        .prop_map(|(agent, command, is_undone)| Step {
            agent,
            command,
            is_undone,
        });
    let undone = Cell::new(0);
    property::check(3, property::steps(step, 120), |steps| {
        let world = World::bare_folder();
        world.td(&["init"]);
        world.write("README.md", "");
        let mut ids: Vec<_> = (0..5)
            .map(|n| world.create(&format!("Task {n}"), &[]))
            .collect();
        for step in steps {
            let agent = world.as_agent(step.agent);
            let before = step
                .is_undone
                .then(|| (state(&world), agent.json(&["last"])));
            let ran = step.command.run(&agent, &ids);
            assert!(
                matches!(ran.code, Some(0 | 1)) && !ran.err.contains("damaged"),
                "{step:?}: {ran:?}"
            );
            match before {
                Some((before, last)) => {
                    if agent.json(&["last"]) != last {
                        agent.td(&["undo"]);
                        undone.set(undone.get() + 1);
                    }
                    assert_eq!(state(&world), before, "{step:?}");
                }
                None => ids.extend(
                    ran.out
                        .strip_prefix("CREATED ")
                        .map(|id| id.trim().to_owned()),
                ),
            }
        }
        world.assert_sound();
    });
    assert!(
        undone.get() > 30,
        "only {} commands were undone",
        undone.get()
    );
}
