//! What needs a person.

use serde_json::json;

use super::{project, text};
use crate::sync;
use crate::world::{World, assert_has, assert_lacks, column};

/// The inbox's kinds, which `usage` must count alike and a rebuild must not change.
#[track_caller]
fn kinds(world: &World) -> Vec<String> {
    let kinds = column(&world.json(&["inbox"]), "kind");
    for (kind, count) in world.json(&["usage"])["inbox"].as_object().unwrap() {
        assert_eq!(
            count,
            kinds.iter().filter(|listed| *listed == kind).count(),
            "{kind}"
        );
    }
    world.assert_sound();
    kinds
}

#[test]
fn each_kind_is_listed_until_its_command_has_run() {
    let lead = project();
    let [asked, stuck, submitted, left, unmerged] =
        ["Asked", "Stuck", "Submitted", "Left", "Unmerged"].map(|title| lead.create(title, &[]));
    let ada = lead.teammate("ada");
    ada.does(&format!(
        "td log {asked} --question 'Tabs too?' --owner lead; td handoff {asked} Half --uncertain 'Is it UTF-8?'
         td log {stuck} --blocker 'No key'; td start {submitted}; td review
         td start {unmerged}; echo x > x; git add x; git commit -qm X; td close; td start {left}"
    ));
    assert_eq!(
        kinds(&lead),
        ["question", "blocker", "review", "not_landed", "doubt"]
    );
    assert_eq!(lead.ids(&["blocked"]), [stuck]);
    assert_has(
        &lead.td(&["usage"]),
        &["1 question, 1 blocker, 1 review, 1 not landed, 1 doubt"],
    );
    assert_has(
        &lead.td(&["inbox"]),
        &[
            "Tabs too?",
            "\"ada\"",
            "for lead",
            "No key",
            "git merge ada",
        ],
    );

    lead.db()
        .execute("UPDATE events SET at = at - 7200 * 1000000000", [])
        .unwrap();
    lead.td(&["doctor", "--rebuild"]);
    assert_eq!(lead.inbox("stalled"), [left]);
    assert_eq!(ada.inbox("stalled"), [""; 0]);
    for item in lead.json(&["inbox"]).as_array().unwrap() {
        lead.does(&text(&item["command"]));
    }
    lead.does("git merge -q ada");
    assert_eq!(kinds(&lead), [""; 0]);
    assert_lacks(&lead.td(&["usage"]), &["INBOX"]);
}

#[test]
fn an_entry_follows_its_task_out_and_back() {
    let lead = project();
    let id = lead.create("Asked", &[]);
    lead.asks(&id, "Tabs too?");
    for (script, wanted) in [
        ("td close ID", &[][..]),
        ("td reopen ID", &["question"]),
        ("td delete ID", &[]),
        ("td restore ID", &["question"]),
        ("td update ID --status blocked", &["question", "blocker"]),
        ("td log ID --blocker 'No key'", &["question", "blocker"]),
        ("td unblock ID", &["question"]),
        ("td undo", &["question", "blocker"]),
    ] {
        lead.does(&script.replace("ID", &id));
        assert_eq!(kinds(&lead), wanted, "{script}");
    }
}

#[test]
fn conflicts_are_listed_until_they_are_settled() {
    let first = sync::project();
    let [a, b] = ["A", "B"].map(|title| first.create(title, &[]));
    first.td(&["sync"]);
    let far = sync::clone(&first, "far");
    far.does(&format!(
        "td sync; td session afar; td update {a} -p P0; td dep add {a} {b}"
    ));
    first.does(&format!("td update {a} -p P4; td dep add {b} {a}"));
    sync::sync_all(&[&far, &first]);
    assert_eq!(kinds(&first), ["conflict", "conflict"]);
    assert_has(
        &first.td(&["inbox"]),
        &["rival edits of its priority", "cycle of dependencies"],
    );
    assert_has(&first.td(&["conflicts"]), &["\"afar\" set it to: P0"]);
    first.does(&format!("td update {a} -p P1; td dep rm {a} {b}"));
    assert_eq!(kinds(&first), [""; 0]);
}

#[test]
fn a_long_list_says_that_it_is_cut() {
    let lead = project();
    assert_eq!(lead.json(&["inbox"]), json!([]));
    let id = lead.create("Asked", &[]);
    (0..12).for_each(|number| drop(lead.asks(&id, &format!("Question {number}?"))));
    let listed = lead.td(&["inbox"]);
    assert_has(&listed, &["Question 11?", "10 of 12"]);
    assert_lacks(&listed, &["Question 1?"]);
    assert_has(&lead.td(&["inbox", "-n", "0"]), &["Question 0?"]);
    assert_has(
        &lead.run(&["inbox", "--json", "-n", "2"]).ok().err,
        &["2 of 12"],
    );
}
