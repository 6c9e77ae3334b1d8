//! A restore leaves git's own state safe.

use super::{at_work, project};
use crate::world::{assert_has, assert_lacks};

const WORK: &str = "echo lib > lib.py; git add -A; git commit -qm Lib; echo use > use.py";

#[test]
fn the_default_branch_moves_only_for_its_own_work() {
    let (main, first, id) = at_work();
    first.tool(WORK);
    let before = main.head();
    assert_has(
        &main.as_agent("bob").td(&["resume", &id, "--force"]),
        &["main is the default branch"],
    );
    assert_eq!(
        (main.head(), main.status()),
        (before, "?? lib.py\n?? use.py\n".into())
    );

    let (main, id) = project();
    let far = super::clone(&main, "far");
    main.sh(&format!("td start {id}; {WORK}; td handoff Over --sync"))
        .ok();
    far.td(&["resume", &id, "--sync"]);
    assert_eq!((far.head(), far.status()), (main.head(), main.status()));
}

#[test]
fn head_stays_in_a_rebase_or_bisect_and_the_files_arrive() {
    let operations = [
        "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~",
        "git bisect start HEAD HEAD~",
    ];
    for operation in operations {
        let (main, first, id) = at_work();
        first.tool(WORK);
        let next = main.worktree("next").as_agent("bob");
        next.sh(operation).ok();
        let before = next.head();
        assert_has(
            &next.td(&["resume", &id, "--force"]),
            &["is under way here"],
        );
        assert_eq!(
            (next.head(), next.status()),
            (before, "?? lib.py\n?? use.py\n".into())
        );
    }
}

#[test]
fn a_bisect_of_the_work_itself_neither_loses_it_nor_is_disturbed() {
    let (main, first, id) = at_work();
    first.tool("for n in 1 2 3 4; do echo $n > c$n; git add -A; git commit -qm $n; done");
    let tip = first.head();
    first.tool("git bisect start HEAD HEAD~4");
    let middle = first.head();
    first.td(&["resume"]);
    assert_eq!((first.head(), first.status()), (middle, String::new()));
    assert_eq!(main.successor("bob", &id).0.head(), tip);
}

#[test]
fn a_checkout_that_fails_leaves_the_tree_as_it_was() {
    let (main, first, id) = at_work();
    first.tool(&format!(
        "echo '*.bin filter=lfs' > .gitattributes; echo 1 > model.bin; {WORK}"
    ));
    let next = main.worktree("next").as_agent("bob");
    main.sh("git config filter.lfs.smudge false; git config filter.lfs.clean cat; git config filter.lfs.required true").ok();
    let ran = next.run(&["resume", &id, "--force"]);
    assert!(
        ran.code == Some(1) && ran.out.starts_with("INCOMPLETE"),
        "{ran:?}"
    );
    assert_has(&ran.out, &["model.bin", "git lfs fetch"]);
    assert_eq!((next.head(), next.status()), (main.head(), String::new()));
    next.hook("Stop");
    main.git(&["config", "filter.lfs.smudge", "cat"]);
    assert_lacks(&next.td(&["resume"]), &["INCOMPLETE"]);
    assert_eq!(next.head(), first.head());
}

#[test]
fn a_write_that_fails_is_undone() {
    let (main, id) = project();
    main.sh(&format!(
        "td start {id}; mkdir z; echo 1 | tee a list z/f; td handoff Over; git stash -qu; mkdir z"
    ))
    .ok();
    let td = crate::store::unprivileged(&main, "chmod a-w z");
    assert_has(&td(&["resume", &id]).err, &["undone", "cannot write z/f"]);
    assert!(!main.exists("a") && main.read("list").starts_with("line 1"));
}

#[test]
fn a_killed_restore_is_not_saved_and_the_next_one_finishes_it() {
    let (main, first, id) = at_work();
    first.tool("for n in $(seq 10 40); do head -c 500000 /dev/zero > n$n; echo $n >> n$n; done");
    let next = main.worktree("next").as_agent("bob");
    let mut restore = next.spawn(&["resume", &id, "--force"]);
    while !next.exists("n11") && restore.try_wait().unwrap().is_none() {}
    let _ = restore.kill();
    restore.wait().unwrap();
    next.hook("Stop");
    assert_eq!(
        main.json(&["checkpoint", "list", &id])[1]["file_count"],
        31,
        "only a safety checkpoint is newer"
    );
    assert_lacks(&next.td(&["resume"]), &["INCOMPLETE"]);
    assert_eq!(next.status(), first.status());
}

#[test]
fn a_fast_forward_keeps_a_sparse_checkout_sparse() {
    let (main, id) = project();
    main.sh("mkdir in out; echo 1 | tee in/f out/f out/g; git add -A; git commit -qm Folders")
        .ok();
    let next = main.worktree("next").as_agent("bob");
    next.git(&["sparse-checkout", "set", "in"]);
    main.sh(&format!(
        "echo 2 > out/f; git commit -qam Outside; td start {id}; echo 2 | tee in/f out/g"
    ))
    .ok();
    main.td(&["handoff", "Over"]);
    next.td(&["resume", &id]);
    assert_eq!(
        (next.head(), next.exists("out/f"), next.read("out/g")),
        (main.head(), false, "2\n".into())
    );
    assert_eq!(next.status(), " M in/f\n M out/g\n");
}

#[test]
fn an_edit_made_during_a_restore_stops_it() {
    let (main, first, id) = at_work();
    first.tool("echo work >> list; git commit -qam Work");
    let next = main.worktree("next").as_agent("bob");
    main.write(".git/info/attributes", "list filter=editor\n");
    main.git(&[
        "config",
        "filter.editor.smudge",
        "sleep 0.05; echo mine > list; cat",
    ]);
    assert_has(
        &next.fails(&["resume", &id, "--force"]),
        &["list changed during the restore"],
    );
    assert_eq!(next.read("list"), "mine\n");
}

#[test]
fn a_lock_that_stops_the_fast_forward_is_named_with_the_commits() {
    let (main, first, id) = at_work();
    first.tool(WORK);
    let next = main.worktree("next").as_agent("bob");
    next.sh("echo lib > lib.py; echo use > use.py").ok();
    main.write(".git/refs/heads/next.lock", "");
    assert_has(
        &next.td(&["resume", &id, "--force"]),
        &["1 commit of first came as edits", "next.lock"],
    );
}
