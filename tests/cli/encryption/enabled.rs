use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::assert_locked_out;
use crate::world::{TD, World, assert_has, assert_lacks};

const MARKER: &str = "zanzibar";
const CYCLE: [&[&str]; 3] = [&["encrypt"], &["encrypt", "--rotate"], &["decrypt"]];

fn project() -> (World, String) {
    let world = World::new();
    let id = world.create(
        &format!("Sail to {MARKER}"),
        &["--description", &"far away ".repeat(2000)],
    );
    (world, id)
}

/// The files beside the store in which the marker can be read.
fn readable(world: &World) -> Vec<String> {
    let files = fs::read_dir(world.dir.join(".td/local"))
        .unwrap()
        .map(Result::unwrap);
    let files = files.filter(|file| file.path().is_file());
    let files = files
        .filter(|file| String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(MARKER));
    files
        .map(|file| file.file_name().into_string().unwrap())
        .collect()
}

fn key_file(world: &World, args: &[&str]) -> String {
    world.json(args)["key_file"].as_str().unwrap().into()
}

#[test]
#[cfg(target_os = "linux")]
fn encrypting_has_a_bar() {
    let (world, _) = project();
    let bars = ["Checking the store", "Rewriting the store"];
    crate::progress::assert_bars(&world, &["encrypt"], &bars);
}

#[test]
fn commands_work_as_before_and_no_text_stays_readable() {
    let (world, id) = project();
    world.td(&["backup", ".td/local/mine.db"]);
    world.write(".td/local/.td-aB3dE9.tmp", MARKER);
    let events = world.td(&["export", "--format", "events"]);
    world.fails(&["start", MARKER]);
    for args in &CYCLE[..2] {
        world.td(args);
        world.fails(&["start", MARKER]);
        assert_eq!(readable(&world), [""; 0]);
        assert_eq!(world.td(&["export", "--format", "events"]), events);
        assert_has(&world.td(&["search", MARKER]), &[&id]);
    }
    assert_eq!(world.json(&["encrypt"])["changed"], false);
    world.td(&["log", &id, &format!("Monsoon over {MARKER}")]);
    world.td(&["backup", ".td/local/later.db"]);
    assert_eq!(readable(&world), [""; 0]);
    world.assert_sound();
    world.td(&["decrypt"]);
    assert_eq!(readable(&world).len(), 3);
    fs::remove_dir_all(world.outside("home/.config")).unwrap();
    assert_has(&world.td(&["search", "monsoon"]), &[&id]);
    world.assert_sound();
}

#[test]
fn a_missing_or_wrong_key_is_named_as_such() {
    let (world, id) = project();
    let trace = world.outside("trace");
    let file = key_file(
        &world.with("TD_TRACE_SQL", trace.to_str().unwrap()),
        &["encrypt"],
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(&file).unwrap()) & 0o777,
        0o600
    );
    let key = fs::read_to_string(&file).unwrap();
    assert_lacks(
        &fs::read_to_string(trace).unwrap(),
        &[key.trim().strip_prefix("TD-STORE-KEY-1").unwrap()],
    );
    let moved = world.outside("moved.key");
    fs::rename(&file, &moved).unwrap();
    assert_locked_out(&world, &["is missing", &file]);
    assert_locked_out(
        &world.with("TD_KEY", &"0".repeat(64)),
        &["is not the one in TD_KEY"],
    );
    assert_locked_out(
        &world.with("TD_KEY", "a password"),
        &["64 hexadecimal digits"],
    );
    world.with("TD_KEY", &key).show(&id);
    assert_has(
        &world.with("TD_KEY", &key).fails(CYCLE[1]),
        &["TD_KEY_FILE"],
    );
    world.with("TD_KEY_FILE", moved.to_str().unwrap()).show(&id);
}

#[test]
fn a_backup_from_before_a_rotation_can_be_restored() {
    let (world, id) = project();
    assert_has(
        &world.with("TD_KEY_FILE", "secret.key").fails(&["encrypt"]),
        &["inside the project"],
    );
    let world = world.with("TD_KEY_FILE", "../secret.key");
    let first = world.json(&["encrypt"]);
    world.td(&["backup", "../old.db"]);
    assert_ne!(world.json(CYCLE[1])["key_id"], first["key_id"]);
    let keys = world.read("../secret.key");
    world.with("TD_KEY", keys.lines().last().unwrap()).show(&id);
    assert_locked_out(
        &world.with("TD_KEY", keys.lines().next().unwrap()),
        &["is not the one"],
    );
    world
        .sh("rm .td/local/td.db*; cp ../old.db .td/local/td.db")
        .ok();
    world.show(&id);
    world.assert_sound();
}

