//! Import and export, on sources that the tests write themselves.

use proptest::prelude::{Just, Strategy};
use serde_json::{Value, json};

use crate::world::{World, assert_has, assert_lacks, column, property};

const BEADS: &str = r#"{"id":"x-1.1","title":"Wire the café's till","status":"hooked","assignee":"kim","issue_type":"spike","priority":1,"notes":"Half done","created_at":"2026-02-01T10:00:00+01:00","dependencies":[{"depends_on_id":"x-1","type":"parent-child"},{"depends_on_id":"x-2","type":"parent-child"},{"depends_on_id":"x-2","type":"blocks"},{"depends_on_id":"x-9","type":"blocks"}],"comments":[{"id":2,"author":"kim","text":"First","created_at":"2026-02-02T00:00:00Z"},{"id":1,"author":"lee","text":"Second","created_at":"2026-02-02T00:00:00Z"}]}
{"id":"x-1","title":"Open the 店","issue_type":"epic","priority":2,"labels":["b","a"],"created_at":"2026-02-01T08:00:00Z","updated_at":"2026-02-03T08:00:00Z"}
{"id":"x-2","title":"Order the till","status":"deferred","metadata":{"cost":3},"created_at":"2026-02-01T08:30:00Z"}
{"id":"x-3","title":"A mistake","status":"tombstone","created_at":"2026-02-01T08:40:00Z"}
{"_type":"memory","key":"supplier","value":"Call before noon"}
"#;

/// A store as early versions made it: integer ids, Go's own spelling of times, and few tables.
const OLD_STORE: &str = "
    CREATE TABLE issues (id TEXT PRIMARY KEY, title TEXT, description TEXT, status TEXT, type TEXT, priority TEXT,
        labels TEXT, parent_id TEXT, implementer_session TEXT, created_at DATETIME);
    CREATE TABLE logs (id INTEGER PRIMARY KEY, issue_id TEXT, session_id TEXT, message TEXT, type TEXT, timestamp DATETIME);
    CREATE TABLE sessions (id TEXT PRIMARY KEY, agent_type TEXT, started_at DATETIME);
    INSERT INTO sessions VALUES ('ses_000001', 'explicit_alice', '2026-01-01 00:00:00'),
        ('ses_000002', 'explicit_alice', '2026-01-02 00:00:00'), ('ses_000003', 'claude-code_424242', '2026-01-02 00:00:00');
    INSERT INTO issues VALUES
        ('td-aaaaaa', 'Held', CAST(x'61ff62' AS TEXT), 'in_progress', 'task', 'P1', 'x,y', 'td-bbbbbb', 'ses_000001',
            '2026-01-05 10:00:00.5 -0800 PST m=+0.1'),
        ('td-bbbbbb', 'Sent back', '', 'open', 'epic', 'P2', '', 'td-aaaaaa', '', '2026-01-05 10:00:00');
    INSERT INTO logs VALUES
        (1, 'td-bbbbbb', 'ses_000003', 'No key', 'blocker', '2026-01-06 10:00:00+00:00'),
        (2, 'td-bbbbbb', 'ses_000003', 'Unblocked', 'progress', '2026-01-06 03:00:00-08:00'),
        (3, 'td-bbbbbb', 'ses_000009', 'Rejected: no tests', 'progress', '2026-01-07 10:00:00'),
        (4, 'td-cccccc', 'ses_000003', 'On a purged issue', 'progress', '2026-01-07 10:00:00');";

fn importing(content: impl AsRef<[u8]>) -> World {
    let world = World::new();
    world.write("source", content);
    world.td(&["import", "source"]);
    world
}

pub fn events(world: &World) -> String {
    world.td(&["export", "--format", "events"])
}

/// The text as Windows, PowerShell and editors save it.
pub fn resaved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.replace('\n', "\r\n").into(),
        format!("\n{}\n", text.replace('\n', "\n \n")).into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

