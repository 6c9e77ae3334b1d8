//! Ctrl-C, and `kill -9`.

use std::process::{Child, Stdio};

use super::{FINISH, assert_tidy, is_running, outcomes, project, seen, wait_until, work};
use crate::world::{Ran, TD, World, assert_has};

const HANGS: &str = "echo a > half; sleep 500 & echo $! > $SEEN/child; echo $$ > $SEEN/pid; wait";

fn start(world: &World, args: &[&str]) -> Child {
    let mut command = world.command(TD);
    command.args(["work", "--json"]).args(args);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn signal(world: &World, runner: Child, name: &str) -> Ran {
    world.sh(&format!("kill -{name} {}", runner.id())).ok();
    Ran::of(runner.wait_with_output().unwrap())
}

#[test]
fn ctrl_c_saves_hands_off_and_ends_every_child() {
    let world = project();
    let id = world.create("Write the file", &[]);
    let runner = start(&world, &["--agent", HANGS]);
    wait_until("the agent runs", || seen(&world, "pid").ends_with('\n'));
    assert_has(&world.fails(&["start", &id]), &["is held by", "td work"]);
    let ran = signal(&world, runner, "INT");
    assert_eq!(
        (ran.code, outcomes(&ran.json())),
        (Some(130), vec!["stopped: the run was interrupted".into()])
    );
    assert!(!is_running(&seen(&world, "pid")) && !is_running(&seen(&world, "child")));
    let successor = world.worktree("successor");
    assert_has(&successor.td(&["resume", &id]), &["td work put it down"]);
    assert_eq!(successor.read("half"), "a\n");
}

#[test]
fn after_a_kill_the_agent_ends_and_the_next_run_carries_on() {
    let world = project();
    let id = world.create("Write the file", &[]);
    let runner = start(&world, &["--agent", HANGS, "--merge"]);
    wait_until("the agent runs", || seen(&world, "pid").ends_with('\n'));
    signal(&world, runner, "KILL");
    wait_until("its agent is gone", || {
        !is_running(&seen(&world, "pid")) && !is_running(&seen(&world, "child"))
    });
    assert_eq!(world.ids(&["ready"]), [id]);
    assert_eq!(
        outcomes(&work(&world, &["--agent", FINISH, "--merge"])),
        ["closed"]
    );
    assert_eq!(world.read("half"), "a\n");
    assert_tidy(&world);
}

#[test]
fn a_kill_during_the_checks_or_the_landing_repeats_neither_the_agent_nor_the_landing() {
    let kill_once = "test -f $SEEN/killed || { touch $SEEN/killed; test -d .git || echo junk | tee junk >> list; kill -9 $(cat $SEEN/runner); }";
    for is_in_landing in [false, true] {
        let world = project();
        let id = world.create("Add a line", &[]);
        if is_in_landing {
            world.write(".git/hooks/post-merge", format!("#!/bin/sh\n{kill_once}\n"));
            world.sh("chmod +x .git/hooks/post-merge").ok();
        }
        let check = if is_in_landing { "true" } else { kill_once };
        let args = [
            "--agent",
            "echo $PPID > $SEEN/runner; echo line >> list",
            "--check",
            check,
            "--merge",
        ];
        assert_eq!(
            Ran::of(start(&world, &args).wait_with_output().unwrap()).code,
            None
        );
        assert_eq!(world.show(&id)["status"], "in_progress");
        assert_eq!(outcomes(&work(&world, &args)), ["closed"]);
        assert_eq!(world.read("list"), "line\n");
        assert_eq!(world.git(&["log", "--oneline"]).lines().count(), 2);
        assert_tidy(&world);
    }
}

#[test]
fn fifty_tasks_land_once_each_though_a_third_of_the_agents_and_the_runner_are_killed() {
    const TASKS: usize = 50;
    let world = project();
    let mut random = fastrand::Rng::with_seed(20);
    let mut ids = Vec::<String>::new();
    for number in 0..TASKS {
        let needed = (number > 3 && random.bool()).then(|| ids[random.usize(..number)].clone());
        let flags = Vec::from_iter(needed.iter().flat_map(|id| ["--depends-on", id]));
        let id = world.create(&format!("File {number}"), &flags);
        world.write(
            &format!("../seen/needs-{id}"),
            needed.map_or("README.md".into(), |id| format!("{id}.txt")),
        );
        // How often its agent is killed, each time with a chance of a third.
        let kills = std::iter::repeat_with(|| random.u8(..3))
            .take_while(|die| *die == 0)
            .count();
        world.write(&format!("../seen/kills-{id}"), "\n".repeat(kills));
        ids.push(id);
    }
    let agent = "test -f $(cat $SEEN/needs-$TD_TASK) || echo $TD_TASK >> $SEEN/too-early
        echo half > $TD_TASK.txt
        if test -s $SEEN/kills-$TD_TASK; then sed -i 1d $SEEN/kills-$TD_TASK; kill -9 $$; fi
        echo done > $TD_TASK.txt";
    let args = [
        "--agent",
        agent,
        "--check",
        "! grep -x half *.txt",
        "--merge",
        "-j",
        "4",
        "--attempts",
        "20",
    ];
    for landed in [12, 30] {
        let runner = start(&world, &args);
        wait_until("more have landed", || {
            ids.iter()
                .filter(|id| world.exists(&format!("{id}.txt")))
                .count()
                >= landed
        });
        signal(&world, runner, "KILL");
    }
    let last = outcomes(&work(&world, &args));
    assert!(last.iter().all(|outcome| outcome == "closed"), "{last:?}");
    let log = world.git(&["log", "--no-merges", "--format=%B"]);
    for id in &ids {
        assert_eq!(
            (log.matches(id).count(), world.read(&format!("{id}.txt"))),
            (1, "done\n".into()),
            "{id}"
        );
    }
    assert_eq!(
        world
            .git(&["log", "--first-parent", "--oneline"])
            .lines()
            .count(),
        1 + TASKS
    );
    assert_eq!(
        world
            .ids(&["query", "landed and status = closed", "-n", "0"])
            .len(),
        TASKS
    );
    assert_eq!(seen(&world, "too-early"), "");
    assert_tidy(&world);
    world.assert_sound();
}
