//! Spec Kit's and Kiro's folders.

use serde_json::{Value, json};

use crate::sync::{clone, project, sync_all};
use crate::world::{World, assert_has, assert_lacks, column, shared};

const FEATURE: &str = "specs/001-export";
const TASKS: &str = "specs/001-export/tasks.md";
const KIRO: &str = ".kiro/specs/receipts";

const SPEC_KIT_FILES: [(&str, &str); 5] = [
    (
        "spec.md",
        "# Feature Specification: Export\n\n## Clarifications\n\n### Session 2026-01-05\n\n- Q: Which encoding? → A: UTF-8\n\n\
         ## User Scenarios\n\n### User Story 1 - Take notes along (Priority: P1)\n\nA user saves all notes.\n\n\
         **Acceptance Scenarios**:\n\n1. **Given** two notes, **Then** two rows.\n\n\
         ### User Story 2 - Choose columns (Priority: P3)\n\nA user hides dates.\n\n## Requirements\n\n\
         - **FR-001**: Commas MUST be quoted\n\n## Success Criteria\n\n- **SC-001**: No note is lost\n",
    ),
    (
        "tasks.md",
        "# Tasks: Export\n\n<!--\n- [ ] T000 A sample\n-->\n\n## Phase 1: Setup\n\n- [X] T001 Add the module\n\
         - [ ] T002 [P] Add a fixture\n  - with two notes\n- [ ] **T003** [P] Add a flag\n\n\
         ## Phase 2: User Story 1 - Take notes along (Priority: P1)\n\n- [ ] T004 [US1] Quote fields (FR-001)\n\
         - [ ] T005 [US1] Write rows\n- [ ] T006 [US1] Write a header (depends on T004)\n\n\
         ## Phase 3: User Story 2 - Choose columns\n\n- [ ] T007 [US2] Hide dates\n\n\
         ## Phase 4: Polish\n\n- [ ] T008 Describe it\n\n## Notes\n\n- [P] tasks touch other files\n\n\
         ```\n- [ ] T009 In code\n```\n",
    ),
    (
        "research.md",
        "# Research\n\n## 1. Format\n\n**Decision**: CSV\n\n**Rationale**: All read it\n\n**Alternatives considered**:\n- XML\n",
    ),
    (
        "plan.md",
        "# Implementation Plan: Export\n\nStream the rows.\n",
    ),
    ("checklists/requirements.md", "- [ ] CHK001 Is it clear?\n"),
];

const KIRO_FILES: [(&str, &str); 3] = [
    (
        "requirements.md",
        "# Requirements Document\n\n### Requirement 1: Printing\n\n**User Story:** As a clerk, I want a docket.\n\n\
         #### Acceptance Criteria\n\n1. WHEN a sale ends THE till SHALL print\n2. THE docket SHALL show tax\n3. THE till SHALL beep\n",
    ),
    (
        "design.md",
        "# Design Document: Receipts\n\n## Design Decisions\n\n- Plain text, since all printers take it\n",
    ),
    (
        "tasks.md",
        "# Implementation Plan\n\n## Tasks\n\n- [ ] 1. Print\n  - [-] 1.1 Lay it out\n    - _Requirements: 1.1-1.2_\n\
         \x20 - [ ]* 1.2 Test the layout\n    - **Validates: Requirements 1.3**\n  - [ ] 1.3 Send it\n- [ ] 2. Checkpoint - Run the tests\n",
    ),
];

fn with_files(w: &World, folder: &str, files: &[(&str, &str)], saved: impl Fn(&str) -> String) {
    for (name, text) in files {
        w.write(&format!("{folder}/{name}"), saved(text));
    }
    w.commit("Specify");
}

fn imported() -> World {
    let w = World::new();
    with_files(&w, FEATURE, &SPEC_KIT_FILES, str::to_owned);
    w.td(&["import", FEATURE]);
    w
}

fn tasks(w: &World) -> Vec<Value> {
    w.json(&["list", "--all", "-n", "1000"])
        .as_array()
        .unwrap()
        .clone()
}

#[track_caller]
fn id(w: &World, beginning: &str) -> String {
    let found = tasks(w)
        .into_iter()
        .find(|task| task["title"].as_str().unwrap().starts_with(beginning));
    found.unwrap()["id"].as_str().unwrap().into()
}

