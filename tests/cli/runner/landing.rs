//! Merging, reviewing, and sharing a queue between machines.

use serde_json::json;

use super::{CHECK, FINISH, assert_tidy, lead, outcomes, project, seen, work};
use crate::sync;
use crate::world::{assert_has, column};

/// Waits until two agents have begun, so that both start from one commit.
const TOGETHER: &str =
    "touch $SEEN/began-$TD_TASK; until test $(ls $SEEN | grep -c began) -ge 2; do sleep 0.05; done";

#[test]
fn dependents_start_from_what_has_landed_and_the_users_files_stay() {
    let world = project();
    let epic = world.create("The plan", &["-t", "epic"]);
    let first = world.create("First file", &["--parent", &epic]);
    let second = world.create("Second file", &["--parent", &epic, "--depends-on", &first]);
    world
        .sh("echo mine >> README.md; echo staged > staged; git add staged; echo loose > loose")
        .ok();
    let before = world.git(&["status", "--short"]);
    let agent = format!("ls > $SEEN/$TD_TASK; {FINISH}; git add -A; git commit -qm 'By the agent'");
    assert_eq!(
        outcomes(&work(
            &world,
            &["--agent", &agent, "--check", CHECK, "--merge", "-j", "2"]
        )),
        ["closed"; 2]
    );
    assert_eq!(seen(&world, &second), format!("README.md\n{first}.txt\n"));
    assert_eq!(world.git(&["status", "--short"]), before);
    assert_eq!(
        (&world.show(&epic)["status"], &world.show(&epic)["landed"]),
        (&json!("closed"), &json!(true))
    );
    assert_eq!(
        column(
            &world.json(&["why", &format!("{first}.txt")])["tasks"],
            "id"
        ),
        [first]
    );
}

#[test]
fn a_conflict_goes_back_to_an_agent_and_costs_no_attempt() {
    let world = project();
    let ids = ["First line", "Second line"].map(|title| world.create(title, &[]));
    let agent = format!(
        "{TOGETHER}; if grep -q '^<<<<<<<' list; then cat > $SEEN/prompt; sed -i '/^[<=>]/d' list; else echo $TD_TASK >> list; fi"
    );
    assert_eq!(
        outcomes(&work(
            &world,
            &["--agent", &agent, "--merge", "-j", "2", "--attempts", "1"]
        )),
        ["closed"; 2]
    );
    assert_has(
        &seen(&world, "prompt"),
        &[
            "it conflicts with main in list",
            "CONFLICT",
            "A merge is under way",
        ],
    );
    assert_eq!(world.read("list").lines().count(), 2);
    assert_has(&world.read("list"), &[&ids[0], &ids[1]]);
    assert_eq!(
        world
            .git(&["log", "--first-parent", "--oneline"])
            .lines()
            .count(),
        3
    );
    assert_eq!(world.ids(&["query", "landed"]).len(), 2);
    assert_tidy(&world);
}

#[test]
fn conflict_markers_never_land() {
    let world = project();
    for title in ["First line", "Second line"] {
        world.create(title, &[]);
    }
    let agent = format!("{TOGETHER}; echo $TD_TASK >> list; git commit -qam Careless || true");
    let mut all = outcomes(&work(&world, &["--agent", &agent, "--merge", "-j", "2"]));
    all.sort();
    assert_eq!(
        all,
        [
            "blocked: td work gave up after 3 attempts: conflict markers are left in list",
            "closed"
        ]
    );
    assert_eq!(world.read("list").lines().count(), 1);
}

#[test]
fn work_that_passes_alone_is_checked_again_on_the_merged_result() {
    let world = project();
    for title in ["First file", "Second file"] {
        world.create(title, &[]);
    }
    let agent =
        format!("{TOGETHER}; if grep -q 'after merging main'; then touch both; else {FINISH}; fi");
    let check = "test $(ls *.txt | wc -l) = 1 || test -f both";
    assert_eq!(
        outcomes(&work(
            &world,
            &["--agent", &agent, "--check", check, "--merge", "-j", "2"]
        )),
        ["closed"; 2]
    );
    assert!(world.exists("both"));
}

