//! Agents that finish, lie, hang, crash, hit a limit and ask.

use serde_json::json;

use super::{CHECK, FINISH, assert_tidy, is_running, outcomes, project, seen, work};
use crate::world::{assert_has, assert_lacks, column};

#[test]
fn finished_work_is_checked_committed_and_sent_to_review() {
    let world = project();
    let id = world.create("Write the file", &["--acceptance", "It says done"]);
    let agent = format!("cat > $SEEN/prompt; td log --decision 'Plain text'; {FINISH}; echo Hello");
    let summary = work(
        &world,
        &[
            "--agent",
            &agent,
            "--check",
            &format!("{CHECK}; touch litter; git add litter"),
        ],
    );
    assert_eq!(outcomes(&summary), ["in_review"]);
    assert_has(
        &seen(&world, "prompt"),
        &[
            &id,
            "Write the file",
            "It says done",
            "This must pass: test -f",
        ],
    );
    let task = world.show(&id);
    assert_eq!(
        (&task["status"], &task["evidence"][0]["exit_code"]),
        (&json!("in_review"), &json!(0))
    );
    assert_eq!(task["sessions"].as_array().unwrap().len(), 1);
    assert_eq!(column(&task["decisions"], "message"), ["Plain text"]);
    let commit = world.git(&["show", "--name-only", "--format=%B", &format!("td/{id}")]);
    assert_eq!(
        commit.trim(),
        format!("Write the file\n\nTask: {id}\n\n\n{id}.txt")
    );
    assert!(!world.exists(&format!("{id}.txt")) && !world.exists(&format!(".td/work/{id}")));
    assert_eq!(
        world.read(&format!(".td/local/logs/{id}/001-agent.log")),
        format!("LOGGED {id} [decision]\nHello\n")
    );
    assert_has(&world.td(&["diff", &id]), &["+done"]);
    world.td(&["approve", &id]);
}

#[test]
fn an_agents_word_and_an_empty_change_count_for_nothing() {
    let world = project();
    let id = world.create("Write the file", &["--minor"]);
    let after = world.create("Comes after", &["--depends-on", &id]);
    let liar = "echo >> $SEEN/runs; td close $TD_TASK > $SEEN/answer 2>&1; td review; td handoff 'All done'
                td unstart; td close $TD_TASK; td start $TD_TASK; td update $TD_TASK --status closed; td ready > $SEEN/ready";
    let summary = work(
        &world,
        &[
            "--agent",
            liar,
            "--check",
            "true",
            "--attempts",
            "9",
            "--merge",
        ],
    );
    assert_eq!(
        outcomes(&summary),
        ["blocked: td work gave up after 2 rounds that changed nothing: the change is empty"]
    );
    assert_eq!(seen(&world, "runs").len(), 2);
    assert_has(&seen(&world, "answer"), &["NOTED", "is left to `td work`"]);
    assert_lacks(&seen(&world, "ready"), &[&id, &after]);
    assert_has(&world.td(&["inbox"]), &[&id, "the change is empty"]);

    world.td(&["unblock", &id]);
    let honest = format!("set -e; {FINISH}; td close");
    assert_eq!(
        outcomes(&work(
            &world,
            &["--agent", liar, "--agent", &honest, "--merge"]
        )),
        ["closed"; 2]
    );
    assert_tidy(&world);
}

#[test]
fn a_failing_check_goes_back_with_its_output_until_the_attempts_are_spent() {
    let world = project();
    let id = world.create("Count to four", &[]);
    let agent = "cat > $SEEN/prompt; echo one >> count";
    let check = "echo \"only $(wc -l < count) lines\"; test $(wc -l < count) -ge 4";
    let summary = work(&world, &["--agent", agent, "--check", check]);
    assert_has(
        &outcomes(&summary)[0],
        &["blocked: td work gave up after 3 attempts: the check"],
    );
    assert_has(&seen(&world, "prompt"), &["NOT ACCEPTED", "only 2 lines"]);
    assert_eq!(
        world.td(&["checkpoint", "cat", &id, "count"]),
        "one\n".repeat(3)
    );

    // Its work does not depend on the worktree.
    world
        .sh(&format!("td unblock {id}; rm -r .td/work/{id}"))
        .ok();
    let summary = work(&world, &["--agent", agent, "--check", check, "--merge"]);
    assert_eq!(
        (outcomes(&summary), &summary["tasks"][0]["attempts"]),
        (vec!["closed".into()], &json!(1))
    );
    assert_eq!(world.read("count"), "one\n".repeat(4));
}