/// The first word of each title.
fn ready(w: &World) -> String {
    let titles = column(&w.json(&["ready"]), "title");
    let mut numbers: Vec<_> = titles
        .iter()
        .map(|title| title.split(' ').next().unwrap())
        .collect();
    numbers.sort_unstable();
    numbers.join(" ")
}

fn close(w: &World, numbers: &[&str]) {
    for number in numbers {
        w.td(&["close", &id(w, number)]);
    }
}

fn edit(w: &World, path: &str, old: &str, new: &str) {
    assert_has(&w.read(path), &[old]);
    w.write(path, w.read(path).replace(old, new));
}

#[test]
fn spec_kit_tasks_come_in_their_order() {
    let w = imported();
    assert_eq!(ready(&w), "T002 T003");
    close(&w, &["T002", "T003"]);
    assert_eq!(ready(&w), "T004 T007");
    close(&w, &["T004", "T007"]);
    assert_eq!(ready(&w), "T005 T006");
    close(&w, &["T005", "T006"]);
    assert_eq!(ready(&w), "T008");
    close(&w, &["T008"]);
    assert_eq!(w.show(&id(&w, "Export"))["status"], "closed");
    assert_eq!(
        w.read(TASKS),
        SPEC_KIT_FILES[1]
            .1
            .replace("[ ] T00", "[X] T00")
            .replace("[ ] **", "[X] **")
            .replace("[X] T000", "[ ] T000")
            .replace("[X] T009", "[ ] T009")
    );
}

#[test]
fn a_page_has_the_requirement_and_the_decisions() {
    let w = imported();
    let task = id(&w, "T004");
    let wanted = [
        "A user saves all notes.",
        "two rows",
        "FR-001: Commas MUST be quoted",
        "Format: CSV",
        "Rationale: All read it",
        "XML",
        "A: UTF-8",
    ];
    assert_has(&w.td(&["context", &task]), &wanted);
    assert_has(&w.td(&["context", &task, "--budget", "600"]), &wanted[..3]);
    assert_has(
        w.json(&["context", &task])["serves"].as_str().unwrap(),
        &wanted[..3],
    );
    assert_lacks(&w.td(&["context", &task]), &["hides dates"]);
    assert_eq!(w.show(&task)["priority"], "P1");
    assert_has(
        &w.td(&["context", &id(&w, "Export")]),
        &["SC-001: No note is lost", "Stream the rows."],
    );
}

#[test]
fn an_untouched_import_changes_nothing_and_names_what_it_passed_over() {
    let w = World::new();
    with_files(&w, FEATURE, &SPEC_KIT_FILES, str::to_owned);
    w.write("specs/README.md", "Our features\n");
    w.commit("Explain");
    assert_has(
        &w.td(&["import", "specs", "--dry-run"]),
        &["WOULD IMPORT specs/001-export", "8 tasks"],
    );
    assert!(tasks(&w).is_empty());
    let ran = w.run(&["import", "specs"]).ok();
    assert_has(
        &ran.out,
        &["passed over in specs/001-export: checklists/requirements.md"],
    );
    assert_has(&ran.err, &["specs/README.md"]);
    let events = w.event_count();
    w.td(&["import", TASKS]);
    for which in ["--all", "--check", FEATURE, "001-export", &id(&w, "T004")] {
        assert_has(&w.td(&["render", which]), &["UP TO DATE"]);
    }
    assert_eq!(
        (w.git(&["status", "--porcelain"]).as_str(), w.event_count()),
        ("", events)
    );
}

#[test]
fn importing_again_takes_their_edits_and_keeps_ours() {
    let w = imported();
    let [fixture, flag, rows, header, dates] =
        ["T002", "T003", "T005", "T006", "T007"].map(|number| id(&w, number));
    w.td(&["update", &flag, "--title", "T003 Add --csv", "-p", "P0"]);
    edit(&w, TASKS, "[ ] T002", "[x] T002");
    edit(
        &w,
        TASKS,
        "- [ ] T005 [US1] Write rows",
        "- [ ] T005 [US1] Escape quotes\n- [ ] T010 [US1] Write rows",
    );
    edit(&w, TASKS, "Write a header", "Write a first line");
    edit(&w, TASKS, "- [ ] T007 [US2] Hide dates\n", "");
    edit(&w, "specs/001-export/research.md", "CSV", "TSV");
    let ran = w.run(&["import", FEATURE]).ok();
    assert_has(&ran.err, &["td delete", &dates]);
    assert_eq!(w.show(&fixture)["status"], "closed");
    assert_eq!(
        (&w.show(&flag)["title"], &w.show(&flag)["priority"]),
        (&json!("T003 Add --csv"), &json!("P0"))
    );
    assert_eq!(
        (id(&w, "T010 Write rows"), id(&w, "T006 Write a first line")),
        (rows.clone(), header)
    );
    assert_eq!(
        w.json(&["context", &rows])["dependencies"],
        json!([id(&w, "T005 Escape")])
    );
    let page = w.td(&["context", &rows]);
    assert_has(&page, &["Format: TSV"]);
    assert_lacks(&page, &["Format: CSV"]);
    w.assert_sound();
}

