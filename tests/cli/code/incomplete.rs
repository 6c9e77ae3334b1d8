//! What is not here is said first.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::{at_work, clone, project};
use crate::world::{World, assert_has, assert_lacks, column};

/// Checks that the page, its JSON and `verify` all name this one lack, and returns it.
#[track_caller]
fn lacks(world: &World, id: &str, kind: &str) -> Value {
    let page = world.run(&["resume", id, "--force"]).out;
    let resumed = world.run(&["resume", id, "--json"]).json();
    assert_eq!(
        (&resumed["complete"], column(&resumed["missing"], "kind")),
        (&false.into(), vec![kind.into()])
    );
    let missing = &resumed["missing"][0];
    assert_has(
        page.lines().next().unwrap(),
        &["INCOMPLETE", missing["command"].as_str().unwrap()],
    );
    assert!(
        world
            .run(&["resume", id, "--budget", "100"])
            .out
            .starts_with("INCOMPLETE")
    );
    assert!(world.run(&["verify", id]).out.starts_with("NOT VERIFIED"));
    missing.clone()
}

#[track_caller]
fn assert_command_completes(world: &World, id: &str, missing: &Value) {
    world.sh(missing["command"].as_str().unwrap()).ok();
    assert_eq!(
        world.json(&["resume", id])["missing"],
        serde_json::json!([])
    );
}

#[test]
fn files_that_were_not_synced_are_not_buried_by_working_on() {
    let (main, first, id) = at_work();
    let far = clone(&main, "far");
    first.sh("echo work > a.py; td handoff Over; td sync").ok();
    far.td(&["sync"]);
    let missing = lacks(&far, &id, "files");
    far.td(&["handoff", "Could not get it"]);
    first.td(&["sync", "--checkpoints"]);
    assert_command_completes(&far, &id, &missing);
    assert_eq!(far.read("a.py"), "work\n");
}

#[test]
fn a_commit_too_large_to_travel() {
    let (main, first, id) = at_work();
    let far = clone(&main, "far");
    main.td(&["config", "set", "sync.max_commits_mb", "0"]);
    first
        .sh("echo lib > lib.py; git add -A; git commit -qm Lib; echo use > use.py; td handoff Over --sync")
        .ok();
    far.td(&["sync"]);
    let missing = lacks(&far, &id, "commit");
    assert_eq!(far.status(), "?? use.py\n");
    first.git(&["push", "-q", "origin", "first"]);
    assert_command_completes(&far, &id, &missing);
    assert_eq!(far.read("lib.py"), "lib\n");
}

#[test]
fn a_commit_that_no_checkpoint_saw() {
    for trace in [
        "td log Committed; git checkout -q --detach; git branch -qD first",
        "true",
    ] {
        let (main, first, id) = at_work();
        first
            .sh("echo 1 > a.py; git add -A; git commit -qm One; td checkpoint")
            .ok();
        first
            .sh(&format!("echo 2 > a.py; git commit -qam Two; {trace}"))
            .ok();
        let next = main.worktree("next").as_agent("bob");
        assert_command_completes(&next, &id, &lacks(&next, &id, "commit"));
        assert_eq!(next.read("a.py"), "2\n");
    }
}

#[test]
fn what_is_lacking_and_the_news_together_never_outgrow_a_budget() {
    let (main, _) = project();
    // An imported id can be long, and leaves less room.
    let id = "customer-billing-frontend-a1b2";
    let task =
        serde_json::json!({ "id": id, "title": "Parse", "status": "open", "issue_type": "task" });
    main.write("../issues.jsonl", task.to_string());
    main.td(&["import", "../issues.jsonl"]);
    main.worktree("first")
        .sh(&format!(
            "td start {id}; echo 1 > a.py; git add -A; git commit -qm One; td checkpoint
             echo 2 > a.py; git commit -qam Two; td log Committed"
        ))
        .ok();
    let next = main.worktree("next").as_agent("bob");
    next.run(&["resume", id, "--force"]);
    for budget in (100..130).step_by(2) {
        let ran = next.run(&["resume", id, "--budget", &budget.to_string()]);
        assert!(ran.out.starts_with("INCOMPLETE"), "{budget}: {ran:?}");
        assert_has(&(ran.out + &ran.err), &["To get it", "ALREADY HERE"]);
    }
}

