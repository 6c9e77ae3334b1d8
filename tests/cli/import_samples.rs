//! Imports of what the Go td and beads really wrote, against each sample's `expected.json`.

use std::collections::BTreeMap;

use chrono::DateTime;
use serde_json::{Value, json};

use crate::import::{events, resaved};
use crate::world::{World, assert_has, assert_lacks, column, shared};

fn expected(sample: &str) -> Value {
    serde_json::from_slice(&std::fs::read(shared(&format!("data/{sample}/expected.json"))).unwrap())
        .unwrap()
}

fn import(world: &World, file: &str) -> Value {
    world.json(&["import", shared(&format!("data/{file}")).to_str().unwrap()])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn tally<'a>(words: impl Iterator<Item = &'a Value>) -> Value {
    let mut counts = BTreeMap::<_, usize>::new();
    words.for_each(|word| *counts.entry(word.as_str().unwrap()).or_default() += 1);
    json!(counts)
}

fn sorted(list: impl Iterator<Item = Value>) -> Vec<String> {
    let mut list: Vec<_> = list.map(|item| item.to_string()).collect();
    list.sort();
    list
}

fn instant(time: &Value) -> DateTime<chrono::FixedOffset> {
    DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap()
}

/// `whole` is for the store, which has comments and reviews that the export lacks.
fn assert_matches_go(world: &World, whole: bool) {
    let (expected, export) = (expected("go-td"), world.json(&["export", "--all"]));
    let all = |key: &'static str| items(&export).flat_map(move |element| items(&element[key]));
    assert_eq!(
        json!(items(&export).count()),
        expected["export_counts"]["issues"]
    );
    for key in ["logs", "handoffs", "dependencies", "files"] {
        assert_eq!(
            json!(all(key).count()),
            expected["export_counts"][key],
            "{key}"
        );
    }
    let logs: BTreeMap<_, _> = all("logs")
        .map(|log| (log["id"].as_str(), &log["type"]))
        .collect();
    assert_eq!(tally(logs.into_values()), expected["logs_by_type"]);
    let live = world.json(&["list", "--all"]);
    assert_eq!(
        tally(items(&live).map(|task| &task["status"])),
        expected["live_issues_by_status"]
    );
    let pair = |edge: &Value| json!([edge["issue_id"], edge["depends_on_id"]]);
    assert_eq!(
        sorted(all("dependencies").map(pair)),
        sorted(items(&expected["dependencies"]).map(pair))
    );
    for element in items(&export) {
        let (issue, id) = (&element["issue"], element["issue"]["id"].as_str().unwrap());
        let is_deleted = items(&expected["deleted_issue_ids"]).any(|deleted| deleted == id);
        assert_eq!(issue["deleted_at"].is_string(), is_deleted, "{id}");
        for (key, wanted) in expected["issues"][id].as_object().unwrap() {
            let found = match key.as_str() {
                "comments" | "review_decisions" if !whole => continue,
                "created_at_utc" => {
                    assert_eq!(instant(&issue["created_at"]), instant(wanted), "{id}");
                    continue;
                }
                "handoffs_oldest_first" => {
                    assert_eq!(
                        items(&element["handoffs"]).count(),
                        items(wanted).count(),
                        "{id}"
                    );
                    for (found, wanted) in items(&element["handoffs"]).zip(items(wanted)) {
                        assert_eq!(
                            instant(&found["timestamp"]),
                            instant(&wanted["timestamp_utc"])
                        );
                        assert_eq!(found["session_id"], wanted["session_id"]);
                        for list in ["done", "remaining", "decisions", "uncertain"] {
                            assert!(items(&found[list]).eq(items(&wanted[list])), "{id} {list}");
                        }
                    }
                    continue;
                }
                "files" => {
                    let paths = items(&element["files"]).map(|file| file["file_path"].clone());
                    assert_eq!(sorted(paths), sorted(items(wanted).cloned()));
                    continue;
                }
                "comments" => json!(column(&element["comments"], "text")),
                "review_decisions" => json!(column(&world.show(id)["review_history"], "decision")),
                "blocker_logs" => {
                    let blockers = items(&element["logs"]).filter(|log| log["type"] == "blocker");
                    blockers.map(|log| log["message"].clone()).collect()
                }
                "labels" => items(&issue[key]).cloned().collect(),
                "parent_id" => json!(issue[key].as_str().unwrap_or("")),
                _ => issue[key].clone(),
            };
            assert_eq!(&found, wanted, "{id} {key}");
        }
    }
    world.assert_sound();
}

