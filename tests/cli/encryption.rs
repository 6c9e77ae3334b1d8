//! The store's encryption at rest.

#[cfg(feature = "encryption")]
mod enabled;

use std::fs;

use crate::world::{World, assert_has, assert_lacks};

/// Every command refuses in these words, and leaves the file as it is.
#[track_caller]
fn assert_locked_out(world: &World, words: &[&str]) {
    let before = fs::read(world.store_path()).unwrap();
    for args in [
        &["list"][..],
        &["create", "New"],
        &["init"],
        &["doctor"],
        &["doctor", "--recover"],
        &["decrypt"],
    ] {
        let error = world.fails(args);
        assert_has(&error, words);
        assert_lacks(&error, &["damaged"]);
    }
    assert!(before == fs::read(world.store_path()).unwrap());
}

#[test]
fn an_encrypted_store_that_cannot_be_opened_is_left_alone() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(1);
    let noise = std::iter::repeat_with(|| random.u8(..)).take(8184);
    world.write(
        ".td/local/td.db",
        b"tdcrypt1".iter().copied().chain(noise).collect::<Vec<_>>(),
    );
    let cause = if cfg!(feature = "encryption") {
        "is missing"
    } else {
        "--features encryption"
    };
    assert_locked_out(&world, &[cause]);
}

#[test]
#[cfg(not(feature = "encryption"))]
fn the_commands_say_how_to_get_the_feature() {
    let world = World::new();
    world.create("Plain", &[]);
    for args in [&["encrypt"][..], &["encrypt", "--rotate"], &["decrypt"]] {
        assert_has(&world.fails(args), &["--features encryption"]);
    }
    assert!(!world.outside("home/.config").exists());
    world.assert_sound();
}
