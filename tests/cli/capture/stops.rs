//! Limits, failures, and a conversation that goes on after them.

use serde_json::json;

use super::conversation::{Conversation, REQUEST, assert_no_hook_failed, project};
use crate::world::{World, assert_has};

fn at_work() -> (World, Conversation, String) {
    let world = project();
    let id = world.create("Round the totals", &[]);
    let agent = Conversation::begin(&world, "first", REQUEST);
    agent.run(&format!("td start {id}"));
    agent.write("total.py", "half\n");
    (world, agent, id)
}

fn is_held(world: &World, id: &str) -> bool {
    world.show(id).get("holder_session").is_some()
}

#[test]
fn a_rate_limit_is_a_handoff_and_the_task_comes_back() {
    let (world, agent, id) = at_work();
    world.write("unseen.py", "made by no tool\n");
    for _ in 0..2 {
        agent.hook("StopFailure", json!({ "error": "rate_limit" }));
    }
    let task = world.show(&id);
    assert_eq!(task["handoffs"].as_array().unwrap().len(), 1);
    assert_eq!(task["handoff"]["automatic"], true);
    assert_has(task["handoff"]["note"].as_str().unwrap(), &["rate_limit"]);
    assert!(!is_held(&world, &id));
    assert_eq!(
        world.td(&["checkpoint", "cat", &id, "unseen.py"]),
        "made by no tool\n"
    );
    agent.prompt("Try again");
    assert!(is_held(&world, &id));
    assert_no_hook_failed(&world);
}

#[test]
fn a_task_that_another_took_up_is_not_taken_back() {
    let (world, agent, id) = at_work();
    agent.hook("StopFailure", json!({ "error": "overloaded" }));
    let next = world.worktree("next").as_agent("next");
    next.td(&["resume"]);
    next.td(&["handoff", "--remaining", "Refunds"]);
    assert_has(&agent.prompt("Try again"), &[&id, "no longer yours"]);
    assert!(!is_held(&world, &id));
}

#[test]
fn a_failure_that_only_the_transcript_has_frees_the_task_for_a_successor() {
    let (world, agent, id) = at_work();
    let next = world.as_agent("next");
    next.fails(&["resume", &id]);
    let message =
        json!({ "role": "assistant", "content": [{ "type": "text", "text": "API Error: 429" }] });
    agent.append(format!("{}\n", json!({ "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "message": message })));
    assert_has(&next.td(&["resume", &id]), &["rate_limit"]);
    assert_eq!(
        world.show(&id)["handoff"]["session"],
        agent.shell.json(&["whoami"])["session"]
    );
}

#[test]
fn a_continued_conversation_takes_its_task_back_but_a_late_hook_does_not() {
    let (world, agent, id) = at_work();
    agent.end();
    agent.run("true");
    assert!(!is_held(&world, &id));
    assert_has(
        &agent.hook("SessionStart", json!({ "source": "resume" })),
        &["YOUR TASK", REQUEST],
    );
    assert!(is_held(&world, &id));
    agent.run("td handoff --remaining Refunds");
    agent.end();
    agent.hook("SessionStart", json!({ "source": "resume" }));
    assert!(!is_held(&world, &id));
}

#[test]
fn a_full_context_is_asked_once_to_hand_off() {
    let (_world, agent, _) = at_work();
    agent.answer("Reading.", 120_000);
    assert_eq!(agent.run("true"), "");
    agent.answer("Still reading.", 180_000);
    assert_has(&agent.run("true"), &["90%", "td handoff"]);
    agent.answer("And more.", 190_000);
    assert_eq!(agent.run("true"), "");
}

#[test]
fn a_subagents_failure_does_not_stop_its_parent() {
    let (world, agent, id) = at_work();
    agent.hook(
        "StopFailure",
        json!({ "error": "overloaded", "agent_id": "a1", "agent_type": "Explore" }),
    );
    agent.hook("Stop", json!({}));
    assert!(is_held(&world, &id));
    assert_eq!(world.show(&id)["handoff"], json!(null));
}
