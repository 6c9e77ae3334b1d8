//! Listing, validating and archiving changes.

use serde_json::{Value, json};

use crate::openspec::openspec;
use crate::world::{World, assert_has, shared};

const MAIN: &str = "openspec/specs/notes/export/spec.md";
const HEAD: &str =
    "# Export\n\n## Purpose\nLets people take their notes along.\n\n## Requirements\n\n";

fn block(name: &str, verb: &str) -> String {
    format!("### Requirement: {name}\nIt SHALL {verb}.\n\n#### Scenario: Plain\n- it works\n\n")
}

fn rename(from: &str, to: &str) -> String {
    format!(
        "## RENAMED Requirements\n- FROM: `### Requirement: {from}`\n- TO: `### Requirement: {to}`\n"
    )
}

/// A main spec with A, B and C, and the change `edit`, which the store does not know.
fn project(delta: &str, ending: &str) -> World {
    let w = World::new();
    let blocks = ["A", "B", "C"].map(|name| block(name, "run")).concat();
    w.write(
        MAIN,
        format!("{HEAD}{blocks}\n## Notes\n```\n\n\n```").replace('\n', ending),
    );
    w.write(
        "openspec/changes/edit/specs/notes/export/spec.md",
        delta.replace('\n', ending),
    );
    w.write(
        "openspec/changes/edit/tasks.md",
        "## 1. Work\n- [x] 1.1 Do it\n",
    );
    w
}

fn every_operation() -> String {
    let (added, modified) = (block("D", "add"), block("Z", "walk"));
    format!(
        "## ADDED Requirements\n{added}## MODIFIED Requirements\n{modified}## REMOVED Requirements\n### Requirement: B\n{}",
        rename("A", "Z")
    )
}

fn files(w: &World, folder: &str) -> String {
    w.sh(&format!(
        "cd {folder} && find . | sort && find . -type f -exec cksum {{}} + | sort"
    ))
    .ok()
    .out
}

/// A change in the store, and its one requirement.
fn stored(w: &World, name: &str) -> (String, String) {
    let change = w.json(&["change", "new", name, "-d", "People want it."])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let capability = w.create(
        "Export",
        &[
            "--type",
            "feature",
            "--parent",
            &change,
            "-d",
            "Takes notes out. Other programs can then read every one of them.",
        ],
    );
    (
        change,
        w.create(
            "CSV",
            &[
                "--parent",
                &capability,
                "-d",
                "It SHALL write rows.",
                "--acceptance",
                "WHEN asked THEN rows",
            ],
        ),
    )
}

#[test]
fn every_operation_merges_and_line_endings_stay() {
    for ending in ["\n", "\r\n"] {
        let w = project(&every_operation(), ending);
        assert_has(
            &w.td(&["change", "list"]),
            &["edit (not imported): 1/1 done"],
        );
        let done = w.json(&["change", "archive", "edit"]);
        assert_eq!(
            done["totals"],
            json!({ "added": 1, "modified": 1, "removed": 1, "renamed": 1 })
        );
        let blocks = [block("Z", "walk"), block("C", "run"), block("D", "add")].concat();
        assert_eq!(
            w.read(MAIN),
            format!("{HEAD}{blocks}## Notes\n```\n\n\n```\n").replace('\n', ending)
        );
        assert!(w.exists(&format!("{}/tasks.md", done["path"].as_str().unwrap())));
        assert_eq!(w.sh("ls -A openspec/changes").out, "archive\n");
    }
}

