//! Work that has no task.

use serde_json::json;

use super::conversation::{Conversation, REQUEST, assert_no_hook_failed, project};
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
    agent.run("td close");
    agent.run("ls");
    assert_eq!(agent.shell.json(&["current"])["focused"], json!(null));
    agent.prompt("Now print the currency");
    agent.write("currency.py", "EUR\n");
    let page = world.td(&["context", &agent.work()]);
    assert_has(&page, &["] Now print the currency", REQUEST, "currency.py"]);
    assert_lacks(&world.td(&["context", &id]), &["currency"]);
}