#[test]
#[ignore = "needs the shared samples"]
fn the_go_store_arrives_whole() {
    let world = World::new();
    let (added, tables) = (
        import(&world, "go-td/issues.db")["added"].take(),
        expected("go-td")["table_counts"].take(),
    );
    for (ours, theirs) in [
        ("session", "sessions"),
        ("note", "notes"),
        ("work_session", "work_sessions"),
        ("review", "issue_reviews"),
        ("comment", "comments"),
    ] {
        assert_eq!(added[ours], tables[theirs], "{ours}");
    }
    let trail =
        ["action_log", "issue_session_history"].map(|table| tables[table].as_i64().unwrap());
    assert_eq!(added["history_row"], trail[0] + trail[1]);
    assert_matches_go(&world, true);
    let before = events(&world);
    assert_lacks(&before, &["/home/"]);
    for file in ["go-td/issues.db", "go-td/export.json"] {
        assert_eq!(import(&world, file)["added"], json!({}));
    }
    assert_eq!(events(&world), before);
    assert_has(
        &world.as_agent("dave").run(&["start", "td-0bb1c1"]).ok().err,
        &["already yours"],
    );
    assert_eq!(world.show("td-f34d5d")["holder_session"], Value::Null);
    assert_eq!(items(&world.show("td-f34d5d")["blockers"]).count(), 1);
    assert_eq!(world.show("td-206559")["blockers"], json!([]));
    assert_eq!(
        world.show("td-4f8fba")["review_history"][0]["superseded"],
        false
    );
}

#[test]
#[ignore = "needs the shared samples"]
fn the_go_export_arrives_and_its_store_completes_it() {
    let world = World::new();
    import(&world, "go-td/export.json");
    assert_matches_go(&world, false);
    import(&world, "go-td/issues.db");
    assert_matches_go(&world, true);
    assert_has(
        &world.as_agent("dave").fails(&["close", "td-0bb1c1"]),
        &["cannot_self_approve"],
    );
}

#[test]
#[ignore = "needs the shared samples"]
fn the_beads_file_arrives_whole() {
    let (world, expected) = (World::new(), expected("beads"));
    let summary = import(&world, "beads/issues.jsonl");
    let ends =
        |from: &'static str, to: &'static str| move |edge: &Value| json!([edge[from], edge[to]]);
    assert_eq!(
        sorted(items(&summary["dangling"]).map(ends("id", "target"))),
        sorted(items(&expected["all"]["dangling"]).map(ends("issue_id", "depends_on_id")))
    );
    for (part, flags) in [
        ("all", &["export", "--all"][..]),
        ("without_tombstones", &["export"]),
    ] {
        let (wanted, export) = (&expected[part], world.json(flags));
        let issues = || items(&export).map(|element| &element["issue"]);
        let original = |kept: &'static str, key: &'static str| {
            tally(issues().map(move |issue| issue["metadata"].get(kept).unwrap_or(&issue[key])))
        };
        assert_eq!(original("status", "status"), wanted["by_status"]);
        assert_eq!(original("issue_type", "type"), wanted["by_type"]);
        assert_eq!(
            tally(issues().flat_map(|issue| items(&issue["labels"]))),
            wanted["by_label"]
        );
        let priorities = tally(issues().map(|issue| &issue["priority"]));
        for level in 0..5 {
            let count = |key: &str| wanted["by_priority"][key].as_i64().unwrap();
            let absent = if level == 0 { count("absent") } else { 0 };
            assert_eq!(
                priorities[format!("P{level}")],
                count(&level.to_string()) + absent
            );
        }
        let count = |key: &str| {
            items(&export)
                .map(|element| items(&element[key]).count())
                .sum::<usize>()
        };
        assert_eq!(wanted["comments"], count("comments"));
        let parents = issues()
            .filter(|issue| issue["parent_id"].is_string())
            .count();
        let dangling = issues()
            .flat_map(|issue| items(&issue["metadata"]["dangling_links"]))
            .count();
        assert_eq!(wanted["dangling_count"], dangling);
        assert_eq!(
            wanted["dependencies"],
            parents + count("dependencies") + count("links") + dangling
        );
        assert_eq!(
            wanted["ephemeral"],
            issues()
                .filter(|issue| issue["metadata"]["ephemeral"] == true)
                .count()
        );
    }
    assert_eq!(
        expected["without_tombstones"]["records"],
        world.ids(&["list", "--all", "-n", "1000"]).len()
    );
    assert_eq!(import(&world, "beads/issues.jsonl")["added"], json!({}));
    world.assert_sound();
}

#[test]
#[ignore = "needs the shared samples"]
fn the_samples_import_however_they_were_saved() {
    for file in ["go-td/export.json", "beads/issues.jsonl"] {
        let plain = World::new();
        import(&plain, file);
        for bytes in resaved(&std::fs::read_to_string(shared(&format!("data/{file}"))).unwrap()) {
            let world = World::new();
            world.write("source", bytes);
            world.td(&["import", "source"]);
            assert_eq!(
                world.td(&["export", "--all"]),
                plain.td(&["export", "--all"])
            );
        }
    }
}
