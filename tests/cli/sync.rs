//! Several clones and a real bare repository.

use std::process::Stdio;

use proptest::bool::weighted;
use proptest::prelude::Strategy;
use serde_json::{Value, json};

use crate::undo::{Command, any_command};
use crate::world::{World, assert_has, column, property};

/// A project whose origin is `remote.git` beside it.
pub fn project() -> World {
    let world = World::new();
    world.sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q").ok();
    world
}

/// A fresh shallow clone, with a caller of the same name.
pub fn clone(world: &World, name: &str) -> World {
    world
        .sh(&format!(
            "git clone -q --depth 1 file://{} ../{name}",
            world.outside("remote.git").display()
        ))
        .ok();
    world.at(world.outside(name)).as_agent(name)
}

pub fn sync_all(clones: &[&World]) {
    for world in clones.iter().chain(clones) {
        world.td(&["sync"]);
    }
}

/// Every event's id, every task with its entries, and what is ready or in conflict.
fn state(world: &World) -> Value {
    let events = world.td(&["export", "--format", "events"]);
    let ids: Vec<_> = events
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].clone())
        .filter(Value::is_string)
        .collect();
    json!([
        ids,
        world.json(&["export", "--all"]),
        world.ids(&["ready"]),
        world.json(&["conflicts"])
    ])
}

/// Pushes a commit that holds `content` as its batch, as a replica of its own.
pub fn plant(world: &World, name: &str, content: &[u8]) {
    world.write("../planted", content);
    let tree =
        "printf '100644 blob %s\\ttd-batch\\n' $(git hash-object -w ../planted) | git mktree";
    world
        .sh(&format!(
            "git push -q origin $(git commit-tree -m Planted $({tree})):refs/td/replicas/{name}"
        ))
        .ok();
}

/// One clone runs a command, comments on a task, and perhaps syncs.
#[derive(Debug)]
struct Step {
    clone: usize,
    command: Command,
    comments_on: usize,
    syncs: bool,
}

fn any_steps() -> impl Strategy<Value = Vec<Step>> {
    let step = (0..3_usize, any_command(), 0..5_usize, weighted(1.0 / 7.0)).prop_map(
        |(clone, command, comments_on, syncs)| Step {
            clone,
            command,
            comments_on,
            syncs,
        },
    );
    property::steps(step, 120)
}