#[test]
fn a_tick_follows_closing_reopening_and_undo_but_never_overrules_the_user() {
    let w = imported();
    let (done, fixture) = (id(&w, "T001"), id(&w, "T002"));
    w.td(&["close", &fixture]);
    assert_has(&w.read(TASKS), &["- [X] T002"]);
    w.td(&["undo"]);
    assert_eq!(w.read(TASKS), SPEC_KIT_FILES[1].1);
    w.td(&["close", &fixture]);
    w.td(&["reopen", &fixture]);
    assert_eq!(w.read(TASKS), SPEC_KIT_FILES[1].1);

    edit(&w, TASKS, "[X] T001", "[ ] T001");
    edit(&w, TASKS, "[ ] T002", "[x] T002");
    let theirs = w.read(TASKS);
    w.td(&["render"]);
    assert_eq!(w.read(TASKS), theirs);
    w.td(&["import", FEATURE]);
    assert_eq!(
        [&w.show(&done)["status"], &w.show(&fixture)["status"]],
        ["open", "closed"]
    );
}

#[test]
fn new_work_under_an_old_number_is_not_taken_for_the_closed_task() {
    let w = imported();
    close(&w, &["T002"]);
    edit(
        &w,
        TASKS,
        "- [X] T002 [P] Add a fixture",
        "- [ ] T002 [P] Choose another library",
    );
    w.td(&["render"]);
    w.td(&["import", FEATURE]);
    assert_has(&w.read(TASKS), &["- [ ] T002"]);
    assert_eq!(w.show(&id(&w, "T002 Choose"))["status"], "open");
}

#[test]
fn two_agents_tick_neighbouring_boxes_and_git_merges_them() {
    let lead = imported();
    lead.td(&["setup", "git"]);
    for (name, number) in [("one", "T002"), ("two", "T003")] {
        let (agent, task) = (lead.worktree(name).as_agent(name), id(&lead, number));
        agent.td(&["start", &task]);
        agent.write(name, "code\n");
        agent.commit("Work");
        agent.td(&["close", &task]);
        agent.commit("Tick");
        assert_eq!(agent.read(TASKS).matches("[X]").count(), 2);
    }
    // Main has neither's code, and its older file reopens nothing.
    lead.td(&["render"]);
    assert_has(
        &lead.run(&["import", FEATURE]).ok().err,
        &["stay as they are"],
    );
    assert_eq!(
        (lead.read(TASKS).as_str(), ready(&lead).as_str()),
        (SPEC_KIT_FILES[1].1, "T004 T007")
    );
    lead.sh("git merge -q one && git merge -q --no-edit two")
        .ok();
    assert_has(&lead.read(TASKS), &["- [X] T002", "- [X] **T003**"]);
}

#[test]
fn the_hook_ticks_what_was_closed_elsewhere_and_stages_no_edit_of_the_users() {
    let w = imported();
    w.td(&["setup", "git"]);
    let other = w.worktree("other").as_agent("other");
    close(&other, &["T002"]);
    assert_has(&w.fails(&["render", "--check"]), &[TASKS]);
    w.sh(&format!(
        "echo Mine >> {TASKS}; git commit -q --allow-empty -m One"
    ))
    .ok();
    assert_eq!(w.git(&["show", "--stat", "--format="]), "");
    w.sh(&format!(
        "git checkout -q {TASKS}; git commit -q --allow-empty -m Two"
    ))
    .ok();
    assert_has(&w.git(&["show"]), &["+- [X] T002"]);
}

