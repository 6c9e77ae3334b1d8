//! The real OpenSpec CLI judges what td renders.

use proptest::collection::vec;
use proptest::prelude::Strategy;
use proptest::sample::select;
use serde_json::Value;

use crate::documents::{FOLDER, HOSTILE, new_change, sample};
use crate::world::{Ran, World, assert_lacks, property};

#[track_caller]
pub fn openspec(w: &World, args: &[&str]) -> Value {
    let mut command = w.command("openspec");
    command.envs([
        ("OPENSPEC_TELEMETRY", "0"),
        ("DO_NOT_TRACK", "1"),
        ("OPENSPEC_NO_UPDATE_CHECK", "1"),
    ]);
    Ran::of(
        command
            .args(args)
            .arg("--json")
            .output()
            .expect("openspec is on PATH"),
    )
    .ok()
    .json()
}

/// Renders `add-export`, then validates, counts and archives it.
#[track_caller]
fn assert_accepted(w: &World, requirements: usize, tasks: usize, done: usize) {
    w.td(&["render"]);
    assert_eq!(
        openspec(
            w,
            &["validate", "add-export", "--type", "change", "--strict"]
        )["items"][0]["valid"],
        true
    );
    let listed = &openspec(w, &["list"])["changes"][0];
    assert_eq!(
        (&listed["totalTasks"], &listed["completedTasks"]),
        (&tasks.into(), &done.into())
    );
    assert_eq!(
        openspec(w, &["show", "add-export", "--type", "change"])["deltaCount"],
        requirements
    );
    let archive = openspec(w, &["archive", "add-export", "--yes"]);
    if requirements > 0 {
        assert_eq!(archive["archive"]["totals"]["added"], requirements);
        assert_eq!(
            openspec(w, &["validate", "--specs", "--strict"])["summary"]["totals"]["failed"],
            0
        );
        assert_lacks(
            &w.sh("find openspec/specs -name spec.md -exec cat {} +")
                .ok()
                .out,
            &["Do not edit"],
        );
    }
    w.td(&["render"]);
    assert!(!w.exists(FOLDER));
}

#[test]
#[ignore = "needs openspec"]
fn a_change_with_nothing_in_it() {
    let w = World::new();
    new_change(&w, "add-export", &[]);
    assert_accepted(&w, 0, 0, 0);
}

#[test]
#[ignore = "needs openspec"]
fn bare_repeated_hostile_and_deep_tasks() {
    let w = World::new();
    let s = sample(&w);
    for id in [&s.change, &s.capability] {
        w.td(&["update", id, "-d", HOSTILE, "--design", HOSTILE]);
    }
    w.create("No requirements", &["-t", "feature", "--parent", &s.change]);
    let twin = w.create(
        "CSV export",
        &["-t", "feature", "--parent", &s.change, "-d", "TODO"],
    );
    for title in ["Same", "Same", "same ##", "2.0 release", "``` <!-- -->"] {
        w.create(title, &["--parent", &twin]);
    }
    let mut parent = w.create(
        "Hostile",
        &[
            "--parent",
            &s.capability,
            "-d",
            HOSTILE,
            "--acceptance",
            HOSTILE,
        ],
    );
    for _ in 0..50 {
        parent = w.create("Deeper", &["--parent", &parent, "-l", "requirement"]);
    }
    w.td(&["close", &parent]);
    assert_accepted(&w, 57, 57, 1);
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n",
        "\n",
        "\r",
        " ",
        "    ",
        "\t",
        "# ",
        "## ADDED Requirements",
        "### Requirement: x",
        "###Requirement: y",
        "#### Scenario: s",
        "Scenario:",
        "- ",
        "1. ",
        "> ",
        "[x] ",
        "```",
        "~~~",
        "`",
        "\\",
        "<!--",
        "-->",
        "---",
        "é",
        "SHALL ",
        "**Key**: ",
        "TBD ",
        "WHEN ",
        "THEN ",
        "\u{a0}",
        "\u{feff}",
        "words that are enough by themselves to be a whole purpose",
    ];
    vec(select(pieces), 0..12).prop_map(|pieces| pieces.concat() + ".")
}

#[test]
#[ignore = "needs openspec"]
fn a_thousand_requirements_of_random_text() {
    let requirements = property::steps((any_text(), any_text(), any_text()), 20);
    let capabilities = property::steps((any_text(), requirements), 50);
    property::check(1, (capabilities, any_text()), |(capabilities, why)| {
        let w = World::new();
        let change = new_change(&w, "add-export", &["-d", &why]);
        let mut count = 0;
        for (purpose, requirements) in capabilities {
            let capability = w.create(
                "Capability",
                &["-t", "feature", "--parent", &change, "-d", &purpose],
            );
            for (title, text, criteria) in requirements {
                let title: String = title
                    .replace(char::is_control, " ")
                    .chars()
                    .take(80)
                    .collect();
                w.create(
                    &format!("A {title}"),
                    &[
                        "--parent",
                        &capability,
                        "-d",
                        &text,
                        "--acceptance",
                        &criteria,
                    ],
                );
                count += 1;
            }
        }
        assert_accepted(&w, count, count, 0);
    });
}
