//! Work on the whole of the largest store, against the earlier build of td that `TD_BENCH_EARLIER` names.

use crate::stores::Bench;
use crate::timing::{Place, TD, cost};

/// One build, with a store, a remote and a second clone of its own.
struct Build {
    program: String,
    first: Place,
    second: Place,
}

impl Build {
    fn new(bench: &Bench, name: &str, program: String) -> Build {
        let top = bench.top.path();
        let remote = top.join(format!("{name}.git")).display().to_string();
        let [first, second] = ["first", "second"].map(|clone| {
            let place = Place::new(top, &format!("{name}-{clone}"));
            place.run("git", &["remote", "add", "origin", &remote]);
            place
        });
        first.run("git", &["init", "-q", "--bare", &remote]);
        Build {
            program,
            first,
            second,
        }
    }

    fn seconds(&self, place: &Place, args: &[&str]) -> f64 {
        // Or this step would wait for the disk to take the last one's writes.
        place.run("sync", &[]);
        cost(place.command(&self.program, args)).millis / 1000.0
    }
}

pub fn report(bench: &Bench) {
    let Ok(earlier) = std::env::var("TD_BENCH_EARLIER") else {
        println!("Set TD_BENCH_EARLIER to the whole path of another build of td.");
        return;
    };
    let builds = [
        Build::new(bench, "earlier", earlier),
        Build::new(bench, "this", TD.into()),
    ];
    let tasks = bench.largest().tasks;
    let file = bench.top.path().join(format!("{tasks}.json"));
    let row = |name: &str, unit: &str, target: &str, measure: &dyn Fn(&Build) -> f64| {
        let [then, now] = builds.each_ref().map(measure);
        println!(
            "| {name} | {then:.1} {unit} | {now:.1} {unit} | {:.2} | {target} |",
            now / then
        );
    };
    let time = |name: &str, target: &str, args: &[&str]| {
        row(name, "s", target, &|build| {
            build.seconds(&build.first, args)
        });
    };

    println!("| {tasks} tasks | Earlier | This build | Ratio | Target |\n|---|---|---|---|---|");
    time("`import`", "0.5", &["import", file.to_str().unwrap()]);
    row("The store on disk", "MB", "600 MB", &|build| {
        build.first.store_megabytes() as f64
    });
    time("`stats`", "0.2", &["stats"]);
    time("`report`", "0.2", &["report"]);
    time("First sync, sending", "", &["sync"]);
    row("First sync, receiving", "s", "0.5", &|build| {
        build.seconds(&build.second, &["sync"])
    });
    time("`doctor --rebuild`", "0.5", &["doctor", "--rebuild"]);
}
