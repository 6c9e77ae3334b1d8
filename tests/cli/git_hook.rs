//! `td setup git`, and commits made with its hooks.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::documents::{FOLDER, SPEC, Sample, TASKS, new_change, sample};
use crate::world::{TD, World, assert_has, assert_lacks};

const HOOK: &str = ".git/hooks/pre-commit";
/// Counts its runs, and fails while a file named `stop` exists.
const USER_HOOK: &str = "#!/bin/sh\necho ran >> ../runs\nexec test ! -e stop";

fn hooked() -> (World, Sample) {
    let w = World::new();
    let s = sample(&w);
    w.td(&["setup", "git"]);
    w.commit("Documents");
    (w, s)
}

fn script(w: &World, path: &str, text: &str) {
    w.write(path, text);
    fs::set_permissions(w.dir.join(path), fs::Permissions::from_mode(0o750)).unwrap();
}

fn committed(w: &World, path: &str) -> String {
    w.git(&["show", &format!("HEAD:{path}")])
}

/// The name, kind, mode and content of everything that setup might touch.
fn footprint(w: &World) -> String {
    let list = "find . -path ./.td -prune -o -path ./.git/objects -prune -o";
    w.sh(&format!(
        "{list} -type f -exec cksum {{}} + | sort; \
         {list} -exec ls -ld {{}} + | awk '{{print $1, $9, $11}}' | sort"
    ))
    .ok()
    .out
}

#[test]
fn every_kind_of_commit_holds_the_documents_and_nothing_else() {
    let (main, s) = hooked();
    let linked = main.worktree("side");
    for w in [&main, &linked] {
        w.write("other.txt", "tracked\n");
        w.commit("Another file");
        w.write("untracked.txt", "");
        w.write(&format!("{FOLDER}/notes.md"), "mine\n");
        for (n, commit) in [
            "git commit -am x",
            "git add README.md; git commit -m x",
            "git commit -m x README.md",
        ]
        .iter()
        .enumerate()
        {
            let id = w.create("More", &["--parent", &s.capability]);
            w.write("README.md", format!("{n}"));
            w.write("other.txt", if n == 0 { "tracked\n" } else { "modified\n" });
            assert_eq!(w.sh(commit).ok().err, "");
            assert_has(&committed(w, TASKS), &[&id]);
            assert_eq!(
                w.git(&["show", "--name-only", "--format="]),
                format!("README.md\n{SPEC}\n{TASKS}\n"),
                "{commit}"
            );
            assert_lacks(&w.git(&["status", "--short"]), &[TASKS, SPEC]);
        }
    }
}

#[test]
fn what_an_earlier_render_wrote_or_removed_is_staged() {
    let (w, s) = hooked();
    w.td(&["update", &s.capability, "--name", "renamed"]);
    w.td(&["render"]);
    w.write("README.md", "changed");
    w.git(&["commit", "-m", "x", "README.md"]);
    assert_eq!(w.git(&["status", "--short"]), "");
    assert_lacks(&w.git(&["ls-files"]), &[SPEC]);
}

#[test]
fn the_hook_notices_every_kind_of_change() {
    let (w, s) = hooked();
    let extra = w.create("Extra", &[]);
    let steps: [&dyn Fn(); 8] = [
        &|| drop(w.td(&["log", &s.requirement, "--decision", "Logged"])),
        &|| drop(w.td(&["handoff", &s.requirement, "--decision", "Handed off"])),
        &|| drop(w.td(&["update", &extra, "--parent", &s.capability])),
        &|| drop(w.td(&["update", &extra, "--parent", ""])),
        &|| w.write(".td/templates/design.md", "One\n"),
        &|| w.write(".td/templates/design.md", "Two\n"),
        &|| fs::remove_file(w.dir.join(TASKS)).unwrap(),
        &|| drop(w.td(&["close", &s.requirement])),
    ];
    for step in steps {
        step();
        w.fails(&["render", "--check"]);
        w.commit("Step");
        w.td(&["render", "--check"]);
        assert_eq!(w.git(&["status", "--short"]), "");
    }
}

#[test]
fn one_branch_does_not_get_the_documents_of_another() {
    let w = World::new();
    w.td(&["setup", "git"]);
    let side = w.worktree("side");
    let s = sample(&w);
    side.commit("Unrelated");
    assert!(!side.exists("openspec"));

    w.git(&["checkout", "-q", "-b", "feature"]);
    w.commit("Made on main, first committed here");
    assert_has(&committed(&w, TASKS), &[&s.requirement]);
    w.git(&["checkout", "-q", "main"]);
    w.commit("Unrelated");
    assert!(!w.exists("openspec"));
    w.td(&["render", "add-export"]);
    assert!(w.exists(TASKS));

    side.td(&["log", &s.requirement, "Working on it here"]);
    side.commit("Related");
    assert_has(&committed(&side, TASKS), &[&s.requirement]);
}

#[test]
fn a_hand_edit_is_neither_replaced_nor_staged() {
    let (w, s) = hooked();
    w.write(TASKS, "Mine\n");
    w.create("More", &["--parent", &s.capability]);
    for _ in 0..2 {
        assert_has(
            &w.sh("git commit --allow-empty -m x").ok().err,
            &[TASKS, "--force"],
        );
    }
    assert_eq!(w.git(&["status", "--short"]), format!(" M {TASKS}\n"));
    assert_has(&committed(&w, SPEC), &["More"]);
}

