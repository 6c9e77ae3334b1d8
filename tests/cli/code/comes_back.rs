//! All of the work comes back, wherever it is resumed.

use serde_json::json;

use super::{at_work, clone, project};
use crate::world::{World, assert_has, assert_lacks};

const HALF: &str =
    "echo lib > lib.py; git add -A; git commit -qm 'The library'; echo 'import lib' > use.py";

#[track_caller]
fn assert_has_both_halves(world: &World) {
    assert_eq!(
        world.read("lib.py") + &world.read("use.py"),
        "lib\nimport lib\n"
    );
}

#[test]
fn commits_and_edits_outlive_their_branch_on_a_moved_base() {
    let (main, first, id) = at_work();
    first.tool(HALF);
    let commit = first.head();
    main.sh("echo more >> other; git commit -qam 'Main moves'")
        .ok();
    main.remove_without_trace("first");
    assert_ne!(main.sh(&format!("git cat-file -e {commit}")).code, Some(0));
    assert_eq!(main.td(&["checkpoint", "cat", &id, "lib.py"]), "lib\n");
    let (next, page) = main.successor("bob", &id);
    assert_has_both_halves(&next);
    assert_has(
        &page,
        &[
            "1 commit of first came as edits",
            &commit[..7],
            "changing 1 file (other)",
        ],
    );
    assert_eq!(
        (next.head(), next.read("other")),
        (main.head(), "base\nmore\n".into())
    );
    next.git(&["show", &commit]);
    assert_has(&next.td(&["verify"]), &["VERIFIED"]);
    assert_has(&next.td(&["resume"]), &["ALREADY HERE"]);
}

#[test]
fn the_default_branch_is_known_by_any_name_and_in_a_reftable() {
    for format in ["files", "reftable"] {
        let origin = World::new();
        origin.git(&["branch", "-m", "stable"]);
        if origin
            .sh(&format!("git clone -q --ref-format={format} . ../copy"))
            .code
            != Some(0)
        {
            continue; // Git before 2.45 has no such option.
        }
        let main = origin.at(origin.outside("copy"));
        let id = main.create("Work", &[]);
        main.worktree("first")
            .sh(&format!("td start {id}; {HALF}; td handoff Over"))
            .ok();
        assert_has(
            &main.td(&["resume", &id]),
            &["1 commit of first", "stable is the default branch"],
        );
        assert_has_both_halves(&main);
    }
}

#[test]
fn pruned_commits_are_fast_forwarded_to_and_still_sync() {
    let (main, first, id) = at_work();
    let far = clone(&main, "far");
    first.tool(HALF);
    let commit = first.head();
    main.remove_without_trace("first");
    main.td(&["sync", "--checkpoints"]);
    far.td(&["sync"]);
    for (home, name) in [(&main, "bob"), (&far, "carol")] {
        let (next, _) = home.successor(name, &id);
        assert_eq!(
            (next.head(), next.status()),
            (commit.clone(), "?? use.py\n".into())
        );
        next.git(&["fsck"]);
    }
}

#[test]
fn a_read_only_git_folder_gets_the_commits_as_edits() {
    let (main, id) = project();
    main.sh(&format!(
        "git checkout -qb work; td start {id}; {HALF}; td handoff --remaining More"
    ))
    .ok();
    main.sh("rm use.py; git checkout -qb next main; git branch -qD work")
        .ok();
    main.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
        .ok();
    let td = crate::store::unprivileged(&main.as_agent("bob"), "chmod -R a-w .git");
    assert_has(
        &td(&["resume", &id]).ok().out,
        &["came as edits", "The library"],
    );
    assert_has_both_halves(&main);
    assert_has(&td(&["handoff", "Again"]).ok().out, &["2 files"]);
    main.sh("chmod -R u+w .git").ok();
}

#[test]
fn renames_on_either_side_merge_as_in_git() {
    let (main, first, id) = at_work();
    first.tool("sed -i 's/^line 5$/five/' list; mv other another");
    main.sh(
        "git mv list moved; sed -i 's/^line 30$/thirty/' moved; echo more >> other; git commit -qam Move",
    )
    .ok();
    let (next, _) = main.successor("bob", &id);
    assert_has(&next.read("moved"), &["five", "thirty"]);
    assert_eq!(next.status(), " M moved\n D other\n?? another\n");
    assert_eq!(next.read("another"), "base\nmore\n");
}