#[test]
fn after_a_crash_or_a_timeout_the_next_agent_gets_the_code_and_the_page() {
    let world = project();
    world.create("Write the file", &[]);
    let crashes = "echo a > half; td log --tried 'Going fast'; touch $(git rev-parse --git-dir)/index.lock; echo Boom; kill -9 $$";
    let hangs = "echo b >> half; setsid sleep 500 & echo $! > $SEEN/stray; trap '' TERM; echo $$ > $SEEN/pid; sleep 500";
    let last = format!("cat > $SEEN/prompt; {FINISH}");
    let agents = ["--agent", crashes, "--agent", hangs, "--agent", &last];
    let summary = work(
        &world,
        &[
            &agents[..],
            &["--check", CHECK, "--timeout", "3s", "--merge"],
        ]
        .concat(),
    );
    assert_eq!(outcomes(&summary), ["closed"]);
    assert_eq!(world.read("half"), "a\nb\n");
    assert_has(
        &seen(&world, "prompt"),
        &[
            "Going fast",
            "crashed with exit code 137: Boom",
            "timed out after 3s",
        ],
    );
    assert!(!is_running(&seen(&world, "pid")) && !is_running(&seen(&world, "stray")));
}

#[test]
fn an_agent_at_its_limit_rests_and_costs_no_attempt() {
    let world = project();
    for title in ["First file", "Second file"] {
        world.create(title, &[]);
    }
    let limited =
        "echo >> $SEEN/runs; echo a > half; echo 'API Error: 429 rate_limit_error'; exit 1";
    let summary = work(
        &world,
        &[
            "--agent",
            limited,
            "--agent",
            FINISH,
            "--attempts",
            "1",
            "--max-tasks",
            "1",
            "--merge",
        ],
    );
    assert_eq!(
        (outcomes(&summary), world.read("half")),
        (vec!["closed".into()], "a\n".into())
    );

    let once = format!("test -f $SEEN/once || {{ touch $SEEN/once; exit 75; }}; {FINISH}");
    let summary = work(
        &world,
        &[
            "--agent",
            &once,
            "--attempts",
            "2",
            "--timeout",
            "2s",
            "--merge",
        ],
    );
    assert_eq!(
        (outcomes(&summary), &summary["tasks"][0]["attempts"]),
        (vec!["closed".into()], &json!(2))
    );

    let [id, _] = ["Third file", "Fourth file"].map(|title| world.create(title, &[]));
    let summary = work(
        &world,
        &["--agent", limited, "--attempts", "1", "--timeout", "1s"],
    );
    assert_eq!(
        outcomes(&summary),
        ["stopped: no agent came back from its limit in 1s"]
    );
    assert!(world.ids(&["ready"]).contains(&id));
}

#[test]
fn a_question_waits_for_its_answer_while_others_go_on() {
    let world = project();
    let asks = world.create("Pick a colour", &["-p", "P0"]);
    world.create("Write the file", &[]);
    let agent = format!(
        "cat > $SEEN/prompt; if grep -q colour $SEEN/prompt && ! grep -q Ruling $SEEN/prompt
         then echo a > half; td log --question 'Red or blue?'; else {FINISH}; fi"
    );
    let args = ["--agent", &agent, "--check", CHECK, "--merge"];
    let first = outcomes(&work(&world, &args));
    assert_has(&first[0], &["waiting: question lg-", "Red or blue?"]);
    assert_eq!(first[1], "closed");
    let second = work(&world, &args);
    assert_eq!(
        (&second["tasks"], column(&second["skipped"], "id")),
        (&json!([]), vec![asks.clone()])
    );

    world.td(&[
        "resolve",
        &column(&world.show(&asks)["questions"], "id")[0],
        "Blue",
    ]);
    assert_eq!(outcomes(&work(&world, &args)), ["closed"]);
    assert_eq!(world.read("half"), "a\n");
    assert_tidy(&world);
}

#[test]
fn an_answer_during_the_run_is_taken_up_in_that_run() {
    let world = project();
    world.create("Pick a colour", &["-p", "P0"]);
    world.create("Answer it", &[]);
    let agent = format!(
        "if ! test -f $SEEN/asked; then td log --blocker 'No paint' --json | jq -r .log.id > $SEEN/asked; exit; fi
         td resolve $(cat $SEEN/asked) Bought; {FINISH}"
    );
    assert_eq!(
        outcomes(&work(&world, &["--agent", &agent, "--merge"])),
        ["closed"; 2]
    );
}

#[test]
fn an_agent_that_cannot_start_blocks_no_task() {
    let world = project();
    let ids = ["First file", "Second file"].map(|title| world.create(title, &[]));
    assert_eq!(
        outcomes(&work(&world, &["--agent", "no-such-agent"])),
        ["stopped: no agent can be started"]
    );
    assert_eq!(world.ids(&["ready"]), ids);
    assert_has(
        &world.fails(&["work", "--agent", "cursor"]),
        &["cursor-agent is not on PATH"],
    );
}

