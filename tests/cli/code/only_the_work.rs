//! Nothing but the work comes back, and nothing replaces it unseen.

use serde_json::json;

use super::{at_work, clone, project};
use crate::world::{assert_has, assert_lacks, column};

#[test]
fn what_a_hook_saw_committed_or_discarded_stays_so() {
    for (undo, list_has) in [
        (
            "sed -i s/draft/final/ list; rm debug.py; git commit -qam Final",
            "final",
        ),
        ("git checkout -q .; git clean -fdq", "line 5\n"),
        ("git stash -qu", "line 5\n"),
        ("git reset -q --hard main; rm debug.py", "line 5\n"),
    ] {
        let (main, first, id) = at_work();
        first
            .tool("git commit -q --allow-empty -m Start; sed -i 's/^line 5$/draft/' list; echo x > debug.py");
        let (second, _) = main.successor("bob", &id);
        second.tool(undo);
        for (world, agent) in [
            (&second, "carol"),
            (&main.worktree("third"), "dave"),
            (&first, "erin"),
        ] {
            world.as_agent(agent).td(&["resume", &id, "--force"]);
            assert_eq!(world.status(), "", "{undo}, for {agent}");
            assert_has(&world.read("list"), &[list_has]);
        }
    }
}

#[test]
fn an_amended_commit_replaces_the_one_that_a_worktree_has() {
    let (main, first, id) = at_work();
    first.tool("echo v1 > a.py; echo x > debug.py; git add -A; git commit -qm Work");
    let (second, _) = main.successor("bob", &id);
    second.tool("echo v2 > a.py; git rm -q debug.py; git commit -qa --amend -m Work");
    first.td(&["resume", &id, "--force"]);
    assert_eq!(
        (first.read("a.py"), first.exists("debug.py")),
        ("v2\n".into(), false)
    );
}

#[test]
fn late_hooks_and_bystanders_leave_the_work_alone() {
    let (main, first, id) = at_work();
    first.sh("echo v1 > a.py; td handoff --remaining x").ok();
    let (second, _) = main.successor("bob", &id);
    second.tool("echo v2 > a.py");
    main.write("a.py", "junk\n");
    main.as_agent("bob").hook("Stop");
    assert_has(
        &main
            .as_agent("lead")
            .run(&["handoff", &id, "Had a look"])
            .ok()
            .err,
        &["no file was saved"],
    );
    first.hook("Stop");
    first.td(&["handoff", &id, "One more thought"]);
    first.hook("SessionEnd");
    second.sh("td handoff --remaining y; git clean -fdq").ok();
    second.hook("SessionEnd");
    let (third, page) = main.successor("carol", &id);
    assert_eq!(third.read("a.py"), "v2\n");
    assert_lacks(&page, &["INCOMPLETE"]);
}

#[test]
fn looking_at_another_branch_discards_nothing() {
    let (main, id) = project();
    main.td(&["start", &id]);
    main.tool(
        "git checkout -qb work; echo lib > lib.py; git add -A; git commit -qm Lib; echo x > notes",
    );
    main.tool("git checkout -q main");
    assert_eq!(main.successor("bob", &id).0.read("lib.py"), "lib\n");
}

#[test]
fn in_the_carrier_newer_work_stays_and_wiped_work_returns() {
    let (main, first, id) = at_work();
    first.tool("sed -i 's/^line 5$/five/' list; echo draft | tee edited committed");
    main.sh("sed -i 's/^line 30$/thirty/' list; git commit -qam Thirty")
        .ok();
    first
        .sh("git stash -q; git merge -q main; echo newer | tee edited committed")
        .ok();
    first.sh("git add committed; git commit -qm Newer").ok();
    assert_has(
        &first.as_agent("bob").td(&["resume", &id, "--force"]),
        &["and kept: committed, edited"],
    );
    assert_has(&first.read("list"), &["five", "thirty"]);
    let (next, _) = main.successor("carol", &id);
    assert_eq!(
        next.read("edited") + &next.read("committed"),
        "newer\nnewer\n"
    );
}