#[test]
fn work_goes_on_after_its_first_half_was_squashed_into_main() {
    let (main, first, id) = at_work();
    first.tool(HALF);
    main.sh("git merge -q --squash first; git commit -qm Squashed")
        .ok();
    first.tool("echo better > lib.py");
    assert_eq!(
        main.successor("bob", &id).0.status(),
        " M lib.py\n?? use.py\n"
    );
}

#[test]
fn a_shallow_clone_merges_from_the_works_base() {
    let (main, first, id) = at_work();
    let mover = clone(&main, "mover");
    first.tool("sed -i 's/^line 5$/five/' list; git commit -qam Five");
    first.td(&["handoff", "Over", "--sync"]);
    mover
        .sh("for n in 20 30; do sed -i \"s/^line $n$/main $n/\" list; git commit -qam $n; done; git push -q")
        .ok();
    let shallow = crate::sync::clone(&main, "shallow");
    shallow.td(&["resume", &id, "--sync"]);
    assert_has(&shallow.read("list"), &["five", "main 20", "main 30"]);
    assert_eq!(shallow.status(), " M list\n");
}

#[test]
fn line_endings_follow_the_clone_that_resumes() {
    for (from, to) in [("true", "false"), ("false", "true")] {
        let (main, id) = project();
        let far = clone(&main, "far");
        for (world, autocrlf) in [(&main, from), (&far, to)] {
            world
                .sh(&format!(
                    "git config core.autocrlf {autocrlf}; rm list; git checkout -q list"
                ))
                .ok();
        }
        main.write("binary", b"\0\r\n");
        main.sh(&format!(
            "td start {id}; sed -i 's/^line 7/seven/' list; td handoff Over --sync"
        ))
        .ok();
        far.td(&["resume", &id, "--sync"]);
        assert_eq!(far.git(&["diff", "--numstat"]), "1\t1\tlist\n");
        assert_eq!(
            far.read("list").matches("\r\n").count(),
            if to == "true" { 40 } else { 0 }
        );
        assert_eq!(far.read("binary"), "\0\r\n");
    }
}

#[test]
fn every_way_of_stopping_saves() {
    let ways = [
        ("td block", "unblock"),
        ("td review", "reject -m Again"),
        ("td unstart", "show"),
        ("td close", "reopen"),
        ("td update --status blocked", "unblock"),
    ];
    for (stop, free) in ways {
        let (main, first, id) = at_work();
        first.tool("echo draft > a.py");
        let said = first
            .sh(&format!("echo final > a.py; {stop} {id}"))
            .ok()
            .err;
        assert_eq!(
            said.contains("uncommitted work"),
            matches!(stop, "td review" | "td close"),
            "{stop}: {said}"
        );
        main.remove_without_trace("first");
        main.as_agent("lead").sh(&format!("td {free} {id}")).ok();
        assert_eq!(
            main.successor("bob", &id).0.read("a.py"),
            "final\n",
            "{stop}"
        );
    }
}

#[test]
fn the_last_holder_is_saved_until_the_worktree_takes_up_another_task() {
    let (main, first, id) = at_work();
    first.td(&["review"]);
    first.tool("echo afterthought > a.py");
    first.td(&["start", &main.create("Another", &[])]);
    first.tool("echo unrelated > b.py");
    assert_eq!(main.successor("bob", &id).0.status(), "?? a.py\n");
}

#[test]
fn a_task_claimed_in_one_worktree_and_begun_in_another_is_saved() {
    let (main, id) = project();
    main.td(&["start", &id]);
    main.worktree("first").tool(HALF);
    main.tool("true");
    let (next, page) = main.successor("bob", &id);
    assert_has_both_halves(&next);
    assert_lacks(&page, &["INCOMPLETE"]);
}

