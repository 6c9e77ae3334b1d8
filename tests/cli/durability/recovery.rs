//! `td doctor` on a damaged store.

use std::cell::Cell;
use std::fs;

use proptest::prelude::any;
use serde_json::{Value, json};

use super::{events, number, restore, together};
use crate::world::{World, assert_has, property};

const PAGE: usize = 4096;

/// A store whose log fills several pages, with one event longer than a page. Its first task is claimed.
fn filled() -> (World, String) {
    let world = World::new();
    let id = world.create("Claimed", &[]);
    world.td(&["start", &id]);
    world.td(&["log", &"long ".repeat(3000)]);
    for n in 0..12 {
        let task = world.create(
            &format!("Task {n}"),
            &["-d", &"text ".repeat(200), "--depends-on", &id],
        );
        world.td(&["log", &task, &format!("Entry {n}")]);
    }
    (world, id)
}

fn recover(world: &World) -> Value {
    let (damaged, checkup) = (
        fs::read(world.store_path()).unwrap_or_default(),
        world.run(&["doctor"]),
    );
    assert_eq!(checkup.code, Some(1), "{checkup:?}");
    assert_has(
        &checkup.out,
        &["DAMAGED", "problem: ", "td doctor --recover"],
    );
    let report = world.json(&["doctor", "--recover"]);
    assert!(fs::read(report["kept"].as_str().unwrap()).unwrap() == damaged);
    world.assert_sound();
    report
}

fn spoil(world: &World, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(world.store_path()).unwrap();
    change(&mut bytes);
    fs::write(world.store_path(), bytes).unwrap();
}

#[test]
fn no_event_is_lost_with_the_header_the_schema_or_the_root_of_the_log() {
    let (world, id) = filled();
    let whole = events(&world);
    for (range, keeps_callers) in [
        (PAGE..2 * PAGE, true),
        (100..PAGE, false),
        (0..100, false),
        (0..PAGE, false),
    ] {
        let replica = || {
            world
                .db()
                .query_row("SELECT replica FROM clock", [], |row| {
                    row.get::<_, Vec<u8>>(0)
                })
        };
        let old = replica().unwrap();
        spoil(&world, |bytes| bytes[range].fill(0xAA));
        let report = recover(&world);
        assert_eq!(
            (events(&world) == whole, &report["lost_events"]),
            (true, &json!(0)),
            "{report}"
        );
        assert_ne!(replica().unwrap(), old);
        assert_eq!(report["lost_local_tables"] == json!([]), keeps_callers);
        assert_eq!(
            number(&world, "SELECT count(*) FROM callers"),
            i64::from(keeps_callers)
        );
    }
    world.td(&["log", &id, "Goes on"]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn each_lost_page_of_the_log_is_counted_and_the_rest_works() {
    let (world, _) = filled();
    let (whole, good) = (events(&world), world.outside("good.db"));
    world.td(&["backup", good.to_str().unwrap()]);
    world.write("events.jsonl", &whole);
    let sql =
        "SELECT group_concat(pageno) FROM dbstat WHERE name = 'events' AND pagetype != 'internal'";
    let pages: String = world.db().query_row(sql, [], |row| row.get(0)).unwrap();
    for page in pages.split(',').map(|page| page.parse::<usize>().unwrap()) {
        restore(&world, &good);
        spoil(&world, |bytes| bytes[(page - 1) * PAGE..][..PAGE].fill(0));
        let report = recover(&world);
        let saved = events(&world);
        let lost = whole.lines().count() - saved.lines().count();
        assert!((1..10).contains(&lost) && saved.lines().all(|event| whole.contains(event)));
        assert_eq!(report["lost_events"], lost);
        for id in world.ids(&["list"]).iter().take(2) {
            world.td(&["context", id]);
        }
        world.td(&["usage"]);
        world.td(&["export"]);
        world.td(&["import", "events.jsonl"]);
        assert!(events(&world) == whole);
    }
}

#[test]
fn random_damage_never_crashes_recovery() {
    let (world, _) = filled();
    let good = fs::read(world.store_path()).unwrap();
    let recovered = Cell::new(0);
    for (seed, cut) in [(0, 0..1), (1, 1..good.len() / 8)] {
        let damage = (property::steps((0..good.len(), any::<u8>()), 300), cut);
        property::check_with_seed(seed, 4, damage, |(overwritten, cut)| {
            let mut bytes = good.clone();
            for (at, byte) in overwritten {
                bytes[at] = byte;
            }
            bytes.truncate(good.len() - cut);
            world.write(".td/local/td.db", bytes);
            // The few bytes that a failure shrinks to may do no harm at all.
            if world.run(&["doctor"]).code == Some(0) {
                return;
            }
            assert!(recover(&world)["events"].as_i64() > Some(0));
            world.td(&["list"]);
            recovered.set(recovered.get() + 1);
        });
    }
    assert_eq!(recovered.get(), 8, "some damage went unnoticed");
}

#[test]
fn events_that_are_only_in_the_write_ahead_log_are_saved() {
    let (world, id) = filled();
    let viewer = world.db();
    viewer
        .execute_batch("BEGIN; SELECT count(*) FROM events")
        .unwrap();
    world.td(&["log", &id, "Only in the log"]);
    let (other, log) = (
        World::new(),
        fs::read(world.dir.join(".td/local/td.db-wal")).unwrap(),
    );
    other.write(".td/local/td.db-wal", &log);
    let report = recover(&other);
    assert_has(&events(&other), &["Only in the log"]);
    assert!(report["lost_events"].as_i64() > Some(0));
    assert!(fs::read(other.dir.join(".td/local/td.damaged-1.db-wal")).unwrap() == log);
}

#[test]
fn recovery_refuses_a_sound_a_newer_or_an_unreadable_store() {
    let world = World::new();
    world.create("Precious", &[]);
    assert_has(&world.fails(&["doctor", "--recover"]), &["not damaged"]);
    world.db().pragma_update(None, "user_version", 999).unwrap();
    assert_has(&world.fails(&["doctor", "--recover"]), &["newer td"]);
    for bytes in [b"not a database".repeat(900), Vec::new()] {
        world.write(".td/local/td.db", &bytes);
        assert_has(
            &world.fails(&["doctor", "--recover"]),
            &["no event can be read", "backup"],
        );
        assert_has(
            &world.fails(&["backup", "copy.db"]),
            &["td doctor --recover"],
        );
        assert_eq!(fs::read(world.store_path()).unwrap(), bytes);
    }
}

#[test]
fn writes_that_race_with_a_recovery_are_kept() {
    let (world, id) = filled();
    let other = "UPDATE events SET body = '{' WHERE n = (SELECT max(n) FROM events)";
    world.db().execute_batch(other).unwrap();
    together(5, |n| match n {
        0 => assert_eq!(world.json(&["doctor", "--recover"])["lost_events"], 1),
        _ => (0..10).for_each(|turn| drop(world.td(&["log", &id, &format!("<{n}.{turn}>")]))),
    });
    assert_eq!(events(&world).matches('<').count(), 40);
    world.assert_sound();
}
