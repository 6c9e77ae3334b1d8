//! A tree of tasks from one plan.

use serde_json::{Value, json};

use super::text;
use crate::mcp::Client;
use crate::world::{World, assert_has};

const LIST: &str = "\
- Export
  People want their notes.

  Note: soon.
  - Lexer
    check: `cargo test lexer`
  - Parser
    - depends on: Lexer
    - priority: P1
    - acceptance:
      - Rows
      - Quotes
  - fix: the header
";

fn records() -> Value {
    json!([
        { "key": "export", "title": "Export", "description": "People want their notes.\n\nNote: soon." },
        { "key": "lexer", "title": "Lexer", "parent": "export", "check": "cargo test lexer" },
        { "key": "parser", "title": "Parser", "parent": "export", "depends_on": ["lexer"], "priority": 1,
          "acceptance": "- Rows\n- Quotes" },
        { "key": "fix-the-header", "title": "fix: the header", "parent": "export" },
    ])
}

fn apply(world: &World, file: &str, plan: impl AsRef<[u8]>) -> Value {
    world.write(file, plan);
    world.json(&["apply", file])
}

fn pipe(world: &World, plan: &str) -> Value {
    world.piped(&["--json", "apply", "-"], plan).ok().json()
}

/// Each task in the order of its making, with titles in the place of ids.
fn shape(world: &World) -> Vec<Value> {
    let title_of = |id: &str| world.show(id)["title"].take();
    let describe = |id: &String| {
        let task = world.show(id);
        let waits_for = world.ids(&["query", &format!("blocks({id})")]);
        json!([
            task["title"],
            task["type"],
            task["priority"],
            task["description"],
            task["acceptance"],
            task["checks"],
            task["parent_id"]
                .as_str()
                .filter(|id| !id.is_empty())
                .map(title_of),
            Vec::from_iter(waits_for.iter().map(|id| title_of(id))),
        ])
    };
    world
        .ids(&["query", "sort:created"])
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn every_way_of_writing_a_plan_gives_one_tree() {
    let wanted = [
        json!([
            "Export",
            "epic",
            "P2",
            "People want their notes.\n\nNote: soon.",
            "",
            null,
            null,
            []
        ]),
        json!([
            "Lexer",
            "task",
            "P2",
            "",
            "",
            ["cargo test lexer"],
            "Export",
            []
        ]),
        json!([
            "Parser",
            "task",
            "P1",
            "",
            "- Rows\n- Quotes",
            null,
            "Export",
            ["Lexer"]
        ]),
        json!(["fix: the header", "task", "P2", "", "", null, "Export", []]),
    ];
    let lines: String = records()
        .as_array()
        .unwrap()
        .iter()
        .map(|record| format!("{record}\n"))
        .collect();
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    for plan in [
        LIST.into(),
        format!("\u{feff}{}", LIST.replace('\n', "\r\n")).into_bytes(),
        LIST.replace("  ", "\t").into(),
        LIST.replace("- Export", "1. [ ] Export")
            .replace("  - Lexer", "  * Lexer")
            .into(),
        LIST.replace('\n', "\r").into(),
        format!("```json\n{}\n```\n", records()).into(),
        utf16(LIST),
        format!("{:#}", records()).into(),
        lines.into(),
    ] {
        let world = World::new();
        let applied = apply(&world, "plan", &plan);
        assert_eq!(shape(&world), wanted, "{}", String::from_utf8_lossy(&plan));
        assert_eq!(
            world.show(&text(&applied["ids"]["parser"]))["title"],
            "Parser"
        );
        let events = world.event_count();
        assert_eq!(apply(&world, "plan", &plan)["ids"], applied["ids"]);
        assert_eq!(world.event_count(), events);
    }
}

#[test]
fn an_edited_plan_updates_its_tasks_and_deletes_none() {
    let world = World::new();
    let ids = apply(&world, "plan.md", LIST)["ids"].take();
    let [lexer, parser, header] = ["lexer", "parser", "fix-the-header"].map(|key| text(&ids[key]));
    let outside = world.create("Outside", &[]);
    world.does(&format!(
        "td dep add {parser} {outside}; td update {lexer} -p P0 --check lint"
    ));

    let edited = "- Export\n  - Lexer for CSV\n    depends_on: Parser\n  - Parser\n  - Printer\n";
    let elsewhere = world.worktree("elsewhere");
    elsewhere.write("plan.md", edited);
    let applied = elsewhere.run(&["--json", "apply", "plan.md"]).ok();
    assert_has(&applied.err, &["no longer in the plan", &header]);
    let applied = applied.json();
    assert_eq!(
        (&applied["created"], &applied["updated"]),
        (&json!(["printer"]), &json!(["lexer-for-csv", "parser"]))
    );
    assert_eq!(
        shape(&world)[1..4],
        [
            json!([
                "Lexer for CSV",
                "task",
                "P0",
                "",
                "",
                ["lint"],
                "Export",
                ["Parser"]
            ]),
            json!([
                "Parser",
                "task",
                "P1",
                "",
                "- Rows\n- Quotes",
                null,
                "Export",
                ["Outside"]
            ]),
            json!(["fix: the header", "task", "P2", "", "", null, "Export", []]),
        ]
    );

    world.td(&["delete", &parser]);
    assert_has(
        &elsewhere.run(&["apply", "plan.md"]).ok().err,
        &[&parser, "is deleted"],
    );
    world.assert_sound();
}

#[test]
fn keys_are_local_to_their_plan() {
    let world = World::new();
    let plan = |first: &str, second: &str| {
        json!([{ "key": 1, "title": first }, { "key": 2, "title": second }]).to_string()
    };
    let created = |applied: Value| applied["created"].as_array().unwrap().len();
    assert_eq!(created(apply(&world, "a.json", plan("Lexer", "Tests"))), 2);
    assert_eq!(created(apply(&world, "b.json", plan("Login", "Tests"))), 2);
    assert_eq!(
        created(apply(&world, "a.json", plan("Scanner", "More tests"))),
        0
    );
    assert_eq!(created(pipe(&world, &plan("Upload", "Retry"))), 2);
    assert_eq!(created(pipe(&world, &plan("Upload", "Back off"))), 0);
    world.does("td close $(td list --ids)");
    assert_eq!(created(apply(&world, "a.json", plan("Next", "Week"))), 2);

    world.write("release.md", "- Tag\n- Publish\n");
    for title in ["First release", "Second release"] {
        let parent = world.create(title, &[]);
        assert_eq!(
            created(world.json(&["apply", "release.md", "--parent", &parent])),
            2
        );
        assert_eq!(world.ids(&["list", "--parent", &parent]).len(), 2);
    }
    assert_has(
        &world.fails(&["apply", "release.md"]),
        &["several tasks", "--parent"],
    );
}

#[test]
fn a_fault_names_its_line_and_nothing_is_written() {
    let world = World::new();
    world.create("Earlier", &[]);
    let events = world.event_count();
    for (plan, wanted) in [
        (
            "- A\n- B\n  acceptence: x\n",
            &["line 3", "did you mean acceptance"][..],
        ),
        (
            "- A\n  colour: red\n",
            &["line 2", "unknown field \"colour\""],
        ),
        (
            "- Lexer\n- B\n  depends_on: lexr\n",
            &["line 3", "unknown key \"lexr\"", "did you mean lexer"],
        ),
        (
            "- A\n  depends_on: b\n- B\n  depends_on: a\n",
            &["line 4", "b -> a -> b"],
        ),
        (
            "- A\n  - T\n- B\n  - T\n- C\n  after: T\n",
            &["line 6", "several tasks"],
        ),
        ("- A\n  priority: soon\n", &["line 2", "priority"]),
        ("- A\n-\n", &["line 2", "no title"]),
        (
            &format!("- A\n- {}\n", "long ".repeat(50)),
            &["line 2", "title"],
        ),
        (
            "[{\"title\":\"A\"},\n{\"title\":\"B\",\n\"deps\":[]}]",
            &["line 3", "unknown field \"deps\""],
        ),
        (
            "[{\"key\":\"a\",\"title\":\"A\"},\n{\"key\":\"a\",\"title\":\"B\"}]",
            &["line 2", "line 1 too"],
        ),
        (
            "[{\"key\":\"a\",\"title\":\"A\",\"parent\":\"b\"},\n{\"title\":\"B\",\"parent\":\"a\"}]",
            &["line 1", "a -> b -> a"],
        ),
        ("[{\"title\":\"A\"},\n{\"title\":", &["line 2", "cut short"]),
        ("Only prose\n", &["has no tasks"]),
        (&"- A\n".repeat(1001), &["the limit is 1000"]),
    ] {
        world.write("plan", plan);
        let error = world.fails(&["apply", "plan"]);
        assert_has(&error, &[wanted, &["nothing was written"]].concat());
        assert_eq!(world.event_count(), events, "{error}");
    }
}

#[test]
fn a_plan_can_be_rehearsed_undone_and_sent_by_mcp_but_not_imported() {
    let world = World::new();
    for (file, plan) in [
        ("plan.md", format!("# Title\n{LIST}")),
        ("plan.json", records().to_string()),
    ] {
        world.write(file, plan);
        assert_has(
            &world.fails(&["import", file]),
            &[&format!("td apply {file}")],
        );
        assert_eq!(
            world.json(&["apply", file, "--dry-run"])["ids"]["lexer"],
            Value::Null
        );
    }
    assert!(!world.store_path().exists());
    assert_has(
        &world.run(&["apply", "plan.md"]).ok().err,
        &["no list item: line 1"],
    );
    world.td(&["undo"]);
    assert_eq!(world.ids(&["list"]), [""; 0]);

    let mut server = Client::new(&world);
    assert_has(
        &server.call("apply", json!({ "plan": LIST })).unwrap(),
        &["4 created"],
    );
    assert_has(
        &server
            .call("apply", json!({ "plan": LIST.replace("P1", "P0") }))
            .unwrap(),
        &["0 created, 1 updated"],
    );
    server.close();
}

#[test]
fn a_new_plan_in_an_old_file_takes_none_of_its_tasks() {
    let numbered = |first: &str, second: &str| {
        json!([{ "key": 1, "title": first }, { "key": 2, "title": second }]).to_string()
    };
    for (old, new) in [
        (
            "- Login\n  - Form\n  - Write tests\n".into(),
            "- Billing\n  - Write tests\n".into(),
        ),
        (
            numbered("Write the lexer", "Write the parser"),
            numbered("Upgrade the database", "Rotate keys"),
        ),
    ] {
        let world = World::new();
        apply(&world, "plan", &old);
        let before = shape(&world);
        world.write("plan", &new);
        assert_has(
            &world.run(&["apply", "plan"]).ok().err,
            &["this is a new plan"],
        );
        assert_eq!(shape(&world)[..before.len()], before);
        assert_eq!(shape(&world).len(), before.len() + 2);
    }
}

#[test]
fn a_task_without_a_key_is_known_by_its_title_and_never_by_a_guess() {
    let world = World::new();
    let old =
        "- Export\n  - C++ bindings\n  - Add CSV export\n  - Wrtie the manual\n  - Finished\n";
    let ids = apply(&world, "plan.md", old)["ids"].take();
    world.td(&["close", &text(&ids["finished"])]);
    let new = "- Export notes\n  - C bindings\n  - C++ bindings\n  - Add PDF export\n  - Write the manual\n- Later\n  - Finished\n";
    world.write("plan.md", new);
    assert_has(
        &world.td(&["apply", "plan.md"]),
        &["4 created, 2 updated, 1 unchanged", "was: Wrtie the manual"],
    );
    assert_eq!(
        world.show(&text(&ids["c-bindings"]))["title"],
        "C++ bindings"
    );
}

#[test]
fn texts_keep_their_shape_and_a_title_may_have_commas() {
    let world = World::new();
    let plan = "\
- Parse, with quotes
  - Note: keep it simple
- Format
- Print
  dependencies: Format, Parse, with quotes
  acceptance:
  - Rows
    - Even empty ones

    ```yaml
    a:
      b: 1
    ```
";
    apply(&world, "plan.md", plan);
    let shape = shape(&world);
    assert_eq!(
        (shape.len(), &shape[0][3]),
        (3, &json!("- Note: keep it simple"))
    );
    assert_eq!(
        shape[2][4],
        "- Rows\n  - Even empty ones\n\n  ```yaml\n  a:\n    b: 1\n  ```"
    );
    assert_eq!(shape[2][7], json!(["Parse, with quotes", "Format"]));
}
