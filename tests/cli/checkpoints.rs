//! Saving uncommitted work, and bringing it back.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use proptest::sample::select;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::world::{World, assert_has, assert_lacks, column, property};

const POEM: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

fn started() -> (World, String) {
    let world = World::new();
    world.write("poem", POEM);
    world.commit("Add a poem");
    let id = world.create("Work", &[]);
    world.td(&["start", &id]);
    (world, id)
}

fn take(world: &World, id: &str) -> String {
    world.json(&["checkpoint", id])["checkpoint"]["id"]
        .as_str()
        .unwrap()
        .into()
}

fn restore(world: &World, id: &str) -> Value {
    world.json(&["checkpoint", "restore", id])
}

fn number(world: &World, sql: &str) -> i64 {
    world.db().query_row(sql, [], |row| row.get(0)).unwrap()
}

/// The kind and bytes of every file, git's and td's folders aside.
fn files(root: &Path) -> BTreeMap<PathBuf, (char, Vec<u8>)> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root.to_path_buf()]);
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            let (about, name) = (
                path.symlink_metadata().unwrap(),
                path.strip_prefix(root).unwrap().to_owned(),
            );
            if name == Path::new(".git") || name == Path::new(".td") {
            } else if about.is_dir() {
                pending.push(path);
            } else if about.is_symlink() {
                found.insert(
                    name,
                    (
                        'l',
                        fs::read_link(path)
                            .unwrap()
                            .into_os_string()
                            .into_encoded_bytes(),
                    ),
                );
            } else {
                let kind = if about.permissions().mode() & 0o100 == 0 {
                    'f'
                } else {
                    'x'
                };
                found.insert(name, (kind, fs::read(path).unwrap()));
            }
        }
    }
    found
}

