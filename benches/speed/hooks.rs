//! What saving an agent's work after each tool costs, in time and in space.

use std::fs::{self, File};
use std::process::Command;

use crate::checkout::{FILES, checkout, path};
use crate::stores::Bench;
use crate::timing::{Case, Place, TD, cost, installed, race};

const SAVES: usize = 2000;
const LARGE_FILE_BYTES: usize = 2 << 20;

/// The after-tool hook, for a shell command or for an edit of that file.
fn hook(place: &Place, edited: Option<&str>) -> Command {
    let tool = match edited {
        Some(path) => format!(r#""tool_name":"Edit","tool_input":{{"file_path":"{path}"}}"#),
        None => r#""tool_name":"Bash""#.into(),
    };
    let payload = place.0.with_extension("payload");
    fs::write(
        &payload,
        format!(r#"{{"hook_event_name":"PostToolUse",{tool}}}"#),
    )
    .unwrap();
    let mut command = place.command(TD, &["hook", "claude"]);
    command.stdin(File::open(payload).unwrap());
    command
}

/// With no interval set, a slow look would make the next ones do nothing.
fn always_looking(place: Place) -> Place {
    place.td(&["config", "set", "checkpoint.interval_seconds", "0"]);
    place
}

pub fn report(bench: &Bench) {
    let git = installed("git").unwrap();
    println!(
        "| Files | W | `git status` | After a shell command | Over `git status` | After an edit | After an edit of a clean file |"
    );
    println!("|---|---|---|---|---|---|---|");
    for files in [10, FILES] {
        let place = always_looking(checkout(bench, "hooks", files));
        let edit = |number: usize, text: String| {
            fs::write(place.0.join(path(number % files)), text.repeat(200)).unwrap();
            path(number % files)
        };
        let [_, write] = bench.baselines();
        let mut cases: Vec<Case> = vec![
            write,
            Box::new(|_| place.command(&git, &["status", "--porcelain"])),
            Box::new(|round| {
                edit(0, format!("// By a shell {round}\n"));
                hook(&place, None)
            }),
            Box::new(|round| hook(&place, Some(&edit(0, format!("// By an edit {round}\n"))))),
            Box::new(|round| {
                hook(
                    &place,
                    Some(&edit(round + 1, format!("// A first edit {round}\n"))),
                )
            }),
        ];
        let millis: Vec<_> = race(&mut cases, bench.rounds / 2)
            .iter()
            .map(|cost| cost.millis)
            .collect();
        let [write, status, shell, again, first] = millis[..] else {
            unreachable!()
        };
        println!(
            "| {files} | {write:.1} ms | {status:.1} ms | {shell:.1} ms | {:.1} W | {:.1} W | {:.1} W |",
            (shell - status) / write,
            again / write,
            first / write
        );
    }
    growth(bench);
}

/// The file is random, so that compression saves nothing.
fn growth(bench: &Bench) {
    let (place, mut rng) = (
        always_looking(checkout(bench, "growth", 10)),
        fastrand::Rng::with_seed(2),
    );
    let mut content: Vec<_> = std::iter::repeat_with(|| rng.u8(..))
        .take(LARGE_FILE_BYTES)
        .collect();
    let mut largest = 0;
    for save in 0..SAVES {
        content[..8].copy_from_slice(&(save as u64).to_be_bytes());
        fs::write(place.0.join("large.bin"), &content).unwrap();
        cost(hook(&place, None));
        let files = fs::read_dir(place.0.join(".td/local")).unwrap();
        largest = largest.max(
            files
                .map(|file| file.unwrap().metadata().unwrap().len())
                .sum(),
        );
    }
    let saves = place
        .td(&["export", "--format", "events"])
        .matches(r#""kind":"checkpoint""#)
        .count();
    println!(
        "\n{saves} automatic saves of a changing 2 MB file: the store was at most {:.1} MB.",
        largest as f64 / 1e6
    );
}
