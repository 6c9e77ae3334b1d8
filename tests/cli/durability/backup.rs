//! `td backup`.

use std::os::unix::fs::PermissionsExt;

use super::{events, number, restore, together};
use crate::world::{World, assert_has};

#[test]
fn a_backup_among_writers_is_one_moment_of_the_store() {
    let world = World::new();
    let id = world.create("First", &[]);
    let reports = together(6, |n| {
        let turn = |turn| match n {
            0 => world.json(&["backup", &format!("../{turn}.db")]),
            _ => world.json(&["create", &format!("Task {n} {turn}"), "--depends-on", &id]),
        };
        (0..5).map(turn).collect::<Vec<_>>()
    });
    let (whole, restored) = (events(&world), World::new());
    for (turn, report) in reports[0].iter().enumerate() {
        let file = world.outside(&format!("{turn}.db"));
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        restore(&restored, &file);
        assert!(whole.starts_with(&events(&restored)));
        assert_eq!(report["events"], number(&restored, "SELECT seq FROM clock"));
        restored.assert_sound();
        restored.td(&["log", &id, "Goes on"]);
    }
}

#[test]
fn a_backup_destroys_nothing() {
    let world = World::new();
    assert_has(&world.fails(&["backup", "copy.db"]), &["no store"]);
    world.create("Precious", &[]);
    world
        .sh("ln -s .td/local/td.db link; ln -s .td/local folder; echo mine > copy.db; touch live.db-wal")
        .ok();
    for file in [
        ".td/local/td.db",
        ".td/local/td.db-wal",
        ".td/local/td.db-journal",
        "link",
        "folder/td.db",
    ] {
        assert_has(
            &world.fails(&["backup", file, "--force"]),
            &["the store itself"],
        );
    }
    assert_has(
        &world.fails(&["backup", "folder", "--force"]),
        &["not a regular file"],
    );
    assert_has(&world.fails(&["backup", "live.db", "--force"]), &["in use"]);
    assert_has(&world.fails(&["backup", "no/such.db"]), &["cannot write"]);
    assert_has(
        &world.fails(&["backup", "copy.db"]),
        &["conflict", "--force"],
    );
    assert_eq!(world.read("copy.db"), "mine\n");
    assert_has(&world.td(&["backup", "copy.db", "--force"]), &["BACKED UP"]);
    world.assert_sound();
}
