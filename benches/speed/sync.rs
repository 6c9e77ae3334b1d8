//! Sync against plain git, with the largest store and a hundred replicas.

use crate::project::{self, TYPICAL};
use crate::stores::Bench;
use crate::timing::{Case, Place, TD, cost, race};

const REPLICAS: usize = 100;

pub fn report(bench: &Bench) {
    let (top, store) = (bench.top.path(), bench.largest());
    let (place, remote) = (&store.place, top.join("remote.git").display().to_string());
    place.run("git", &["init", "-q", "--bare", &remote]);
    let joined = |name: &str| {
        let place = Place::new(top, name);
        place.run("git", &["remote", "add", "origin", &remote]);
        place
    };
    // The short-lived replicas come first, or each would have to take in the whole store.
    let visitor = joined("visitor");
    for _ in 1..REPLICAS {
        visitor.run(
            "sh",
            &["-ec", "rm -rf .td; td create 'A short visit'; td sync"],
        );
    }
    place.run("git", &["remote", "add", "origin", &remote]);
    let first_send = cost(place.command(TD, &["sync"]));
    let first_receive = cost(joined("newcomer").command(TD, &["sync"]));
    let events = top.join("events.jsonl").display().to_string();
    place.td(&["export", "--format", "events", "-o", &events]);
    let import = cost(Place::new(top, "importer").command(TD, &["import", &events]));

    let ten_events = || {
        (0..10).for_each(|_| {
            drop(place.td(&[
                "log",
                &project::id(TYPICAL + 4),
                "The parser now passes its tests",
            ]))
        })
    };
    let mut cases: [Case; 2] = [
        Box::new(|_| {
            ten_events();
            place.command(TD, &["sync"])
        }),
        Box::new(|_| {
            visitor.commit();
            visitor.command(
                "sh",
                &["-ec", "git fetch -q origin; git push -q origin main"],
            )
        }),
    ];
    let [sync, git] = race(&mut cases, bench.rounds / 4)[..] else {
        unreachable!("there are two cases")
    };
    // What the push sends is a pack of the objects that the remote's refs gain.
    let pack = format!(
        "before=$(git -C {remote} rev-parse --glob=refs/td | sed 's/^/^/'); td sync >/dev/null; cd {remote}
         {{ git rev-parse --glob=refs/td; echo \"$before\"; }} | git pack-objects -q --revs --stdout | wc -c"
    );
    ten_events();
    let bytes = place.run("sh", &["-ec", &pack]);
    println!(
        "| {} tasks, {REPLICAS} replicas | Time | Against | Ratio | Target |\n|---|---|---|---|---|",
        store.tasks
    );
    println!(
        "| Sync ten events | {:.0} ms | `git fetch` and `git push`, {:.0} ms | {:.2} | 3 |",
        sync.millis,
        git.millis,
        sync.millis / git.millis
    );
    let [send, receive, import] =
        [first_send, first_receive, import].map(|cost| cost.millis / 1000.0);
    for (name, seconds) in [
        ("First sync, sending", send),
        ("First sync, receiving", receive),
    ] {
        println!(
            "| {name} | {seconds:.1} s | importing the events, {import:.1} s | {:.2} | 1.5 |",
            seconds / import
        );
    }
    println!("\nTen events are sent as a pack of {} bytes.", bytes.trim());
}