#[test]
fn a_skipped_file_is_lacking_only_where_it_is_not() {
    let (main, first, id) = at_work();
    first.tool("truncate -s 11M 'big $(file)'; echo x > a.py");
    assert_eq!(first.json(&["resume"])["complete"], true);
    let next = main.worktree("next").as_agent("bob");
    let missing = lacks(&next, &id, "skipped");
    assert_eq!(
        (&missing["paths"][0], next.exists("a.py")),
        (&"big $(file)".into(), true)
    );
    assert_command_completes(&next, &id, &missing);
}

#[test]
fn a_submodules_edits_and_its_commit() {
    for change in [
        "echo edit >> inner/f",
        "git -C inner checkout -q HEAD~; git commit -qam Back",
    ] {
        let (main, id) = project();
        main.sh(
            "git config --global protocol.file.allow always; git init -q ../inner
             (cd ../inner; for n in 1 2; do echo $n > f; git add f; git commit -qm $n; done)
             git submodule -q add ../inner; git config -f .gitmodules submodule.inner.ignore dirty; git commit -qam Inner
             git checkout -qb work",
        )
        .ok();
        main.td(&["start", &id]);
        main.tool(change);
        main.git(&["worktree", "add", "-q", "-b", "next", "../next", "main"]);
        let next = main.at(main.outside("next")).as_agent("bob");
        let missing = lacks(&next, &id, "submodule");
        assert_eq!(missing["paths"][0], "inner");
        next.sh(missing["command"].as_str().unwrap()).ok();
        assert_eq!(next.read("inner/f"), main.read("inner/f"));
    }
}

#[test]
fn an_lfs_pointer_without_its_content() {
    let (main, first, id) = at_work();
    first.tool("printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:1\\nsize 1\\n' > model.bin");
    first.tool("git add -A; git commit -qm Model");
    assert_eq!(
        lacks(&main.worktree("next").as_agent("bob"), &id, "lfs")["paths"][0],
        "model.bin"
    );
}

#[test]
fn a_rebase_under_way_names_the_commits_to_come() {
    for backend in ["--merge", "--apply"] {
        let (main, first, id) = at_work();
        first
            .sh("sed -i 's/^line 5$/mine/' list; git commit -qam One; echo 2 > later.py")
            .ok();
        first.commit("Two");
        main.sh("sed -i 's/^line 5$/theirs/' list; git commit -qam Theirs")
            .ok();
        first.tool(&format!("git rebase {backend} main || true"));
        assert_eq!(first.json(&["resume"])["complete"], true);
        main.remove_without_trace("first");
        let next = main.worktree("next").as_agent("bob");
        let missing = lacks(&next, &id, "operation");
        assert_has(&next.td(&["resume"]), &["rebase"]);
        next.sh(missing["command"].as_str().unwrap()).ok();
        assert!(next.exists("later.py"));
        next.hook("Stop");
        assert_eq!(next.json(&["resume"])["complete"], true);
    }
}

#[test]
fn a_merge_under_way_and_a_shared_worktree_are_named() {
    let (main, first, id) = at_work();
    let other = main.create("Another", &[]);
    assert_has(
        &first.as_agent("bob").run(&["start", &other]).ok().err,
        &["shares this worktree", &id],
    );
    first
        .sh("sed -i 's/^line 5$/mine/' list; git commit -qam Mine")
        .ok();
    main.sh("echo more >> other; git commit -qam Theirs").ok();
    first.tool("git merge -q --no-commit main");
    let (next, page) = main.successor("carol", &id);
    assert_has(
        &page,
        &["a merge of", &format!("worktree shared with {other}")],
    );
    assert_eq!(next.status(), " M list\n");
}

