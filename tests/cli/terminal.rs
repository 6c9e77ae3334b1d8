//! What a person at a terminal gets: colour, rows that fit, and completions.

use crate::world::{World, assert_has, assert_lacks};

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_relative_times_and_rows_that_fit() {
    let world = World::new().as_agent("an-agent-with-a-very-long-name-in-a-worktree-of-its-own");
    let title = "很长的标题 ".repeat(30);
    let epic = world.create(&title, &["-t", "epic"]);
    let id = world.create(&title, &["-p", "P0", "--parent", &epic]);
    world.create(&title, &["--depends-on", &id, "--parent", &epic]);
    world.td(&["start", &id]);
    world.td(&["log", "--blocker", "No key"]);
    assert_has(&world.on_terminal(&["list"]).out, &["\u{1b}["]);
    assert_lacks(
        &world.with("TERM", "dumb").on_terminal(&["list"]).out,
        &["\u{1b}"],
    );
    for (args, wanted) in [
        (&["list"][..], "…  (1 blocker; held"),
        (&["list", "blocked"], &id),
        (&["tree", &epic], &id),
        (&["critical-path"], "unblocks 1"),
        (&["session", "list"], "(you)"),
        (&["stats", "--by", "agent"], "REJECTS"),
        (&["stats", "--by", "epic"], "REJECTS"),
    ] {
        let plain = world.with("NO_COLOR", "1").on_terminal(args).out;
        assert_has(&plain, &[wanted]);
        assert_lacks(&plain, &["\u{1b}"]);
        assert!(
            plain
                .lines()
                .all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
            "{plain}"
        );
    }
    assert_has(&world.on_terminal(&["context"]).out, &["s ago"]);
}

#[test]
fn completions_offer_what_can_stand_there() {
    let world = World::new();
    let (open, closed) = (
        world.create("Open one", &[]),
        world.create("Closed one", &[]),
    );
    world.td(&["close", &closed]);
    let blocker = world.json(&["log", &open, "--blocker", "No key"])["log"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    for (typed, wanted) in [
        ("hand", "handoff"),
        ("start ", &open),
        ("reopen td-", &closed),
        (&format!("show {}", &closed[..8]), &closed),
        (&format!("dep add {closed} "), &open),
        ("create Title --parent ", &open),
        ("create ", ""),
        ("resolve ", &blocker),
        ("plan d", "done drop"),
        ("log --dec", "--decision"),
        ("stats --by ", "week day month epic agent"),
        ("list --status = in", "in_progress in_review"),
        ("create --type=b", "--type=bug"),
        ("-w . log -t hy", "hypothesis"),
        ("report -o ", ":files"),
        ("import ", ":files"),
    ] {
        let args: Vec<_> = ["completion", "bash", "--after", "--"]
            .into_iter()
            .chain(typed.split(' '))
            .collect();
        let offered = world.td(&args);
        let offered: Vec<_> = offered
            .lines()
            .filter_map(|line| line.split('\t').next())
            .collect();
        assert_eq!(offered.join(" "), wanted, "{typed}");
    }
}

#[test]
#[ignore = "needs bash, zsh and fish"]
fn each_shell_completes_task_ids() {
    let world = World::new();
    let id = world.create("Complete me", &[]);
    let bash = "source <(td completion bash); COMP_WORDS=(td start td-); COMP_CWORD=2; _td; echo ${COMPREPLY[*]}";
    let zsh = "compdef() { :; }; _describe() { print -l ${(P)3}; }; source <(td completion zsh)
               words=(td start td-); CURRENT=3; _td";
    let fish = "td completion fish | source; complete -C 'td start td-'";
    for (shell, script) in [("bash", bash), ("zsh", zsh), ("fish", fish)] {
        world.write("../script", script);
        assert_has(&world.sh(&format!("{shell} ../script")).ok().out, &[&id]);
    }
}