#[test]
fn a_landing_that_would_touch_an_uncommitted_file_is_left_for_the_user() {
    let world = project();
    let id = world.create("Edit the README", &[]);
    world
        .sh("echo mine >> README.md; git config merge.autoStash true")
        .ok();
    let mine = world.read("README.md");
    let summary = work(&world, &["--agent", "echo theirs > README.md", "--merge"]);
    assert_has(
        &outcomes(&summary)[0],
        &[
            "in_review: main could not be moved",
            &format!("--no-overwrite-ignore td/{id}"),
        ],
    );
    assert_eq!(world.read("README.md"), mine);
    assert_eq!(
        world.git(&["show", &format!("td/{id}:README.md")]).trim(),
        "theirs"
    );
}

#[test]
fn work_lands_on_its_branch_after_the_user_has_switched_to_another() {
    let world = project();
    let id = world.create("Write the file", &[]);
    let agent = format!("{FINISH}; git switch -qc stray; git -C ../../.. switch -qc other");
    assert_eq!(
        outcomes(&work(&world, &["--agent", &agent, "--merge"])),
        ["closed"]
    );
    assert!(!world.exists(&format!("{id}.txt")));
    assert_eq!(
        world.git(&["show", &format!("main:{id}.txt")]).trim(),
        "done"
    );
    world.git(&["switch", "-q", "--detach"]);
    assert_has(
        &world.fails(&["work", "--agent", FINISH, "--merge"]),
        &["HEAD is detached"],
    );
}

#[test]
fn where_review_is_required_landed_work_stays_in_review() {
    let world = project();
    world
        .sh("td config set review.required true; git add -A; git commit -qm Settings")
        .ok();
    let id = world.create("Write the file", &[]);
    let summary = work(&world, &["--agent", FINISH, "--merge"]);
    assert_eq!(
        (outcomes(&summary), &summary["tasks"][0]["landed"]),
        (vec!["in_review".into()], &json!(true))
    );
    world.td(&["approve", &id]);
}

#[test]
fn a_reviewer_sends_work_back_and_then_approves_it_under_the_strictest_rules() {
    let world = project();
    world.sh("td config set review.required true; td config set review.mode strict; git add -A; git commit -qm Settings").ok();
    world.git(&["branch", "release"]);
    let release = world.git(&["rev-parse", "release"]);
    let id = world.create("Write two lines", &["--check", "test -f lines"]);
    let agent =
        "cat > $SEEN/prompt; echo line >> lines; td approve $TD_TASK --self-review -m Fine; true";
    let reviewer = "git switch -q release; echo meddled | tee -a README.md > notes
        if test $(td diff $TD_TASK | grep -c '^+line') = 2; then td approve $TD_TASK -m Both; td show $TD_TASK > $SEEN/state
        else td reject $TD_TASK -m 'One is too few'; fi";
    let summary = work(
        &world,
        &[
            "--agent",
            agent,
            "--reviewer",
            reviewer,
            "--check",
            "test -f lines",
            "--merge",
        ],
    );
    assert_eq!(outcomes(&summary), ["closed"]);
    assert_has(&seen(&world, "prompt"), &["One is too few"]);
    assert_has(&seen(&world, "state"), &["Status: in_review"]);
    assert_eq!(
        column(&world.show(&id)["review_history"], "decision"),
        ["changes_requested", "approved"]
    );
    assert!(!world.exists("notes") && !world.read("README.md").contains("meddled"));

    assert_eq!(world.git(&["rev-parse", "release"]), release);

    let silent = world.create("Write the file", &[]);
    let summary = work(
        &world,
        &["--agent", FINISH, "--reviewer", "true", "--merge"],
    );
    assert_eq!(
        outcomes(&summary),
        ["in_review: the reviewer gave no verdict"]
    );
    assert!(!world.exists(&format!("{silent}.txt")));
}

#[test]
fn a_task_whose_dependency_has_not_landed_is_not_taken() {
    let world = project();
    let first = world.create("First file", &[]);
    let second = world.create("Second file", &["--depends-on", &first]);
    let summary = work(
        &world,
        &["--agent", FINISH, "--reviewer", "td approve $TD_TASK"],
    );
    assert_eq!(
        (outcomes(&summary), column(&summary["skipped"], "id")),
        (vec!["closed".into()], vec![second])
    );
    assert_has(
        &column(&summary["skipped"], "reason")[0],
        &[&format!("git merge td/{first}")],
    );
}