#[test]
fn commits_pass_whatever_is_broken() {
    let (w, s) = hooked();
    let commit = "git commit --allow-empty -m x";
    w.td(&["close", &s.requirement]);
    w.write(".td/templates/tasks.md", "{% if %}");
    assert_has(&w.sh(commit).ok().err, &["tasks.md:1"]);
    fs::remove_dir_all(w.dir.join(".td")).unwrap();
    assert_eq!(w.sh(commit).ok().err, "");
    assert!(!w.exists(".td"));
    w.write(
        ".td/local/td.db",
        "not a database, though long enough to have the header of one".repeat(9),
    );
    assert_has(&w.sh(commit).ok().err, &["out of date"]);
}

#[test]
fn a_binary_off_the_path_is_found_and_a_missing_one_is_harmless() {
    let w = World::new();
    sample(&w);
    w.sh(&format!(
        "mkdir \"../it's\" ../bin; cp '{TD}' \"../it's/td\"; \
         ln -s \"$(command -v git)\" ../bin; \"../it's/td\" setup git"
    ))
    .ok();
    let commit = format!(
        "PATH='{}' git commit --allow-empty -m x",
        w.outside("bin").display()
    );
    w.sh(&commit).ok();
    assert_has(&committed(&w, TASKS), &["CSV export"]);
    fs::remove_file(w.outside("it's/td")).unwrap();
    assert_eq!(w.sh(&commit).ok().err, "");
}

#[test]
fn the_users_hook_runs_once_and_is_restored() {
    let arrangements: [fn(&World); 7] = [
        |w| script(w, HOOK, USER_HOOK),
        |w| script(w, HOOK, USER_HOOK.trim_start_matches("#!/bin/sh\n")),
        |w| {
            script(
                w,
                HOOK,
                "#!/usr/bin/awk -f\nBEGIN { exit system(\"echo ran >> ../runs; test ! -e stop\") }\n",
            )
        },
        |w| {
            script(w, "my hooks/pre-commit", USER_HOOK);
            w.git(&["config", "core.hooksPath", "my hooks"]);
        },
        |w| {
            script(w, "check.sh", USER_HOOK);
            symlink("../../check.sh", w.dir.join(HOOK)).unwrap();
        },
        |w| {
            script(
                w,
                ".husky/_/pre-commit",
                "#!/bin/sh\nsh -e .husky/pre-commit\n",
            );
            w.write(
                ".husky/pre-commit",
                USER_HOOK.trim_start_matches("#!/bin/sh\n"),
            );
            w.git(&["config", "core.hooksPath", ".husky/_"]);
        },
        |w| {
            script(
                w,
                HOOK,
                "#!/bin/sh\n# File generated by pre-commit\nexec \"$0.legacy\"\n",
            );
            script(w, ".git/hooks/pre-commit.legacy", USER_HOOK);
        },
    ];
    for (n, arrange) in arrangements.iter().enumerate() {
        let w = World::new();
        let s = sample(&w);
        arrange(&w);
        let (before, was_link) = (footprint(&w), w.dir.join(HOOK).is_symlink());
        for _ in 0..3 {
            w.td(&["setup", "git"]);
        }
        assert_eq!(w.dir.join(HOOK).is_symlink(), was_link);
        assert_lacks(&w.td(&["usage"]), &["td setup git"]);
        assert_eq!(
            w.sh("grep -rlF \"$(command -v td)\" . --exclude-dir=.git --exclude-dir=.td || true")
                .out,
            ""
        );
        w.td(&["setup", "git", "--remove"]);
        assert_eq!(footprint(&w), before, "arrangement {n}");

        w.td(&["setup", "git"]);
        w.commit("Passes");
        assert_eq!(w.read("../runs"), "ran\n", "arrangement {n}");
        assert_has(&committed(&w, TASKS), &[&s.requirement]);
        w.write("stop", "");
        assert_ne!(
            w.sh("git commit --allow-empty -m x").code,
            Some(0),
            "arrangement {n}"
        );
    }
}

#[test]
fn a_disabled_hook_stays_disabled_and_a_missing_folder_stays_missing() {
    let w = World::new();
    w.write(HOOK, "#!/bin/sh\nexit 1\n");
    w.td(&["setup", "git"]);
    w.commit("Passes");
    w.td(&["setup", "git", "--remove"]);
    assert_eq!(w.read(HOOK), "#!/bin/sh\nexit 1\n");

    w.git(&["config", "core.hooksPath", "hooks"]);
    w.td(&["setup", "git"]);
    assert!(w.exists("hooks/pre-commit"));
    w.td(&["setup", "git", "--remove"]);
    assert!(!w.exists("hooks") && !w.exists(".td"));
    assert_has(
        &World::bare_folder().fails(&["setup", "git"]),
        &["not in a git repository"],
    );
}

#[test]
fn a_missing_hook_is_mentioned_once_a_change_exists() {
    let w = World::new();
    w.create("A task", &[]);
    assert_lacks(&w.td(&["usage"]), &["td setup git"]);
    assert_has(
        &w.run(&["change", "new", "one"]).ok().err,
        &["td setup git"],
    );
    assert_has(&w.td(&["usage"]), &["td setup git"]);
    w.td(&["setup", "git"]);
    new_change(&w, "two", &[]);
    assert_lacks(&w.td(&["usage"]), &["td setup git"]);
}