#[test]
fn what_git_status_hides_is_saved_and_makes_evidence_stale() {
    let (main, id) = project();
    main.sh(
        "mkdir in out; echo 1 | tee in/f out/f assumed skipped cached; echo '*.log' > .gitignore",
    )
    .ok();
    main.commit("More files");
    let first = main.worktree("first");
    first
        .sh(&format!(
            "td start {id}; git sparse-checkout set in; echo 1 > forced.log; git add -f forced.log"
        ))
        .ok();
    first
        .sh("git rm -q --cached cached; git update-index --assume-unchanged assumed")
        .ok();
    first.sh("git config --worktree sparse.expectFilesOutsideOfPatterns true; git update-index --skip-worktree skipped").ok();
    let paths = ["assumed", "skipped", "cached", "forced.log", "out/f"];
    for path in paths {
        first.td(&["run", "--", "true"]);
        first.write(path, "edited\n");
        assert_eq!(
            first.show(&id)["evidence"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()["stale"],
            true,
            "{path}"
        );
    }
    first.hook("Stop");
    let (second, page) = main.successor("bob", &id);
    assert_has(
        &page,
        &["git rm --cached -- cached", "git add -f -- forced.log"],
    );
    second.tool("echo more >> list");
    let (third, _) = main.successor("carol", &id);
    assert_eq!(paths.map(|path| third.read(path)), ["edited\n"; 5]);
}

#[test]
fn an_edit_tool_that_names_its_file_saves_it_without_git_status() {
    let (main, id) = project();
    main.sh("mkdir many; cd many; seq 1000 | xargs touch; echo '*.log' > ../.gitignore")
        .ok();
    main.commit("Many files");
    main.td(&["start", &id]);
    main.tool("echo 1 > earlier");
    let traced = main.with("GIT_TRACE", main.outside("trace").to_str().unwrap());
    for path in ["list", "src/new.rs", "earlier", "build.log"] {
        main.write(path, "edited\n");
        let input = json!({ "file_path": main.dir.join(path) });
        traced.hook_with(
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": input }),
        );
    }
    main.write("other", "patched\n");
    let patch = json!({ "command": "*** Begin Patch\n*** Update File: other\n@@\n-base\n+patched\n*** End Patch" });
    traced.hook_with(
        "PostToolUse",
        json!({ "tool_name": "apply_patch", "tool_input": patch }),
    );
    assert_lacks(&main.read("../trace"), &["git status", "ls-files"]);
    let saves = main.json(&["checkpoint", "list"]);
    main.hook("Stop");
    assert_eq!(
        main.json(&["checkpoint", "list"]),
        saves,
        "a whole look finds the same state"
    );
    assert_eq!(main.successor("bob", &id).0.status(), main.status());
}

#[test]
fn a_failed_run_shows_the_end_of_its_output() {
    let (main, first, id) = at_work();
    first.write(
        "../check",
        "seq 500; echo 'test empty_input ... FAILED'; exit 1",
    );
    first.run(&["run", "--", "sh", "../check"]);
    assert_has(
        &main.successor("bob", &id).1,
        &["FAILED with 1", "500 | test empty_input ... FAILED"],
    );
}

#[test]
fn what_either_side_made_of_squashed_work_stands() {
    let (main, first, id) = at_work();
    first.tool("echo 1 | tee ours theirs kept; git add -A; git commit -qm Half");
    main.sh("git merge -q --squash first; git commit -qm Squashed; git rm -q theirs; git commit -qm Gone")
        .ok();
    first.tool("rm ours");
    assert_eq!(main.successor("bob", &id).0.status(), " D ours\n");

    first.td(&["start", &id, "--force"]);
    first.tool("git reset -q --hard HEAD~");
    assert_eq!(
        main.successor("carol", &id).0.status(),
        "",
        "going back to the old main undoes nothing"
    );
}

#[test]
fn a_committed_file_that_came_as_an_edit_is_passed_on_whatever_its_name() {
    let (main, first, id) = at_work();
    first.tool("echo fixture > test.pem; git add -A; git commit -qm Fixture");
    main.sh("git commit -q --allow-empty -m Moved").ok();
    let (second, _) = main.successor("bob", &id);
    second.sh("echo x > a.py; td handoff Over").ok();
    assert_eq!(
        main.td(&["checkpoint", "cat", &id, "test.pem"]),
        "fixture\n"
    );
    assert_has(
        &second.sh("echo secret > test.pem; td checkpoint").ok().err,
        &["named like credentials"],
    );
}

#[test]
fn a_newer_base_that_comes_as_edits_is_named() {
    let (main, id) = project();
    let old = main.worktree("old").as_agent("bob");
    old.sh("git commit -q --allow-empty -m Own").ok();
    main.sh(&format!(
        "echo more >> other; git commit -qam Moved; td start {id}; echo x > a.py; td handoff Over"
    ))
    .ok();
    assert_has(
        &old.td(&["resume", &id]),
        &["base has 1 commit that HEAD lacks"],
    );
}

#[test]
fn a_file_that_is_hidden_between_two_looks_is_still_saved() {
    let (main, first, id) = at_work();
    first.tool("echo 1 > a.py");
    first.tool("git update-index --assume-unchanged other; echo hidden > other");
    assert_eq!(main.td(&["checkpoint", "cat", &id, "other"]), "hidden\n");
}
