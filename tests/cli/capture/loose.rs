//! Work that has no task.

use serde_json::json;

use super::conversation::{Conversation, REQUEST, assert_no_hook_failed, project};
use crate::callers::{Agent, hook_with};
use crate::world::{World, assert_has, assert_lacks, column};

fn is_offered(world: &World) -> bool {
    world
        .as_agent("visitor")
        .td(&["usage"])
        .contains("Fix the rounding")
}

#[test]
fn it_is_offered_but_in_no_list_until_it_is_made_a_task() {
    let world = project();
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.write("total.py", "half\n");
    let id = agent.work();
    agent.shell.td(&["check-handoff"]);
    agent.end();
    for words in [
        &["list", "--all"][..],
        &["ready"],
        &["deleted"],
        &["export", "--all"],
        &["search", "rounding"],
        &["search", "without"],
        &["search", &id],
        &["query", "status != closed"],
    ] {
        assert_eq!(world.json(words), json!([]), "{words:?}");
    }
    assert_eq!(world.json(&["info"])["issues"]["total"], 0);
    assert_has(
        &world.worktree("other").as_agent("visitor").td(&["usage"]),
        &["Fix the rounding", &format!("td resume {id}")],
    );
    world.assert_sound();

    world.td(&["update", &id, "--priority", "P1"]);
    assert_eq!(column(&world.json(&["ready"]), "title"), [REQUEST]);
    assert_eq!(world.show(&id)["captured"]["request"], REQUEST);
    world.assert_sound();
}

#[test]
fn a_conversation_that_changes_nothing_leaves_nothing() {
    let world = project();
    world.write("total.py", "the user's own edit\n");
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run("cat total.py; exit 1");
    agent.hook(
        "Stop",
        json!({ "last_assistant_message": "It looks right." }),
    );
    world.write("notes.txt", "typed between two turns\n");
    agent.prompt("And now?");
    agent.run("ls");
    agent.end();
    assert_eq!(world.event_count(), 0);
    assert_has(&world.fails(&["resume"]), &["not_found"]);
    assert!(!super::privacy::store_holds(&world, "rounding"));
    assert_no_hook_failed(&world);
}

#[test]
fn it_joins_the_task_that_its_conversation_starts() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run("echo half > total.py; git commit -qam Half; echo more > more.py");
    let loose = agent.work();
    agent.run("td log --decision 'Use Decimal, since floats drift'");
    agent.run(&format!("td start {id}"));
    assert_eq!(agent.work(), id);
    assert_eq!(world.show(&loose)["status"], "closed");
    world.git(&["worktree", "add", "-q", "--detach", "../next", "HEAD~"]);
    let next = world.at(world.outside("next")).as_agent("next");
    assert_has(
        &next.td(&["resume", "--force"]),
        &[&id, REQUEST, "Use Decimal"],
    );
    assert_eq!(
        [next.read("total.py"), next.read("more.py")],
        ["half\n", "more\n"]
    );
}

#[test]
fn it_goes_away_when_its_work_is_settled_and_its_conversation_is_over() {
    // What is done to the work, whether a hook sees that, and whether the work is then still wanted.
    for (script, is_seen, stays) in [
        ("git add total.py new.py; git commit -qm Done", true, false),
        ("git checkout -q total.py; rm new.py", true, false),
        (
            "echo tweak >> new.py; git add total.py new.py; git commit -qm Done",
            false,
            false,
        ),
        ("git checkout -q total.py; rm new.py", false, false),
        ("git commit -qm Half total.py", false, true),
        ("git stash -uq", false, true),
        ("true", true, true),
    ] {
        let world = project();
        world.write("mine.txt", "dirty all along\n");
        let agent = Conversation::begin(&world, "first", REQUEST);
        agent.write("total.py", "half\n");
        agent.run("echo new > new.py");
        let id = agent.work();
        if is_seen {
            agent.run(script);
        }
        assert!(is_offered(&world), "{script}");
        agent.end();
        if !is_seen {
            world.sh(script).ok();
        }
        assert_eq!(is_offered(&world), stays, "{script}");
        Conversation::begin(&world, "second", "Something else").end();
        assert_eq!(world.show(&id)["status"] != "closed", stays, "{script}");
        assert_eq!(world.show(&id).get("captured").is_some(), stays, "{script}");
        assert_no_hook_failed(&world);
    }
}

