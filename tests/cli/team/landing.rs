//! A task's commits and files, and whether they have landed.

use serde_json::json;

use super::project;
use crate::sync;
use crate::world::{World, assert_has, assert_lacks, column};

const TWO_COMMITS: &str = "sed -i 's/^line 3$/three/' list; git commit -qam Three
    printf 'one\\ntwo\\nthree\\n' > new.py; git add -A; git commit -qm New";

/// The lead, and ada with a task that she has started.
fn at_work() -> (World, World, String) {
    let lead = project();
    let id = lead.create("Rewrite the list", &[]);
    let ada = lead.teammate("ada");
    ada.td(&["start", &id]);
    (lead, ada, id)
}

#[test]
fn a_task_has_its_own_commits_and_files_and_no_others() {
    let lead = project();
    let id = lead.create("Rewrite the list", &[]);
    let ada = lead.teammate("ada");
    ada.does(
        "echo before > before; git add -A; git commit -qm Before; echo stray > stray; sleep 0.05",
    );
    ada.td(&["start", &id]);
    ada.does(
        "sed -i 's/^line 3$/three/' list; git commit -qam Wrong; git commit -q --amend -m Three",
    );
    ada.does("echo dropped > other; git commit -qam Dropped; git reset -q --hard HEAD~");
    lead.does("sed -i 's/^line 30$/thirty/' list; git commit -qam Thirty");
    ada.does("git merge -q --no-edit main; echo dirty > dirty.py");
    lead.does(&format!(
        "echo named > named.py; git add named.py; git commit -qm 'Help {id} along'"
    ));

    let shown = lead.show(&id);
    let mut subjects = column(&shown["commits"], "subject");
    subjects.sort();
    assert_eq!(subjects, [format!("Help {id} along"), "Three".into()]);
    assert_eq!(shown["files"], json!(["dirty.py", "list", "named.py"]));
    let patch = lead.td(&["diff", &id]);
    assert_has(&patch, &["+three", "+dirty", "+named"]);
    assert_lacks(&patch, &["thirty", "stray", "before", "dropped"]);
    assert_eq!(ada.td(&["diff"]), patch);
    assert_eq!(lead.ids(&["query", "touches(dirty.py)"]), [id]);
    assert_eq!(lead.ids(&["query", "touches(other)"]), [""; 0]);
}

#[test]
fn a_change_lands_by_any_route_and_outlives_its_branch() {
    for route in [
        "git merge -q --no-edit ada",
        "git merge -q --squash ada; git commit -qm 'Some other words'",
        "git -C ../ada rebase -q main; git merge -q --ff-only ada",
        "git cherry-pick main..ada",
        "git diff main...ada | git apply; echo four >> new.py; git add -A; git commit -qm 'With a late fix'",
    ] {
        let (lead, ada, id) = at_work();
        ada.does(&format!("{TWO_COMMITS}; td close"));
        lead.does("sed -i 's/^line 30$/thirty/' list; git commit -qam Thirty");
        assert!(!lead.has_landed(&id), "{route}");
        assert_has(
            &lead.run(&["verify", &id]).out,
            &["not_landed", "branch ada"],
        );
        lead.does(route);
        lead.dismiss("ada");
        lead.does("sed -i 's/^three$/later/' list; git commit -qam Later");
        assert!(lead.has_landed(&id), "{route}");
        assert_eq!(lead.inbox("not_landed"), [""; 0], "{route}");
        lead.td(&["verify", &id]);
        assert_has(&lead.td(&["diff", &id]), &["+three", "new.py"]);
    }
}

#[test]
fn a_part_or_a_reverted_change_has_not_landed_unless_a_commit_says_so() {
    let (lead, ada, id) = at_work();
    ada.does(&format!("{TWO_COMMITS}; td close"));
    lead.does("git cherry-pick ada~");
    assert!(!lead.has_landed(&id));
    assert_has(&lead.run(&["verify", &id]).out, &["new.py"]);
    lead.does("git cherry-pick ada");
    assert!(lead.has_landed(&id));
    lead.does("git revert --no-edit HEAD");
    assert!(!lead.has_landed(&id));
    lead.commit(&format!("Do without new.py\n\nLanded: {id}"));
    assert!(lead.has_landed(&id));
}

#[test]
fn another_machine_sees_a_squash_land_without_the_commits() {
    let first = sync::project();
    let id = first.create("Add a file", &[]);
    let ada = first.teammate("ada");
    ada.does(&format!(
        "td start {id}; seq 5 > five; git add -A; git commit -qm Five; td close; td sync"
    ));
    let far = sync::clone(&first, "far");
    far.td(&["sync"]);
    assert_eq!(far.show(&id)["files"], json!(["five"]));
    assert_has(&far.td(&["inbox"]), &[&id, "branch ada"]);
    first.does("git merge -q --squash ada; git commit -qm Squashed; git push -q origin main");
    far.does("git fetch -q");
    assert!(far.has_landed(&id));
}

