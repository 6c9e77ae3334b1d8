//! Other trackers on 10,000 tasks: Taskwarrior if it is installed, and the programs that
//! `TD_BENCH_GO_TD` and `TD_BENCH_BEADS` name.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::project::{self, RARE_WORD, TYPICAL};
use crate::stores::Bench;
use crate::timing::{Case, Place, TD, installed, race};

/// A tracker with the project loaded, and its commands to add a note, show, list ready work and search.
struct Peer {
    name: &'static str,
    place: Place,
    program: String,
    commands: [String; 4],
}

/// The elements of a generated export, which has one to a line.
fn elements(export: &str) -> impl Iterator<Item = Value> {
    export
        .lines()
        .filter_map(|line| serde_json::from_str(&line[1..]).ok())
}

fn taskwarrior(bench: &Bench, export: &str) -> Option<Peer> {
    let (program, place) = (
        installed("task")?,
        Place::new(bench.top.path(), "taskwarrior"),
    );
    let (mut pending, mut completed) = (String::new(), String::new());
    for (number, element) in elements(export).enumerate() {
        let closed = element["issue"]["status"] == "closed";
        let (file, status) = if closed {
            (&mut completed, "completed")
        } else {
            (&mut pending, "pending")
        };
        let notes = element["logs"].as_array()?.iter().enumerate();
        let notes: String = notes
            .map(|(step, log)| format!(" annotation_{}:{}", 1_700_000_000 + step, log["message"]))
            .collect();
        let (title, uuid) = (
            &element["issue"]["title"],
            format!("{number:08x}-0000-4000-8000-000000000000"),
        );
        writeln!(
            file,
            "[description:{title} entry:\"1700000000\" status:\"{status}\" uuid:\"{uuid}\"{notes}]"
        )
        .unwrap();
    }
    std::fs::write(place.0.join("pending.data"), pending).unwrap();
    std::fs::write(place.0.join("completed.data"), completed).unwrap();
    let settings = format!(
        "data.location={}\nconfirmation=off\nhooks=off\n",
        place.0.display()
    );
    std::fs::write(bench.top.path().join(".taskrc"), settings).unwrap();
    let commands = [
        "100 annotate progress".into(),
        "100 info".into(),
        "ready".into(),
        format!("/{RARE_WORD}/ all"),
    ];
    Some(Peer {
        name: "Taskwarrior",
        place,
        program,
        commands,
    })
}

fn like_td(name: &'static str, place: Place, program: String) -> Peer {
    let id = project::id(TYPICAL + 3);
    let commands = [
        format!("log {id} progress"),
        format!("show {id}"),
        "ready".into(),
        format!("search {RARE_WORD}"),
    ];
    Peer {
        name,
        place,
        program,
        commands,
    }
}

fn go_td(bench: &Bench, file: &str) -> Option<Peer> {
    let (program, place) = (
        std::env::var("TD_BENCH_GO_TD").ok()?,
        Place::new(bench.top.path(), "go-td"),
    );
    place.run(&program, &["init"]);
    place.run(&program, &["import", file]);
    Some(like_td("Go td", place, program))
}

fn beads(bench: &Bench, export: &str) -> Option<Peer> {
    let (program, place) = (
        std::env::var("TD_BENCH_BEADS").ok()?,
        Place::new(bench.top.path(), "beads"),
    );
    let record = |element: Value| {
        let issue = &element["issue"];
        let status = if issue["status"] == "closed" {
            "closed"
        } else {
            "open"
        };
        let closed_at = (status == "closed").then_some(&issue["updated_at"]);
        format!(
            "{}\n",
            json!({
                "id": issue["id"], "title": issue["title"], "description": issue["description"],
                "status": status, "priority": 2, "issue_type": "task", "closed_at": closed_at,
            })
        )
    };
    std::fs::write(
        place.0.join("load.jsonl"),
        elements(export).map(record).collect::<String>(),
    )
    .unwrap();
    place.run(&program, &["init", "--quiet", "--prefix", "td"]);
    place.run(&program, &["import", "-i", "load.jsonl"]);
    let mut peer = like_td("beads", place, program);
    peer.commands[0] = peer.commands[0].replace("log", "comments add");
    Some(peer)
}

pub fn report(bench: &Bench) {
    let store = bench
        .stores
        .iter()
        .find(|store| store.tasks == 10_000)
        .unwrap_or(&bench.stores[0]);
    let file = bench.top.path().join(format!("{}.json", store.tasks));
    let export = std::fs::read_to_string(&file).unwrap();
    let ours = Some(like_td("td", store.place.clone(), TD.into()));
    let peers: Vec<_> = [
        ours,
        taskwarrior(bench, &export),
        go_td(bench, file.to_str().unwrap()),
        beads(bench, &export),
    ]
    .into_iter()
    .flatten()
    .collect();
    let mut cases: Vec<Case> = bench.baselines().into();
    for peer in &peers {
        let case = |words| {
            Box::new(move |_| {
                peer.place
                    .command(&peer.program, &str::split(words, ' ').collect::<Vec<_>>())
            }) as Case
        };
        cases.extend(peer.commands.iter().map(String::as_str).map(case));
    }
    let costs = race(&mut cases, 5);
    println!(
        "| {} tasks, in L | Add a note | Show | Ready | Search |\n|---|---|---|---|---|",
        store.tasks
    );
    for (peer, own) in peers.iter().zip(costs[2..].chunks(4)) {
        println!(
            "| {} |{}",
            peer.name,
            own.iter()
                .map(|cost| format!(" {:.1} |", cost.millis / costs[0].millis))
                .collect::<String>()
        );
    }
}
