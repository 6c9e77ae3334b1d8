//! Many processes at once.

use super::{drafts, number, together};
use crate::world::{World, assert_has};

#[test]
fn every_write_of_a_crowd_is_there_once() {
    let world = World::new();
    let id = world.create("Busy", &[]);
    let viewer = world.db();
    let seen = || {
        viewer
            .query_row("SELECT count(*) FROM events", [], |row| {
                row.get::<_, i64>(0)
            })
            .unwrap()
    };
    viewer.execute_batch("BEGIN").unwrap();
    let before = seen();
    together(72, |n| {
        let agent = world.as_agent(&format!("agent-{n}"));
        for turn in 0..3 {
            match n {
                0..64 => agent.td(&["log", &id, &format!("<{n}.{turn}>")]),
                _ => agent.td([&["context", &id][..], &["list"], &["usage"]][turn]),
            };
        }
    });
    assert_eq!(seen(), before);
    drop(viewer);
    let log = super::events(&world);
    for mark in (0..64).flat_map(|n| (0..3).map(move |turn| format!("<{n}.{turn}>"))) {
        assert_eq!(log.matches(&mark).count(), 1, "{mark}");
    }
    assert_eq!(
        number(&world, "SELECT count(DISTINCT seq) FROM events"),
        world.event_count()
    );
    world.assert_sound();
}

#[test]
fn one_of_a_crowd_gets_the_task() {
    let world = World::new();
    let id = world.create("Wanted", &[]);
    let runs = together(32, |n| {
        world
            .as_agent(&format!("agent-{n}"))
            .run(&["start", &id, "--json"])
    });
    let (won, lost): (Vec<_>, Vec<_>) = runs.iter().partition(|ran| ran.code == Some(0));
    assert_eq!(won.len(), 1);
    lost.iter()
        .for_each(|ran| assert_has(&ran.out, &["it is held by"]));
    world.assert_sound();
}

#[test]
fn a_crowd_makes_one_store() {
    let world = World::new();
    let mut made = together(32, |n| {
        world
            .as_agent(&format!("agent-{n}"))
            .create(&format!("Task {n}"), &[])
    });
    let mut listed = world.ids(&["list"]);
    made.sort();
    listed.sort();
    assert_eq!(listed, made);
    assert_eq!(
        (
            number(&world, "SELECT count(DISTINCT replica) FROM events"),
            drafts(&world)
        ),
        (1, "".into())
    );
    world.assert_sound();
}
