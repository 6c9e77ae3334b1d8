//! `kill -9` at random moments. `TD_KILL_ROUNDS` sets the number of kills, and `TD_KILL_SEED` their moments.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use super::formats::{assert_whole, fixture};
use super::{drafts, number, restore};
use crate::documents::{SPEC, TASKS, sample};
use crate::world::{TD, World};

struct Killer {
    random: fastrand::Rng,
    /// Follows how long the command takes here, so that kills fall all through it and some runs finish.
    span: Duration,
    left: u64,
    round: u64,
}

impl Killer {
    /// One for each of the five commands.
    fn new() -> Killer {
        let setting =
            |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
        let random = fastrand::Rng::with_seed(setting("TD_KILL_SEED", 9));
        Killer {
            random,
            span: Duration::ZERO,
            left: setting("TD_KILL_ROUNDS", 100).div_ceil(5),
            round: 0,
        }
    }

    fn next_round(&mut self) -> Option<u64> {
        self.round += 1;
        (self.left > 0).then_some(self.round)
    }

    /// Says whether the command was acknowledged before the kill. The first run is left to finish.
    fn run(&mut self, world: &World, args: &[&str]) -> bool {
        let mut child = world
            .command(TD)
            .args(args)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let started = Instant::now();
        if !self.span.is_zero() {
            std::thread::sleep(self.span.mul_f64(self.random.f64()));
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        let finished = output.status.success();
        assert!(finished || output.status.code().is_none(), "{output:?}");
        self.left -= u64::from(!finished);
        self.span = match self.span.is_zero() {
            true => started.elapsed(),
            false => self.span.mul_f64(if finished { 0.8 } else { 1.1 }),
        };
        finished
    }
}

/// Kills a command again and again. Each run must add as many rows to each table as the first did, or none.
fn whole_or_absent(world: &World, tables: &[&str], command: impl Fn(u64) -> Vec<String>) {
    let counts = || {
        tables
            .iter()
            .map(|table| number(world, &format!("SELECT count(*) FROM {table}")))
    };
    let (mut killer, mut whole) = (Killer::new(), None);
    while let Some(round) = killer.next_round() {
        let (before, args) = (counts().collect::<Vec<_>>(), command(round));
        let acknowledged = killer.run(world, &args.iter().map(String::as_str).collect::<Vec<_>>());
        world.td(&["list"]);
        let added: Vec<_> = counts()
            .zip(before)
            .map(|(after, before)| after - before)
            .collect();
        let absent = added.iter().all(|rows| *rows == 0);
        assert!(
            if absent {
                !acknowledged
            } else {
                added == *whole.get_or_insert(added.clone())
            },
            "{added:?}"
        );
    }
    world.assert_sound();
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

#[test]
fn a_killed_create_is_whole_or_absent() {
    let world = World::new();
    let [a, b, c] = ["One", "Two", "Three"].map(|title| world.create(title, &[]));
    whole_or_absent(&world, &["events", "tasks", "items"], |round| {
        words(&[
            "create",
            &format!("Task {round}"),
            "--depends-on",
            &format!("{a},{b}"),
            "--blocks",
            &c,
        ])
    });
}

#[test]
fn a_killed_handoff_is_whole_or_absent() {
    let world = World::new();
    let id = world.create("Handed on", &[]);
    world.td(&["handoff", &id, "--done", "The start"]);
    whole_or_absent(&world, &["events", "entries"], |round| {
        words(&[
            "handoff",
            &id,
            "--done",
            &format!("Step {round}"),
            "--decision",
            &format!("Choice {round}"),
        ])
    });
}

#[test]
fn a_killed_import_is_whole_or_absent() {
    let world = World::new();
    let import = |round| {
        let line = |n| {
            let issue = json!({ "id": format!("bd-{round}x{n}"), "title": format!("Issue {round} {n}"),
                "status": "open", "priority": 2, "issue_type": "task", "created_at": "2025-01-01T00:00:00Z" });
            format!("{issue}\n")
        };
        world.write("issues.jsonl", (0..15).map(line).collect::<String>());
        words(&["import", "issues.jsonl", "--format=beads"])
    };
    import(0);
    world.td(&["import", "issues.jsonl", "--format=beads"]);
    whole_or_absent(&world, &["events", "tasks"], import);
}

#[test]
fn a_killed_render_leaves_each_document_old_or_new() {
    let world = World::new();
    let requirement = sample(&world).requirement;
    let documents = || [TASKS, SPEC].map(|path| world.read(path));
    world.td(&["render"]);
    let mut killer = Killer::new();
    while let Some(round) = killer.next_round() {
        let (old, title) = (documents(), format!("The file SHALL have {round} rows"));
        world.td(&["update", &requirement, "--title", &title]);
        let acknowledged = killer.run(&world, &["render"]);
        let left = documents();
        world.td(&["render"]);
        for ((old, left), new) in old.iter().zip(&left).zip(&documents()) {
            assert!(
                new.contains(&title) && (left == new || (left == old && !acknowledged)),
                "{left}"
            );
        }
    }
    assert_eq!(drafts(&world), "");
    world.assert_sound();
}

#[test]
fn a_killed_migration_is_finished_by_the_next_command() {
    let (world, mut killer) = (World::new(), Killer::new());
    while killer.next_round().is_some() {
        restore(&world, &fixture(1, "db"));
        let _ = fs::remove_file(world.dir.join(".td/local/td.v1.backup.db"));
        killer.run(&world, &["list"]);
        assert_whole(&world, 1);
        assert!(world.exists(".td/local/td.v1.backup.db"));
        assert_eq!(drafts(&world), "");
    }
    world.assert_sound();
}

#[test]
fn only_abandoned_drafts_are_removed() {
    let world = World::new();
    let id = world.create("Tidy", &[]);
    let [left, theirs] = [
        [".td-aB3dE9.tmp", ".td-aB3dE9.tmp-wal"],
        ["new-report", ".td-my-own.tmp"],
    ]
    .map(|names| names.map(|name| format!(".td/local/{name}")));
    left.iter()
        .chain(&theirs)
        .for_each(|path| world.write(path, "x"));
    let writer = fs::File::open(world.dir.join(".td/local")).unwrap();
    writer.lock_shared().unwrap();
    world.td(&["log", &id, "While a draft is being written"]);
    assert!(left.iter().all(|path| world.exists(path)));
    writer.unlock().unwrap();
    world.td(&["log", &id, "Afterwards"]);
    assert!(
        !left.iter().any(|path| world.exists(path)) && theirs.iter().all(|path| world.exists(path))
    );
}