#[test]
fn other_local_edits_are_never_overwritten_nor_taken_for_the_work() {
    let (main, first, id) = at_work();
    first.tool("sed -i 's/^line 5$/five/' list");
    let second = main.worktree("second").as_agent("bob");
    second.sh("echo 'five' >> list; echo mine > notes").ok();
    assert_has(
        &second.fails(&["resume", &id, "--force"]),
        &["in the way", "list"],
    );
    second.git(&["checkout", "list"]);
    second.td(&["resume", &id, "--force"]);
    first
        .sh(&format!(
            "td resume {id} --force; echo v2 > a.py; td handoff Over"
        ))
        .ok();
    second.td(&["resume", &id]);
    assert_eq!(second.read("notes") + &second.read("a.py"), "mine\nv2\n");
}

#[test]
fn a_forced_restore_gives_the_saved_bytes_and_they_become_the_work() {
    for wreck in ["", "git commit -qam Wrecked"] {
        let (main, first, id) = at_work();
        first
            .sh("echo lib > lib.py; git add -A; git commit -qm Lib; sed -i 's/^line 2$/two/' list")
            .ok();
        let (good, saved) = (first.read("list"), first.json(&["checkpoint"]));
        first.tool(&format!(
            "sed -i 's/^line 25$/wrecked/' list; echo wrecked > lib.py; {wreck}"
        ));
        first.td(&[
            "checkpoint",
            "restore",
            saved["checkpoint"]["id"].as_str().unwrap(),
            "--force",
        ]);
        for world in [first, main.successor("bob", &id).0] {
            assert_eq!(
                (world.read("list"), world.read("lib.py")),
                (good.clone(), "lib\n".into())
            );
        }
    }
}

#[test]
fn starting_without_the_code_says_so_first_and_makes_a_second_head() {
    let (main, first, id) = at_work();
    first
        .sh("echo precious > a.py; td handoff --remaining x")
        .ok();
    main.remove_without_trace("first");
    let second = main.worktree("first").as_agent("bob");
    let said = second.td(&["next", "--start"]);
    assert_has(
        said.lines().next().unwrap(),
        &["WORK ELSEWHERE", &format!("td resume {id}")],
    );
    second.hook("Stop");
    assert_eq!(main.json(&["conflicts"]), json!([]));
    (0..20).for_each(|n| second.tool(&format!("echo {n} > notes")));
    main.td(&["gc"]);
    let heads = column(&main.json(&["conflicts"])[0]["heads"], "id");
    assert_eq!(
        main.td(&["checkpoint", "cat", &heads[1], "a.py"]),
        "precious\n"
    );
    assert_has(
        &second.run(&["verify"]).out,
        &["NOT VERIFIED", "two_heads", &heads[0], &heads[1]],
    );

    second.td(&["checkpoint", "restore", &heads[1]]);
    assert_eq!(main.json(&["conflicts"]), json!([]));
    assert_eq!(
        main.successor("carol", &id).0.status(),
        "?? a.py\n?? notes\n"
    );
}

