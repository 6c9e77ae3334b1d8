use serde_json::json;

use super::finished;
use crate::sync::{clone, project, sync_all};
use crate::world::{World, assert_has, assert_lacks, column};

const COMMIT: &str = "git add -A; git commit -qm";
const FORGET: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

fn with_list(world: World) -> World {
    world
        .sh(&format!("seq -f 'line %g' 40 > list; {COMMIT} Files"))
        .ok();
    world
}

/// A closed task on a branch and in a worktree of this name, which has added `count` lines after line `at`.
fn on_branch(world: &World, name: &str, at: usize, count: usize) -> String {
    let script = format!(
        "seq -f '{name} wrote %g' {count} | sed -i '{at}r /dev/stdin' list; {COMMIT} '{name} work'
         td log --decision '{name} chose this'"
    );
    finished(
        &world.worktree(name).as_agent(name),
        &format!("The work of {name}"),
        &script,
    )
}

fn remove(world: &World, name: &str) {
    world
        .sh(&format!(
            "git worktree remove --force ../{name}; git branch -qD {name}; {FORGET}"
        ))
        .ok();
}

/// For the line that holds `text`: each task with its link, and a question mark where it is not certain.
#[track_caller]
fn writers(world: &World, file: &str, text: &str) -> Vec<String> {
    let line = 1 + world
        .read(file)
        .lines()
        .position(|line| line.trim() == text)
        .unwrap();
    let answer = world.json(&["why", &format!("{file}:{line}")]);
    let writer = |task: &serde_json::Value| {
        let doubt = if task["certain"] == true { "" } else { "?" };
        format!(
            "{} {}{doubt}",
            task["id"].as_str().unwrap(),
            task["link"].as_str().unwrap()
        )
    };
    answer["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(writer)
        .collect()
}

#[test]
fn a_line_leads_to_its_tasks_decisions_dead_ends_and_rulings() {
    let world = with_list(World::new());
    let script = format!(
        "sed -i '5s/.*/five/' list; {COMMIT} Work; td log --tried 'Digits confused it'
         td log --decision 'Spell it out' --supersedes $(td log --decision 'Use numerals' --json | jq -r .log.id)
         td resolve $(td log --question 'In English?' --json | jq -r .log.id) 'Yes, always'"
    );
    let id = finished(&world, "Name the number", &script);
    let sha = world.git(&["rev-parse", "--short", "HEAD"]);
    for target in [
        "list:5",
        "list:5:2",
        "list:4-6",
        "list",
        "./list",
        "HEAD",
        sha.trim(),
    ] {
        let text = world.td(&["why", target]);
        assert_has(
            &text,
            &[
                &id,
                "Spell it out",
                "Digits confused it",
                "Ruling: Yes, always",
            ],
        );
        assert_has(&text, &["SUPERSEDED:\n    - Use numerals"]);
    }
    let whole = world.json(&["why", "list"]);
    assert_eq!(whole["tasks"][0]["lines"], json!([[5, 5]]));
    assert_eq!(whole["unknown_lines"], json!([[1, 4], [6, 40]]));
    assert_eq!(
        column(&whole["tasks"][0]["decisions"], "message"),
        ["Spell it out"]
    );
    for target in ["list:6", "HEAD~1"] {
        let text = world.td(&["why", target]);
        assert_has(&text, &["No task is known"]);
        assert_lacks(&text, &[&id]);
    }

    world
        .sh(&format!("mkdir src; git mv list src/moved; {COMMIT} Move"))
        .ok();
    world
        .sh(&format!("sed -i 's/^/  /' src/moved; {COMMIT} Indent"))
        .ok();
    assert_eq!(
        writers(&world.at("src"), "moved", "five"),
        [format!("{id} commit")]
    );
}

#[test]
fn a_squash_of_two_tasks_gives_each_its_own_lines() {
    let world = with_list(World::new());
    let (small, large) = (
        on_branch(&world, "ann", 5, 2),
        on_branch(&world, "bob", 30, 20),
    );
    let squash = "git merge -q --squash ann; git commit -qm One; git merge -q --squash bob
        echo 'by hand' >> list; git add -A; git commit -q --amend -m 'Two things'";
    world.sh(squash).ok();
    assert_eq!(
        writers(&world, "list", "ann wrote 1"),
        [format!("{small} squash")]
    );
    assert_eq!(
        writers(&world, "list", "bob wrote 1"),
        [format!("{large} squash")]
    );
    assert_eq!(writers(&world, "list", "by hand"), [""; 0]);
    let mut both = column(&world.json(&["why", "HEAD"])["tasks"], "id");
    both.retain(|id| [&small, &large].contains(&id));
    assert_eq!(both.len(), 2);

    // Without the large task's own commits, only a sample of its lines is known.
    remove(&world, "ann");
    remove(&world, "bob");
    assert_eq!(
        writers(&world, "list", "ann wrote 1"),
        [format!("{small} squash")]
    );
    assert_eq!(
        writers(&world, "list", "by hand"),
        [format!("{large} squash?")]
    );
    assert_has(
        &world.td(&["why", "list"]),
        &["td cannot tell whether it wrote"],
    );
}

#[test]
fn a_rebase_a_merge_and_a_rename_before_the_squash_are_followed() {
    let world = with_list(World::new());
    let [picked, merged, late] =
        [("ann", 5), ("bob", 15), ("cat", 30)].map(|(name, at)| on_branch(&world, name, at, 3));
    world
        .sh(&format!(
            "echo top > other; {COMMIT} Other; git cherry-pick ann; git merge -q --no-edit bob"
        ))
        .ok();
    assert_eq!(
        column(&world.json(&["why", "HEAD"])["tasks"], "id"),
        [merged.as_str()]
    );
    world
        .sh(&format!(
            "git mv list moved; {COMMIT} Move; git merge -q --squash cat; {COMMIT} Late"
        ))
        .ok();
    remove(&world, "ann");
    remove(&world, "cat");
    assert_eq!(
        writers(&world, "moved", "ann wrote 2"),
        [format!("{picked} copy")]
    );
    assert_eq!(
        writers(&world, "moved", "bob wrote 2"),
        [format!("{merged} commit")]
    );
    assert_eq!(
        writers(&world, "moved", "cat wrote 2"),
        [format!("{late} squash")]
    );
}

#[test]
fn a_clone_that_never_had_the_branch_knows_the_squash_and_a_shallow_one_does_not_guess() {
    let here = with_list(project());
    let id = on_branch(&here, "ann", 5, 20);
    here.sh("git merge -q --squash ann; git commit -qm Squash; git push -q origin main")
        .ok();
    let there = clone(&here, "there");
    there.git(&["fetch", "-q", "--unshallow"]);
    sync_all(&[&here, &there]);
    assert_eq!(
        writers(&there, "list", "ann wrote 1"),
        [format!("{id} squash")]
    );
    there.sh("git fetch -q --depth 1 origin main").ok();
    assert_eq!(writers(&there, "list", "line 1"), [""; 0]);
    assert_has(&there.run(&["why", "list:1"]).ok().err, &["--unshallow"]);
}

#[test]
fn a_message_names_its_task_and_nothing_else_is_taken_for_one() {
    let world = with_list(World::new());
    let [named, cause] = ["Named work", "The cause"].map(|title| world.create(title, &[]));
    let add = |line: &str, message: &str| {
        world
            .sh(&format!("echo '{line}' >> list; {COMMIT} '{message}'"))
            .ok()
    };
    add("first", &format!("Do it ({named})"));
    add(
        "second",
        &format!("Mend what {cause} broke\n\nTask: {named}"),
    );
    add("third", "Refers to td-000000, which is no task");
    assert_eq!(
        writers(&world, "list", "first"),
        [format!("{named} message")]
    );
    assert_eq!(
        writers(&world, "list", "second"),
        [format!("{named} message")]
    );
    assert_eq!(writers(&world, "list", "third"), [""; 0]);

    // A task that changed the file elsewhere, one that was never merged, and one that put a version back.
    on_branch(&world, "ann", 5, 3);
    add("fourth", "By hand");
    finished(
        &world,
        "Take it out",
        &format!("sed -i /fourth/d list; {COMMIT} Out"),
    );
    assert_eq!(writers(&world, "list", "third"), [""; 0]);
    assert_eq!(world.json(&["why", "HEAD~1"])["tasks"], json!([]));
}

#[test]
fn work_in_progress_is_known_before_anything_has_recorded_it() {
    let world = with_list(World::new());
    let id = world.create("Under way", &[]);
    world.write("stray", "before the claim\n");
    std::thread::sleep(std::time::Duration::from_millis(20));
    world
        .sh(&format!(
            "td start {id}; echo done >> list; git commit -qam Work; echo dirty | tee -a list > new"
        ))
        .ok();
    assert_eq!(writers(&world, "list", "done"), [format!("{id} commit")]);
    assert_eq!(
        writers(&world, "list", "dirty"),
        [format!("{id} uncommitted")]
    );
    assert_eq!(
        writers(&world, "new", "dirty"),
        [format!("{id} uncommitted")]
    );
    assert_has(
        &world.td(&["why", "stray"]),
        &["No task is known for line 1 of stray (not committed)"],
    );
}

#[test]
fn a_bad_target_is_refused_with_its_cause() {
    let world = with_list(World::new());
    world.write("src/a b: é.rs", "one\n");
    world.commit("Odd name");
    assert_has(
        &world.td(&["why", "src/a b: é.rs:1"]),
        &["No task is known for line 1"],
    );
    for (target, cause) in [
        ("list:41", "last line is 40"),
        ("list:0", "not a line"),
        ("list:x", "not a line"),
        ("src", "is a folder"),
        ("nowhere:3", "neither a file here nor a commit"),
        ("/etc/passwd", "outside the repository"),
    ] {
        assert_has(&world.fails(&["why", target]), &[cause]);
    }
}

#[test]
fn a_commit_between_two_claims_a_rename_and_a_mere_mention_are_not_the_tasks_work() {
    let world = with_list(World::new());
    let research = world.create("Find out", &["--minor"]);
    let script = format!(
        "printf 'one\\ntwo\\n' > own; {COMMIT} 'As {research} advised'; td handoff Half
         echo stranger >> list; {COMMIT} 'By hand'; td resume"
    );
    let id = finished(&world, "Some work", &script);
    world.td(&["close", &research]);
    assert_eq!(writers(&world, "list", "stranger"), [""; 0]);
    assert_eq!(writers(&world, "own", "one"), [format!("{id} commit")]);
    world.sh(&format!("git mv own moved; {COMMIT} Move")).ok();
    assert_eq!(world.json(&["why", "HEAD"])["tasks"], json!([]));
    assert_has(&world.td(&["recall", "--file", "moved"]), &[&id]);
}

#[test]
fn a_squash_keeps_blank_lines_with_their_task_and_one_common_line_proves_nothing() {
    let world = with_list(World::new());
    let on_side = |name: &str, lines: &str| {
        let script = format!("printf '{lines}' >> list; {COMMIT} '{name} work'");
        finished(&world.worktree(name).as_agent(name), "Some work", &script)
    };
    let (id, _abandoned) = (
        on_side("ann", "first\\n\\nsecond\\n"),
        on_side("bob", "import os\\n"),
    );
    world
        .sh(&format!(
            "git merge -q --squash ann; sed -i '1s/.*/top/' list; {COMMIT} Squash"
        ))
        .ok();
    let answer = world.json(&["why", "list"]);
    assert_eq!(
        (&answer["tasks"][0]["id"], &answer["tasks"][0]["lines"]),
        (&json!(id), &json!([[41, 43]]))
    );
    world
        .sh(&format!(
            "(echo 'import os'; seq 9) >> list; {COMMIT} 'By hand'"
        ))
        .ok();
    assert_eq!(writers(&world, "list", "import os"), [""; 0]);
}
