//! How often `recall` finds the answer in a real tracker. `docs/memory.md` gives these figures.

use super::recall;
use crate::world::{World, shared};

/// Its columns are the half, the kind of question, the ids that answer it, and the question.
const QUESTIONS: &str = include_str!("../../data/recall.tsv");

pub fn beads() -> World {
    let world = World::new();
    world.td(&[
        "import",
        shared("data/beads/issues.jsonl").to_str().unwrap(),
    ]);
    world
}

/// For the tuning half and then the held-out one: the questions with shared words that have their answer in the
/// first five, the paraphrases that do, and the unrelated questions that get any hit.
pub fn counts(world: &World) -> [[usize; 3]; 2] {
    let rows = Vec::from_iter(QUESTIONS.lines().map(|row| Vec::from_iter(row.split('\t'))));
    let counts = |row: &&Vec<&str>| {
        let is_answer = |task: &serde_json::Value| row[2].split(',').any(|id| task == id);
        let hits = recall(world, &[row[3]]);
        hits.iter()
            .any(|hit| row[1] == "unrelated" || is_answer(&hit["task"]))
    };
    ["tuning", "held-out"].map(|half| {
        ["words", "paraphrase", "unrelated"].map(|kind| {
            rows.iter()
                .filter(|row| row[..2] == [half, kind])
                .filter(counts)
                .count()
        })
    })
}

#[test]
#[ignore = "needs the shared data"]
fn the_documented_rates_by_words_hold() {
    assert_eq!(counts(&beads()), [[65, 1, 2], [54, 2, 2]]);
}
