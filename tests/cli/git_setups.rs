//! Forks, push URLs, hosts that refuse, shared hooks and submodules.

use std::time::Duration;

use crate::sync::project;
use crate::world::{World, assert_has};

fn has_our_refs(w: &World, repository: &str) -> bool {
    !w.git(&["ls-remote", repository, "refs/td/*"]).is_empty()
}

#[test]
fn sync_goes_where_git_pushes() {
    for setting in [
        "git config remote.pushDefault fork",
        "git config branch.main.pushRemote fork",
        "git config remote.origin.pushurl ../fork.git",
        "td config set sync.remote fork",
    ] {
        let w = project();
        w.create("Private", &[]);
        w.sh(&format!("git clone -q --bare . ../fork.git; git remote add fork ../fork.git; git config push.gpgSign true; {setting}")).ok();
        w.td(&["sync"]);
        w.create("Second", &[]);
        w.td(&["sync"]);
        assert_eq!(
            (
                has_our_refs(&w, "../fork.git"),
                has_our_refs(&w, "../remote.git")
            ),
            (true, false),
            "{setting}"
        );
    }
}

#[test]
fn a_sync_that_could_not_send_says_why() {
    let w = project();
    w.create("Work", &[]);
    w.write("../remote.git/hooks/update", "#!/bin/sh\necho try >> tries\ncase $1 in refs/heads/*) ;; *) echo Only branches here; exit 1 ;; esac\n");
    w.sh("chmod +x ../remote.git/hooks/update").ok();
    let ran = w.run(&["sync"]);
    assert!(
        !ran.out.starts_with("SYNCED") && ran.code != Some(0),
        "{ran:#?}"
    );
    assert_has(
        &(ran.out + &ran.err),
        &["Only branches here", "sync.branch"],
    );
    assert_eq!(w.read("../remote.git/tries"), "try\n");
    w.td(&["config", "set", "sync.branch", "td-sync"]);
    assert!(w.td(&["sync"]).starts_with("SYNCED"));
}

#[test]
fn a_stale_lock_on_the_remote_is_named() {
    let w = project();
    w.create("Work", &[]);
    w.td(&["sync"]);
    w.sh("for ref in ../remote.git/refs/td/replicas/*; do touch $ref.lock; done")
        .ok();
    w.create("More", &[]);
    let ran = w.run(&["sync"]);
    assert_has(&(ran.out + &ran.err), &[".lock", "remove it"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_sync_ends_its_git() {
    let w = project();
    w.create("Work", &[]);
    w.write(
        "../slow",
        "#!/bin/sh\necho $$ > ../pid.new; mv ../pid.new ../pid; exec sleep 600\n",
    );
    w.sh("chmod +x ../slow; git config remote.origin.uploadpack $PWD/../slow")
        .ok();
    let mut sync = w.spawn(&["sync"]);
    while !w.exists("../pid") {
        assert!(sync.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    w.sh(&format!("kill -TERM {}", sync.id())).ok();
    sync.wait().unwrap();
    assert!(!w.exists(&format!("/proc/{}", w.read("../pid").trim())));
}

#[test]
fn hooks_that_other_repositories_share_need_force() {
    let w = World::new();
    w.sh("mkdir ~/hooks; git config --global core.hooksPath ~/hooks")
        .ok();
    assert_has(
        &w.fails(&["setup", "git"]),
        &["other repositories", "--force"],
    );
    assert!(!w.exists("../home/hooks/pre-commit"));
    w.td(&["setup", "git", "--force"]);
    assert!(w.exists("../home/hooks/pre-commit"));
}

#[test]
fn a_submodule_uses_the_store_of_its_superproject() {
    let w = project();
    w.sh("git -c protocol.file.allow=always submodule -q add $PWD/../remote.git library")
        .ok();
    let (outer, inside) = (w.create("Outer", &[]), w.at(w.dir.join("library")));
    let inner = inside.create("Inner", &[]);
    assert_eq!(w.ids(&["list"]), [outer, inner]);
    assert_has(&inside.run(&["init"]).ok().err, &["its own store"]);
    assert!(inside.ids(&["list"]).is_empty());
}

#[test]
fn git_dir_and_git_work_tree_name_the_repository() {
    let w = World::new();
    w.sh("mv .git ../apart.git").ok();
    let apart = w
        .with("GIT_DIR", w.outside("apart.git").to_str().unwrap())
        .with("GIT_WORK_TREE", w.dir.to_str().unwrap());
    let task = apart.create("Work", &[]);
    apart.td(&["start", &task]);
    apart.write("new.txt", "unsaved\n");
    apart.td(&["handoff", "Half done"]);
    assert_has(&apart.td(&["diff", &task]), &["+unsaved"]);
}

#[test]
fn doctor_reports_a_git_that_is_too_old_or_refuses_the_folder() {
    let w = World::new();
    w.create("Work", &[]);
    let real = w.sh("command -v git").out;
    for (script, wanted) in [
        (
            "echo \"$*\" | grep -qw version && echo git version 2.25.1 && exit",
            "td sync needs 2.29",
        ),
        (
            "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1",
            "dubious ownership",
        ),
    ] {
        w.write(
            "../bin/git",
            format!("#!/bin/sh\n{script}\nexec {} \"$@\"\n", real.trim()),
        );
        let ran = w.sh("chmod +x ../bin/git; PATH=$PWD/../bin:$PATH td doctor");
        assert_has(&(ran.out + &ran.err), &[wanted]);
    }
}
