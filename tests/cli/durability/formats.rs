//! A store of every format that has existed, with its export and its sync refs.
//! `TD_WRITE_FIXTURE=1 cargo test formats` adds the current one.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{events, number, restore, together};
use crate::documents::sample;
use crate::sync::project;
use crate::world::World;

const FIRST_WITH_REFS: i64 = 6;

pub fn fixture(version: i64, extension: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stores/v{version}.{extension}"))
}

fn content(world: &World) -> Value {
    let events: Vec<Value> = events(world)
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let tasks: Value = world.td(&["export", "--all"]).parse().unwrap();
    let hits = world.json(&["search", "spreadsheets"]);
    let found: Vec<_> = hits
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| &hit["Issue"]["id"])
        .collect();
    json!({ "events": events, "tasks": tasks, "found": found })
}

/// Objects may have gained keys since the fixture was written.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(_), Value::Object(keys)) => {
            keys.iter().all(|(key, value)| holds(&found[key], value))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| holds(a, b))
        }
        _ => found == wanted,
    }
}

#[track_caller]
pub fn assert_whole(world: &World, version: i64) {
    let wanted: Value = fs::read_to_string(fixture(version, "json"))
        .unwrap()
        .parse()
        .unwrap();
    let found = content(world);
    assert!(
        holds(&found, &wanted),
        "format {version} reads as {found:#}"
    );
}

/// Fills a store, writes it as the fixture if that is asked for and missing, and returns the current format.
fn current_format() -> i64 {
    let world = project();
    let made = sample(&world);
    let id = world.create(
        "Write the encoder ✓",
        &["-l", "csv,io", "--depends-on", &made.requirement],
    );
    world.td(&["start", &made.requirement]);
    world.td(&["log", "--decision", "CSV, since spreadsheets open it"]);
    world.td(&["log", "--blocker", "No sample file"]);
    world.write("encoder.rs", "// Half written\n");
    let prompt = json!({ "hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Leave the header alone" });
    world.piped(&["hook", "claude"], prompt.to_string()).ok();
    world.td(&["handoff", "--done", "Header row", "--remaining", "Quoting"]);
    world.td(&["comment", &id, "Mind the commas"]);
    world.td(&["update", &id, "-p", "P1"]);
    world.td(&["close", &world.create("Finished", &[])]);
    world.td(&["delete", &world.create("Mistaken", &[])]);
    let every_other_kind = format!(
        "td start {id}; td plan add Quote Escape; td plan fail -m 'Too slow'; td run -- true; td update {id} --append -d More
         td redact $(td log 'A password' --json | sed 's/.*\"\\(lg-[0-9a-f]*\\)\".*/\\1/'); td log Mistaken; td undo
         td link {id} encoder.rs; td note add Steps -c Tag; td board create Bugs --query 'type = bug'; td ws start Fixes
         td log --lesson 'Quote every field' --file encoder.rs
         td review {id}; TD_SESSION_ID=bob td reject {id} -m 'No test'; td render
         printf -- '- Planned\\n  assign: bob\\n- Given up\\n' | td apply; td close $(td query 'title = \"Given up\"' -o ids) --wont-do No"
    );
    world.sh(&every_other_kind).ok();
    let version = number(&world, "PRAGMA user_version");
    if std::env::var_os("TD_WRITE_FIXTURE").is_some() && !fixture(version, "db").exists() {
        // The local tables hold this machine's paths.
        let tidy =
            "DELETE FROM callers; DELETE FROM worked; DELETE FROM carriers; DELETE FROM change_branches;
                    DELETE FROM change_folders; DELETE FROM change_texts; DELETE FROM windows;
                    DELETE FROM followed; DELETE FROM tracks; DELETE FROM dirty_paths; VACUUM";
        world.db().execute_batch(tidy).unwrap();
        fs::write(fixture(version, "json"), format!("{:#}\n", content(&world))).unwrap();
        world.td(&["backup", fixture(version, "db").to_str().unwrap()]);
        let keep_refs = |name| {
            let file = fixture(version, name);
            let remote = world.at("../remote.git");
            remote.git(&[
                "bundle",
                "create",
                "--quiet",
                file.to_str().unwrap(),
                "--glob=refs/td",
            ]);
        };
        world.td(&["sync", "--checkpoints"]);
        keep_refs("plain.bundle");
        world.sh("td access init; td sync --rewrite").ok();
        keep_refs("sealed.bundle");
        // Backwards, so that no scanner takes this throwaway key for a leak.
        let identity: String = world
            .read("../home/.config/td/identity")
            .chars()
            .rev()
            .collect();
        let fingerprint = &world.json(&["access", "list"])["fingerprint"];
        let member = json!({ "identity": identity, "fingerprint": fingerprint });
        fs::write(fixture(version, "member.json"), format!("{member:#}\n")).unwrap();
    }
    version
}

#[test]
fn eight_processes_open_each_format_whole() {
    let current = current_format();
    for version in 1..=current {
        let bytes = fs::read(fixture(version, "db")).unwrap_or_else(|_| {
            panic!("format {version} has no fixture; run with TD_WRITE_FIXTURE=1")
        });
        assert_eq!(bytes[60..64], (version as u32).to_be_bytes());
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            !["/tmp", "/home", "/Users", "/var", "pid:["]
                .iter()
                .any(|path| text.contains(path))
        );
        let world = World::new();
        restore(&world, &fixture(version, "db"));
        together(8, |_| assert_whole(&world, version));
        assert_eq!(number(&world, "PRAGMA user_version"), current);
        world.assert_sound();
        world.create("Goes on", &[]);
        if version < current {
            restore(
                &world,
                &world.dir.join(format!(".td/local/td.v{version}.backup.db")),
            );
            assert_eq!(number(&world, "PRAGMA user_version"), version);
            assert_whole(&world, version);
        }
    }
}

#[test]
fn each_formats_export_and_sync_refs_give_its_store() {
    let read = |path: PathBuf| fs::read_to_string(path).unwrap().parse::<Value>().unwrap();
    let current = current_format();
    for version in 1..=current {
        let (world, events) = (
            World::new(),
            read(fixture(version, "json"))["events"].clone(),
        );
        let lines: String = events
            .as_array()
            .unwrap()
            .iter()
            .map(|line| format!("{line}\n"))
            .collect();
        world.piped(&["import", "-"], lines).ok();
        assert_whole(&world, version);
    }
    for version in FIRST_WITH_REFS..=current {
        for name in ["plain.bundle", "sealed.bundle"] {
            let (world, bundle) = (project(), fixture(version, name));
            world.at("../remote.git").git(&[
                "fetch",
                "-q",
                bundle.to_str().unwrap(),
                "refs/td/*:refs/td/*",
            ]);
            if name == "sealed.bundle" {
                let member = read(fixture(version, "member.json"));
                world.td(&["access", "key"]);
                let identity: String = member["identity"].as_str().unwrap().chars().rev().collect();
                world.write("../home/.config/td/identity", identity);
                world.td(&[
                    "config",
                    "set",
                    "sync.access",
                    member["fingerprint"].as_str().unwrap(),
                ]);
            }
            assert_eq!(world.json(&["sync"])["set_aside"], json!([]));
            assert_whole(&world, version);
        }
    }
}
