//! Who is calling, and who holds a task.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::world::{Ran, TD, World, assert_has, assert_lacks};

fn session(world: &World) -> String {
    world.json(&["current"])["session"].as_str().unwrap().into()
}

#[test]
fn callers_that_look_alike_must_name_their_task() {
    let world = World::new()
        .without("TD_SESSION_ID")
        .with("CLAUDE_CODE_SESSION_ID", "one-conversation");
    let (a, b) = (
        world.create("First piece", &[]),
        world.create("Second piece", &[]),
    );
    world.td(&["start", &a]);
    let parent = session(&world);
    assert_has(&world.run(&["usage", "--new-session"]).ok().err, &["kept"]);
    assert_eq!(session(&world), parent);
    world.td(&["start", &b]);
    assert_has(
        &world.fails(&["log", "Which one?"]),
        &[&a, &b, "give the id"],
    );
    world.td(&["handoff", &b, "--done", "Mine"]);
    assert_has(&world.fails(&["log", "Still unclear"]), &[&a, &b]);

    let subagent = world.with("TD_CONTEXT_ID", "reviewer");
    assert_ne!(session(&subagent), parent);
    subagent.td(&["start", &b]);
    assert_eq!(subagent.td(&["log", "Clear now"]), format!("LOGGED {b}\n"));
}

#[test]
fn a_session_outlasts_branches_and_is_named_before_its_first_write() {
    let alice = World::new();
    let (a, b) = (
        alice.create("First piece", &[]),
        alice.create("Second piece", &[]),
    );
    let bob = alice.as_agent("bob");
    let named = session(&bob);
    bob.td(&["start", &a]);
    bob.td(&["start", &b]);
    bob.git(&["checkout", "-qb", "other"]);
    assert_eq!(
        (session(&bob), session(&bob.worktree("side"))),
        (named.clone(), named)
    );
    assert_eq!(
        bob.td(&["log", "The last one started"]),
        format!("LOGGED {b}\n")
    );
    assert_has(&alice.fails(&["log", "Not mine"]), &["no_active_session"]);
}

#[test]
fn a_successor_inherits_the_claims() {
    let world = World::new();
    let id = world.create("Long job", &[]);
    world.td(&["start", &id]);
    let first = session(&world);
    world.td(&["usage", "--new-session"]);
    assert_ne!(session(&world), first);
    assert_eq!(world.show(&id)["holder_session"], session(&world));
    assert_has(&world.as_agent("bob").fails(&["start", &id]), &["held by"]);
    assert_has(&world.td(&["session", "list"]), &[&first, "ended", "(you)"]);
}

#[test]
fn a_takeover_is_explicit_recorded_and_told() {
    let alice = World::new();
    let id = alice.create("Contested", &[]);
    let bob = alice.as_agent("bob");
    alice.td(&["start", &id]);
    alice
        .db()
        .execute("UPDATE events SET at = at - 86400 * 1000000000", [])
        .unwrap();
    assert_has(&bob.fails(&["start", &id]), &["idle 1d 0h", "--force"]);
    bob.td(&["handoff", &id, "--done", "A drive-by fix"]);
    assert_has(&bob.fails(&["start", &id]), &["held by"]);
    let took_over = format!("Took over from {}", session(&alice));
    bob.td(&["start", &id, "--force"]);
    assert_has(&bob.td(&["context", &id]), &[&took_over]);
    let told = format!(
        "{id} is no longer yours: it was taken over by {}",
        session(&bob)
    );
    assert_has(&alice.run(&["list"]).ok().err, &[&told]);
    assert_lacks(&alice.run(&["list"]).ok().err, &["no longer"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_claim_of_a_dead_agent_is_free() {
    let world = World::new();
    let id = world.create("Orphaned", &[]);
    world.create("Waits for it", &["--depends-on", &id]);
    // A shell under an agent's name, whose commands each run in a shell of their own.
    world.sh("cp -L /bin/sh ../codex").ok();
    let script = format!("sh -c 'td start {id}' && sh -c 'td log Working' && read never");
    let mut agent = world
        .without("TD_SESSION_ID")
        .command(world.outside("codex").to_str().unwrap());
    let mut agent = agent
        .args(["-c", &script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let said: Vec<_> = BufReader::new(agent.stdout.take().unwrap())
        .lines()
        .take(2)
        .map(Result::unwrap)
        .collect();
    assert_eq!(said[1], format!("LOGGED {id}"));
    assert_has(&world.fails(&["start", &id]), &["held by"]);
    assert_eq!(world.ids(&["list", "ready"]), [""; 0]);

    agent.kill().unwrap();
    agent.wait().unwrap();
    assert_has(&world.td(&["usage"]), &["its holder is gone"]);
    assert_eq!(world.json(&["critical-path"])["ready_to_start"][0], id);
    assert_has(&world.run(&["start", &id]).ok().err, &["over from", "gone"]);
}

#[test]
fn parallel_writers_lose_nothing_and_one_claim_wins() {
    let world = World::new();
    let id = world.create("Popular", &[]);
    let viewer = world.db();
    viewer
        .execute_batch("BEGIN; SELECT count(*) FROM events")
        .unwrap();
    let winners = std::thread::scope(|scope| {
        let agents = (0..20).map(|n| {
            let (agent, id) = (world.as_agent(&format!("agent{n}")), &id);
            scope.spawn(move || {
                let won = agent.run(&["start", id]).code == Some(0);
                for entry in 0..10 {
                    agent.td(&["log", id, "--result", &format!("{n} {entry}")]);
                }
                agent.td(&["list"]);
                won
            })
        });
        agents
            .collect::<Vec<_>>()
            .into_iter()
            .map(|agent| agent.join().unwrap())
            .filter(|won| *won)
            .count()
    });
    drop(viewer);
    let logs = world.show(&id)["logs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|log| log["type"] == "result")
        .count();
    assert_eq!((winners, logs), (1, 200));
    world.assert_sound();
}

#[test]
fn log_and_context_start_no_other_program() {
    let world = World::new();
    let id = world.create("Stay light", &[]);
    world.td(&["start", &id]);
    world.git(&["pack-refs", "--all"]);
    let spies = world.outside("spies");
    for name in ["git", "tput", "sh"] {
        world.write(
            &format!("../spies/{name}"),
            format!("#!/bin/sh\necho {name} >> ../ran\n"),
        );
    }
    world.sh("chmod +x ../spies/*").ok();
    let run = |args: &[&str]| {
        Ran::of(
            world
                .command(TD)
                .env("PATH", &spies)
                .args(args)
                .output()
                .unwrap(),
        )
    };
    for args in [
        &["log", "Hello there"][..],
        &["context"],
        &["context", "-m"],
        &["usage"],
        &["list"],
    ] {
        run(args).ok();
    }
    assert!(!world.exists("../ran"));
    run(&["context", "--json"]);
    assert_has(&world.read("../ran"), &["git"]);
    assert_eq!(
        world.show(&id)["logs"][1]["commit"],
        world.git(&["rev-parse", "HEAD"]).trim()
    );
}