#[test]
fn a_refusal_or_a_failure_changes_no_file() {
    let w = project(&every_operation(), "\n");
    let other = "openspec/changes/edit/specs/zoo/spec.md";
    w.write(
        other,
        format!("## MODIFIED Requirements\n{}", block("Absent", "run")),
    );
    let before = files(&w, "openspec");
    assert_has(
        &w.td(&["change", "validate", "edit"]),
        &["VALID", "stops archive"],
    );
    assert_has(
        &w.fails(&["change", "archive", "edit"]),
        &["\"Absent\" is not in the main spec"],
    );
    assert_eq!(files(&w, "openspec"), before);

    w.write(
        other,
        format!("## ADDED Requirements\n{}", block("New", "run")),
    );
    w.write(
        "openspec/changes/archive",
        "a file where the folder should be",
    );
    let before = files(&w, "openspec");
    assert_has(&w.fails(&["change", "archive", "edit"]), &["cannot move"]);
    assert_eq!(files(&w, "openspec"), before);
}

#[test]
fn a_stored_change_is_archived_once_work_and_documents_agree() {
    let w = World::new();
    let (change, task) = stored(&w, "add-export");
    assert_has(
        &w.td(&["change", "status"]),
        &["0/1 done", &format!("Next: td start {task}")],
    );
    w.td(&["render"]);
    assert_has(
        &w.fails(&["change", "archive", "add-export"]),
        &["open work", &task],
    );
    w.td(&["close", &task]);
    assert_has(
        &w.fails(&["change", "archive", "add-export", "--force"]),
        &["out of date", "tasks.md"],
    );
    w.td(&["render"]);
    w.sh("echo mine >> openspec/changes/add-export/design.md")
        .ok();
    assert_has(
        &w.fails(&["change", "archive", "add-export"]),
        &["edited by hand", "design.md"],
    );
    w.td(&["render", "--force"]);
    assert_eq!(
        w.json(&["change", "status", &task])["next"],
        "td change archive add-export"
    );
    w.td(&["change", "archive", "add-export"]);
    assert_has(
        &w.read("openspec/specs/export/spec.md"),
        &["Takes notes out.", "### Requirement: CSV"],
    );
    assert_eq!(w.show(&change)["status"], "closed");
    assert_eq!(w.json(&["list"]), json!([]));
    w.td(&["render", "--all"]);
    assert_eq!(w.json(&["change", "list"]), json!([]));
    assert!(!w.exists("openspec/changes/add-export"));
}

#[test]
fn force_is_recorded_and_a_clash_names_its_task() {
    let w = World::new();
    let ((first, open), (_, task)) = (stored(&w, "first"), stored(&w, "second"));
    w.td(&["update", &task, "-d", "It SHALL differ."]);
    assert_has(
        &w.td(&["change", "status", "first"]),
        &["second also touches \"CSV\" in export"],
    );
    w.td(&["render"]);
    w.td(&["change", "archive", "first", "--force"]);
    assert_has(
        &w.show(&first).to_string(),
        &["security", &format!("--force while work was open: {open}")],
    );
    assert_eq!(w.show(&open)["status"], "open");
    assert_eq!(
        w.json(&["change", "validate", "second"])["problems"][0]["id"],
        task
    );
}

#[test]
fn an_interrupted_archive_is_undone_or_completed() {
    for moved in [false, true] {
        let w = World::new();
        let (change, task) = stored(&w, "2020-01-02-x");
        w.td(&["close", &task]);
        w.td(&["render"]);
        let edits = json!([{ "capability": "export", "before": null, "after": "merged" }]);
        let note = json!({ "folder": "2020-01-02-x", "forced": false, "edits": edits });
        w.write("openspec/changes/.2020-01-02-x.archiving", note.to_string());
        w.write("openspec/specs/export/spec.md", "merged");
        if moved {
            w.sh("cd openspec/changes && mkdir archive && mv 2020* archive")
                .ok();
        }
        w.td(&["change", "archive", "2020-01-02-x"]);
        assert_has(
            &w.read("openspec/specs/export/spec.md"),
            &[if moved { "merged" } else { "Requirement: CSV" }],
        );
        assert_eq!(w.show(&change)["status"], "closed");
        assert_eq!(w.sh("ls -A openspec/changes").out, "archive\n");
    }
}

