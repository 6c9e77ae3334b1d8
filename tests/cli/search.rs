//! `td search`: what it finds, in which order, and what it leaves unread.

use crate::world::{World, assert_has, column};

fn found(world: &World, args: &[&str]) -> Vec<String> {
    let hits = world.json(&[&["search"], args].concat());
    hits.as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["Issue"]["id"].as_str().unwrap().into())
        .collect()
}

/// Adds events that hold no text, which puts the earlier ones beyond a bounded scan.
fn age(world: &World) {
    let sql =
        "WITH RECURSIVE count (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM count WHERE i < 10001)
               INSERT INTO events SELECT NULL, randomblob(16), command, replica, 0, 0, at, session,
               zeroblob(16), 'later', '{}'
               FROM count, (SELECT * FROM events LIMIT 1)";
    world.db().execute(sql, []).unwrap();
}

#[test]
fn titles_rank_over_descriptions_over_entries() {
    let world = World::new();
    let title = world.create("Drain the queue", &["-t", "bug"]);
    let partial = world.create("Queueing theory", &[]);
    let body = world.create(
        "Second",
        &[
            "-d",
            &format!(
                "{} the QUEUE is full {}",
                "İ word ".repeat(60),
                "x ".repeat(99)
            ),
        ],
    );
    let [comment, handoff, log] =
        ["Third", "Fourth", "Fifth"].map(|title| world.create(title, &[]));
    world.td(&["update", &comment, "-m", "which queue?"]);
    world.td(&["handoff", &handoff, "--remaining", "empty the queue"]);
    world.td(&["log", &log, "queue \u{1b}[2J\ntd-000000 forged"]);
    let hits = world.json(&["search", "queue"]);
    assert_eq!(
        column(&hits, "MatchField")[..3],
        ["title", "title", "description"]
    );
    assert_eq!(found(&world, &["queue"])[..3], [&*title, &partial, &body]);
    assert_has(&column(&hits, "Snippet")[2], &["…", "the QUEUE is full"]);
    assert_has(
        &world.td(&["search", "queue", "--show-score"]),
        &[
            "(score 80)",
            "comment: which queue?",
            "handoff: empty the queue",
            "log: queue \\x1b[2J td-000000 forged",
        ],
    );
    assert_eq!(found(&world, &["queue", "-t", "bug"]), [&*title]);
    assert_eq!(found(&world, &[&log]), [&*log]);
    assert_has(
        &world.run(&["search", "queue", "-n", "2", "--json"]).err,
        &["2 of 6 matches"],
    );
    assert_has(&world.fails(&["search", " "]), &["no text"]);
}

#[test]
fn the_index_finds_identifiers_chinese_and_punctuation() {
    let world = World::new();
    let id = world.create("Holder of logs", &[]);
    world.create("A parse of the url, 析解", &[]);
    for text in [
        "fn parse_url_v2",
        "tryReadHTTPHeader on GitHub",
        "修复解析器的错误",
        "ΟΔΟΣΑ Ошибка",
        "a->b(\"c\") NEAR* x:y ==>",
    ] {
        world.td(&["log", &id, text]);
    }
    age(&world);
    for _before_and_after_a_rebuild in 0..2 {
        for text in [
            "parse_url",
            "url_v",
            "readHttp",
            "httpHeader on",
            "header",
            "github",
            "GITHUB",
            "解析",
            "器",
            "ΟΔΟΣ",
            "ошиб",
            "a->b(\"c\")",
            "(\"c",
            "NEAR*",
            "x:y",
            "holder github 错误",
        ] {
            assert_eq!(found(&world, &[text]), [&*id], "{text}");
        }
        world.assert_sound();
    }
    for text in ["==>", "ithu", "\")"] {
        let ran = world.run(&["search", text]).ok();
        assert_eq!(ran.out, "No matches.\n");
        assert_has(&ran.err, &["only the newest", "--all"]);
        assert_eq!(found(&world, &[text, "--all"]), [&*id], "{text}");
    }
    for text in [
        "github OR nothing",
        "\"nothing",
        "words:github",
        "^github",
        "%",
    ] {
        assert_eq!(found(&world, &[text, "--all"]), [""; 0], "{text}");
    }
}