#[derive(Clone, Debug)]
enum Content {
    Nothing,
    Link(&'static str),
    Text { text: String, mode: u32 },
    Bytes(Vec<u8>),
}

/// The names along a path, and what takes the place of whatever is there.
type Change = (Vec<&'static str>, Content);

/// Few names at several depths, so that files, links and folders keep taking each other's places.
fn any_changes() -> impl Strategy<Value = Vec<Change>> {
    let text = (
        vec(select(&["x\n", "y\r\n", "z"]), 0..9),
        select(&[0o644, 0o644, 0o755]),
    )
        .prop_map(|(lines, mode)| Content::Text {
            text: lines.concat(),
            mode,
        });
    let content = prop_oneof![
        1 => Just(Content::Nothing),
        1 => select(&["a", "../gone", "."]).prop_map(Content::Link),
        3 => text,
        1 => vec(any::<u8>(), 0..300).prop_map(Content::Bytes),
    ];
    property::steps((vec(select(&["a", "-b c", "文\n*"]), 1..4), content), 12)
}

fn scramble(world: &World, changes: &[Change]) {
    for (names, content) in changes {
        let mut path = world.dir.clone();
        for name in names {
            if !path.symlink_metadata().is_ok_and(|about| about.is_dir()) {
                let _ = fs::remove_file(&path);
                fs::create_dir(&path).unwrap();
            }
            path.push(name);
        }
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        match content {
            Content::Nothing => {}
            Content::Link(target) => symlink(target, &path).unwrap(),
            Content::Text { text, mode } => {
                fs::write(&path, text).unwrap();
                fs::set_permissions(&path, fs::Permissions::from_mode(*mode)).unwrap();
            }
            Content::Bytes(bytes) => fs::write(&path, bytes).unwrap(),
        }
    }
}

#[test]
fn random_trees_come_back_and_the_safety_checkpoint_undoes_that() {
    for (seed, is_ahead) in [(0, false), (1, true)] {
        let trees = (any_changes(), any_changes(), any_changes());
        property::check_with_seed(seed, 8, trees, |(base, staged, unstaged)| {
            let (world, id) = started();
            scramble(&world, &base);
            world.commit("Base");
            let other = world.worktree("other");
            let before = files(&other.dir);
            scramble(&world, &staged);
            world.git(&["add", "-A"]);
            if is_ahead {
                world.commit("Ahead");
            }
            scramble(&world, &unstaged);
            // There is something to save, however far the changes shrink.
            world.write("poem", "Rewritten\n");
            take(&world, &id);
            let restored = restore(&other, &id);
            assert_eq!(files(&other.dir), files(&world.dir), "{restored}");
            // Where a link to itself has replaced a folder, git warns and does not list the folder's files
            // as deleted. Each restore then reports that it removed them.
            let git_warns = !other.sh("git status --porcelain").ok().err.is_empty();
            assert!(restore(&other, &id)["present"] == true || git_warns);
            if !is_ahead {
                other.td(&[
                    "checkpoint",
                    "restore",
                    restored["safety"].as_str().unwrap(),
                    "--force",
                ]);
                assert_eq!(files(&other.dir), before);
            }
        });
    }
}

#[test]
fn fifty_checkpoints_beside_a_huge_file_barely_grow_the_store() {
    let (world, id) = started();
    fs::File::create(world.dir.join("huge.bin"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for n in 0..10 {
        world.write(
            &format!("f{n}"),
            (0..20_000).map(|_| rng.u8(..)).collect::<Vec<_>>(),
        );
    }
    assert_has(
        &world.run(&["checkpoint"]).ok().err,
        &["huge.bin (over checkpoint.max_file_mb)"],
    );
    let size = || {
        number(
            &world,
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        )
    };
    let first = size();
    (0..50).for_each(|_| drop(take(&world, &id)));
    println!("50 checkpoints grew the store by {} bytes", size() - first);
    assert!(size() - first < 100_000);
    assert_eq!(number(&world, "SELECT count(*) FROM blobs"), 11);
}

#[test]
fn git_is_left_alone_and_a_replaced_edit_is_recoverable() {
    let (world, id) = started();
    world.sh("echo s >> poem; git stash -q; echo staged >> poem; git add poem; echo unstaged >> poem").ok();
    let git = files(&world.dir.join(".git"));
    let saved = take(&world, &id);
    world.write("poem", "later\n");
    let events = world.event_count();
    assert_has(
        &world.fails(&["checkpoint", "restore"]),
        &["conflict:", "poem", "--force"],
    );
    assert_eq!(
        (world.read("poem").as_str(), world.event_count()),
        ("later\n", events)
    );
    let restored = world.json(&["checkpoint", "restore", "--force"]);
    assert_eq!(world.read("poem"), format!("{POEM}staged\nunstaged\n"));
    assert_eq!(
        world.td(&[
            "checkpoint",
            "cat",
            restored["safety"].as_str().unwrap(),
            "poem"
        ]),
        "later\n"
    );
    assert!(files(&world.dir.join(".git")) == git);
    assert_eq!(
        restore(&world, &id)["checkpoint_id"],
        saved,
        "never the safety checkpoint"
    );

    let other = world.worktree("other");
    assert_has(
        &other.td(&["checkpoint", "diff", &id]),
        &["+++ b/poem", "+unstaged"],
    );
    assert_has(
        &other.td(&["checkpoint", "restore", &id]),
        &["staged differently: poem"],
    );
    other
        .sh(&format!(
            "td checkpoint diff {saved} --staged | git apply --cached"
        ))
        .ok();
    assert_eq!(other.git(&["show", ":poem"]), format!("{POEM}staged\n"));
    world.assert_sound();
}

#[test]
fn a_moved_base_is_merged_whatever_the_line_endings() {
    for ending in ["\n", "\r\n"] {
        let (world, id) = started();
        world.git(&[
            "config",
            "core.autocrlf",
            if ending == "\n" { "false" } else { "true" },
        ]);
        let (other, third) = (world.worktree("other"), world.worktree("third"));
        let poem = |edits: &[(&str, &str)]| {
            edits
                .iter()
                .fold(POEM.replace('\n', ending), |text, (a, b)| {
                    text.replace(a, b)
                })
        };
        world.write("poem", poem(&[("1", "one")]));
        take(&world, &id);
        other.write("poem", poem(&[("9", "nine")]));
        other.commit("Nine");
        assert_eq!(restore(&other, &id)["merged"], json!(["poem"]));
        assert_eq!(other.read("poem"), poem(&[("1", "one"), ("9", "nine")]));
        assert_eq!(restore(&other, &id)["present"], true);

        third.write("poem", poem(&[("1", "uno")]));
        third.commit("Uno");
        let ran = third.run(&["checkpoint", "restore", &id]);
        assert_eq!(ran.code, Some(1));
        assert_has(&ran.out, &["conflicts: poem"]);
        assert_has(
            &third.read("poem"),
            &["<<<<<<< HEAD", "uno", "one", ">>>>>>> checkpoint"],
        );

        world.commit("One");
        world.write("poem", poem(&[("1", "ONE")]));
        world.commit("Louder");
        assert_eq!(restore(&world, &id)["present"], true);
    }
}

#[test]
fn nothing_moves_when_an_edit_or_an_ignored_file_blocks_the_fast_forward() {
    let (world, id) = started();
    let other = world.worktree("other");
    world
        .sh("echo a > added; git add -A; git commit -qm Add; echo b > new")
        .ok();
    take(&world, &id);
    other
        .sh("printf 'added\\nnew\\n' > .gitignore; echo mine > added; echo mine > new")
        .ok();
    let before = (files(&other.dir), other.git(&["rev-parse", "HEAD"]));
    assert_has(
        &other.fails(&["checkpoint", "restore", &id]),
        &["added, new"],
    );
    assert_eq!(
        (files(&other.dir), other.git(&["rev-parse", "HEAD"])),
        before
    );
    assert_has(
        &other.td(&["checkpoint", "restore", &id, "--force"]),
        &["fast-forwarded to"],
    );
    assert_eq!(other.read("added") + &other.read("new"), "a\nb\n");
}

#[test]
fn a_handoff_saves_a_dirty_tree_and_a_clean_one_retires_that() {
    let (world, id) = started();
    world
        .sh("echo x > new; echo KEY=1 > .env; git init -q inner; echo y > inner/f")
        .ok();
    let ran = world.run(&["handoff", "Half way"]).ok();
    assert_has(&ran.out, &["CHECKPOINT cp-", "1 file, 2 skipped"]);
    assert_has(
        &ran.err,
        &[
            ".env (named like credentials)",
            "inner (another repository)",
        ],
    );
    assert_eq!(column(&world.show(&id)["checkpoints"], "type"), ["handoff"]);
    world.sh("rm -rf new .env inner").ok();
    assert_lacks(&world.td(&["handoff", &id, "Thrown away"]), &["CHECKPOINT"]);
    assert_has(
        &world.fails(&["checkpoint", "restore", &id]),
        &["no checkpoint of unfinished work"],
    );
}

#[test]
fn the_total_limit_leaves_out_the_largest_and_needs_no_commit() {
    let world = World::bare_folder();
    world.git(&["init", "-q"]);
    let id = world.create("First", &[]);
    world.td(&["config", "set", "checkpoint.max_total_mb", "1"]);
    world.write("a", vec![1; 700_000]);
    world.write("b", vec![2; 600_000]);
    assert_eq!(
        world.json(&["checkpoint", &id])["checkpoint"]["skipped"],
        json!(["a"])
    );
    world.sh("rm b").ok();
    assert_eq!(restore(&world, &id)["written"], json!(["b"]));
}

#[test]
fn content_survives_recovery_and_reaches_a_clone_that_lacks_the_commit() {
    let (world, id) = started();
    world.git(&["clone", "-q", ".", "../clone"]);
    world
        .sh("git commit -q --allow-empty -m Unpushed; echo 10 >> poem")
        .ok();
    take(&world, &id);
    world.db().execute_batch("DROP TABLE entries").unwrap();
    world.td(&["doctor", "--recover"]);
    let clone = world.at(world.outside("clone"));
    clone
        .piped(
            &["import", "-"],
            world.td(&["export", "--format", "events"]),
        )
        .ok();
    assert_eq!(
        restore(&clone, &id)["fast_forward"],
        world.git(&["rev-parse", "HEAD"]).trim()
    );
    assert_eq!(files(&clone.dir), files(&world.dir));
}

#[test]
fn gc_keeps_the_head_of_an_unfinished_task() {
    let (world, id) = started();
    let taken = ["1", "2", "3"].map(|text| {
        world.write("new", text);
        take(&world, &id)
    });
    assert_eq!(world.json(&["gc"])["kept"], 3);
    world.td(&["config", "set", "checkpoint.keep", "0"]);
    assert_eq!(
        world.json(&["gc", "--dry-run"])["dropped"],
        json!([taken[1], taken[0]])
    );
    assert_eq!(number(&world, "SELECT count(*) FROM blobs"), 6);
    world.td(&["gc"]);
    assert_eq!(
        column(&world.json(&["checkpoint", "list"]), "id"),
        [taken[2].as_str()]
    );
    assert_eq!(world.td(&["checkpoint", "cat", &id, "new"]), "3");
    assert_has(
        &world.fails(&["checkpoint", "restore", &taken[0]]),
        &["dropped"],
    );
    world.td(&["config", "set", "checkpoint.keep_days", "0"]);
    assert_eq!(world.json(&["gc"])["kept"], 1);
    world.td(&["close", &id]);
    world.td(&["gc"]);
    assert_eq!(number(&world, "SELECT count(*) FROM blobs"), 0);
    world.assert_sound();
}

#[test]
fn no_manifest_writes_outside_the_worktree_or_into_git() {
    let (world, id) = started();
    world.write("new", "x");
    take(&world, &id);
    let put = |content: &[u8]| {
        let hash: String = Sha256::digest(content)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        world
            .db()
            .execute(
                "REPLACE INTO blobs VALUES (?1, ?2)",
                (&hash, zstd::bulk::compress(content, 1).unwrap()),
            )
            .unwrap();
        hash
    };
    let file = |path: &str, mode: &str| json!({ "path": path, "work": { "mode": mode, "blob": put(b".."), "size": 2 } });
    let plant = |files: Value| {
        let manifest = put(json!({ "v": 1, "files": files, "skipped": [] })
            .to_string()
            .as_bytes());
        let sql = "UPDATE entries SET detail = json_set(detail, '$.manifest', ?1) WHERE kind = 'checkpoint'";
        world.db().execute(sql, [manifest]).unwrap();
    };
    let outside = world.outside("escaped");
    let paths = [
        "../escaped",
        outside.to_str().unwrap(),
        ".git/x",
        "a/.GiT/x",
        ".git. /x",
        "GIT~1/x",
        ".g\u{200c}it/x",
        ".td/local/x",
        "",
    ];
    let lists = paths.map(|path| json!([file(path, "file")]));
    for list in lists
        .into_iter()
        .chain([json!([file("up", "link"), file("up/escaped", "file")])])
    {
        plant(list);
        assert_has(
            &world.fails(&["checkpoint", "restore", "--force"]),
            &["cannot be used"],
        );
    }
    symlink("..", world.dir.join("up")).unwrap();
    plant(json!([file("up/escaped", "file")]));
    assert_has(
        &world.fails(&["checkpoint", "restore"]),
        &["in the way", "up"],
    );
    world.td(&["checkpoint", "restore", "--force"]);
    assert!(!outside.exists() && world.exists("up/escaped"));
}

#[test]
fn rendered_documents_are_not_in_the_way() {
    let (world, id) = started();
    crate::documents::sample(&world);
    world.td(&["render", "--all"]);
    world.write("new", "x");
    take(&world, &id);
    let other = world.worktree("other");
    for task in world.ids(&["list"]).iter().filter(|task| **task != id) {
        world.td(&["update", task, "--title", &format!("Renamed {task}")]);
    }
    other.td(&["render", "--all"]);
    assert_ne!(
        files(&other.dir.join("openspec")),
        files(&world.dir.join("openspec"))
    );
    assert_eq!(restore(&other, &id)["written"], json!(["new"]));
}
