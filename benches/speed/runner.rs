//! What `td work` itself costs for each task, with an agent and a check that take no time.

use crate::stores::Bench;
use crate::timing::{TD, cost, race};

const TASKS: usize = 50;

pub fn report(bench: &Bench) {
    let place = &bench.largest().place.worktree("queue");
    let write = race(&mut bench.baselines(), bench.rounds)[1].millis;
    println!(
        "W = {write:.2} ms\n\n| Workers | {TASKS} tasks | Each | In W | Target |\n|---|---|---|---|---|"
    );
    for workers in ["1", "4"] {
        let create = |flags: &[&str]| {
            let created = place.td(&[&["create", "Write one more file"], flags].concat());
            created.trim().replace("CREATED ", "")
        };
        let epic = create(&["-t", "epic"]);
        let mut ids = Vec::<String>::new();
        for number in 0..TASKS {
            let needed = number.checked_sub(5).map(|earlier| ids[earlier].clone());
            let mut flags = vec!["--parent", &epic];
            flags.extend(needed.iter().flat_map(|id| ["--depends-on", id]));
            ids.push(create(&flags));
        }
        let agent = [
            "work",
            "--agent",
            "echo done > $TD_TASK.txt",
            "--check",
            "true",
        ];
        let args = [&agent[..], &["--merge", "--parent", &epic, "-j", workers]].concat();
        let millis = cost(place.command(TD, &args)).millis;
        assert!(
            ids.iter()
                .all(|id| place.0.join(format!("{id}.txt")).exists())
        );
        let each = millis / TASKS as f64;
        let missed = if each > 1000.0 { ", missed" } else { "" };
        println!(
            "| {workers} | {:.1} s | {each:.0} ms | {:.0} | 1 s{missed} |",
            millis / 1000.0,
            each / write
        );
    }
}
