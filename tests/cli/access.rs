//! Encrypted sync between real clones, each of whose users has a key of their own.

use crate::sync::{clone, plant, project, sync_all};
use crate::world::{World, assert_has, assert_lacks, column};

const LIST: &str = "refs/td/replicas/access";

fn user(world: &World, name: &str) -> World {
    clone(world, name).with(
        "TD_IDENTITY_FILE",
        world.outside(&format!("{name}.key")).to_str().unwrap(),
    )
}

fn key(world: &World) -> String {
    world.td(&["access", "key"]).trim().into()
}

fn publish_config(world: &World) {
    world
        .sh("git add -A; git commit -qm Settings; git push -q origin main")
        .ok();
}

/// Alice, who began it, and Bob.
fn team(branch: bool) -> (World, World) {
    let alice = project();
    if branch {
        alice.td(&["config", "set", "sync.branch", "td-sync"]);
    }
    alice.td(&["access", "init"]);
    publish_config(&alice);
    let bob = member(&alice, "bob");
    (alice, bob)
}

fn member(sponsor: &World, name: &str) -> World {
    let world = user(sponsor, name);
    sponsor.td(&["access", "add", &key(&world), name]);
    world.td(&["sync"]);
    world
}

fn on_remote(world: &World, args: &[&str]) -> Vec<u8> {
    let output = world
        .at(world.outside("remote.git"))
        .command("git")
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

fn remote_text(world: &World, args: &[&str]) -> String {
    String::from_utf8_lossy(&on_remote(world, args))
        .trim()
        .into()
}

fn all_objects(world: &World) -> String {
    remote_text(world, &["cat-file", "--batch-all-objects", "--batch"])
}

/// Syncs, and returns the ref that this moved and the batch at it.
fn send(world: &World) -> (String, Vec<u8>) {
    let before = remote_text(world, &["for-each-ref"]);
    world.td(&["sync"]);
    let after = remote_text(world, &["for-each-ref"]);
    let name = after
        .lines()
        .find(|line| !before.contains(line))
        .unwrap()
        .split('\t')
        .nth(1)
        .unwrap();
    (
        name.into(),
        on_remote(world, &["show", &format!("{name}:td-batch")]),
    )
}

fn events(world: &World) -> String {
    world.td(&["export", "--format", "events"])
}

/// Has git run `script` once, between this clone's fetch and its next push.
fn before_next_push(world: &World, script: &str) {
    let hook = format!(
        "if mkdir ../raced 2>/dev/null; then (unset GIT_DIR; {script}) </dev/null >&2; fi\n"
    );
    world.write("../racer.sh", hook + "exec git receive-pack \"$@\"\n");
    world.git(&["config", "remote.origin.receivepack", "sh ../racer.sh"]);
}

const AS_BOB: &str = "cd ../bob; export TD_IDENTITY_FILE=../bob.key TD_SESSION_ID=bob;";

#[test]
fn members_share_everything_and_a_stranger_reads_and_writes_nothing() {
    for branch in [false, true] {
        let (alice, bob) = team(branch);
        let id = alice.create("Marker title", &[]);
        alice.td(&["sync"]);
        alice.td(&["start", &id, "--sync"]);
        alice.commit("Marker commit");
        alice.write("marker.txt", "Marker file\n");
        alice.td(&["handoff", &id, "--remaining", "Marker step", "--sync"]);
        assert_lacks(&bob.td(&["sync"]), &["set aside"]);
        assert_has(&bob.td(&["resume", &id, "--force"]), &["Marker step"]);
        assert_eq!(bob.read("marker.txt"), "Marker file\n");
        assert_lacks(
            &all_objects(&alice),
            &["Marker", "alice", "\"bob", "sender", "zstd", "bundle"],
        );

        let eve = user(&alice, "eve");
        eve.create("Intrusion", &[]);
        let refs = remote_text(&eve, &["for-each-ref"]);
        assert_has(&eve.fails(&["sync"]), &["not a member", "td access key"]);
        assert_has(
            &eve.fails(&["access", "add", &key(&eve)]),
            &["not a member"],
        );
        assert_lacks(&events(&eve), &["Marker"]);
        assert_eq!(remote_text(&eve, &["for-each-ref"]), refs);
    }
}

#[test]
fn plain_batches_count_only_from_before_the_start() {
    let alice = project();
    let bob = user(&alice, "bob");
    alice.create("Early", &[]);
    let (_, plain) = send(&alice);
    alice.td(&["access", "init"]);
    bob.create("Late", &[]);
    let header = plain.split_inclusive(|byte| *byte == b'\n').next().unwrap();
    plant(&bob, "plain", &[header, events(&bob).as_bytes()].concat());
    assert_has(
        &alice.td(&["sync"]),
        &["received 0", "not encrypted with the project's key"],
    );
    publish_config(&alice);
    let carol = member(&alice, "carol");
    assert_has(&events(&carol), &["Early"]);
    assert_lacks(&events(&carol), &["Late"]);
    assert_has(&alice.fails(&["access", "init"]), &["already encrypted"]);
}

#[test]
fn a_removed_member_reads_and_writes_nothing_more() {
    let (alice, bob) = team(false);
    bob.create("Before", &[]);
    bob.td(&["sync"]);
    let joined = remote_text(&alice, &["rev-parse", LIST]);
    alice.td(&["access", "remove", &key(&bob)]);
    publish_config(&alice);
    let removed = remote_text(&alice, &["rev-parse", LIST]);
    alice.create("After", &[]);
    alice.td(&["sync"]);

    // Shown the list as it was, Bob's td goes on with the old key, and even signs another continuation.
    on_remote(&alice, &["update-ref", LIST, &joined]);
    bob.create("Too late", &[]);
    assert_has(
        &bob.td(&["sync"]),
        &["its key is not one of this project's"],
    );
    assert_lacks(&events(&bob), &["After"]);
    let fresh = user(&alice, "carol");
    bob.td(&["access", "add", &key(&fresh)]);
    assert_has(&alice.fails(&["sync"]), &["does not continue"]);
    assert_has(
        &fresh.fails(&["sync"]),
        &["lacks the record that sync.access names"],
    );

    on_remote(&alice, &["update-ref", LIST, &removed]);
    alice.td(&["access", "add", &key(&fresh)]);
    for world in [&alice, &fresh] {
        assert_has(&world.td(&["sync"]), &["after its key was retired"]);
        assert_has(&events(world), &["Before", "After"]);
        assert_lacks(&events(world), &["Too late"]);
    }
    assert_has(
        &alice.fails(&["access", "remove", &key(&alice)]),
        &["cannot remove yourself"],
    );
    assert_has(
        &alice.fails(&["access", "remove", &key(&bob)]),
        &["not_found"],
    );
}

#[test]
fn a_changed_batch_is_refused_and_a_replayed_one_changes_nothing() {
    let (alice, bob) = team(false);
    let id = alice.create("First title", &[]);
    let (name, batch) = send(&alice);
    on_remote(&alice, &["update-ref", "-d", &name]);
    let mut flipped = batch.clone();
    flipped[batch.len() / 2] ^= 1;
    let respaced = [b" ", &batch[..]].concat();
    for (name, changed) in [
        ("flipped", &flipped[..]),
        ("header", &respaced),
        ("cut", &batch[..50]),
    ] {
        plant(&alice, name, changed);
    }
    let said = bob.td(&["sync"]);
    assert_eq!(said.matches("it was changed").count(), 3, "{said}");
    assert_lacks(&events(&bob), &["First title"]);

    alice.td(&["update", &id, "--title", "Second title"]);
    sync_all(&[&alice, &bob]);
    let count = bob.event_count();
    plant(&alice, "replayed", &batch);
    assert_eq!(bob.json(&["sync"])["received"], 0);
    assert_eq!(
        (bob.event_count(), &bob.show(&id)["title"]),
        (count, &"Second title".into())
    );
}

#[test]
fn a_pusher_cannot_change_the_key_or_bring_back_plain_text() {
    let (alice, bob) = team(false);
    let eve = user(&alice, "eve");
    let list = remote_text(&alice, &["show", &format!("{LIST}:td-batch")]);
    let root = remote_text(&alice, &["rev-parse", &format!("{LIST}^")]);
    let drop_list = || on_remote(&alice, &["update-ref", "-d", LIST]);
    alice.create("Marker", &[]);

    drop_list();
    plant(
        &eve,
        "access",
        list.replace(&key(&bob), &key(&eve)).as_bytes(),
    );
    assert_has(
        &alice.fails(&["sync"]),
        &["record 2 is not signed by a member"],
    );

    drop_list();
    let fresh = user(&alice, "carol");
    assert_has(&fresh.fails(&["sync"]), &["has no member list"]);
    eve.sh("td config set sync.access ''; td access init").ok();
    eve.td(&["access", "add", &key(&alice)]);
    assert_has(&fresh.fails(&["sync"]), &["lacks the record"]);
    alice.td(&["config", "set", "sync.access", ""]);
    assert_has(&alice.fails(&["sync"]), &["does not continue"]);

    for old in [None, Some(&root)] {
        drop_list();
        old.map(|root| on_remote(&alice, &["update-ref", LIST, root]));
        assert_has(&alice.run(&["sync"]).ok().err, &["missing or rolled back"]);
        assert_eq!(
            remote_text(&alice, &["show", &format!("{LIST}:td-batch")]),
            list
        );
    }
    alice
        .sh("td config set sync.branch elsewhere; td sync")
        .ok();
    assert_lacks(&all_objects(&alice), &["Marker"]);
    bob.td(&["sync"]);
    assert_has(&events(&bob), &["Marker"]);
}

#[test]
fn two_changes_of_membership_at_once_both_hold() {
    for branch in [false, true] {
        let (alice, bob) = team(branch);
        let (carol, dave) = (member(&alice, "carol"), user(&alice, "dave"));
        before_next_push(
            &alice,
            &format!("{AS_BOB} td access remove {}", key(&carol)),
        );
        alice.td(&["access", "add", &key(&dave)]);
        alice.create("Later", &[]);
        sync_all(&[&alice, &bob, &dave]);
        let mut keys = [&alice, &bob, &dave].map(key);
        keys.sort();
        for world in [&alice, &bob, &dave] {
            assert_eq!(
                column(&world.json(&["access", "list"])["members"], "key"),
                keys
            );
            assert_has(&events(world), &["Later"]);
        }
        assert_has(&carol.fails(&["sync"]), &["not a member"]);
    }
}

#[test]
fn what_a_member_sent_during_a_removal_is_sent_again() {
    let (alice, bob) = team(false);
    let carol = member(&alice, "carol");
    alice.create("In flight", &[]);
    before_next_push(
        &alice,
        &format!("{AS_BOB} td access remove {}", key(&carol)),
    );
    alice.td(&["sync"]);
    assert_has(&bob.td(&["sync"]), &["received 0", "retired"]);
    sync_all(&[&alice, &bob]);
    assert_has(&events(&bob), &["In flight"]);
}

#[test]
fn a_member_who_cannot_push_still_receives() {
    let (alice, bob) = team(false);
    bob.git(&[
        "config",
        "remote.origin.receivepack",
        "echo 'Permission to push denied' >&2; false",
    ]);
    bob.create("Local", &[]);
    alice.create("News", &[]);
    alice.td(&["sync"]);
    assert_has(&bob.td(&["sync"]), &["sent 0", "Could not send", "denied"]);
    assert_has(&events(&bob), &["News"]);
    assert!(bob.json(&["sync"])["not_sent"].is_string());
    assert_ne!(bob.json(&["sync", "status"])["unsent"], 0);
}

#[cfg(unix)]
#[test]
fn the_private_key_is_its_owners_alone_and_is_never_replaced() {
    use std::os::unix::fs::MetadataExt;
    let world = project();
    assert_eq!(key(&world), key(&world));
    assert_eq!(
        world
            .outside("home/.config/td/identity")
            .metadata()
            .unwrap()
            .mode()
            & 0o777,
        0o600
    );
    assert_has(
        &world.fails(&["access", "add", "age1nonsense"]),
        &["not a member's key"],
    );
    assert_has(&world.fails(&["access", "list"]), &["td access init"]);
    world.write("../home/.config/td/identity", "damaged");
    assert_has(&world.fails(&["access", "key"]), &["not a td identity"]);
    world.sh("chmod 644 ../home/.config/td/identity").ok();
    assert_has(&world.fails(&["access", "key"]), &["chmod 600"]);
}

#[test]
fn a_rewrite_keeps_the_members_and_leaves_no_plain_text() {
    for branch in ["", "td-sync"] {
        let alice = project();
        alice.td(&["config", "set", "sync.branch", branch]);
        let id = alice.create("Marker", &[]);
        alice
            .sh(&format!("td sync; td start {id} --sync; td access init"))
            .ok();
        publish_config(&alice);
        let bob = member(&alice, "bob");
        assert_has(&all_objects(&alice), &["Marker"]);
        alice.td(&["sync", "--rewrite"]);
        on_remote(&alice, &["gc", "-q", "--prune=now"]);
        assert_lacks(&bob.td(&["sync"]), &["set aside"]);
        assert_has(&events(&member(&bob, "carol")), &["Marker"]);
        assert_lacks(&all_objects(&alice), &["Marker", "ses_"]);
    }
}

fn fingerprint(world: &World) -> String {
    world.json(&["access", "list"])["fingerprint"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn a_list_that_the_settings_do_not_name_is_taken_only_on_the_users_word() {
    let alice = project();
    let eve = user(&alice, "eve");
    eve.td(&["access", "init", "Eve"]);
    eve.td(&["access", "add", &key(&alice)]);
    alice.create("Marker", &[]);
    assert_has(
        &alice.fails(&["sync"]),
        &["does not name it", "td access trust"],
    );
    assert_has(
        &alice.fails(&["access", "trust", "0123"]),
        &["has that fingerprint"],
    );
    eve.td(&["sync"]);
    assert_lacks(&events(&eve), &["Marker"]);

    assert_has(
        &alice.td(&["access", "trust", &fingerprint(&eve)]),
        &["TRUSTED", " Eve\n", "(you)"],
    );
    sync_all(&[&alice, &eve]);
    assert_has(&events(&eve), &["Marker"]);
}

#[test]
fn a_replica_that_followed_a_removed_members_fork_is_told_and_can_come_back() {
    let (alice, bob) = team(false);
    let carol = member(&alice, "carol");
    bob.td(&["sync"]);
    let joined = remote_text(&alice, &["rev-parse", LIST]);
    alice.td(&["access", "remove", "bob"]);
    on_remote(&alice, &["update-ref", LIST, &joined]);
    bob.td(&["access", "remove", &key(&alice)]);
    assert_has(
        &carol.run(&["sync"]).ok().err,
        &["members removed", &key(&alice)[..12]],
    );

    on_remote(&alice, &["update-ref", "-d", LIST]);
    alice.td(&["sync"]);
    assert_has(
        &carol.fails(&["sync"]),
        &["does not continue", "td access trust"],
    );
    carol.td(&["access", "trust", &fingerprint(&alice)]);
    carol.create("Afterwards", &[]);
    sync_all(&[&carol, &alice]);
    assert_has(&events(&alice), &["Afterwards"]);
    assert_lacks(&carol.td(&["access", "list"]), &["bob"]);
}

#[test]
fn a_mistyped_key_is_refused_and_a_repeated_one_changes_nothing() {
    let (alice, bob) = team(false);
    let (good, before) = (key(&bob), fingerprint(&alice));
    for place in (0..good.len()).step_by(7) {
        let mut typed = good.clone();
        typed.replace_range(
            place..=place,
            if &good[place..=place] == "q" {
                "p"
            } else {
                "q"
            },
        );
        assert_has(&alice.fails(&["access", "add", &typed]), &["mistyped"]);
    }
    assert_has(&alice.td(&["access", "add", &good]), &["UNCHANGED"]);
    assert_eq!(fingerprint(&alice), before);
    assert_has(
        &alice
            .with("TD_IDENTITY_FILE", "key")
            .fails(&["access", "key"]),
        &["inside the project"],
    );
    assert_has(
        &bob.with("TD_IDENTITY_FILE", "../lost").fails(&["sync"]),
        &["no key in", "lost"],
    );
}

#[test]
fn a_recovered_store_still_knows_its_members() {
    let (alice, _) = team(false);
    let before = fingerprint(&alice);
    alice.create("Survivor", &[]);
    alice
        .db()
        .execute_batch("DROP INDEX events_session")
        .unwrap();
    alice.td(&["doctor", "--recover"]);
    assert_eq!(fingerprint(&alice), before);
}
