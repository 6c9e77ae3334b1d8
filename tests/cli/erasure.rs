//! `td redact`: a text is gone from every byte of every store, and from the remote.

use crate::sync::{clone, project, sync_all};
use crate::world::{World, assert_has, assert_lacks};

const WORD: &str = "xylophonequagga";

fn store_holds_it(world: &World) -> bool {
    // The index keeps a word's end apart from a beginning that it shares with its neighbour.
    let files = std::fs::read_dir(world.dir.join(".td/local"))
        .unwrap()
        .filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    files.into_iter().any(|bytes| bytes.windows(9).any(|window| window == &WORD.as_bytes()[6..]))
}

#[test]
fn a_redacted_text_leaves_the_files_the_replicas_and_the_remote() {
    for branch in ["", "td-sync"] {
        let one = project();
        let two = clone(&one, "bob");
        [&one, &two].iter().for_each(|world| drop(world.td(&["config", "set", "sync.branch", branch])));
        let id = one.create("Rotate keys", &["-d", &format!("First {WORD}")]);
        one.td(&["update", &id, "-d", &format!("Then {WORD}")]);
        one.td(&["start", &id]);
        let entry =
            one.json(&["log", &format!("The password is {WORD}")])["log"]["id"].as_str().unwrap().to_owned();
        one.td(&["log", "An innocent entry"]);
        one.piped(&["hook", "claude"], r#"{"hook_event_name":"PreCompact"}"#).ok();
        one.td(&["sync", "--checkpoints"]);
        two.td(&["sync"]);
        two.td(&["log", &id, "Not yet sent"]);
        assert!(store_holds_it(&one) && store_holds_it(&two));

        assert_has(&one.td(&["redact", &entry]), &["REDACTED 2 texts", "Rotate the secret", "backups"]);
        one.td(&["redact", &id, "--field", "description"]);
        assert!(!store_holds_it(&one));
        one.td(&["sync", "--rewrite"]);
        sync_all(&[&two, &one]);
        let fresh = clone(&one, "carol");
        fresh.td(&["config", "set", "sync.branch", branch]);
        fresh.td(&["sync"]);
        for world in [&one, &two, &fresh] {
            assert!(!store_holds_it(world));
            assert_has(&world.td(&["context", &id]), &["[redacted]", "An innocent entry", "Not yet sent"]);
            assert_has(&world.td(&["search", "innocent"]), &[&id]);
            world.assert_sound();
        }
        let objects = one
            .at("../remote.git")
            .sh("git gc -q --prune=now; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'");
        assert_has(&objects.out, &["An innocent entry"]);
        assert_lacks(&objects.out, &[WORD]);
        assert_has(&one.fails(&["redact", "lg-00000000"]), &["not_found"]);
    }
}

#[test]
fn a_checkpoint_with_a_likely_secret_is_sent_only_on_request() {
    let world = project();
    let id = world.create("Call the API", &[]);
    world.td(&["start", &id]);
    let token = format!("{}_{}", "ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    world.write("client.rs", format!("const TOKEN: &str = \"{token}\";\n"));
    let ran = world.run(&["handoff", &id, "Over to you", "--sync"]).ok();
    assert_has(&ran.err, &["client.rs", "likely secret", "--allow-secrets"]);
    assert_eq!(world.json(&["sync", "status"])["unsent_checkpoints"], 1);
    world.td(&["sync", "--checkpoints", "--allow-secrets"]);
    assert_has(&clone(&world, "bob").sh("td sync; td resume; cat client.rs").ok().out, &[&token]);
}