#[test]
fn unresolved_markers_are_still_a_conflict_for_the_next_agent() {
    let (main, first, id) = at_work();
    first.tool("sed -i 's/^line 5$/mine/' list");
    main.sh("sed -i 's/^line 5$/theirs/' list; git commit -qam Theirs")
        .ok();
    for agent in ["bob", "carol"] {
        let next = main.worktree(agent).as_agent(agent);
        let ran = next.run(&["resume", &id, "--force"]);
        assert_eq!(ran.code, Some(1));
        assert_has(&ran.out, &["conflicts: list"]);
        next.tool("echo x > a.py");
    }
}

#[test]
fn slow_looks_are_spaced_and_the_page_says_how_old_the_save_is() {
    let (main, first, id) = at_work();
    [&main, &first]
        .into_iter()
        .for_each(|world| _ = world.git(&["rm", "-q", ".td/config.toml"]));
    first.tool("echo 0 > a.py");
    assert_lacks(&first.td(&["resume"]), &["later edits"]);
    main.write("../slow", "#!/bin/sh\nsleep 1\nexit 1\n");
    std::fs::set_permissions(main.outside("slow"), std::fs::Permissions::from_mode(0o755)).unwrap();
    main.git(&[
        "config",
        "core.fsmonitor",
        main.outside("slow").to_str().unwrap(),
    ]);
    (1..=3).for_each(|n| first.tool(&format!("echo {n} > a.py")));
    main.git(&["config", "--unset", "core.fsmonitor"]);
    let (next, page) = main.successor("bob", &id);
    assert_has(&page, &["s ago", "later edits may be lacking"]);
    assert_eq!(next.read("a.py"), "2\n");
}

#[test]
fn what_one_agent_lacked_is_lacking_for_the_next_until_it_is_supplied_or_given_up() {
    let clash = "git -C ../project commit -qam Theirs";
    let kinds = [
        ("skipped", "truncate -s 11M big".to_owned()),
        (
            "conflict",
            format!("printf 'a\\0' > other; printf 'b\\0' > ../project/other; {clash}"),
        ),
        (
            "stash",
            "echo edit > other; git rebase -q --autostash --exec false HEAD~ || true".to_owned(),
        ),
    ];
    for ((kind, script), is_supplied) in kinds.iter().flat_map(|kind| [(kind, true), (kind, false)])
    {
        let (main, first, id) = at_work();
        first.tool(script);
        let second = main.worktree("second").as_agent("bob");
        lacks(&second, &id, kind);
        (0..18).for_each(|n| second.tool(&format!("echo {n} > a.py")));
        let third = main.worktree("third").as_agent("carol");
        let missing = lacks(&third, &id, kind);
        if is_supplied {
            third.tool(missing["command"].as_str().unwrap());
        } else {
            third
                .sh(missing["message"]
                    .as_str()
                    .unwrap()
                    .split('`')
                    .nth(1)
                    .unwrap())
                .ok();
        }
        assert_eq!(third.json(&["resume"])["complete"], true, "{kind}");
    }
}

#[test]
fn a_skipped_file_of_the_same_size_may_be_an_older_one() {
    let (main, first, id) = at_work();
    first.sh("echo KEY=1 > .env; td handoff Over").ok();
    let (second, _) = main.successor("bob", &id);
    second.sh("echo KEY=2 > .env; td handoff Back").ok();
    assert_eq!(lacks(&first, &id, "skipped")["paths"][0], ".env");
}

#[test]
fn a_head_whose_files_are_not_here_leaves_the_earlier_ones_alone() {
    let (main, first, id) = at_work();
    let far = clone(&main, "far");
    first.sh("echo v1 > a.py; td handoff Over --sync").ok();
    far.sh(&format!(
        "td resume {id} --sync; echo v2 > a.py; td handoff Back; td sync"
    ))
    .ok();
    first.td(&["sync"]);
    lacks(&first, &id, "files");
    assert_eq!(first.read("a.py"), "v1\n");
}
