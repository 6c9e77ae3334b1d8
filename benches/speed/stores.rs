//! The stores that are timed, the two baselines, and the commands that handle a whole store.

use crate::project;
use crate::timing::{Case, Cost, Place, TD, cost, installed};

pub struct Store {
    pub tasks: usize,
    pub place: Place,
    import: Cost,
}

pub struct Bench {
    pub top: tempfile::TempDir,
    /// Smallest first.
    pub stores: Vec<Store>,
    pub rounds: usize,
    plain: Place,
    sqlite: String,
}

impl Bench {
    pub fn prepare() -> Bench {
        let setting = |name, default: &str| std::env::var(name).unwrap_or(default.into());
        // Not in the system's temporary folder, which may be in memory and so would not pay for durability.
        let top = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let build = |tasks: &str| {
            let (tasks, place) = (
                tasks.parse().unwrap(),
                Place::new(top.path(), &format!("store-{tasks}")),
            );
            eprintln!("building a store of {tasks} tasks");
            let file = top.path().join(format!("{tasks}.json"));
            project::write(&file, tasks);
            let import = cost(place.command(TD, &["import", file.to_str().unwrap()]));
            let file = top.path().join("change.json");
            let change = project::write_change(&file, 1000);
            place.td(&["import", file.to_str().unwrap()]);
            place.td(&["change", "new", "large", "--from", &change]);
            place.td(&["setup", "git"]);
            place.commit();
            Store {
                tasks,
                place,
                import,
            }
        };
        let stores = setting("TD_BENCH_SIZES", "1000,10000,100000")
            .split(',')
            .map(build)
            .collect();
        let (plain, sqlite) = (
            Place::new(top.path(), "plain"),
            installed("sqlite3").expect("the sqlite3 shell is the baseline"),
        );
        let fill = "PRAGMA journal_mode = WAL; CREATE TABLE rows (id INTEGER PRIMARY KEY, task INTEGER, text TEXT);
                    INSERT INTO rows SELECT value, value / 10, hex(randomblob(50)) FROM generate_series(1, 1000000);
                    CREATE INDEX rows_task ON rows (task)";
        plain.run(&sqlite, &["plain.db", fill]);
        plain.run("sync", &[]);
        Bench {
            top,
            stores,
            rounds: setting("TD_BENCH_ROUNDS", "41").parse().unwrap(),
            plain,
            sqlite,
        }
    }

    pub fn largest(&self) -> &Store {
        self.stores.last().unwrap()
    }

    /// L, one indexed lookup, and W, one durable insert, in the `sqlite3` shell on a million rows.
    pub fn baselines(&self) -> [Case<'_>; 2] {
        let statements = [
            "SELECT text FROM rows WHERE task = 503",
            "PRAGMA synchronous = FULL; INSERT INTO rows (task, text) VALUES (503, 'The parser now passes its tests')",
        ];
        statements.map(|sql| {
            Box::new(move |_| self.plain.command(&self.sqlite, &["plain.db", sql])) as Case
        })
    }
}

/// Each is run once at each size.
pub fn bulk(bench: &Bench) {
    let once = |args: &[&str]| {
        bench
            .stores
            .iter()
            .map(|store| cost(store.place.command(TD, args)))
            .collect::<Vec<_>>()
    };
    let rows = [
        (
            "import",
            bench.stores.iter().map(|store| store.import).collect(),
        ),
        ("export", once(&["export"])),
        (
            "export --format events",
            once(&["export", "--format", "events"]),
        ),
        ("doctor --rebuild", once(&["doctor", "--rebuild"])),
    ];
    let sizes: String = bench
        .stores
        .iter()
        .map(|store| format!(" {} tasks |", store.tasks))
        .collect();
    println!(
        "| Command |{sizes} Last step | Memory |\n|---|{}---|---|",
        "---|".repeat(bench.stores.len())
    );
    for (name, costs) in rows {
        let times: String = costs
            .iter()
            .map(|cost| format!(" {:.2} s |", cost.millis / 1000.0))
            .collect();
        let (last, before) = (costs[costs.len() - 1], costs[costs.len().saturating_sub(2)]);
        println!(
            "| `{name}` |{times} {:.1} | {:.0} MB |",
            last.millis / before.millis,
            last.megabytes
        );
    }
    let megabytes = bench.largest().place.store_megabytes();
    println!("\nThe largest store is {megabytes} MB.");
}
