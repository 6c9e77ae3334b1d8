//! Recall by meaning, with the real model. `TD_TEST_MODEL` names its folder.

use serde_json::json;

use super::{entry_id, finished, rates, recall};
use crate::world::{World, assert_has, assert_lacks};

const REPEAT: &str = "could more RAM keep the server from dying";

fn model() -> String {
    std::env::var("TD_TEST_MODEL").expect("TD_TEST_MODEL is the folder of all-MiniLM-L6-v2")
}

fn vectors(world: &World) -> i64 {
    let count = world
        .db()
        .query_row("SELECT count(*) FROM vectors", [], |row| row.get(0));
    count.unwrap()
}

fn with_dead_end() -> (World, String) {
    let world = World::new();
    let script = "td log --tried 'Doubling the memory limit did not stop the backend crashes'";
    let id = finished(&world, "Stability", script);
    finished(
        &world,
        "Invoices",
        "td log --decision 'Totals round half to even'",
    );
    (world, id)
}

#[test]
#[ignore = "needs the model"]
fn a_repeat_in_other_words_is_found_and_the_vectors_are_only_a_cache() {
    let (world, id) = with_dead_end();
    let events = world.event_count();
    assert_eq!(recall(&world, &[REPEAT]).len(), 0);
    assert_has(
        &world.td(&["recall", "--index", "--model", &model()]),
        &["INDEXED 4 texts"],
    );
    let hits = recall(&world, &[REPEAT]);
    let seen = ["task", "kind", "reason"].map(|key| hits[0][key].as_str().unwrap());
    assert_eq!(
        (hits.len(), seen),
        (1, [id.as_str(), "dead_end", "meaning"])
    );
    assert_eq!(recall(&world, &[REPEAT, "--words"]).len(), 0);
    assert_eq!(recall(&world, &["a good recipe for pancakes"]).len(), 0);

    world.td(&["recall", "--index", "--model", "none"]);
    assert_eq!((vectors(&world), recall(&world, &[REPEAT]).len()), (0, 0));
    world.td(&["recall", "--index", "--model", &model()]);
    assert_eq!(
        (recall(&world, &[REPEAT]), world.event_count()),
        (hits, events)
    );
}

#[test]
#[ignore = "needs the model"]
fn new_texts_are_added_by_a_question_and_erased_ones_lose_their_vectors() {
    let (world, id) = with_dead_end();
    world.td(&["recall", "--index", "--model", &model()]);
    let entry = entry_id(
        &world,
        &[
            &id,
            "--finding",
            "The admin passphrase is taped under the desk",
        ],
    );
    assert_eq!(vectors(&world), 4);
    let question = "where can I get the root password";
    assert_eq!(recall(&world, &[question])[0]["entry"], json!(entry));
    let newest = "SELECT vector FROM vectors ORDER BY rowid DESC";
    let vector: Vec<u8> = world.db().query_row(newest, [], |row| row.get(0)).unwrap();

    world.td(&["redact", &entry]);
    let file = std::fs::read(world.store_path()).unwrap();
    assert!(!file.windows(vector.len()).any(|bytes| bytes == vector));
    assert_eq!(recall(&world, &[question]).len(), 0);
    assert_eq!(recall(&world, &[REPEAT]).len(), 1);
}

#[test]
#[ignore = "needs the model"]
fn only_recall_needs_the_model_and_it_goes_by_words_when_that_is_gone() {
    let (world, id) = with_dead_end();
    world
        .sh(&format!(
            "cp -r '{}' ../model; td recall --index --model ../model; rm -r ../model",
            model()
        ))
        .ok();
    let ran = world.run(&["recall", "memory limit"]).ok();
    assert_has(&ran.out, &[&id]);
    assert_has(&ran.err, &["by words alone", "has changed or gone"]);
    let cycle = "td create 'Raise the memory limit'; td next --start; td log --hypothesis 'Memory limit'; td resume; td usage";
    assert_lacks(&world.sh(cycle).ok().err, &["model"]);
}

#[test]
fn a_model_that_cannot_be_had_is_refused_with_its_cause() {
    let (world, _) = with_dead_end();
    world.write("broken/config.json", "{}");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let world = world.with(
        "HF_ENDPOINT",
        &format!("http://{}", listener.local_addr().unwrap()),
    );
    drop(listener);
    for (model, cause) in [
        ("broken", "config.json: missing field"),
        ("../../nowhere", "neither a folder nor the name"),
        ("some/model", "cannot download config.json"),
    ] {
        assert_has(
            &world.fails(&["recall", "--index", "--model", model]),
            &[cause],
        );
    }
    assert_eq!(world.run(&["recall", "memory"]).ok().err, "");
}

#[test]
#[ignore = "needs the model and the shared data"]
fn the_documented_rates_with_the_model_hold() {
    let world = rates::beads();
    world.td(&["recall", "--index", "--model", &model()]);
    // Another processor rounds otherwise, which may move a question across a threshold.
    let expected = [[65, 28, 5], [55, 20, 4]];
    let counts = rates::counts(&world);
    let mut pairs = counts.iter().flatten().zip(expected.iter().flatten());
    assert!(
        pairs.all(|(count, expected)| count.abs_diff(*expected) <= 1),
        "{counts:?}"
    );
}