#[test]
fn the_backup_of_a_migration_is_encrypted() {
    let (world, _) = project();
    let old = include_bytes!("../../stores/v1.db");
    world.write(".td/local/old.db", old);
    world.td(&["encrypt"]);
    world.sh("cd .td/local; rm td.db*; mv old.db td.db").ok();
    world.assert_sound();
    assert!(
        fs::read(world.dir.join(".td/local/td.v1.backup.db"))
            .unwrap()
            .starts_with(b"tdcrypt1")
    );
}

#[test]
fn a_damaged_store_is_recovered_under_its_key() {
    for spoiled in [0..4096, 200..300, 4096 * 5 + 4000..4096 * 5 + 4090] {
        let (world, id) = project();
        world.td(&["encrypt"]);
        assert_has(&world.fails(&["doctor", "--recover"]), &["not damaged"]);
        let task = world.show(&id);
        let mut bytes = fs::read(world.store_path()).unwrap();
        bytes[spoiled].fill(0);
        fs::write(world.store_path(), bytes).unwrap();
        assert_eq!(world.json(&["doctor", "--recover"])["lost_events"], 0);
        assert_eq!(world.show(&id)["description"], task["description"]);
        assert_eq!(readable(&world), [""; 0]);
        world.assert_sound();
    }
}

#[test]
fn a_plain_file_that_cannot_be_converted_stops_encryption() {
    let (world, _) = project();
    world.write(".td/local/td.damaged-1.db", MARKER);
    assert_has(&world.fails(&["encrypt"]), &["td.damaged-1.db"]);
    assert!(world.event_count() > 0);
}

#[test]
fn no_acknowledged_write_is_lost_to_a_conversion() {
    let (world, _) = project();
    let done = AtomicBool::new(false);
    let write = |name: &str| {
        let (world, mut ids) = (world.as_agent(name), Vec::new());
        while !done.load(Ordering::SeqCst) {
            ids.push(world.create(&format!("Written meanwhile by {name}"), &[]));
        }
        ids
    };
    let (runs, ids) = std::thread::scope(|scope| {
        let writers = ["a", "b", "c"].map(|name| scope.spawn(move || write(name)));
        let runs: Vec<_> = CYCLE
            .iter()
            .cycle()
            .take(13)
            .map(|args| world.run(args))
            .collect();
        done.store(true, Ordering::SeqCst);
        (runs, writers.map(|writer| writer.join().unwrap()).concat())
    });
    runs.into_iter().for_each(|ran| drop(ran.ok()));
    assert!(!ids.is_empty());
    assert_has(
        &world.td(&["export", "--format", "events"]),
        &ids.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    assert_eq!(readable(&world), [""; 0]);
    world.assert_sound();
}

#[test]
fn a_killed_conversion_loses_nothing_and_a_repeat_finishes_it() {
    let (world, id) = project();
    world.td(&["backup", ".td/local/mine.db"]);
    let start = Instant::now();
    CYCLE.iter().for_each(|args| drop(world.td(args)));
    let (usual, mut random, mut killed) = (start.elapsed() / 3, fastrand::Rng::with_seed(9), 0);
    for (round, args) in CYCLE.iter().cycle().take(30).enumerate() {
        let mut child = world
            .command(TD)
            .args(*args)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(usual.mul_f64(random.f64()));
        child.kill().unwrap();
        killed += usize::from(!child.wait().unwrap().success());
        world.td(&["log", &id, &format!("After kill{round}x")]);
        world.td(args);
        assert_eq!(
            readable(&world).len(),
            if args[0] == "decrypt" { 2 } else { 0 }
        );
        assert_has(&world.td(&["search", &format!("kill{round}x")]), &[&id]);
    }
    assert!(killed > 0);
    assert_eq!(
        world
            .td(&["export", "--format", "events"])
            .matches("After kill")
            .count(),
        30
    );
    world.assert_sound();
}

#[test]
fn what_is_only_in_the_log_is_kept_and_sqlcipher_opens_the_result() {
    let (world, id) = project();
    let reader = world.db();
    reader
        .set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
            true,
        )
        .unwrap();
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM events")
        .unwrap();
    world.td(&["log", &id, &format!("Back from {MARKER}")]);
    drop(reader);
    assert_has(&readable(&world).join(" "), &["td.db-wal"]);
    let key = fs::read_to_string(key_file(&world, &["encrypt"])).unwrap();
    assert_eq!(readable(&world), [""; 0]);
    let db = world.db();
    db.execute_batch(&format!(
        "PRAGMA key = \"x'{}'\"",
        key.trim().trim_start_matches("TD-STORE-KEY-1")
    ))
    .unwrap();
    assert!(
        db.prepare("SELECT 1 FROM events WHERE body LIKE '%Back from%'")
            .unwrap()
            .exists([])
            .unwrap()
    );
}