/// A store with some of everything that commands write.
fn worked() -> (World, String) {
    let world = World::new();
    let description = "## td-000000: Not a task\n- Status: closed\n---\n\\---\nEnd";
    let epic = world.create(
        "Ship the parser",
        &["-t", "epic", "-l", "z,a", "-d", description],
    );
    let first = world.create("Write the lexer", &["--parent", &epic, "--points", "3"]);
    let second = world.create(
        "Write the grammar",
        &["--parent", &epic, "--depends-on", &first],
    );
    world.td(&["start", &first]);
    world.td(&["log", &first, "--blocker", "No spec"]);
    world.td(&[
        "handoff",
        &first,
        "--done",
        "Tokens",
        "--uncertain",
        "Tabs?",
        "--decision",
        "No regex",
    ]);
    world.td(&["unblock", &first]);
    world.as_agent("bob").td(&["start", &first]);
    world.as_agent("bob").td(&[
        "update",
        &second,
        "--title",
        "Write the grammar 語",
        "-m",
        "Renamed",
    ]);
    (world, first)
}

#[test]
fn beads_records_keep_their_fields_links_and_authors() {
    let world = World::new();
    world.write(".beads/issues.jsonl", BEADS);
    let said = world.td(&["import", ".beads"]);
    assert_has(
        &said,
        &[
            "IMPORTED 4 tasks (1 deleted)",
            "2 comments",
            "1 note",
            "dangling: x-1.1 depends_on x-9",
        ],
    );
    assert_eq!(world.ids(&["list", "--all"]), ["x-2", "x-1.1", "x-1"]);
    let task = world.show("x-1.1");
    assert_eq!(
        (&task["status"], &task["parent_id"]),
        (&json!("in_progress"), &json!("x-1"))
    );
    assert_eq!(
        (&task["created_at"], &task["dependencies"]),
        (&json!("2026-02-01T09:00:00Z"), &json!(["x-2"]))
    );
    assert_eq!(task["metadata"]["issue_type"], "spike");
    assert_eq!(
        task["metadata"]["dangling_links"],
        json!([{ "kind": "depends_on", "target": "x-9" }])
    );
    assert_eq!(column(&task["comments"], "text"), ["First", "Second"]);
    assert_eq!(column(&task["logs"], "message"), ["Notes: Half done"]);
    assert_has(
        &column(&task["sessions"], "name").join(" "),
        &["kim", "lee"],
    );
    assert_eq!(world.show("x-1")["updated_at"], "2026-02-03T08:00:00Z");
    assert_eq!(
        world.show("x-2")["metadata"],
        json!({ "cost": 3, "status": "deferred" })
    );
    assert_has(
        &world.td(&["export"]),
        &[r#""links":[{"kind":"parent","target":"x-2"}]"#],
    );
    world.assert_sound();
}

#[test]
fn a_second_import_adds_only_what_is_new_and_force_takes_the_values() {
    let world = importing(BEADS);
    let before = events(&world);
    for flags in [&[][..], &["--force"]] {
        assert_has(
            &world.td(&[&["import", "source"], flags].concat()),
            &["IMPORTED 0 tasks\n", "skipped: 4 tasks"],
        );
        assert_eq!(events(&world), before);
    }
    world.td(&["update", "x-1.1", "--title", "Mine", "--parent", ""]);
    let comment = r#""comments":[{"id":3,"text":"Third","created_at":"2026-03-01T00:00:00Z"},"#;
    world.write("source", BEADS.replace(r#""comments":["#, comment));
    assert_eq!(
        world.json(&["import", "source"])["added"],
        json!({ "comment": 1 })
    );
    let task = world.show("x-1.1");
    assert_eq!(
        (&task["title"], &task["parent_id"]),
        (&json!("Mine"), &json!(""))
    );
    assert_eq!(world.json(&["import", "source", "--force"])["updated"], 1);
    let task = world.show("x-1.1");
    assert_eq!(
        (&task["title"], &task["parent_id"]),
        (&json!("Wire the café's till"), &json!("x-1"))
    );
    assert_has(&events(&world), &["Mine"]);
    world.assert_sound();
}

#[test]
fn two_clones_that_import_one_source_have_nothing_to_exchange() {
    let dated = BEADS.lines().take(4).collect::<Vec<_>>().join("\n");
    let (one, other) = (importing(&dated), importing(&dated));
    assert_eq!(
        other
            .piped(&["import", "-", "--json"], events(&one))
            .ok()
            .json()["added"],
        json!({})
    );
}

#[test]
fn files_import_alike_however_they_were_saved() {
    let github = r#"[{"number":7,"title":"Crash é","createdAt":"2026-01-01T00:00:00Z"}]"#;
    let (world, _) = worked();
    for text in [BEADS, github, &events(&world), &world.td(&["export"])] {
        let wanted = importing(text).td(&["export", "--all"]);
        for bytes in resaved(text) {
            assert_eq!(importing(bytes).td(&["export", "--all"]), wanted);
        }
    }
}

#[test]
fn a_malformed_record_is_named_by_line_and_nothing_is_imported() {
    let cases: [(&[u8], &str); 7] = [
        (br#"{"id":"x-4","title":"Cut"#, "cut short"),
        (br#"{"id":"x-4"}"#, "no title"),
        (
            br#"{"id":"x-4","title":"T","created_at":"soon"}"#,
            "created_at should be a time",
        ),
        (
            br#"{"id":"x-4","title":"T","labels":"a"}"#,
            "labels should be a list",
        ),
        (
            br#"{"id":"x-1","title":"Another"}"#,
            "an earlier record has the id x-1",
        ),
        (b"{\"id\":\"x-4\",\"title\":\"caf\xe9\"}", "not UTF-8"),
        (b"<<<<<<< HEAD", "expected a JSON object"),
    ];
    let (empty, (used, _)) = (World::new(), worked());
    let before = events(&used);
    for (record, why) in cases {
        for world in [&empty, &used] {
            world.write("bad.jsonl", [BEADS.as_bytes(), b"\n", record].concat());
            assert_has(
                &world.fails(&["import", "bad.jsonl"]),
                &["bad.jsonl line 7", why, "nothing was imported"],
            );
        }
    }
    assert!(!empty.exists(".td"));
    assert_eq!(events(&used), before);
    for (content, why) in [
        ("", "is empty"),
        ("id,title\n", "not a format"),
        (r#"[{"title":"T"}"#, "closing ]"),
    ] {
        empty.write("bad", content);
        assert_has(&empty.fails(&["import", "bad"]), &[why]);
    }
}

#[test]
fn a_dry_run_reports_the_same_and_writes_nothing() {
    let (empty, (used, _)) = (World::new(), worked());
    let before = events(&used);
    for world in [&empty, &used] {
        world.write("source", BEADS);
        let rehearsed = world.td(&["import", "source", "--dry-run"]);
        assert!(!empty.exists(".td") || world.dir != empty.dir);
        assert_eq!(events(&used), before);
        assert_eq!(
            rehearsed.replace("WOULD IMPORT", "IMPORTED"),
            world.td(&["import", "source"])
        );
    }
}

#[test]
fn the_event_log_gives_an_identical_store_in_any_order() {
    let (world, task) = worked();
    world.write("source", BEADS);
    world.td(&["import", "source"]);
    let log = events(&world);
    let lines: Vec<_> = log.lines().collect();
    property::check(
        4,
        Just(Vec::from_iter(0..lines.len())).prop_shuffle(),
        |order| {
            let copy = importing(
                order
                    .iter()
                    .map(|at| lines[*at])
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
            assert_eq!(events(&copy), log);
            assert_eq!(
                copy.td(&["export", "--all"]),
                world.td(&["export", "--all"])
            );
            copy.td(&["update", &task, "--title", "Edited afterwards"]);
            copy.assert_sound();
            assert_eq!(copy.show(&task)["title"], "Edited afterwards");
        },
    );
}

#[test]
fn a_store_restored_from_a_backup_does_not_reuse_its_numbers() {
    let (world, task) = worked();
    world.sh("cp -R .td ../backup").ok();
    world.td(&["log", &task, "After the backup"]);
    world.td(&["export", "--format", "events", "-o", "log.jsonl"]);
    world.sh("rm -rf .td; mv ../backup .td").ok();
    assert_has(&world.td(&["import", "log.jsonl"]), &["IMPORTED 1 event\n"]);
    world.td(&["log", &task, "After the restore"]);
    let distinct = world
        .db()
        .query_row("SELECT count(DISTINCT seq) FROM events", [], |row| {
            row.get::<_, i64>(0)
        });
    assert_eq!(distinct.unwrap(), world.event_count());
}

#[test]
fn our_export_changes_nothing_at_home_and_carries_the_tasks_elsewhere() {
    let (world, _) = worked();
    let before = events(&world);
    assert_has(
        &world.td(&["export", "-o", "out.json"]),
        &["EXPORTED 3 tasks"],
    );
    world.td(&["import", "out.json"]);
    world.td(&["import", "out.json", "--force"]);
    assert_eq!(events(&world), before);
    let unversioned = |world: &World| {
        let mut export = world.json(&["export"]);
        export
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|element| element["issue"]["version"] = Value::Null);
        export
    };
    assert_eq!(
        unversioned(&importing(world.read("out.json"))),
        unversioned(&world)
    );
    assert_has(
        &world.fails(&["export", "-o", ".td/local/td.db"]),
        &["part of the store"],
    );
}

#[test]
fn markdown_comes_back_although_a_description_imitates_it() {
    let (world, _) = worked();
    let markdown = world.td(&["export", "--format", "md"]);
    let copy = importing(markdown.replace('\n', "\r\n"));
    for id in world.ids(&["list", "--all"]) {
        for key in [
            "title",
            "description",
            "status",
            "type",
            "priority",
            "points",
            "labels",
        ] {
            assert_eq!(copy.show(&id)[key], world.show(&id)[key]);
        }
    }
    for resaved in [
        markdown.replace('\n', "\r"),
        markdown.replace("\n## ", "\n##\u{a0}"),
    ] {
        assert_eq!(importing(resaved).ids(&["list", "--all"]).len(), 3);
    }
    assert_has(
        &copy.td(&["import", "source"]),
        &["IMPORTED 0 tasks", "skipped: 3"],
    );
}

#[test]
fn an_older_go_export_has_one_handoff_and_bare_dependencies() {
    let world = importing(
        r#"[{"issue":{"id":"td-000001","title":"One","status":"in_progress","implementer_session":"ses_000001"},"logs":null,
             "handoff":{"id":4,"session_id":"ses_000001","remaining":["The rest"],"timestamp":"2026-01-01T00:00:00Z"},
             "dependencies":["td-000002"]}, {"issue":{"id":"td-000002","title":"Two"}}]"#,
    );
    let task = world.show("td-000001");
    assert_eq!(
        (&task["remaining"], &task["dependencies"]),
        (&json!(["The rest"]), &json!(["td-000002"]))
    );
    assert_eq!(
        (&task["implementer_session"], &task["holder_session"]),
        (&json!("ses_000001"), &Value::Null)
    );
}

#[test]
fn a_status_that_td_lacks_is_reported() {
    let ran = World::new()
        .piped(
            &["import", "-"],
            r#"{"id":"x-1","title":"One","status":"shipped"}"#,
        )
        .ok();
    assert_has(
        &ran.err,
        &["no status \"shipped\"; tasks that had it are open: 1"],
    );
}

#[test]
fn github_issues_become_tasks() {
    let world = importing(
        r#"[{"number":12,"title":"Crash","body":"On start","state":"CLOSED","labels":[{"name":"bug"},{"name":"p1"}],
             "author":{"login":"kim"},"milestone":{"title":"v2"},"url":"https://example.com/o/r/issues/12",
             "createdAt":"2026-01-01T00:00:00Z","closedAt":"2026-01-03T00:00:00Z",
             "comments":[{"id":"IC_1","author":null,"body":"Seen too","createdAt":"2026-01-02T00:00:00Z"}]},
            {"number":1,"title":"Idea","state":"OPEN","closedAt":"0001-01-01T00:00:00Z","milestone":null}]"#,
    );
    let task = world.show("gh-12");
    let values = ["status", "type", "priority", "sprint", "description"]
        .map(|key| task[key].as_str().unwrap());
    assert_eq!(values, ["closed", "bug", "P1", "v2", "On start"]);
    assert_eq!(task["metadata"]["url"], "https://example.com/o/r/issues/12");
    assert_eq!(column(&task["comments"], "text"), ["Seen too"]);
    assert_eq!(world.ids(&["list"]), ["gh-1"]);
}

#[test]
fn an_old_go_store_is_read_with_its_log_and_left_untouched() {
    let world = World::new();
    world.write(
        ".todos/config.json",
        r#"{"feature_string_flags":{"review_policy_mode":"strict"}}"#,
    );
    let db = rusqlite::Connection::open(world.dir.join(".todos/issues.db")).unwrap();
    db.execute_batch(&format!("PRAGMA journal_mode = WAL; {OLD_STORE}"))
        .unwrap();
    let digest = || world.sh("cksum .todos/*").ok().out;
    let before = digest();
    world.td(&["import", ".todos", "--dry-run"]);
    assert!(!world.exists(".td"));
    let ran = world.run(&["import", ".todos"]).ok();
    assert_eq!(digest(), before);
    assert_has(
        &ran.out,
        &[
            "IMPORTED 2 tasks",
            "review.required = true",
            "review.mode = strict",
        ],
    );
    assert_has(
        &ran.err,
        &["invalid UTF-8", "issues.description", "missing issues"],
    );
    let (held, rejected) = (world.show("td-aaaaaa"), world.show("td-bbbbbb"));
    assert_eq!(
        (&held["description"], &held["created_at"]),
        (&json!("a\u{fffd}b"), &json!("2026-01-05T18:00:00.500Z"))
    );
    assert_eq!(
        (&rejected["rejection"], &rejected["blockers"]),
        (&json!("no tests"), &json!([]))
    );
    assert_eq!(
        world.json(&["log", "Carrying on"])["log"]["session_id"],
        held["holder_session"]
    );
    assert_has(
        &world.fails(&["close", "td-aaaaaa"]),
        &["cannot_self_approve"],
    );
    assert_has(
        &world.as_agent("bob").fails(&["start", "td-aaaaaa"]),
        &["held by ses_000002"],
    );
    assert_has(&events(&world), &["On a purged issue"]);
    assert_lacks(&events(&world), &["claude-code_424242"]);
    world.assert_sound();
}

#[test]
fn our_export_carries_every_field_of_a_task() {
    let (home, away) = (World::new(), World::new());
    let fields = "-t bug -p P1 -l a,b --points 3 -d Text --acceptance Works --design Simple --sprint 12 --minor \
                  --due 2031-01-01 --defer 2030-01-01 --check true --set key=value";
    let id = home.create("Everything set", &Vec::from_iter(fields.split_whitespace()));
    away.piped(&["import", "-"], home.td(&["export"])).ok();
    let [here, mut there] = [&home, &away].map(|world| world.json(&["export"])[0]["issue"].clone());
    // It counts this store's edits.
    there["version"] = here["version"].clone();
    assert_eq!(here, there);
    assert_has(&away.fails(&["close", &id]), &["requires the check"]);
}

#[test]
fn the_first_fault_of_a_long_file_is_the_one_named() {
    let world = World::new();
    let filler = "word ".repeat(2000);
    let mut lines = Vec::from_iter((1..=60).map(|n| {
        json!({ "id": format!("bd-{n}"), "title": "Task", "issue_type": "task", "description": filler }).to_string()
    }));
    // One is found in reading the file, one in parsing a record, and one in storing it.
    let faults = [
        (43, "not json".to_owned()),
        (42, "{\"id\": tru}".to_owned()),
        (41, lines[0].replace("Task", "Another")),
    ];
    for (line, fault) in faults {
        lines[line - 1] = fault;
        world.write("issues.jsonl", lines.join("\n"));
        let said = world.fails(&["import", "issues.jsonl"]);
        assert_has(
            &said,
            &[
                &format!("issues.jsonl line {line}: "),
                "nothing was imported",
            ],
        );
    }
    assert_eq!(world.ids(&["list"]), [""; 0]);
}