#[test]
fn it_outlives_its_worktree() {
    let world = project();
    let side = world.worktree("side");
    let agent = Conversation::begin(&side, "first", REQUEST);
    agent.write("total.py", "half\n");
    agent.end();
    world.git(&["worktree", "remove", "--force", side.dir.to_str().unwrap()]);
    assert_has(&world.as_agent("next").td(&["resume"]), &[REQUEST]);
    assert_eq!(world.read("total.py"), "half\n");
}

#[test]
fn what_is_done_after_a_task_is_closed_is_new_work() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run(&format!("td start {id}"));
    agent.write("total.py", "whole\n");
    agent.say("Rounding is done.");
    agent.run("td close");
    agent.run("ls");
    assert_eq!(agent.shell.json(&["current"])["focused"], json!(null));
    agent.prompt("Now print the currency");
    agent.write("currency.py", "EUR\n");
    let page = world.td(&["context", &agent.work()]);
    assert_has(
        &page,
        &[
            "] Now print the currency",
            "did other work before",
            REQUEST,
            "currency.py",
        ],
    );
    assert_lacks(&page, &["Rounding is done"]);
    assert_lacks(&world.td(&["context", &id]), &["currency"]);
}

/// Runs these commands as a harness's tools, and then kills it.
fn kill_after(world: &World, commands: &[&str], ends_turn: bool) {
    let mut agent = Agent::start(world, "claude");
    let hook = |event, payload| hook_with("claude", "first", event, payload);
    agent.run(&hook("SessionStart", json!({})));
    agent.run(&hook("UserPromptSubmit", json!({ "prompt": REQUEST })));
    for command in commands {
        agent.run(command);
        let payload = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        agent.run(&hook("PostToolUse", payload));
    }
    if ends_turn {
        agent.run(&hook("Stop", json!({})));
    }
}

const EDIT: &str = "echo half > total.py; echo new > new.py";
const COMMIT: &str = "git add total.py new.py; git commit -qm Half";

#[test]
fn a_killed_agents_work_is_offered_once_and_is_not_ready() {
    let world = project();
    kill_after(&world, &[EDIT], false);
    let next = world.as_agent("next");
    assert_eq!(next.json(&["ready"]), json!([]));
    assert_eq!(next.td(&["usage"]).matches("Fix the rounding").count(), 1);
    assert_has(&next.td(&["resume"]), &[REQUEST]);
}

#[test]
fn a_worktree_with_work_of_its_own_is_told_of_what_was_left_in_another() {
    let world = project();
    let id = world.create("Begun here", &[]);
    world.td(&["start", &id]);
    world.td(&["handoff", "--remaining", "All"]);
    let next = world.as_agent("next");
    assert_lacks(&next.td(&["usage"]), &["other worktrees"]);

    kill_after(&world.worktree("side"), &[EDIT], false);
    let briefing = next.td(&["usage"]);
    let (_, left) = briefing.split_once("(td resume ID): ").expect(&briefing);
    let left = left.lines().next().unwrap();
    assert_has(&next.td(&["resume", left]), &[REQUEST]);
}

#[test]
fn after_a_kill_it_goes_only_when_the_work_was_finished() {
    // The agent's commands, whether its turn ended, what was done afterwards, and whether the work is still wanted.
    for (commands, ends_turn, afterwards, stays) in [
        (&[EDIT, COMMIT][..], false, "true", true),
        (&[EDIT, COMMIT], true, "true", false),
        (
            &["echo half > total.py; git commit -qam Half"],
            false,
            "true",
            true,
        ),
        (&[EDIT], false, COMMIT, false),
        (&[EDIT], false, "git commit -qam Half; rm new.py", true),
    ] {
        let world = project();
        kill_after(&world, commands, ends_turn);
        world.sh(afterwards).ok();
        assert_eq!(is_offered(&world), stays, "{commands:?} {afterwards}");
    }
}

#[test]
fn committed_work_stays_after_a_limit_or_a_handoff_until_someone_finishes_it() {
    for is_limited in [true, false] {
        let world = project();
        let agent = Conversation::begin(&world, "first", REQUEST);
        agent.run(EDIT);
        agent.run(COMMIT);
        if is_limited {
            agent.hook("StopFailure", json!({ "error": "rate_limit" }));
        } else {
            agent.run("td handoff --remaining Refunds");
        }
        agent.end();
        assert!(is_offered(&world));
        let next = Conversation::begin(&world, "second", "Go on");
        next.run("td resume; td handoff --done Refunds");
        next.end();
        assert!(!is_offered(&world));
    }
}