#[test]
fn two_runners_on_one_machine_take_each_task_once() {
    let world = project();
    for number in 0..6 {
        world.create(&format!("File {number}"), &[]);
    }
    let agent = format!("echo $TD_TASK >> $SEEN/runs; {FINISH}");
    let run = || outcomes(&work(&world, &["--agent", &agent, "--merge", "-j", "2"]));
    let all = std::thread::scope(|scope| {
        [scope.spawn(run), scope.spawn(run)].map(|run| run.join().unwrap())
    });
    assert_eq!(all.concat(), ["closed"; 6]);
    assert_eq!(seen(&world, "runs").lines().count(), 6);
    assert_tidy(&world);
}

#[test]
fn runners_on_two_machines_share_a_queue_and_unfinished_code_but_push_no_branch() {
    let here = lead(sync::project());
    let there = sync::clone(&here, "there");
    let half = here.create("Begun here", &["-p", "P0"]);
    let limited = [
        "--agent",
        "echo a > half; exit 75",
        "--sync",
        "--attempts",
        "1",
        "--timeout",
        "1s",
    ];
    assert_has(
        &outcomes(&work(&here, &limited))[0],
        &["stopped: no agent came back"],
    );
    assert_eq!(
        outcomes(&work(
            &there,
            &["--agent", FINISH, "--check", "test -f half", "--sync"]
        )),
        ["in_review"]
    );
    assert_eq!(there.git(&["show", &format!("td/{half}:half")]).trim(), "a");

    for number in 0..4 {
        here.create(&format!("File {number}"), &[]);
    }
    here.td(&["sync"]);
    let agent = format!("echo $TD_TASK >> $SEEN/runs; {FINISH}");
    let run = |world| outcomes(&work(world, &["--agent", &agent, "--sync"]));
    let all = std::thread::scope(|scope| {
        [&here, &there]
            .map(|world| scope.spawn(move || run(world)))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(all.concat(), ["in_review"; 4]);
    assert_eq!(seen(&here, "runs").lines().count(), 4);
    assert_eq!(
        here.git(&["ls-remote", "--heads", "origin"])
            .lines()
            .count(),
        1
    );
    assert_eq!(here.show(&half)["status"], "in_review");
}

#[test]
fn work_begun_from_one_branch_does_not_land_on_another() {
    let world = project();
    world.create("Write the file", &[]);
    world
        .sh("git switch -qc feature; touch unmerged; git add -A; git commit -qm Feature")
        .ok();
    work(&world, &["--agent", "no-such-agent"]);
    world.git(&["switch", "-q", "main"]);
    let summary = work(&world, &["--agent", FINISH, "--merge"]);
    assert_has(
        &column(&summary["skipped"], "reason")[0],
        &["begun from feature"],
    );
    world.git(&["switch", "-q", "feature"]);
    assert_eq!(
        outcomes(&work(&world, &["--agent", FINISH, "--merge"])),
        ["closed"]
    );
}

#[test]
fn neither_a_late_rejection_an_aborted_merge_nor_a_busy_branch_lands_or_loops() {
    const ON_MAIN: &str = "git -C ../../.. commit -q --allow-empty -m Meanwhile";
    let ending = |args: &[&str]| {
        let world = project();
        let id = world.create("Write the file", &[]);
        let summary = work(&world, &[args, &["--merge", "--attempts", "1"]].concat());
        assert!(!world.exists(&format!("{id}.txt")));
        outcomes(&summary).remove(0)
    };
    let reviewer = format!("td approve $TD_TASK; {ON_MAIN}");
    let rejects = "TD_SESSION_ID=lead td reject $TD_TASK -m No; true";
    assert_has(
        &ending(&[
            "--agent",
            FINISH,
            "--reviewer",
            &reviewer,
            "--check",
            rejects,
        ]),
        &["blocked", "rejected"],
    );
    assert_has(
        &ending(&["--agent", FINISH, "--check", ON_MAIN]),
        &["in_review: main could not be moved"],
    );
    let aborts = format!(
        "git merge --abort || {{ {FINISH}; echo a > README.md; cd ../../..; echo b > README.md; git commit -qam Rival; }}"
    );
    assert_has(
        &ending(&["--agent", &aborts]),
        &["blocked", "it conflicts with main"],
    );
}
