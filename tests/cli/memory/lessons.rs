use serde_json::json;

use super::entry_id;
use crate::agent_hooks::hook;
use crate::world::{World, assert_has, assert_lacks};

#[test]
fn lessons_and_pinned_notes_are_told_until_they_are_retired() {
    let world = World::new();
    let lesson = entry_id(&world, &["--lesson", "Run the migrations first"]);
    let note = world.json(&["note", "add", "Releases", "--content", "Tag from main only"]);
    let note = note["id"].as_str().unwrap();
    world.td(&[
        "note",
        "add",
        "Unpinned",
        "--content",
        "Nobody is told this",
    ]);
    world.td(&["note", "pin", note]);
    let id = world.create("Port the lexer", &[]);
    let pages = || {
        let start = hook(&world, "claude", "SessionStart", json!({}));
        [
            world.td(&["usage"]),
            world.td(&["usage", "--json"]),
            world.td(&["resume", &id]),
            world.td(&["resume", &id, "--json"]),
            start,
        ]
    };
    for page in pages() {
        assert_has(&page, &["Run the migrations first", "Tag from main only"]);
        assert_lacks(&page, &["Nobody is told"]);
    }
    assert_eq!(pages()[4].matches("Run the migrations first").count(), 1);

    let newer = entry_id(
        &world,
        &["--lesson", "They run themselves", "--supersedes", &lesson],
    );
    world.td(&["note", "unpin", note]);
    assert_has(&pages()[0], &["They run themselves"]);
    assert_eq!(
        world.td(&["resolve", &newer, "Dropped them"]),
        format!("RETIRED {newer}\n")
    );
    assert_has(
        &world.fails(&["resolve", &newer]),
        &["not a standing lesson"],
    );
    for page in pages() {
        assert_lacks(
            &page,
            &["migrations", "themselves", "Tag from main", "LESSONS"],
        );
    }
    assert_eq!(world.td(&["recall", "migrations"]), "");
    assert_has(
        &world.td(&["note", "show", &newer]),
        &["[lesson]  [archived] Dropped them"],
    );
    world.td(&["note", "unarchive", &newer]);
    assert_has(&pages()[0], &["They run themselves"]);
    world.assert_sound();
}

#[test]
fn many_long_lessons_keep_within_the_budgets_and_the_fitting_ones_come_first() {
    let world = World::new();
    world.td(&["log", "--lesson", "The lexer is generated"]);
    world.td(&[
        "log",
        "--lesson",
        "Keep it sorted",
        "--file",
        "src/table.rs",
    ]);
    for number in 0..30 {
        world.td(&[
            "log",
            "--lesson",
            &format!("Number {number} \u{1b}[2J\n{}", "long ".repeat(300)),
        ]);
    }
    let id = world.create("Port the lexer", &["-d", "It is in src/table.rs"]);
    let usage = world.td(&["usage"]);
    assert!(usage.len() < 2000);
    assert_has(&usage, &["of 32; td note list"]);
    let page = world.td(&["resume", &id]);
    assert_has(
        &page,
        &[
            "The lexer is generated",
            "(src/table.rs): Keep it sorted",
            "and 24 more",
            "td note show",
        ],
    );
    assert_lacks(&page, &["\u{1b}"]);
    let small = world.td(&["resume", &id, "--budget", "300"]);
    assert!(small.len() <= 1200);
    assert_has(&small, &["Keep it sorted", "Left out:", " lessons"]);
}

#[test]
fn a_lesson_about_files_comes_once_with_the_first_edit_of_one() {
    let world = World::new().without("TD_SESSION_ID");
    world.sh("mkdir -p db/migrations; touch db/migrations/1.sql db/a.rs; git add -A; git commit -qm Files").ok();
    world.at("db").td(&[
        "log",
        "--lesson",
        "Never edit an old one",
        "--file",
        "migrations/*.sql",
    ]);
    let edit = |talk: &str, file: &str| {
        world.write(file, format!("{talk} {}", world.event_count()));
        let input = json!({ "file_path": world.dir.join(file) });
        let payload = json!({ "session_id": talk, "tool_name": "Edit", "tool_input": input });
        hook(&world, "claude", "PostToolUse", payload)
    };
    assert_lacks(&edit("one", "db/a.rs"), &["Never"]);
    assert_has(
        &edit("one", "db/migrations/1.sql"),
        &["[td] Lesson nt-", "(db/migrations/*.sql): Never edit"],
    );
    assert_lacks(&edit("one", "db/migrations/2.sql"), &["Never"]);
    assert_has(&edit("two", "db/migrations/1.sql"), &["Never"]);
    hook(
        &world,
        "claude",
        "SessionStart",
        json!({ "session_id": "one", "source": "compact" }),
    );
    assert_has(&edit("one", "db/migrations/1.sql"), &["Never"]);
    assert_lacks(&edit("two", "db/migrations/1.sql"), &["Never"]);
    world.worktree("side");
    assert_has(&edit("three", "../side/db/migrations/1.sql"), &["Never"]);
}

#[test]
fn an_edit_by_a_shell_command_brings_it_too() {
    let world = World::new()
        .without("TD_SESSION_ID")
        .with("CLAUDE_CODE_SESSION_ID", "talk");
    world.td(&["log", "--lesson", "It is generated", "--file", "*.lock"]);
    world.td(&["start", &world.create("Upgrade things", &[])]);
    world.write("deps.lock", "new");
    let payload = json!({ "tool_name": "Bash", "tool_input": { "command": "upgrade" } });
    assert_has(
        &hook(&world, "claude", "PostToolUse", payload),
        &["It is generated"],
    );
}

#[test]
fn a_bad_lesson_is_refused_with_its_cause() {
    let world = World::new();
    world.td(&["start", &world.create("Port the lexer", &[])]);
    let events = world.event_count();
    for (args, cause) in [
        (&["--lesson", " "][..], "empty"),
        (
            &["--lesson", "Text", "--file", "../x"],
            "outside the repository",
        ),
        (&["--lesson", "Text", "--file", "a[b"], "not a glob"),
        (&["--lesson", "Text", "--file", "*.{rs,c}"], "braces"),
        (&["--lesson", "Text", "--ephemeral"], "for everyone"),
        (
            &["--lesson", "Text", "--supersedes", "nt-000000"],
            "not found",
        ),
        (&["--decision", "Text", "--file", "a.rs"], "only a lesson"),
    ] {
        assert_has(&world.fails(&[&["log"], args].concat()), &[cause]);
    }
    assert_eq!(world.event_count(), events);
    let typo = world
        .run(&["log", "--lesson", "Text", "--file", "scr/*.rs"])
        .ok();
    assert_has(&typo.err, &["scr does not exist yet"]);
}