#[test]
fn a_dependency_that_is_not_here_is_named_and_goes_last() {
    let (lead, ada, id) = at_work();
    let sequel = lead.create("Build on it", &["-p", "P0", "--depends-on", &id]);
    let apart = lead.create("Something else", &["-p", "P3"]);
    ada.does(&format!("{TWO_COMMITS}; td close"));
    let bo = lead.teammate("bo");
    assert_eq!(bo.json(&["next"])["id"], apart);
    assert_eq!(ada.json(&["next"])["id"], sequel);
    assert_has(
        &bo.td(&["start", &sequel]),
        &["DEPENDENCY NOT HERE", &id, "git merge ada"],
    );
    lead.does("git merge -q --squash ada; git commit -qm Squashed");
    assert_has(
        &bo.td(&["resume"]),
        &["DEPENDENCY NOT HERE", "git merge main"],
    );
    bo.does("git merge -q main");
    assert_lacks(&bo.td(&["resume"]), &["DEPENDENCY"]);
}

#[test]
fn verify_covers_a_tree_and_blames_no_task_for_another_worktree() {
    let lead = project();
    let epic = lead.create("All of it", &["-t", "epic"]);
    let [good, bad] = ["Good", "Bad"].map(|title| lead.create(title, &["--parent", &epic]));
    let [ada, bo] = ["ada", "bo"].map(|name| lead.teammate(name));
    ada.does(&format!(
        "td start {good}; echo a > other; td run -- true; td checkpoint"
    ));
    bo.does(&format!("td start {bad}; td run -- false || true"));
    lead.does("echo lead > other; echo more > more; git add more; git commit -qm More");
    lead.td(&["verify", &good]);
    let verdict = lead.run(&["--json", "verify", &epic]).json();
    assert_eq!(column(&verdict["findings"], "kind"), ["evidence_failing"]);
    assert_has(&verdict["findings"].to_string(), &[&bad]);
}

#[test]
fn everyday_commands_run_no_git() {
    let (lead, ada, id) = at_work();
    ada.does(&format!("{TWO_COMMITS}; td close"));
    let next = lead.create("Next", &[]);
    lead.does("git commit -q --allow-empty -m Moved");
    lead.does("mkdir ../bin; printf '#!/bin/sh\\necho \"$@\" >> \"$HOME/ran\"\\n' > ../bin/git; chmod +x ../bin/git");
    let said = lead.does(&format!(
        "PATH=$PWD/../bin:$PATH; td usage; td list --all; td ready; td next; td context {id}
         td start {next}; td log Words; td current; td create Another"
    ));
    assert_has(&said, &["up to 1 not landed"]);
    assert!(!lead.exists("../home/ran"), "{}", lead.read("../home/ran"));
}

#[test]
fn the_trailer_is_an_option() {
    let (lead, ada, id) = at_work();
    let message = |script: &str| ada.does(&format!("{script}; git log -1 --format=%B"));
    lead.td(&["setup", "git"]);
    assert_lacks(&message("git commit -q --allow-empty -m Plain"), &["Task:"]);
    lead.td(&["setup", "git", "--trailer"]);
    let named = format!("Named\n\nTask: {id}\n\n");
    assert_eq!(message("git commit -q --allow-empty -m Named"), named);
    assert_eq!(
        message("git commit -q --allow-empty --amend --no-edit"),
        named
    );
    assert_eq!(
        message("! GIT_EDITOR=true git commit -qv --allow-empty"),
        named
    );
    assert_lacks(
        &lead.does("git commit -q --allow-empty -m Lead; git log -1"),
        &["Task:"],
    );
    lead.td(&["setup", "git", "--remove", "--trailer"]);
    assert!(lead.exists(".git/hooks/pre-commit") && !lead.exists(".git/hooks/commit-msg"));
}

#[test]
fn a_rewritten_branch_is_still_the_tasks_at_any_status() {
    let interactive = |edit: &str| {
        format!("GIT_EDITOR=true GIT_SEQUENCE_EDITOR='sed -i {edit}' git rebase -qi main")
    };
    let rewrites = [
        (
            "git reset -q --soft main@{1}; git commit -qm All".to_owned(),
            1,
        ),
        (interactive("2,3s/pick/squash/"), 1),
        (interactive("3s/pick/fixup/"), 2),
        (interactive("s/pick/reword/"), 3),
        ("git rebase -q main; git rebase -qf main".into(), 3),
    ];
    for (rewrite, count) in &rewrites {
        for stop in ["true", "td review", "td close"] {
            let (lead, ada, id) = at_work();
            lead.does("td setup git; echo moved > other; git commit -qam Moved");
            ada.does(&format!(
                "{TWO_COMMITS}; sed -i s/two/deux/ new.py; git commit -qam Fix; {stop}; {rewrite}"
            ));
            // A record of the rewrite must not change what the next look finds.
            for _ in 0..2 {
                let shown = lead.show(&id);
                assert_eq!(
                    shown["commits"].as_array().unwrap().len(),
                    *count,
                    "{stop}; {rewrite}: {shown}"
                );
                assert_eq!(
                    (&shown["files"], &shown["landed"]),
                    (&json!(["list", "new.py"]), &json!(false))
                );
                let patch = lead.td(&["diff", &id]);
                assert!(
                    patch.contains("+deux") && !patch.contains("two"),
                    "{stop}; {rewrite}: {patch}"
                );
                ada.td(&["hook", "git", "post-commit"]);
            }
        }
    }
}

