//! `td work`, with scripted agents.
#![cfg(unix)]

mod agents;
mod landing;
mod stopping;

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::world::World;

/// An agent that does its task.
const FINISH: &str = r#"echo done > "$TD_TASK.txt""#;
const CHECK: &str = r#"test -f "$TD_TASK.txt""#;

/// Agents write what a test wants to see in the folder `$SEEN`.
fn lead(world: World) -> World {
    let seen = world.outside("seen");
    std::fs::create_dir_all(&seen).unwrap();
    world.with("SEEN", seen.to_str().unwrap())
}

fn project() -> World {
    lead(World::new())
}

fn seen(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.outside("seen").join(name)).unwrap_or_default()
}

/// The summary. The exit code must agree with it.
#[track_caller]
fn work(world: &World, args: &[&str]) -> Value {
    let ran = world.run(&[&["work", "--json"], args].concat());
    let summary = ran.json();
    assert_eq!(ran.code, Some(i32::from(summary["ok"] != true)), "{ran:?}");
    summary
}

/// `closed`, or with its reason, `blocked: …`.
#[track_caller]
fn outcomes(summary: &Value) -> Vec<String> {
    let outcome = |task: &Value| {
        let (outcome, reason) = (
            task["outcome"].as_str().unwrap(),
            task["reason"].as_str().unwrap(),
        );
        format!("{outcome}: {reason}")
            .trim_end_matches(": ")
            .to_owned()
    };
    summary["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(outcome)
        .collect()
}

#[track_caller]
fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn is_running(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

/// No worktree, branch or lease is left, and the checkout is as git has it.
#[track_caller]
fn assert_tidy(world: &World) {
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.git(&["branch", "--list", "td/*"]).trim(), "");
    assert_eq!(
        world
            .sh("ls .td/work | grep -v '[.]turn$' || true; git status --short")
            .ok()
            .out,
        ""
    );
}