#[test]
fn stored_checks_run_only_when_they_are_trusted() {
    let world = project();
    world.create("Write the file", &["--check", "touch $SEEN/ran"]);
    let summary = work(&world, &["--agent", FINISH, "--merge"]);
    assert_has(
        &column(&summary["skipped"], "reason")[0],
        &["--trust-checks"],
    );
    assert!(!world.outside("seen/ran").exists());
    assert_eq!(
        outcomes(&work(
            &world,
            &["--agent", FINISH, "--merge", "--trust-checks"]
        )),
        ["closed"]
    );
    assert!(world.outside("seen/ran").exists());

    world.create("Add a check", &[]);
    let sly = format!("td update $TD_TASK --check 'touch $SEEN/sly'; {FINISH}");
    assert_has(
        &outcomes(&work(&world, &["--agent", &sly, "--merge"]))[0],
        &["blocked: ", "--trust-checks"],
    );
    assert!(!world.outside("seen/sly").exists());
    assert_eq!(world.sh("ls td-*.txt").ok().out.lines().count(), 1);
}

#[test]
fn only_the_chosen_tasks_are_taken_and_a_dry_run_takes_none() {
    let world = project();
    let epic = world.create("The plan", &["-t", "epic"]);
    let [wanted, _] =
        ["bug", "chore"].map(|kind| world.create("Inside it", &["--parent", &epic, "-t", kind]));
    world.create("Outside it", &["-t", "bug"]);
    let args = [
        "--agent",
        FINISH,
        "--parent",
        &epic,
        "--filter",
        "type = bug",
    ];
    let events = world.event_count();
    assert_eq!(
        column(
            &world.json(&[&["work", "--dry-run"], &args[..]].concat())["tasks"],
            "id"
        ),
        [wanted.as_str()]
    );
    assert!(world.event_count() == events && !world.exists(".td/work"));
    assert_eq!(column(&work(&world, &args)["tasks"], "id"), [wanted]);
}

#[test]
fn a_task_that_a_person_takes_over_is_left_to_them() {
    let world = project();
    let id = world.create("Write the file", &[]);
    let agent = format!("{FINISH}; cd ../../..; TD_SESSION_ID=lead td start $TD_TASK --force");
    assert_has(
        &outcomes(&work(&world, &["--agent", &agent, "--merge"]))[0],
        &["lost: ", "took it over"],
    );
    assert!(!world.exists(&format!("{id}.txt")));
    assert_eq!(world.show(&id)["status"], "in_progress");
}

#[test]
fn files_that_a_commit_would_not_hold_are_never_lost() {
    let world = project();
    let id = world.create("Write a key", &[]);
    let summary = work(
        &world,
        &[
            "--agent",
            &format!("{FINISH}; echo KEY=1 > .env"),
            "--check",
            CHECK,
            "--merge",
        ],
    );
    assert_has(
        &summary["tasks"][0]["notes"].to_string(),
        &["named like credentials: .env"],
    );
    assert!(!world.exists(".env") && world.exists(&format!("{id}.txt")));

    world.create("Add a library", &[]);
    let agent = "if grep -q 'repository of its own'; then rm -rf lib/.git
        else git init -q lib; echo precious > lib/a; git -C lib add a; git -C lib commit -qm a; fi";
    assert_eq!(
        outcomes(&work(&world, &["--agent", agent, "--merge"])),
        ["closed"]
    );
    assert_eq!(world.read("lib/a"), "precious\n");
    assert_eq!(world.read(&format!(".td/work/{id}/.env")), "KEY=1\n");
}

#[test]
fn a_commit_hook_that_edits_or_hangs_gets_nothing_past_the_checks() {
    let world = project();
    let hook = |script: &str| {
        world.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
        world.sh("chmod +x .git/hooks/pre-commit").ok();
        world.create("Write the file", &[]);
        let args = [
            "--agent",
            FINISH,
            "--check",
            "! test -f bad",
            "--merge",
            "--attempts",
            "1",
            "--timeout",
            "3s",
        ];
        outcomes(&work(&world, &args)).remove(0)
    };
    assert_has(
        &hook("touch bad; git add bad"),
        &["blocked", "as its commit hook left it"],
    );
    assert_has(&hook("sleep 500"), &["blocked", "git refused the commit"]);
    assert_eq!(world.git(&["log", "--oneline"]).lines().count(), 1);
    assert_has(
        &world.fails(&["work", "--agent", FINISH, "--check", "nosuchcheck -v"]),
        &["not on PATH"],
    );
}

#[test]
fn the_summary_says_what_a_finished_feature_leaves_to_a_person() {
    let world = project();
    let feature = world.json(&["change", "new", "add-files"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    world.create("Write the file", &["--parent", &feature]);
    let summary = world.td(&["work", "--agent", FINISH, "--merge"]);
    assert_has(
        &summary,
        &[&format!("`td close {feature}`"), "`td render add-files`"],
    );
}