#[test]
fn a_closed_task_keeps_the_code_that_was_thrown_away() {
    let (lead, ada, id) = at_work();
    ada.does(&format!(
        "{TWO_COMMITS}; td close; git branch kept; git reset -q --hard main"
    ));
    assert_has(
        &lead.run(&["verify", &id]).out,
        &["not_landed", "git merge kept"],
    );
    assert_eq!(lead.inbox("not_landed"), [id]);
}

#[test]
fn anothers_work_that_is_landed_or_picked_does_not_become_the_holders() {
    for route in [
        "git merge -q --squash ada; git commit -qm Squashed",
        "git cherry-pick main..ada",
    ] {
        let (lead, ada, _) = at_work();
        ada.does(&format!("{TWO_COMMITS}; td close"));
        let own = lead.create("The lead's own", &[]);
        lead.does(&format!(
            "td start {own}; echo own > other; git commit -qam Own; {route}"
        ));
        assert_eq!(lead.show(&own)["files"], json!(["other"]), "{route}");
    }
}

#[test]
fn of_two_tasks_in_one_worktree_a_commit_is_the_named_ones() {
    let (lead, ada, id) = at_work();
    let second = lead.create("A second", &[]);
    ada.does(&format!(
        "td start {second}; echo a >> list; git commit -qam 'For {id}'; echo b > other; git commit -qam 'For {second}'"
    ));
    assert_eq!(
        [&id, &second].map(|id| lead.show(id)["files"].take()),
        [json!(["list"]), json!(["other"])]
    );
}

#[test]
fn a_worktree_that_is_made_after_the_claim_is_followed() {
    let lead = project();
    let id = lead.create("Claimed first", &[]);
    lead.does("td setup git");
    lead.as_agent("ada").td(&["start", &id]);
    lead.teammate("ada").does(TWO_COMMITS);
    lead.does("echo moved > other; git commit -qam Moved");
    assert_eq!(lead.show(&id)["files"], json!(["list", "new.py"]));
}

#[test]
fn a_mention_alone_lands_nothing_and_a_revert_comes_back_to_the_inbox() {
    let (lead, ada, id) = at_work();
    ada.does("sed -i 's/^line 3$/three/' list; git commit -qam Three --date 2020-01-01T00:00; echo x > scratch; td close");
    lead.does(&format!(
        "echo TODO >> list; git commit -qam 'Leave a note for {id}'"
    ));
    assert!(!lead.has_landed(&id));
    lead.does("git merge -q --no-edit ada");
    assert_has(&lead.td(&["inbox"]), &["uncommitted files (scratch)"]);
    lead.dismiss("ada");
    assert_eq!(lead.inbox("not_landed"), [""; 0]);
    lead.does("git revert --no-edit -m 1 HEAD");
    assert_has(&lead.td(&["inbox"]), &[&id, "reverted"]);
}

#[test]
fn a_task_that_was_closed_first_gets_the_commit_that_names_it() {
    let lead = project();
    let id = lead.create("Closed first", &[]);
    lead.does(&format!("td setup git; td close {id}"));
    lead.teammate("ada")
        .does(&format!("echo a > other; git commit -qam 'Do {id}'"));
    assert_eq!(lead.inbox("not_landed"), [id]);
}

#[test]
fn work_on_another_clones_main_is_to_be_pushed_and_is_whole_after_a_rebase() {
    let first = sync::project();
    let id = first.create("Add a file", &[]);
    first.td(&["sync"]);
    let far = sync::clone(&first, "far");
    far.does(&format!(
        "td sync; td start {id}; echo a > new; git add -A; git commit -qm A; echo b >> new; git commit -qam B; td close; td sync"
    ));
    first.does("td sync; echo moved >> README.md; git commit -qam Moved; git push -q origin main");
    assert_has(&first.td(&["inbox"]), &["push it from where it was made"]);
    far.does("git pull -q --rebase; git push -q");
    first.does("git pull -q origin main");
    assert_has(&first.td(&["diff", &id]), &["+a", "+b"]);
    sync::sync_all(&[&far, &first]);
    assert_eq!(column(&first.show(&id)["commits"], "subject"), ["A", "B"]);
}
