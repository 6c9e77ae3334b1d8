//! `td trace`, and the truncations that reads record for it.

use serde_json::{Value, json};

use crate::world::{World, assert_has};

const TRACE: &str = "0123456789abcdef0123456789abcdef";
const OUTSIDE: &str = "00000000000000aa";

fn spans(world: &World, args: &[&str]) -> Vec<Value> {
    let of_line = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        line["resourceSpans"][0]["scopeSpans"][0]["spans"]
            .as_array()
            .unwrap()
            .clone()
    };
    world
        .td(&[&["trace"], args].concat())
        .lines()
        .flat_map(of_line)
        .collect()
}

fn attribute<'a>(span: &'a Value, key: &str) -> &'a Value {
    &span["attributes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["key"] == key)
        .unwrap()["value"]["stringValue"]
}

fn long_task(world: &World) -> String {
    let id = world.create(
        "Parse the labels",
        &["-d", &"A long description. ".repeat(300)],
    );
    world.td(&["start", &id]);
    id
}

/// One run with every kind of span. The spawn and the compaction are written in their stored form.
fn whole_run() -> (World, String) {
    let world = World::new();
    let header = format!("00-{TRACE}-{OUTSIDE}-01");
    let run = world
        .with("TD_RUN_ID", "r1")
        .with("TD_TEAM_ID", "t1")
        .with("TRACEPARENT", &header);
    let id = long_task(&run);
    run.td(&["context", "--budget", "200"]);
    let (child, alias) = (uuid::Uuid::new_v4(), "ses_c0ffee");
    let copy =
        "INSERT INTO events SELECT NULL, randomblob(16), command, randomblob(16), 1, lamport, at, session,
                coalesce(?1, subject), ?2, ?3 FROM events WHERE kind = 'log'";
    let (parent, task): (uuid::Uuid, uuid::Uuid) = world
        .db()
        .query_row(
            "SELECT session, subject FROM events WHERE kind = 'log'",
            [],
            |row| row.try_into(),
        )
        .unwrap();
    let born = json!({ "record": "session", "alias": alias, "fields": { "parent": parent, "task": task } });
    world
        .db()
        .execute(copy, (Some(child), "created", born.to_string()))
        .unwrap();
    world
        .db()
        .execute(
            copy,
            (None::<uuid::Uuid>, "compacted", r#"{"trigger":"auto"}"#),
        )
        .unwrap();
    run.td(&["doctor", "--rebuild"]);
    run.td(&["handoff", "--done", "All"]);
    run.td(&["review", &id]);
    run.as_agent("bob").td(&["approve", &id]);
    (world, id)
}

#[test]
fn every_span_joins_the_run_that_its_session_began_in() {
    let (world, id) = whole_run();
    let (events, all) = (world.event_count(), spans(&world, &[]));
    let mut names: Vec<_> = all
        .iter()
        .map(|span| span["name"].as_str().unwrap())
        .collect();
    names.sort();
    assert_eq!(
        names.join(" "),
        "compaction handoff session session session spawn truncation verdict"
    );
    for span in &all {
        assert_eq!(span["traceId"], TRACE);
        assert_eq!(
            ["run_id", "team_id", "task_id"].map(|key| attribute(span, key)),
            ["r1", "t1", &id]
        );
        let parent = all
            .iter()
            .find(|other| other["spanId"] == span["parentSpanId"]);
        match span["name"].as_str().unwrap() {
            "session" if attribute(span, "session.id") == "ses_c0ffee" => {
                assert_eq!(parent.unwrap()["name"], "spawn")
            }
            "session" => assert_eq!(span["parentSpanId"], OUTSIDE),
            _ => assert_eq!(
                attribute(parent.unwrap(), "session.id"),
                attribute(span, "session.id")
            ),
        }
    }
    assert_eq!(spans(&world.with("TD_RUN_ID", "later"), &[&id]), all);
    assert_eq!(world.event_count(), events);
}

#[test]
fn the_environment_fills_in_for_sessions_that_had_none() {
    let world = World::new();
    assert_eq!(world.td(&["trace"]), "");
    assert!(!world.exists(".td"));
    let id = long_task(&world);
    world.td(&["start", &world.create("Another task", &[])]);
    let joined = spans(
        &world
            .with("TD_RUN_ID", "r2")
            .with("TRACEPARENT", &format!("00-{TRACE}-{OUTSIDE}-00")),
        &[&id],
    );
    assert_eq!(joined.len(), 1);
    assert_eq!(
        [&joined[0]["traceId"], attribute(&joined[0], "run_id")],
        [TRACE, "r2"]
    );
    for bad in ["nonsense", &format!("00-{}-{OUTSIDE}-01", "0".repeat(32))] {
        let ran = world.with("TRACEPARENT", bad).run(&["trace"]).ok();
        assert_has(&ran.err, &["TRACEPARENT is ignored"]);
        assert_eq!(ran.out, world.td(&["trace"]));
    }
}

#[test]
fn a_truncation_is_noted_without_waiting_and_undo_passes_over_it() {
    let (world, bob) = World::new().and_agent("bob");
    let id = long_task(&world);
    let truncations = || {
        spans(&world, &[])
            .iter()
            .filter(|span| span["name"] == "truncation")
            .count()
    };
    world.td(&["context", "--budget", "50000"]);
    let db = world.db();
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_has(&world.td(&["context", "--budget", "200"]), &["Left out"]);
    drop(db);
    assert_eq!(truncations(), 0);
    world.td(&["resume", &id, "--budget", "200"]);
    world.td(&["update", &id, "-p", "P0"]);
    world.td(&["context", "--budget", "200"]);
    let events = world.event_count();
    bob.td(&["context", &id, "--budget", "200", "--json"]);
    assert_eq!((truncations(), world.event_count()), (3, events + 1));
    world.td(&["undo"]);
    assert_eq!(world.show(&id)["priority"], "P2");
    world.assert_sound();
}

#[test]
#[ignore = "needs the packages of tests/scripts/requirements.txt"]
fn the_official_parser_reads_a_trace() {
    let (world, _) = whole_run();
    let world = world.with(
        "SCRIPT",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts/parse_trace.py"),
    );
    world
        .as_agent("carol")
        .td(&["start", &world.create("Outside any run", &[])]);
    let names = world.sh("td trace | python3 \"$SCRIPT\"").ok().out;
    assert_has(
        &names,
        &[
            "session",
            "spawn",
            "handoff",
            "truncation",
            "compaction",
            "verdict",
        ],
    );
}