#[test]
fn a_new_request_after_a_review_is_new_work() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run(&format!("td start {id}; echo whole > total.py; td review"));
    agent.write("total.py", "whole, and tidy\n");
    assert_eq!(
        world.td(&["checkpoint", "cat", &id, "total.py"]),
        "whole, and tidy\n"
    );
    agent.prompt("Now print the currency");
    agent.run("echo EUR > currency.py");
    agent.end();
    assert_lacks(&world.td(&["context", &id]), &["currency"]);
    let next = world.worktree("next").as_agent("next");
    assert_has(&next.td(&["resume"]), &["] Now print the currency"]);
    assert_eq!(next.read("currency.py"), "EUR\n");
}

#[test]
fn it_does_not_join_a_task_that_is_started_where_its_files_are_not() {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.write("total.py", "half\n");
    let loose = agent.work();
    let said = agent.shell.worktree("side").run(&["start", &id]).ok().err;
    assert_has(&said, &[&format!("td resume {loose}")]);
    let next = world.worktree("next").as_agent("next");
    assert_has(&next.td(&["resume", &loose]), &[REQUEST]);
    assert_eq!(next.read("total.py"), "half\n");
}

#[test]
fn dropping_it_can_be_undone() {
    let world = project();
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.write("total.py", "half\n");
    let id = agent.work();
    agent.end();
    let lead = world.as_agent("lead");
    lead.sh(&format!(
        "td close {id} && td undo && td delete {id} && td restore {id}"
    ))
    .ok();
    assert_has(&lead.td(&["resume"]), &[REQUEST]);
}

#[test]
fn a_change_that_is_committed_by_the_same_command_is_work() {
    let world = project();
    world.git(&["worktree", "add", "-q", "--detach", "../next"]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run(&format!("git checkout -qb side; {EDIT}; {COMMIT}"));
    agent.hook("StopFailure", json!({ "error": "rate_limit" }));
    let next = world.at(world.outside("next")).as_agent("next");
    assert_has(&next.td(&["resume"]), &[REQUEST, "new.py"]);
    assert_eq!(next.read("total.py"), "half\n");
}

#[test]
fn moving_head_or_committing_what_was_found_is_no_work() {
    let world = project();
    world
        .sh(&format!(
            "git checkout -qb side; {EDIT}; {COMMIT}; git checkout -q -"
        ))
        .ok();
    world.write("mine.txt", "the user's own\n");
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run("git merge -q side");
    agent.run("git add mine.txt; git commit -qm Mine");
    agent.run("git checkout -q side");
    assert_eq!(world.event_count(), 0);
    assert_no_hook_failed(&world);
}

#[test]
fn a_conversation_that_goes_on_after_its_record_went_has_its_request_unless_that_was_erased() {
    for is_erased in [false, true] {
        let world = project();
        let agent = Conversation::begin(&world, "first", REQUEST);
        agent.run(EDIT);
        agent.run(COMMIT);
        if is_erased {
            world.td(&["redact", &agent.work(), "--text", "the rounding"]);
        }
        agent.end();
        assert!(!is_offered(&world));
        agent.hook("SessionStart", json!({ "source": "resume" }));
        agent.prompt("Now the refunds");
        agent.write("refunds.py", "half\n");
        let page = world.td(&["context", &agent.work()]);
        assert_has(&page, &["] Now the refunds"]);
        assert_eq!(page.contains("the rounding"), !is_erased, "{page}");
    }
}

#[test]
fn a_new_request_is_not_filed_under_a_task_that_was_rejected_or_taken_over() {
    for (own, others) in [
        ("td review", "td reject ID -m 'No test'"),
        ("td handoff --remaining Refunds", "td resume ID"),
    ] {
        let world = project();
        let id = world.create("Round the totals", &[]);
        let agent = Conversation::begin(&world, "first", REQUEST);
        agent.run(&format!("td start {id}"));
        agent.write("total.py", "half\n");
        agent.run(own);
        world
            .worktree("other")
            .as_agent("other")
            .sh(&others.replace("ID", &id))
            .ok();
        agent.prompt("Now print the currency");
        agent.write("currency.py", "EUR\n");
        agent.end();
        assert_lacks(&world.td(&["context", &id]), &["currency", "heads"]);
        assert_has(
            &world.as_agent("next").td(&["resume"]),
            &["] Now print the currency"],
        );
    }
}