#[test]
fn rival_heads_of_two_machines_are_shown_until_one_is_chosen() {
    let (main, id) = project();
    let (second, third) = (clone(&main, "second"), clone(&main, "third"));
    crate::sync::sync_all(&[&main, &second]);
    let heads = [(&main, "a.py"), (&second, "b.py")].map(|(world, file)| {
        world.write(file, "x");
        world.json(&["handoff", &id, "Mine"])["checkpoint"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    [&main, &second, &third]
        .iter()
        .for_each(|world| _ = world.td(&["sync", "--checkpoints"]));
    assert_has(
        &third.td(&["conflicts"]),
        &["two heads", &heads[0], &heads[1]],
    );
    let page = third.worktree("look").td(&["resume", &id]);
    assert_has(
        page.lines().next().unwrap(),
        &["INCOMPLETE", &heads[0], &heads[1]],
    );
    third.td(&["conflicts", "choose", &heads[0]]);
    assert_eq!(third.json(&["resume", &id])["complete"], true);
    assert_eq!(third.status(), "?? a.py\n");
}

#[test]
fn undoing_a_checkpoint_leaves_one_head() {
    let (main, first, id) = at_work();
    first
        .sh("echo 1 > a.py; td checkpoint; echo 2 > a.py; td handoff Over; td undo")
        .ok();
    assert_eq!(main.td(&["checkpoint", "cat", &id, "a.py"]), "1\n");
    first.hook("Stop");
    assert_eq!(
        (
            main.td(&["checkpoint", "cat", &id, "a.py"]),
            main.json(&["conflicts"])
        ),
        ("2\n".into(), json!([]))
    );
}

#[test]
fn the_hooks_of_parallel_tools_make_one_head_with_every_file() {
    let (main, first, id) = at_work();
    std::thread::scope(|scope| {
        for n in 0..6 {
            let first = &first;
            scope.spawn(move || first.tool(&format!("echo {n} > file{n}")));
        }
    });
    let (next, page) = main.successor("bob", &id);
    assert_lacks(&page, &["INCOMPLETE"]);
    assert_eq!(next.status(), first.status());
}

#[test]
fn what_happens_in_the_old_worktree_after_a_takeover_does_not_replace_the_work() {
    for (tool, heads) in [("git clean -fdq", 0), ("echo late > a.py", 1)] {
        let (main, first, id) = at_work();
        first.sh("echo v1 > a.py; td handoff Over").ok();
        main.successor("bob", &id);
        first.tool(tool);
        assert_eq!(main.successor("carol", &id).0.read("a.py"), "v1\n");
        assert_eq!(
            main.json(&["conflicts"]).as_array().unwrap().len(),
            heads,
            "{tool}"
        );
    }
}

#[test]
fn only_its_worker_can_record_that_the_work_is_gone_and_the_page_says_so() {
    let (main, first, id) = at_work();
    first
        .sh("echo v1 > a.py; td handoff Over; git stash -qu")
        .ok();
    first.as_agent("lead").td(&["checkpoint", &id]);
    assert_eq!(main.td(&["checkpoint", "cat", &id, "a.py"]), "v1\n");
    assert_has(
        &first.td(&["checkpoint"]),
        &["NOTHING TO SAVE", "records that"],
    );
    assert_has(&main.successor("bob", &id).1, &["thrown away after cp-"]);
}

#[test]
fn the_head_that_was_not_chosen_leaves_its_worktree() {
    let (main, first, id) = at_work();
    first.sh("echo a > a.py; td handoff Over").ok();
    let second = main.worktree("second").as_agent("bob");
    second
        .sh(&format!(
            "td start {id}; echo b > b.py; git add -A; git commit -qm B; echo c > c.py; td checkpoint"
        ))
        .ok();
    let heads = column(&main.json(&["conflicts"])[0]["heads"], "id");
    second
        .sh(&format!("td conflicts choose {}; td resume", heads[1]))
        .ok();
    assert_eq!(second.status(), " D b.py\n?? a.py\n");
}

#[test]
fn two_machines_that_choose_against_each_other_have_chosen_nothing() {
    let (main, id) = project();
    let far = clone(&main, "far");
    crate::sync::sync_all(&[&main, &far]);
    let heads = [&main, &far].map(|world| {
        world.write("a.py", world.dir.to_str().unwrap());
        world.json(&["handoff", &id, "Mine"])["checkpoint"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    crate::sync::sync_all(&[&main, &far]);
    main.td(&["conflicts", "choose", &heads[0]]);
    far.td(&["conflicts", "choose", &heads[1]]);
    crate::sync::sync_all(&[&main, &far]);
    assert_has(&main.td(&["conflicts"]), &[&heads[0], &heads[1]]);
    main.td(&["conflicts", "choose", &heads[0]]);
    assert_eq!(main.json(&["conflicts"]), json!([]));
}

#[test]
fn a_window_that_closes_after_someone_else_used_its_worktree_saves_nothing() {
    for other_use in [
        "echo x > scratch",
        "echo x > unrelated; git add -A; git commit -qm Unrelated",
    ] {
        let (main, first, id) = at_work();
        first
            .sh(&format!(
                "echo work >> list; td handoff Over; git stash -q; {other_use}"
            ))
            .ok();
        first.hook("SessionEnd");
        assert_eq!(main.successor("bob", &id).0.status(), " M list\n");
    }
}
