//! Writes that the disk refuses.

use super::formats::{assert_whole, fixture};
use super::{drafts, events, restore};
use crate::world::{World, assert_has, assert_lacks};

const LOG: &str = "td log $ID --json < long.txt";

fn prepared(world: World) -> World {
    world.write("long.txt", "word ".repeat(20_000));
    world.with("ID", &world.create("No room", &[]))
}

/// Runs a command that adds one event or fails cleanly, and says which.
fn whole_or_refused(world: &World, script: &str, make_room: impl Fn()) -> bool {
    let before = events(world);
    let ran = world.sh(script);
    make_room();
    if ran.code == Some(0) {
        assert_eq!(events(world).lines().count(), before.lines().count() + 1);
    } else {
        assert_eq!(
            (ran.code, events(world) == before),
            (Some(1), true),
            "{ran:?}"
        );
        assert_has(&ran.out, &["nothing was written", "space"]);
    }
    world.assert_sound();
    ran.code == Some(0)
}

#[test]
fn a_write_is_whole_or_refused_at_any_size_limit() {
    let world = prepared(World::new());
    let write = |step| {
        whole_or_refused(
            &world,
            &format!("ulimit -f {}; {LOG}", step * step * 7),
            || (),
        )
    };
    let outcomes: Vec<_> = (0..12).map(write).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_backup_or_migration_without_room_changes_nothing() {
    let world = World::new();
    for command in ["list", "backup copy.db"] {
        restore(&world, &fixture(1, "db"));
        if command != "list" {
            world.td(&["list"]);
        }
        let ran = world.sh(&format!("ulimit -f 80; td {command}"));
        assert_has(&ran.err, &["cannot write", "free space"]);
        assert_lacks(&ran.err, &["damaged"]);
        assert_eq!(
            (world.exists("copy.db"), drafts(&world)),
            (false, "".into())
        );
        assert_whole(&world, 1);
    }
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_write_is_whole_or_refused_on_a_full_disk() {
    struct Mounted(World);
    impl Drop for Mounted {
        fn drop(&mut self) {
            self.0.sh("umount .td");
        }
    }
    let world = World::new();
    world
        .sh("mkdir .td; mount -t tmpfs -o size=6m tmpfs .td")
        .ok();
    let _mounted = Mounted(world.clone());
    let world = prepared(world);
    let write = |step| {
        let fill = format!(
            "cat /dev/zero > .td/fill || truncate -s -{}K .td/fill; {LOG}",
            step * 32
        );
        whole_or_refused(&world, &fill, || drop(world.sh("rm .td/fill").ok()))
    };
    let outcomes: Vec<_> = (0..12).map(write).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