/// After these steps, three clones agree with a fresh one, and no comment is lost.
fn assert_converges(first: &World, steps: &[Step]) {
    let ids: Vec<_> = (0..5)
        .map(|n| first.create(&format!("Task {n}"), &[]))
        .collect();
    let clones = [first.clone(), clone(first, "bob"), clone(first, "carol")];
    sync_all(&clones.each_ref());
    let mut entries = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        let world = &clones[step.clone];
        let before = world.event_count();
        step.command.run(world, &ids);
        let entry = format!("Entry {number}.");
        if world.run(&["comment", &ids[step.comments_on], &entry]).code == Some(0) {
            entries.push(entry);
        }
        // This machine's clock is a year slow, right, or a year fast.
        let skew = (step.clone as i64 - 1) * 365 * 86_400_000_000_000;
        world
            .db()
            .execute(
                "UPDATE events SET at = at + ?1 WHERE n > ?2",
                [skew, before],
            )
            .unwrap();
        if step.syncs {
            world.td(&["doctor", "--rebuild"]);
            world.td(&["sync"]);
            world.assert_sound();
        }
    }
    for world in &clones {
        world.td(&["doctor", "--rebuild"]);
    }
    sync_all(&clones.each_ref());
    let fresh = clone(first, "dave");
    fresh.td(&["sync"]);
    let theirs = format!("{:#}", state(&fresh));
    for world in &clones {
        let ours = format!("{:#}", state(world));
        let first_difference = ours
            .lines()
            .zip(theirs.lines())
            .find(|(ours, theirs)| ours != theirs);
        assert_eq!((first_difference, ours.len()), (None, theirs.len()));
        world.assert_sound();
    }
    assert_has(
        &fresh.td(&["export", "--format", "events"]),
        &entries.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn random_edits_converge_in_any_order_of_syncs() {
    property::check(1, any_steps(), |steps| assert_converges(&project(), &steps));
}

#[test]
fn random_edits_converge_through_a_branch() {
    property::check_with_seed(1, 1, any_steps(), |steps| {
        let first = project();
        first.td(&["config", "set", "sync.branch", "td-sync"]);
        first.commit("Sync");
        first.git(&["push", "-q", "origin", "main"]);
        assert_converges(&first, &steps);
    });
}

#[test]
fn a_task_closed_in_one_clone_and_started_in_another_is_one_or_the_other() {
    let closer = project();
    let ids = ["The close wins", "The start wins"].map(|title| closer.create(title, &[]));
    let starter = clone(&closer, "bob");
    // The clone that has written more has the later clock, so its status wins.
    for (id, winner, status) in [
        (&ids[0], &closer, "closed"),
        (&ids[1], &starter, "in_progress"),
    ] {
        sync_all(&[&closer, &starter]);
        winner
            .sh(&format!(
                "for n in $(seq 20); do td comment {id} Remark$n; done"
            ))
            .ok();
        closer.td(&["close", id]);
        starter.td(&["start", id]);
        sync_all(&[&closer, &starter]);
        for world in [&closer, &starter] {
            let task = world.show(id);
            let is_set = |key: &str| task[key].as_str().is_some_and(|text| !text.is_empty());
            assert_eq!(task["status"], status, "{task:#}");
            assert_eq!(is_set("closed_at"), status == "closed", "{task:#}");
            assert_eq!(
                is_set("holder_session"),
                status == "in_progress",
                "{task:#}"
            );
        }
    }
    assert_eq!(state(&closer), state(&starter));
}

#[test]
fn edits_merge_and_what_cannot_is_shown_and_chosen() {
    let one = project();
    let [a, b, c, d] =
        ["Task A", "Task B", "Task C", "Task D"].map(|title| one.create(title, &["-l", "x,y"]));
    one.td(&["dep", "add", &a, &d]);
    let two = clone(&one, "bob");
    sync_all(&[&one, &two]);
    one.sh(&format!("td update {a} --title 'New title' -d Ours -l y; td delete {b}; td dep rm {a} {d}; td start {c}; td dep add {c} {d}")).ok();
    two.sh(&format!(
        "td update {a} -p P0 -d Theirs -l x,y,z; td log {b} Late; td start {c}; td dep add {d} {c}"
    ))
    .ok();
    one.td(&["sync"]);
    assert_has(&two.td(&["sync"]), &["3 conflicts"]);
    one.td(&["sync"]);
    assert_eq!(state(&one), state(&two));
    let task = one.show(&a);
    assert_eq!(
        json!([
            task["title"],
            task["priority"],
            task["labels"],
            task["dependencies"]
        ]),
        json!(["New title", "P0", ["y", "z"], []])
    );
    assert_eq!(
        (one.ids(&["deleted"]), &one.show(&b)["logs"][0]["message"]),
        (vec![b], &json!("Late"))
    );
    assert_has(
        &one.td(&["conflicts"]),
        &["two claims", "a cycle of dependencies", "Ours", "Theirs"],
    );

    let conflicts = one.json(&["conflicts"]);
    let loser = &conflicts
        .as_array()
        .unwrap()
        .iter()
        .find(|each| each["field"] == "description")
        .unwrap()["losers"][0];
    one.td(&["conflicts", "choose", loser["id"].as_str().unwrap()]);
    two.sh(&format!("td dep rm {d} {c}; td unstart {c}")).ok();
    sync_all(&[&one, &two]);
    assert_eq!(
        (&two.show(&a)["description"], two.json(&["conflicts"])),
        (&loser["value"], json!([]))
    );
    assert_eq!(one.git(&["status", "--porcelain", "--branch"]), "## main\n");
}

#[test]
fn one_source_is_one_task_and_a_clash_of_ids_is_reported() {
    let one = project();
    let two = clone(&one, "bob");
    let record = |id: &str, day: u8| {
        format!(r#"{{"id":"{id}","title":"Imported","created_at":"2025-01-0{day}T00:00:00Z"}}"#)
    };
    for (world, day) in [(&one, 2), (&two, 3)] {
        world.write(
            "../issues.jsonl",
            format!("{}\n{}\n", record("bd-same", 1), record("td-abcdef", day)),
        );
        world.td(&["import", "../issues.jsonl"]);
    }
    sync_all(&[&one, &two]);
    assert_eq!(
        (
            one.ids(&["list"]).len(),
            column(&one.json(&["conflicts"]), "kind")
        ),
        (3, vec!["clash".into()])
    );
    assert_has(&two.fails(&["show", "td-abcdef"]), &["ambiguous"]);
}

#[test]
fn dirty_work_on_an_unpushed_commit_resumes_in_a_fresh_clone() {
    let cloud = project();
    let early = clone(&cloud, "early");
    let id = cloud.create("Port the lexer", &[]);
    cloud
        .sh("echo pushed > pushed.rs; git add -A; git commit -qm Pushed; git push -q origin main")
        .ok();
    cloud.sh(&format!("td start {id}; echo a > base.rs; git add -A; git commit -qm Unpushed; printf 'b\\0' >> base.rs; echo c > new.rs")).ok();
    cloud.td(&["handoff", "--remaining", "Strings"]);
    cloud.td(&["sync"]);
    early.td(&["sync"]);
    assert_has(
        &early.td(&["resume", "--no-restore"]),
        &["td sync --checkpoints"],
    );
    assert_eq!(cloud.json(&["sync", "status"])["unsent_checkpoints"], 1);

    assert_has(
        &cloud.td(&["handoff", "Over to you", "--sync"]),
        &["SYNCED", "1 checkpoint"],
    );
    let laptop = clone(&cloud, "laptop");
    assert_has(&laptop.fails(&["resume"]), &["td resume --sync"]);
    let listing = "git rev-parse HEAD; sha256sum *";
    for laptop in [laptop, early] {
        assert_has(
            &laptop.sh("td sync && td resume && git fsck").ok().out,
            &["Strings"],
        );
        assert_eq!(laptop.sh(listing).ok().out, cloud.sh(listing).ok().out);
    }
    assert_eq!(
        cloud
            .at("../remote.git")
            .git(&["log", "--format=%s", "main"]),
        "Pushed\nBegin\n"
    );

    cloud.git(&["remote", "set-url", "origin", "../absent.git"]);
    assert_has(
        &cloud.td(&["handoff", "Offline", "--sync"]),
        &["HANDOFF RECORDED", "NOT SENT"],
    );
    assert_has(&cloud.td(&["usage"]), &["Unsent events"]);
    assert_has(&cloud.fails(&["sync"]), &["git_error", "absent.git"]);
}

#[test]
fn code_that_arrives_after_its_events_is_mentioned() {
    let cloud = project();
    let laptop = clone(&cloud, "laptop");
    let id = cloud.create("Port the lexer", &[]);
    cloud
        .sh(&format!(
            "td start {id}; echo a > new.rs; td handoff Later; td sync"
        ))
        .ok();
    laptop.td(&["sync"]);
    cloud.td(&["sync", "--checkpoints"]);
    assert_has(
        &laptop.td(&["sync"]),
        &["0 events and the code of checkpoints"],
    );
    assert_has(&laptop.td(&["sync"]), &["0 events, sent"]);
}

#[test]
fn sixteen_clones_sync_at_once_and_one_wins_a_claim() {
    for branch in ["", "td-sync"] {
        let first = project();
        let contested = first.create("Contested", &["-p", "P0"]);
        let clones: Vec<_> = (0..16)
            .map(|n| clone(&first, &format!("clone{n}")))
            .collect();
        clones
            .iter()
            .chain([&first])
            .for_each(|world| drop(world.td(&["config", "set", "sync.branch", branch])));
        first.td(&["sync"]);
        let race = |clones: &[World], script: &str| -> Vec<_> {
            std::thread::scope(|scope| {
                let racers: Vec<_> = clones
                    .iter()
                    .map(|world| scope.spawn(|| world.sh(script)))
                    .collect();
                racers
                    .into_iter()
                    .map(|racer| racer.join().unwrap())
                    .collect()
            })
        };
        race(&clones, "td create 'One each'; td sync")
            .into_iter()
            .for_each(|ran| drop(ran.ok()));
        let claims = race(&clones, &format!("td start {contested} --sync"));
        assert_eq!(
            claims.iter().filter(|ran| ran.code == Some(0)).count(),
            1,
            "{claims:#?}"
        );
        let picks: std::collections::HashSet<_> =
            race(&clones[..4], "td next --start --sync --json")
                .into_iter()
                .map(|ran| ran.ok().json()["id"].to_string())
                .collect();
        first.td(&["sync"]);
        assert_eq!(
            (
                picks.len(),
                first.ids(&["list"]).len(),
                first.json(&["conflicts"])
            ),
            (4, 17, json!([]))
        );

        let winner = &clones[claims.iter().position(|ran| ran.code == Some(0)).unwrap()];
        winner
            .sh(&format!("td handoff {contested} Yours; td sync"))
            .ok();
        first.td(&["resume", &contested, "--sync"]);
        assert_has(
            &winner.fails(&["start", &contested, "--sync"]),
            &["held by"],
        );
    }
}

#[test]
fn it_works_through_a_daemon_and_a_rewritten_url() {
    let one = project();
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut daemon = one.command(&format!("{}/git-daemon", one.git(&["--exec-path"]).trim()));
    daemon.args([
        "--export-all",
        "--enable=receive-pack",
        "--listen=127.0.0.1",
        "--reuseaddr",
        &format!("--port={port}"),
    ]);
    let mut daemon = daemon
        .arg(format!("--base-path={}", one.outside("").display()))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let id = one.create("Over the wire", &[]);
    one.sh(&format!(
        "git config url.git://127.0.0.1:{port}/.insteadOf host:; git remote set-url origin host:remote.git"
    ))
    .ok();
    let ran = one.sh(
        "for try in $(seq 100); do git ls-remote -q >/dev/null && break; sleep 0.1; done; td sync",
    );
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    ran.ok();
    assert_has(&clone(&one, "bob").sh("td sync; td list").ok().out, &[&id]);
}

#[test]
fn a_host_that_takes_only_branches_names_the_setting() {
    let one = project();
    one.write(
        "../remote.git/hooks/update",
        "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) exit 1 ;; esac\n",
    );
    one.sh("chmod +x ../remote.git/hooks/update").ok();
    one.create("On a branch", &[]);
    assert_has(&one.fails(&["sync"]), &["td config set sync.branch"]);
    one.td(&["config", "set", "sync.branch", "main"]);
    assert_has(&one.fails(&["sync"]), &["not td's"]);
    one.sh("td config set sync.branch td-sync; td sync").ok();
    assert_eq!(one.json(&["sync", "status"])["unsent"], 0);
}

#[test]
fn bad_batches_are_set_aside_and_newer_events_passed_on() {
    let one = project();
    let id = one.create("Sound", &[]);
    let mut event: Value = serde_json::from_str(
        one.td(&["export", "--format", "events"])
            .lines()
            .last()
            .unwrap(),
    )
    .unwrap();
    let header = json!({ "td_sync": 1, "sender": event["id"] });
    let mut line = |digit: &str, lamport: i64| {
        (event["id"], event["kind"], event["lamport"]) = (
            digit.repeat(32).into(),
            "from_the_future".into(),
            lamport.into(),
        );
        event.to_string()
    };
    plant(&one, "junk", b"\xff\x00 not a batch");
    plant(&one, "newer", br#"{"td_sync":99}"#);
    plant(&one, "large", &vec![b' '; 49 << 20]);
    plant(
        &one,
        "mixed",
        format!("{header}\n{{\"id\":\n{}\n", line("a", 9)).as_bytes(),
    );
    plant(
        &one,
        "clock",
        format!("{header}\n{}\n", line("b", i64::MAX)).as_bytes(),
    );
    assert_has(
        &one.td(&["sync"]),
        &[
            "received 1 event",
            "damaged",
            "newer td",
            "over 48 MiB",
            "line 2",
            "absurd",
        ],
    );

    // A second remote gets everything from this replica, and a clone of it has no other source.
    one.sh("git clone -q --bare . ../second.git; git remote add second ../second.git; td sync second; git clone -q ../second.git ../far").ok();
    assert_has(
        &one.at("../far")
            .sh("td sync; td export --format events")
            .ok()
            .out,
        &["from_the_future", &id],
    );
}

#[test]
fn a_copied_store_and_an_emptied_remote_lose_nothing() {
    let one = project();
    one.create("Before the copy", &[]);
    one.sh("td sync; cp -a . ../copy").ok();
    let copy = one.at("../copy");
    one.sh("td create 'In the original'; td sync").ok();
    assert_has(
        &copy.sh("td create 'In the copy'; td sync").ok().err,
        &["new replica"],
    );
    sync_all(&[&one, &copy]);
    assert_eq!((one.ids(&["list"]).len(), state(&one)), (3, state(&copy)));

    for damage in [
        "git update-ref -d $name",
        "git update-ref $name $name^ 2>/dev/null || true",
    ] {
        one.sh("td create 'One more'; td sync").ok();
        one.at("../remote.git")
            .sh(&format!(
                "for name in $(git for-each-ref --format='%(refname)' refs/td); do {damage}; done"
            ))
            .ok();
        assert_has(&one.run(&["sync"]).ok().err, &["sent again"]);
        let fresh = clone(&one, &format!("fresh{}", damage.len()));
        fresh.td(&["sync"]);
        assert_eq!(state(&fresh), state(&one));
    }
}

#[test]
fn a_sync_that_is_killed_loses_and_doubles_nothing() {
    let one = project();
    let id = one.create("Interrupted", &[]);
    let two = clone(&one, "bob");
    sync_all(&[&one, &two]);
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..30 {
        let world = [&one, &two][round % 2];
        world.td(&["log", &id, &format!("Entry {round}")]);
        let mut sync = world
            .command(crate::world::TD)
            .arg("sync")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(rng.u64(..120)));
        sync.kill().unwrap();
        sync.wait().unwrap();
    }
    sync_all(&[&one, &two]);
    assert_eq!(
        (one.show(&id)["logs"].as_array().unwrap().len(), state(&one)),
        (30, state(&two))
    );
}

#[test]
fn a_task_recovered_from_documents_merges_into_the_real_one() {
    let one = project();
    let change = one.json(&["change", "new", "export"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let id = one.create("Write the encoder", &["--parent", &change]);
    one.sh("td render; git add -A; git commit -qm Documents; git push -q origin main")
        .ok();
    one.sh(&format!(
        "td update {id} --title 'Write the CSV encoder' -p P3; td log {id} 'On the first machine'; td sync"
    ))
    .ok();
    let two = clone(&one, "bob");
    two.sh(&format!("td import openspec; td start {id}; td log --blocker 'On the second'; td update {id} -p P0; td create 'A part' --parent {id}")).ok();
    sync_all(&[&two, &one]);
    assert_eq!(
        (
            state(&one),
            one.ids(&["list"]).len(),
            one.json(&["conflicts"])
        ),
        (state(&two), 3, json!([]))
    );
    let task = two.json(&["context"]);
    assert_eq!(
        json!([task["id"], task["title"], task["priority"], task["blocked"]]),
        json!([id, "Write the CSV encoder", "P0", true])
    );
    assert_has(
        &one.td(&["context", &id, "--children"]),
        &["On the first machine", "On the second", "A part"],
    );
    [&one, &two].iter().for_each(|world| world.assert_sound());
}
