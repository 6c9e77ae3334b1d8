//! Edits that use only text that td once rendered, and the work of git that looks the same.

use crate::documents::{SPEC, Sample, TASKS, sample};
use crate::world::{World, assert_has, assert_lacks};

fn commit(w: &World) {
    w.td(&["render"]);
    w.commit("Documents");
}

fn replace(w: &World, path: &str, from: &str, to: &str) {
    assert_has(&w.read(path), &[from]);
    w.write(path, w.read(path).replace(from, to));
}

fn delete_line(w: &World, path: &str, words: &str) -> String {
    let text = w.read(path);
    w.write(
        path,
        text.split_inclusive('\n')
            .filter(|line| !line.contains(words))
            .collect::<String>(),
    );
    assert_ne!(w.read(path), text);
    w.read(path)
}

/// The requirement was closed and then reopened, and `step` ran after each.
fn reopened(step: fn(&World)) -> (World, Sample) {
    let w = World::new();
    let s = sample(&w);
    for verb in ["close", "reopen"] {
        w.td(&[verb, &s.requirement]);
        step(&w);
    }
    (w, s)
}

#[test]
fn a_box_ticked_again_after_reopening_comes_home() {
    let steps: [fn(&World); 2] = [|w| drop(w.td(&["render"])), commit];
    for (step, is_committed) in steps
        .into_iter()
        .flat_map(|step| [(step, false), (step, true)])
    {
        let (w, s) = reopened(step);
        replace(&w, TASKS, "- [ ]", "- [x]");
        let ticked = w.read(TASKS);
        w.create("Later", &["--parent", &s.capability]);
        if is_committed {
            w.td(&["setup", "git"]);
            assert_has(
                &w.sh("git add -A; git commit -m Tick").ok().err,
                &[TASKS, "edited by hand"],
            );
        }
        assert_has(&w.fails(&["render"]), &[TASKS, "td import openspec"]);
        assert_eq!(w.read(TASKS), ticked);
        assert_has(
            &w.td(&["import", "openspec"]),
            &[&format!("{} closed", s.requirement)],
        );
        w.td(&["render"]);
        assert_has(&w.read(TASKS), &["- [x] 1.1", "- [ ] 1.2 Later"]);

        w.td(&["reopen", &s.requirement]);
        let again = w.run(&["import", "openspec"]).ok();
        assert_eq!(
            (again.out.as_str(), again.err.as_str()),
            ("no task changed in 1 change\n", "")
        );
    }
}

#[test]
fn words_put_back_come_home_and_undo_nothing_else() {
    let w = World::new();
    let s = sample(&w);
    let step = w.create("First name", &["--parent", &s.requirement]);
    for (title, text) in [("First name", "Old words."), ("Second name", "New words.")] {
        w.td(&["update", &step, "--title", title]);
        w.td(&[
            "update",
            &s.requirement,
            "-d",
            &format!("It SHALL use {text}"),
        ]);
        commit(&w);
    }
    w.td(&["update", &s.requirement, "--acceptance", "Not rendered yet"]);
    replace(&w, TASKS, "Second name", "First name");
    replace(&w, SPEC, "New words", "Old words");
    w.td(&["import", "openspec"]);
    let requirement = w.show(&s.requirement);
    assert_eq!(w.show(&step)["title"], "First name");
    assert_eq!(requirement["description"], "It SHALL use Old words.");
    assert_eq!(requirement["acceptance"], "Not rendered yet");
}

#[test]
fn an_edit_back_to_the_last_commit_is_mentioned() {
    for (command, said) in [
        (&["render"][..], "had gone back"),
        (&["import", "openspec"], "- [x] 1.1"),
    ] {
        let w = World::new();
        let s = sample(&w);
        w.td(&["close", &s.requirement]);
        commit(&w);
        w.td(&["reopen", &s.requirement]);
        w.td(&["render"]);
        replace(&w, TASKS, "- [ ]", "- [x]");
        assert_has(&w.run(command).ok().err, &["tasks.md", said, "td close"]);
        assert_eq!(w.show(&s.requirement)["status"], "open");
    }
}

