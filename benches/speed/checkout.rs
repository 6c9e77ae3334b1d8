//! What a checkout of 50,000 files adds to each command.

use crate::stores::Bench;
use crate::timing::{Case, Place, TD, installed, race};

pub const FILES: usize = 50_000;

pub fn path(number: usize) -> String {
    format!("src/module{}/file{number}.rs", number / 100)
}

/// A repository with one started task.
pub fn checkout(bench: &Bench, name: &str, files: usize) -> Place {
    let place = Place::new(bench.top.path(), &format!("{name}-{files}"));
    for number in 0..files {
        let path = place.0.join(path(number));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(
            path,
            format!("pub fn number() -> usize {{ {} }}\n", number % 500),
        )
        .unwrap();
    }
    place.commit();
    // Files as new as the index would be read again by every `git status`.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    place.run("git", &["status"]);
    place.td(&["create", "Work in a large checkout"]);
    place.td(&["next", "--start"]);
    place
}

pub fn report(bench: &Bench) {
    let (places, git) = (
        [10, FILES].map(|files| checkout(bench, "checkout", files)),
        installed("git").unwrap(),
    );
    let commands: [(&str, &[&str]); 6] = [
        (&git, &["status", "--porcelain"]),
        (TD, &["log", "A step forward"]),
        (TD, &["context"]),
        (TD, &["usage"]),
        (TD, &["hook", "git"]),
        (TD, &["handoff", "Stopping here"]),
    ];
    let mut cases: Vec<Case> = Vec::new();
    for (program, args) in commands {
        cases.extend(
            places
                .iter()
                .map(|place| Box::new(move |_| place.command(program, args)) as Case),
        );
    }
    println!("| Command | 10 files | {FILES} files |\n|---|---|---|");
    for ((program, args), costs) in commands
        .iter()
        .zip(race(&mut cases, bench.rounds / 2).chunks(2))
    {
        let program = if *program == TD { "td" } else { "git" };
        println!(
            "| `{program} {}` | {:.1} ms | {:.1} ms |",
            args[0], costs[0].millis, costs[1].millis
        );
    }
    checkpoints(bench, &places, &git);
}

/// Ten files change before every run, so that each checkpoint has new content to store.
fn checkpoints(bench: &Bench, places: &[Place; 2], git: &str) {
    let commands: [(&str, &[&str]); 2] = [(git, &["status", "--porcelain"]), (TD, &["checkpoint"])];
    let mut cases: Vec<Case> = Vec::new();
    for (program, args) in commands {
        cases.extend(places.iter().map(|place| {
            Box::new(move |round| {
                for number in 0..10 {
                    std::fs::write(
                        place.0.join(path(number)),
                        format!("// {number} {round}\n").repeat(200),
                    )
                    .unwrap();
                }
                place.command(program, args)
            }) as Case
        }));
    }
    let millis: Vec<_> = race(&mut cases, bench.rounds / 2)
        .iter()
        .map(|cost| cost.millis)
        .collect();
    println!(
        "| `git status`, ten files changed | {:.1} ms | {:.1} ms |",
        millis[0], millis[1]
    );
    println!(
        "| `td checkpoint`, ten files changed | {:.1} ms | {:.1} ms |",
        millis[2], millis[3]
    );
    println!(
        "| Checkpoint ÷ status | {:.1} | {:.1} |",
        millis[2] / millis[0],
        millis[3] / millis[1]
    );
}