#[test]
fn two_clones_that_import_one_folder_have_the_same_tasks() {
    let first = project();
    with_files(&first, FEATURE, &SPEC_KIT_FILES, str::to_owned);
    first.git(&["push", "-q", "origin", "main"]);
    let second = clone(&first, "second");
    first.td(&["import", FEATURE]);
    second.td(&["import", FEATURE]);
    let count = tasks(&first).len();
    sync_all(&[&first, &second]);
    assert_eq!(
        (tasks(&first).len(), first.json(&["conflicts"])),
        (count, json!([]))
    );
    assert_eq!(
        first
            .td(&["context", &id(&first, "T004")])
            .matches("Format: CSV")
            .count(),
        1
    );
    close(&second, &["T002"]);
    assert_has(&second.read(TASKS), &["- [X] T002"]);
}

#[test]
fn kiro_tasks_have_their_criteria_and_optional_ones_hold_nothing_up() {
    let w = World::new();
    with_files(&w, KIRO, &KIRO_FILES, str::to_owned);
    assert_eq!(w.json(&["import", ".kiro"])["format"], "kiro");
    let layout = id(&w, "1.1");
    assert_eq!(
        (ready(&w).as_str(), &w.show(&layout)["status"]),
        ("1.1", &json!("in_progress"))
    );
    let page = w.td(&["context", &layout]);
    assert_has(
        &page,
        &[
            "1.1 WHEN a sale ends",
            "1.2 THE docket",
            "Requirement 1: Printing",
            "I want a docket",
            "all printers take it",
        ],
    );
    assert_lacks(&page, &["beep"]);
    close(&w, &["1.1"]);
    assert_eq!(ready(&w), "1.2 1.3");
    close(&w, &["1.3"]);
    assert_eq!(ready(&w), "1.2 2");
    close(&w, &["1.2"]);
    assert_has(
        &w.read(&format!("{KIRO}/tasks.md")),
        &["- [x] 1. Print", "- [x] 1.1", "- [x]* 1.2", "- [ ] 2."],
    );
}

#[test]
fn kiro_waves_and_bugfixes_are_read() {
    let w = World::new();
    let files = [
        (
            "bugfix.md",
            "### Current Behavior (Defect)\n\n1.1 It hangs\n\n### Expected Behavior (Correct)\n\n2.1 It SHALL end\n",
        ),
        (
            "tasks.md",
            "- [ ] 1. A\n  - _Requirements: 2.1_\n- [ ] 2. B\n- [ ] 3. C\n- [ ] 4. Checkpoint\n\n## Task Dependency Graph\n\n\
             ```json\n{\"waves\": [{\"id\": 0, \"tasks\": [\"2\", \"3\", \"9\"]}, [\"1\"]]}\n```\n",
        ),
    ];
    with_files(&w, KIRO, &files, str::to_owned);
    assert_has(
        &w.run(&["import", KIRO]).ok().err,
        &["no task has these ids", "9"],
    );
    assert_eq!(ready(&w), "2 3");
    close(&w, &["2", "3"]);
    assert_eq!(ready(&w), "1");
    assert_has(
        &w.td(&["context", &id(&w, "1")]),
        &["2.1 It SHALL end", "Expected Behavior"],
    );
}

#[test]
fn what_cannot_be_taken_is_refused_or_named() {
    let w = World::new();
    w.write(
        TASKS,
        "- [ ] T001 A (depends on T002)\n- [ ] T002 B (depends on T001)\n",
    );
    assert_has(&w.run(&["import", FEATURE]).ok().err, &["cycle"]);
    for (text, cause) in [
        ("<<<<<<< ours\n".to_owned(), "unresolved merge"),
        ("- [ ] A\n".repeat(2001), "over 2000 boxes"),
    ] {
        w.write(TASKS, text);
        assert_has(
            &w.fails(&["import", FEATURE]),
            &[cause, "nothing was imported"],
        );
    }
}

#[test]
fn a_file_gives_the_same_tasks_however_it_was_saved() {
    let ways: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| {
            text.replace("\n    ", "\n\t\t")
                .replace("\n  ", "\n\t")
                .replace("- [", "-\t[")
        },
        |text| text.replace("\n- ", "\n* ").replace("  - ", "  + "),
    ];
    let results = ways.map(|saved| {
        let w = World::new();
        with_files(&w, FEATURE, &SPEC_KIT_FILES, saved);
        with_files(&w, KIRO, &KIRO_FILES, saved);
        w.sh("td import specs; td import .kiro/specs").ok();
        close(&w, &["T002"]);
        assert_eq!(
            w.read(TASKS),
            saved(&SPEC_KIT_FILES[1].1.replace("[ ] T002", "[X] T002"))
        );
        let mut ids = column(&json!(tasks(&w)), "id");
        ids.sort();
        let facts = |id: &String| {
            let page = w.json(&["context", id]);
            let is_root = page["parent_id"] == "";
            let keys = [
                "title",
                "status",
                "acceptance",
                "serves",
                "labels",
                "dependencies",
                "parent_id",
                "description",
            ];
            let own = &keys[..keys.len() - usize::from(is_root)];
            json!([
                Vec::from_iter(own.iter().map(|key| &page[key])),
                column(&page["decisions"], "message")
            ])
        };
        Vec::from_iter(ids.iter().map(facts))
    });
    for result in &results[1..] {
        assert_eq!(*result, results[0]);
    }
}

