//! A worktree that is also used for other branches and other tasks.

use serde_json::json;

use super::{at_work, project};
use crate::world::{World, assert_has, assert_lacks};

/// The main checkout, on the branch `work` with the task started.
fn on_a_branch() -> (World, String) {
    let (main, id) = project();
    main.sh("git checkout -qb theirs; echo x > theirs; git add -A; git commit -qm Theirs")
        .ok();
    main.sh(&format!("git checkout -qb work main; td start {id}"))
        .ok();
    (main, id)
}

#[track_caller]
fn successor(main: &World, id: &str) -> (World, String) {
    main.git(&["worktree", "add", "-q", "-b", "next", "../next", "main"]);
    let next = main.at(main.outside("next")).as_agent("bob");
    let page = next.td(&["resume", id, "--force"]);
    (next, page)
}

#[test]
fn a_commit_and_a_switch_in_one_tool_keep_the_commit() {
    for earlier in ["true", "git add -A; git commit -qm First"] {
        let (main, id) = on_a_branch();
        main.tool(&format!("echo 1 > a.py; {earlier}"));
        main.tool("echo 2 > a.py; git add -A; git commit -qm Work; git checkout -q main");
        main.td(&["handoff", "It is on its branch"]);
        let (next, page) = successor(&main, &id);
        assert_eq!(
            (next.read("a.py"), next.status()),
            ("2\n".into(), String::new())
        );
        assert_lacks(&page, &["INCOMPLETE"]);
    }
}

#[test]
fn a_look_at_a_colleagues_branch_does_not_make_it_the_work() {
    for first in ["true", "echo 1 > a.py"] {
        let (main, id) = on_a_branch();
        [
            first,
            "git checkout -q theirs",
            "git checkout -q work",
            "echo 2 > a.py",
        ]
        .into_iter()
        .for_each(|tool| main.tool(tool));
        let (next, page) = successor(&main, &id);
        assert_eq!(
            (next.status(), next.exists("theirs")),
            ("?? a.py\n".into(), false)
        );
        assert_lacks(&page, &["INCOMPLETE"]);
    }
}

#[test]
fn work_on_another_branch_is_a_second_head_that_does_not_win() {
    let (main, id) = on_a_branch();
    main.tool("echo 1 > a.py; git add -A; git commit -qm Work");
    main.tool("git checkout -qb hotfix main; echo fix >> other");
    main.tool("git commit -qam Hotfix");
    main.tool("git checkout -q work");
    main.tool("echo 2 > a.py");
    let (next, page) = successor(&main, &id);
    assert_eq!(next.read("a.py") + &next.read("other"), "2\nbase\n");
    assert_has(&page, &["two heads", "on hotfix"]);
    assert_eq!(
        main.json(&["conflicts"])[0]["heads"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn work_that_is_moved_to_another_branch_stays_one_head() {
    let (main, id) = on_a_branch();
    main.tool("echo 1 > a.py; git add -A; git commit -qm Work");
    main.tool("git checkout -qb again main");
    main.tool("git cherry-pick -x work");
    main.tool("echo 2 > a.py");
    assert_eq!(
        (
            successor(&main, &id).0.read("a.py"),
            main.json(&["conflicts"])
        ),
        ("2\n".into(), json!([]))
    );
}

#[test]
fn another_tasks_commit_in_the_carrier_is_not_newer_work() {
    let (main, id) = project();
    main.sh(&format!(
        "td start {id}; sed -i 's/^line 1$/one/' list; td handoff Half; git stash -q"
    ))
    .ok();
    let urgent = main.create("Urgent", &[]);
    main.as_agent("bob")
        .sh(&format!(
            "td start {urgent}; sed -i 's/^line 40$/fix/' list; git commit -qam Fix; td close"
        ))
        .ok();
    main.td(&["handoff", &id, "One more thought"]);
    main.as_agent("carol").td(&["resume", &id]);
    assert_has(&main.read("list"), &["one\n", "fix\n"]);
}

#[test]
fn the_edits_that_an_earlier_task_left_are_named() {
    let (main, first, id) = at_work();
    let later = main.create("Later", &[]);
    let script =
        format!("echo 1 > a.py; td handoff Half; td start {later}; echo 2 > b.py; td handoff Too");
    assert_has(&first.sh(&script).ok().err, &["shares this worktree", &id]);
    assert_has(
        &main.successor("bob", &later).1,
        &[&format!("worktree shared with {id}")],
    );
}

#[test]
fn a_holder_who_moves_to_a_new_worktree_is_saved_there() {
    for is_stray_older in [true, false] {
        let (main, id) = project();
        let (stray, start) = ("echo stray > notes", format!("td start {id}"));
        main.tool(&if is_stray_older {
            format!("{stray}; {start}")
        } else {
            format!("{start}; sleep 0.05; {stray}")
        });
        let moved = main.worktree("moved");
        moved.tool("echo work > a.py");
        moved.td(&["review"]);
        assert_eq!(
            main.td(&["conflicts"]).contains("two heads"),
            !is_stray_older
        );
        if is_stray_older {
            main.td(&["resume", &id]);
            assert_eq!(main.status(), "?? a.py\n?? notes\n");
        }
    }
}