#[test]
fn an_old_rendering_that_git_brings_back_is_no_edit() {
    for script in [
        "git checkout -q HEAD~1",
        "git checkout -q HEAD~1 && git reset -q --soft main",
        "git revert --no-edit HEAD",
        "git revert -n HEAD",
    ] {
        let (w, s) = reopened(commit);
        w.sh(script).ok();
        assert_has(&w.read(TASKS), &["- [x]"]);
        assert_eq!(w.run(&["render"]).ok().err, "", "{script}");
        assert_lacks(&w.read(TASKS), &["- [x]"]);
        assert_eq!(w.show(&s.requirement)["status"], "open");
    }
}

#[test]
fn an_edit_on_an_older_branch_undoes_nothing() {
    let (w, s) = reopened(commit);
    w.git(&["checkout", "-q", "HEAD~1"]);
    w.write(TASKS, w.read(TASKS) + "- [ ] 1.2 By hand\n");
    assert_has(&w.td(&["import", "openspec"]), &["created: By hand"]);
    assert_eq!(w.show(&s.requirement)["status"], "open");
}

#[test]
fn an_old_rendering_from_a_checkpoint_is_no_edit() {
    let (w, s) = reopened(commit);
    w.td(&["start", &s.requirement]);
    w.create("Saved", &["--parent", &s.capability]);
    w.td(&["render"]);
    w.td(&["checkpoint"]);
    w.create("Later", &["--parent", &s.capability]);
    w.td(&["render"]);
    w.git(&["checkout", "-q", "."]);
    w.td(&["resume", &s.requirement]);
    assert_has(&w.read(TASKS), &["Saved"]);
    w.td(&["render"]);
    assert_has(&w.read(TASKS), &["Later"]);
}

/// Each of six steps came in a commit of its own.
fn grown() -> (World, Vec<String>) {
    let w = World::new();
    let s = sample(&w);
    let add = |n| {
        let id = w.create(&format!("Step {n}"), &["--parent", &s.requirement]);
        commit(&w);
        id
    };
    let ids = (0..6).map(add).collect();
    (w, ids)
}

#[test]
fn a_deleted_line_is_kept_although_it_was_committed_unseen() {
    // Without its last line, tasks.md is exactly an earlier rendering.
    for (path, words) in [(TASKS, "Step 2"), (TASKS, "Step 5"), (SPEC, "- THEN")] {
        let (w, ids) = grown();
        let edited = delete_line(&w, path, words);
        w.commit("By hand");
        w.write("README.md", "later");
        w.commit("Unrelated");
        w.td(&["close", &ids[2], &ids[5]]);
        assert_has(&w.fails(&["render"]), &[path, "--force"]);
        assert_eq!(w.read(path), edited);
        w.td(&["render", "--force"]);
        assert_has(&w.read(path), &[words]);
    }
}

#[test]
fn committed_merges_and_reverts_are_still_ours() {
    for script in [
        "git merge --no-edit side",
        "git merge --squash side && git commit -m Squash",
        "git rebase side",
        "git cherry-pick side",
        "git revert --no-edit side~1",
    ] {
        let (w, ids) = grown();
        w.git(&["checkout", "-q", "-b", "side"]);
        w.td(&["update", &ids[0], "--title", "Retitled"]);
        commit(&w);
        w.git(&["checkout", "-q", "main"]);
        w.td(&["update", &ids[0], "--title", "Step 0"]);
        w.td(&["close", &ids[2]]);
        commit(&w);
        w.sh(script).ok();
        w.td(&["render"]);
        assert_eq!(
            w.read(TASKS),
            w.td(&["render", "--doc", "tasks", "add-export"]),
            "{script}"
        );
    }
}

#[test]
fn a_popped_stash_is_no_hand_edit() {
    for (command, said) in [
        (&["render"][..], "stashed text"),
        (&["import", "openspec"], "second"),
    ] {
        let w = World::new();
        let s = sample(&w);
        commit(&w);
        let describe = |text: &str| {
            w.sh(&format!(
                "td update {} -d 'It SHALL be {text}.'; td render",
                s.requirement
            ))
            .ok()
        };
        describe("second");
        w.git(&["stash", "-q"]);
        describe("third");
        w.commit("Later");
        w.sh("git checkout -q -b old HEAD~1; git stash pop -q").ok();
        assert_has(&w.run(command).ok().err, &[said]);
        assert_eq!(w.show(&s.requirement)["description"], "It SHALL be third.");
        w.td(&["render"]);
        assert_has(&w.read(SPEC), &["third"]);
    }
}