#[test]
#[ignore = "needs the shared data"]
fn every_shared_folder_goes_there_and_back() {
    let w = World::new();
    let (spec_kit, kiro) = (shared("data/spec-kit/specs"), shared("data/kiro/specs"));
    w.sh(&format!(
        "mkdir .kiro; cp -r {} .; cp -r {} .kiro; chmod -R u+w .",
        spec_kit.display(),
        kiro.display()
    ))
    .ok();
    w.commit("Specify");
    let count = |pattern: &str, file: &str| {
        w.sh(&format!("grep -cE '^\\s*- \\[{pattern}\\]' {file}"))
            .out
            .trim()
            .parse::<usize>()
            .unwrap()
    };
    let mut folders = Vec::new();
    for above in ["specs", ".kiro/specs"] {
        folders.extend(
            w.json(&["import", above])["changes"]
                .as_array()
                .unwrap()
                .clone(),
        );
    }
    w.td(&["render", "--all"]);
    assert_eq!(
        (folders.len(), w.git(&["status", "--porcelain"]).as_str()),
        (7, "")
    );
    for folder in &folders {
        let file = format!("{}/tasks.md", folder["name"].as_str().unwrap());
        assert_eq!(folder["tasks"], count("[ xX-]", &file), "{file}");
        let open = w.json(&[
            "list",
            "--epic",
            folder["id"].as_str().unwrap(),
            "-n",
            "1000",
        ]);
        let open = open
            .as_array()
            .unwrap()
            .iter()
            .filter(|task| task["id"] != folder["id"]);
        let is_box = |task: &&Value| {
            task["type"] == "task"
                || task["title"]
                    .as_str()
                    .unwrap()
                    .starts_with(|c: char| c.is_ascii_digit())
        };
        let open: Vec<_> = open
            .filter(is_box)
            .map(|task| task["id"].as_str().unwrap())
            .collect();
        assert_eq!(open.len(), count("[ -]", &file), "{file}");
        let before = w.read(&file);
        for id in &open {
            w.td(&["close", id]);
        }
        let changed = before
            .chars()
            .zip(w.read(&file).chars())
            .filter(|(old, new)| old != new)
            .count();
        assert_eq!(
            (count("[ -]", &file), changed, w.read(&file).len()),
            (0, open.len(), before.len()),
            "{file}"
        );
    }
}

#[test]
fn an_old_tick_in_another_worktree_does_not_undo_a_reopening() {
    let w = imported();
    close(&w, &["T002"]);
    w.commit("Tick");
    let (other, task) = (w.worktree("other"), id(&w, "T002"));
    w.td(&["reopen", &task]);
    assert_has(&other.run(&["import", FEATURE]).ok().err, &[&task]);
    assert_eq!(w.show(&task)["status"], "open");
}

#[test]
fn a_tasks_file_alone_keeps_its_notes_its_priority_and_its_twins() {
    let w = World::new();
    let phase = "## Phase 1: User Story 1 (Priority: P1)\n";
    w.write(
        TASKS,
        format!("{phase}- [-] T001 Run tests\n- [ ] T002 Run tests\n## Notes\nSpare the cache\n"),
    );
    w.td(&["import", FEATURE]);
    let first = id(&w, "T001");
    assert_has(
        &w.td(&["context", &id(&w, "001-export")]),
        &["Spare the cache"],
    );
    w.write(
        TASKS,
        format!("{phase}- [ ] T001 New\n- [ ] T002 Run tests\n- [ ] T003 Run tests\n"),
    );
    w.td(&["import", FEATURE]);
    let task = w.show(&first);
    assert_eq!(
        [&task["title"], &task["status"], &task["priority"]],
        ["T002 Run tests", "open", "P1"]
    );
}
