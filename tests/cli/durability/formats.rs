//! A store of every format that has existed. `TD_WRITE_FIXTURE=1 cargo test formats` adds the current one.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{events, number, restore, together};
use crate::documents::sample;
use crate::world::World;

pub fn fixture(version: i64, extension: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stores/v{version}.{extension}"))
}

fn content(world: &World) -> Value {
    let events: Vec<Value> = events(world).lines().map(|line| line.parse().unwrap()).collect();
    let tasks: Value = world.td(&["export", "--all"]).parse().unwrap();
    let hits = world.json(&["search", "spreadsheets"]);
    let found: Vec<_> = hits.as_array().unwrap().iter().map(|hit| &hit["Issue"]["id"]).collect();
    json!({ "events": events, "tasks": tasks, "found": found })
}

/// Objects may have gained keys since the fixture was written.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().all(|(key, value)| holds(&found[key], value)),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| holds(a, b)),
        _ => found == wanted,
    }
}

#[track_caller]
pub fn assert_whole(world: &World, version: i64) {
    let wanted: Value = fs::read_to_string(fixture(version, "json")).unwrap().parse().unwrap();
    let found = content(world);
    assert!(holds(&found, &wanted), "format {version} reads as {found:#}");
}

/// Fills a store, writes it as the fixture if that is asked for and missing, and returns the current format.
fn current_format() -> i64 {
    let world = World::new();
    let made = sample(&world);
    let id = world.create("Write the encoder ✓", &["-l", "csv,io", "--depends-on", &made.requirement]);
    world.td(&["start", &made.requirement]);
    world.td(&["log", "--decision", "CSV, since spreadsheets open it"]);
    world.td(&["log", "--blocker", "No sample file"]);
    world.write("encoder.rs", "// Half written\n");
    world.td(&["handoff", "--done", "Header row", "--remaining", "Quoting"]);
    world.td(&["comment", &id, "Mind the commas"]);
    world.td(&["update", &id, "-p", "P1"]);
    world.td(&["close", &world.create("Finished", &[])]);
    world.td(&["delete", &world.create("Mistaken", &[])]);
    let version = number(&world, "PRAGMA user_version");
    if std::env::var_os("TD_WRITE_FIXTURE").is_some() && !fixture(version, "db").exists() {
        // The local tables hold this machine's paths.
        let tidy = "DELETE FROM callers; DELETE FROM worked; DELETE FROM change_branches;
                    DELETE FROM change_folders; VACUUM";
        world.db().execute_batch(tidy).unwrap();
        fs::write(fixture(version, "json"), format!("{:#}\n", content(&world))).unwrap();
        world.td(&["backup", fixture(version, "db").to_str().unwrap()]);
    }
    version
}

#[test]
fn eight_processes_open_each_format_whole() {
    let current = current_format();
    for version in 1..=current {
        let bytes = fs::read(fixture(version, "db"))
            .unwrap_or_else(|_| panic!("format {version} has no fixture; run with TD_WRITE_FIXTURE=1"));
        assert_eq!(bytes[60..64], (version as u32).to_be_bytes());
        let text = String::from_utf8_lossy(&bytes);
        assert!(!["/tmp", "/home", "/Users", "/var", "pid:["].iter().any(|path| text.contains(path)));
        let world = World::new();
        restore(&world, &fixture(version, "db"));
        together(8, |_| assert_whole(&world, version));
        assert_eq!(number(&world, "PRAGMA user_version"), current);
        world.assert_sound();
        world.create("Goes on", &[]);
        if version < current {
            restore(&world, &world.dir.join(format!(".td/local/td.v{version}.backup.db")));
            assert_eq!(number(&world, "PRAGMA user_version"), version);
            assert_whole(&world, version);
        }
    }
}
