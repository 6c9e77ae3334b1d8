//! The queue, review and evidence, when more than one agent is at work.

use serde_json::json;

use super::{project, text};
use crate::world::{assert_has, assert_lacks};

#[test]
fn a_parent_is_offered_after_its_children_and_parks_them() {
    let lead = project();
    let epic = lead.create("The release", &["-t", "epic", "-p", "P0"]);
    let child = lead.create("Its docs", &["--parent", &epic]);
    let leaf = lead.create("Leaf", &["--parent", &child, "-p", "P3"]);
    assert_eq!(lead.ids(&["ready"]), [child.as_str(), &leaf]);
    assert_eq!(lead.json(&["next"])["id"], leaf);
    for (park, free) in [
        ("td defer ID +3d", "td defer ID --clear"),
        ("td block ID", "td unblock ID"),
        ("td log ID --blocker 'No key'", "td unblock ID"),
    ] {
        lead.does(&park.replace("ID", &epic));
        assert_eq!(lead.ids(&["ready"]), [""; 0], "{park}");
        lead.assert_sound();
        lead.does(&free.replace("ID", &epic));
        assert_eq!(lead.ids(&["ready"]).len(), 2, "{free}");
    }
}

#[test]
fn an_assigned_task_is_offered_only_to_its_label() {
    let lead = project();
    let id = lead.create("Reserved", &["--assign", "Ada"]);
    let labelled = lead.as_agent("some-run");
    assert_eq!(labelled.ids(&["ready"]), [""; 0]);
    assert_eq!(labelled.json(&["next", "--start"]), json!(null));
    labelled.td(&["session", "ada"]);
    assert_eq!(labelled.ids(&["ready"]), [id.as_str()]);
    assert_eq!(lead.as_agent("ada").ids(&["ready"]), [id.as_str()]);
    assert_has(&lead.td(&["list"]), &["reserved for Ada"]);
    lead.td(&["update", &id, "--assign", ""]);
    assert_eq!(lead.ids(&["ready"]), [id.as_str()]);

    labelled.td(&["start", &id]);
    for said in [
        lead.td(&["list"]),
        lead.td(&["show", &id]),
        lead.td(&["history", &id]),
        lead.fails(&["start", &id]),
    ] {
        assert_has(&said, &["\"ada\""]);
    }
}

#[test]
fn the_next_task_comes_with_its_criteria_and_dead_ends() {
    let lead = project();
    let id = lead.create("Parser", &["--acceptance", "Quotes survive"]);
    lead.td(&["log", &id, "--tried", "A regular expression"]);
    assert_has(
        &lead.as_agent("ada").td(&["next", "--start"]),
        &["Quotes survive", "A regular expression"],
    );
}

#[test]
fn every_route_to_closed_needs_the_check_on_the_tasks_own_code() {
    for route in [
        "td approve ID",
        "td update ID --status closed",
        "td approve ID --record-only; td close ID",
    ] {
        let lead = project();
        let id = lead.create("Parser", &[]);
        let route = route.replace("ID", &id);
        let ada = lead.teammate("ada");
        ada.does(&format!(
            "td start {id}; echo a > a.py; git add -A; git commit -qm A; td review"
        ));
        let question = ada.asks(&id, "Tabs too?");
        lead.td(&["update", &id, "--check", "test -f a.py"]);
        let approve = format!("td approve {id}");
        assert_has(&lead.sh(&approve).err, &["requires the check"]);
        assert_ne!(lead.sh(&route).code, Some(0), "{route}");

        ada.does(&format!(
            "td run --task {id} -- test -f a.py; echo b >> a.py; git commit -qam B"
        ));
        assert_has(&lead.sh(&approve).err, &["requires the check"]);
        ada.does(&format!("td run --task {id} -- test -f a.py"));
        lead.does("echo unrelated > other");
        assert_has(&lead.sh(&approve).ok().err, &["open question", &question]);
    }
}

#[test]
fn a_task_is_given_up_from_any_status_and_counts_for_nothing() {
    let lead = project();
    lead.does("td change new export; td config set review.required true");
    let capability = lead.create("Export", &["-t", "feature", "--parent", "export"]);
    lead.create("Kept", &["--parent", &capability]);
    for before in [
        "true",
        "td start ID",
        "td block ID",
        "td start ID; td review ID --skip-check Later",
    ] {
        let id = lead.create("Dropped", &["--parent", &capability, "--check", "false"]);
        lead.does(&format!("{before}; td close ID --wont-do 'Nobody asked'").replace("ID", &id));
        let task = lead.show(&id);
        assert_eq!(
            (&task["status"], &task["wont_do"]),
            (&json!("closed"), &json!("Nobody asked"))
        );
    }
    for doc in ["spec", "tasks"] {
        assert_lacks(&lead.td(&["render", "--doc", doc, "export"]), &["Dropped"]);
    }
    let total = lead.json(&["stats"])["total"].take();
    assert_eq!(
        (&total["completed"], &total["interruptions"]),
        (&json!(0), &json!(0))
    );
}

#[test]
fn the_command_printed_for_a_check_satisfies_it() {
    let lead = project();
    for check in [
        "ls {list,other}",
        "ls lis?",
        "ls ~",
        "! grep -q TODO list",
        "A=1 true",
        "cd .",
        "echo 'a  b' | cat",
    ] {
        let id = lead.create("Checked", &["--check", check]);
        lead.td(&["start", &id]);
        let hint = text(&lead.run(&["--json", "close"]).json()["error"]["hint"]);
        lead.does(hint.split('`').nth(1).unwrap());
        assert_eq!(lead.run(&["close"]).code, Some(0), "{check}: {hint}");
    }
}

#[test]
fn a_background_child_outlives_its_run() {
    let lead = project();
    lead.td(&["start", &lead.create("Served", &[])]);
    let server =
        "(until test -e ../go; do sleep 0.05; done; echo tick; echo tock; touch ../alive) &";
    lead.does(&format!(
        "td run -- sh -c '{server}' > ../log 2>&1; touch ../go
         for attempt in $(seq 200); do test -e ../alive && exit; sleep 0.05; done; false"
    ));
}

#[test]
fn a_run_on_a_reviewers_own_edits_proves_nothing() {
    let lead = project();
    let id = lead.create("Parser", &["--check", "grep -q good other"]);
    lead.teammate("ada").does(&format!(
        "td start {id}; echo bad > other; git commit -qam Bad; td review --skip-check Later"
    ));
    let ran = lead.sh(&format!("git merge -q ada; echo good > other; td run --task {id} -- grep -q good other; git checkout -q ."));
    assert_has(&ran.ok().err, &["does not count"]);
    assert_has(&lead.fails(&["approve", &id]), &["requires the check"]);
}

#[test]
fn a_changes_name_is_an_id_beside_a_text_and_a_text_alone() {
    let lead = project();
    let change = text(&lead.json(&["change", "new", "refactoring"])["id"]);
    let id = lead.create("Parser", &[]);
    lead.td(&["start", &id]);
    assert_eq!(lead.json(&["log", "refactoring"])["id"], id);
    for words in [
        ["refactoring", "Some words"],
        ["refactoring", "begun"],
        ["Some words", "refactoring"],
    ] {
        assert_eq!(lead.json(&[&["log"], &words[..]].concat())["id"], change);
    }
}