#[test]
fn only_the_present_text_matches() {
    let world = World::new();
    let id = world.create("Paint the fence", &["-d", "in green"]);
    world.td(&["update", &id, "--title", "Paint the gate"]);
    world.td(&["update", &id, "--append", "-d", "or violet"]);
    world.td(&["close", &id]);
    assert_eq!(found(&world, &["fence"]), [""; 0]);
    for text in ["gate", "violet", "gate green", "iole"] {
        assert_eq!(found(&world, &[text]), [&*id], "{text}");
    }
}

#[test]
fn a_bounded_search_says_so() {
    let world = World::new();
    let best = world.create("Widget", &[]);
    world
        .sh("for n in $(seq 101); do td create \"Polish widget $n\"; done")
        .ok();
    let ran = world.run(&["search", "widget"]).ok();
    assert_has(&ran.out, &["50 of 100 or more matches"]);
    assert_has(&ran.err, &["--all"]);
    assert_eq!(found(&world, &["widget", "--all"])[0], best);
    assert_eq!(found(&world, &["widget", "-n", "0"]).len(), 102);
}

#[test]
fn a_store_from_before_the_index_gets_one() {
    let world = World::new();
    let id = world.create("Older than search", &[]);
    age(&world);
    world
        .db()
        .execute_batch(
            "DROP TABLE search; DROP TABLE blobs; DROP INDEX checkpoints_by_alias; DROP TABLE remote_events;
             DROP TABLE remote_facts; DROP TABLE ephemeral; DROP INDEX entries_open; DROP TABLE change_texts;
             DROP TABLE windows; DROP TABLE dead_processes;
             DROP TABLE followed; DROP TABLE captures; DROP TABLE spent; DROP INDEX tasks_loose;
             DROP TABLE carriers; DROP TABLE sole_blobs; DROP INDEX checkpoints_kept;
             DROP INDEX tasks_restricted; DROP INDEX tasks_open_children; DROP INDEX tasks_blockers;
             ALTER TABLE tasks DROP COLUMN assignee; ALTER TABLE tasks DROP COLUMN parked_until;
             DROP TABLE footprints; DROP TABLE tracks; DROP TABLE dirty_paths; DROP TABLE overlaps;
             DROP TABLE landings; DROP TABLE unheard; DROP TABLE needs; DROP TABLE vectors;
             ALTER TABLE entries DROP COLUMN place; ALTER TABLE entries DROP COLUMN traits;
             ALTER TABLE tasks DROP COLUMN is_counted; ALTER TABLE tasks DROP COLUMN completed_at;
             PRAGMA user_version = 1",
        )
        .unwrap();
    assert_eq!(found(&world, &["older"]), [id]);
}

#[test]
fn notes_are_found_and_what_was_deleted_or_undone_is_not() {
    let world = World::new();
    let (kept, gone) = (
        world.create("Kept task", &[]),
        world.create("A walrus task", &[]),
    );
    world.td(&["note", "add", "Animals", "-c", "The walrus sleeps"]);
    world.td(&["delete", &gone]);
    world.td(&["log", &kept, "A walrus by mistake"]);
    world.td(&["undo"]);
    let hits = world.json(&["search", "walrus"]);
    assert_eq!(
        (hits.as_array().unwrap().len(), &hits[0]["Note"]["title"]),
        (1, &"Animals".into())
    );
}

#[test]
fn a_beginning_finds_every_word_however_many_there_are() {
    let world = World::new();
    let ids: Vec<_> = (10..30)
        .map(|number| world.create(&format!("Mend gadget{number}x soon"), &[]))
        .collect();
    age(&world);
    for (text, wanted) in [
        ("gadg", 20),
        ("gadget2", 10),
        ("soo gadget1", 10),
        ("mend_gadg", 0),
    ] {
        assert_eq!(found(&world, &[text]).len(), wanted, "{text}");
    }
    assert_eq!(
        found(&world, &["men gadget29", "--status", "open"]),
        [&*ids[19]]
    );
}
