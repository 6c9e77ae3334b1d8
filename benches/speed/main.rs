//! `cargo bench [-- PART…]` prints the tables of docs/performance.md.
//!
//! `TD_BENCH_SIZES` (default `1000,10000,100000`) and `TD_BENCH_ROUNDS` (41) make a run shorter.

mod capture;
mod checkout;
mod commands;
mod earlier;
mod hooks;
mod memory;
mod peers;
mod project;
mod runner;
mod serve;
mod stores;
mod sync;
mod timing;

use stores::Bench;

type Part = fn(&Bench);

const PARTS: &[(&str, Part)] = &[
    ("commands", commands::report),
    ("long-task", commands::long_task),
    ("checkout", checkout::report),
    ("hooks", hooks::report),
    ("capture", capture::report),
    ("memory", memory::report),
    ("work", runner::report),
    ("serve", serve::report),
    ("bulk", stores::bulk),
    ("sync", sync::report),
    ("earlier", earlier::report),
    ("peers", peers::report),
];

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return;
    }
    let asked: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let names: Vec<_> = PARTS.iter().map(|(name, _)| *name).collect();
    assert!(
        asked.iter().all(|name| names.contains(&name.as_str())),
        "the parts are {names:?}"
    );
    let bench = Bench::prepare();
    for (name, part) in PARTS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}\n");
        part(&bench);
    }
}
