//! An error's `reason`, which is finer than its `code`.

use crate::world::{World, assert_lacks};

fn refusal(world: &World, args: &[&str]) -> [String; 2] {
    let ran = world.run(&[&["--json"], args].concat());
    assert_eq!(ran.code, Some(1), "{}", ran.out);
    ["code", "reason"].map(|key| ran.json()["error"][key].as_str().unwrap().into())
}

#[test]
fn refusals_with_one_code_have_their_own_reasons() {
    let (first, second) = World::new().and_agent("second");
    let id = first.create("Parse the labels", &["--check", "true"]);
    let other = first.create("Print the labels", &["--depends-on", &id]);
    first.td(&["start", &id]);
    assert_eq!(refusal(&second, &["start", &id]), ["invalid_input", "held"]);
    assert_eq!(
        refusal(&first, &["review", &id]),
        ["invalid_input", "check_failed"]
    );
    assert_eq!(
        refusal(&first, &["dep", "add", &id, &other]),
        ["invalid_input", "cycle"]
    );
    assert_eq!(
        refusal(&second, &["approve", &other]),
        ["invalid_input", "wrong_status"]
    );
    first.td(&["delete", &other]);
    assert_eq!(
        refusal(&first, &["start", &other]),
        ["not_found", "deleted"]
    );
    assert_eq!(
        refusal(&first, &["start", "td-ffffff"]),
        ["not_found", "not_found"]
    );
}

#[test]
fn a_beginning_that_two_ids_share_is_ambiguous() {
    let world = World::new();
    world.write(
        "tasks.json",
        r#"[{"issue": {"id": "td-abcd01", "title": "One"}}, {"issue": {"id": "td-abcd02", "title": "Two"}}]"#,
    );
    world.td(&["import", "tasks.json"]);
    assert_eq!(
        refusal(&world, &["start", "abcd"]),
        ["invalid_input", "ambiguous_id"]
    );
}

#[test]
fn only_corruption_is_damage() {
    let world = World::new();
    let id = world.create("Parse the labels", &[]);
    world
        .db()
        .execute_batch(
            "CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no'); END",
        )
        .unwrap();
    assert_eq!(
        refusal(&world, &["log", &id, "Began"]),
        ["database_error", "store_failed"]
    );
    assert_lacks(
        &world.run(&["log", &id, "Began"]).err,
        &["damaged", "--recover"],
    );

    world
        .db()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    let mut bytes = std::fs::read(world.store_path()).unwrap();
    bytes[100..].fill(7);
    std::fs::write(world.store_path(), bytes).unwrap();
    assert_eq!(
        refusal(&world, &["list"]),
        ["database_error", "store_damaged"]
    );
}