#[test]
#[ignore = "needs openspec"]
fn odd_deltas_get_the_verdicts_and_bytes_of_the_real_cli() {
    let added = |text: &str| format!("## ADDED Requirements\n{text}");
    let cases = [
        (every_operation(), "\n"),
        (every_operation(), "\r\n"),
        (format!("\u{feff}{}", added(&block("D", "go"))), "\n"),
        (added(&block("A", "run")), "\n"),
        (added(&block("a", "run")), "\n"),
        (
            added(&format!("{}### Notes\ntext\n", block("D", "go"))),
            "\n",
        ),
        (added(&block("D", "go").replace("SHALL", "may")), "\n"),
        (
            format!(
                "## MODIFIED Requirements\n{}",
                block("A", "go").replace("Plain", "Other")
            ),
            "\n",
        ),
        (
            "## REMOVED Requirements\n- `### Requirement: A`\n- `### Requirement: Absent`\n".into(),
            "\n",
        ),
        (rename("A", "B"), "\n"),
    ];
    for (delta, ending) in cases {
        let (ours, theirs) = (project(&delta, ending), project(&delta, ending));
        let passes = |args: &str| {
            theirs
                .sh(&format!(
                    "OPENSPEC_TELEMETRY=0 OPENSPEC_NO_UPDATE_CHECK=1 openspec {args} --json"
                ))
                .code
        };
        assert_eq!(
            ours.run(&["change", "validate", "edit"]).code,
            passes("validate edit --type change --strict"),
            "{delta}"
        );
        assert_eq!(
            ours.run(&["change", "archive", "edit"]).code,
            passes("archive edit --yes"),
            "{delta}"
        );
        assert_eq!(ours.read(MAIN), theirs.read(MAIN), "{delta}");
    }
    let [ours, theirs] = [(); 2].map(|()| {
        let w = project(&added(&block("D", "go")), "\n");
        w.write(
            "openspec/changes/edit/specs/new/bare/spec.md",
            added(&block("E", "go")),
        );
        w.write(
            "openspec/changes/edit/specs/told/spec.md",
            format!("## Purpose\n\nWhy.\n\n{}", added(&block("E", "go"))),
        );
        w
    });
    ours.td(&["change", "archive", "edit"]);
    openspec(&theirs, &["archive", "edit", "--yes"]);
    assert_eq!(files(&ours, "openspec"), files(&theirs, "openspec"));
}

#[test]
#[ignore = "needs the shared data"]
fn real_changes_get_the_recorded_verdicts_and_bytes() {
    let data = shared("data/openspec");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(data.join("expected.json")).unwrap()).unwrap();
    let copy = |w: &World, from: &str, to: &str| {
        w.sh(&format!(
            "mkdir -p {to} && cp -R '{}/{from}/.' {to} && chmod -R u+w {to}",
            data.display()
        ))
        .ok();
    };
    let changes = expected["changes"].as_object().unwrap();
    assert_eq!(changes.len(), 25);
    for (name, facts) in changes {
        let w = World::new();
        copy(
            &w,
            facts["path"].as_str().unwrap(),
            &format!("openspec/changes/{name}"),
        );
        let valid = || w.run(&["change", "validate", name, "--json"]).json()["valid"].clone();
        assert_eq!(valid(), facts["strict_valid"], "{name}");
        copy(&w, "openspec/specs", "openspec/specs");
        assert_eq!(valid(), facts["strict_valid_with_main_specs"], "{name}");
        let listed = &w.json(&["change", "list"])[0];
        assert_eq!(
            (&listed["done"], &listed["total"]),
            (&facts["tasks_completed"], &facts["tasks_total"]),
            "{name}"
        );
        if let Some(archive) = expected["archive"].get(name) {
            assert_eq!(
                w.json(&["change", "archive", name, "--force"])["totals"],
                archive["totals"],
                "{name}"
            );
            copy(&w, "openspec/specs", "wanted");
            copy(&w, &format!("after-archive/{name}/specs"), "wanted");
            assert_eq!(files(&w, "openspec/specs"), files(&w, "wanted"), "{name}");
        }
    }
}
