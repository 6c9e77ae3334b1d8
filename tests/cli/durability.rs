//! Nothing acknowledged is lost: not to crowds, kills, full disks, upgrades or damage.

mod backup;
mod crowds;
pub mod formats;
mod full_disk;
mod kills;
mod recovery;

use std::path::Path;

use crate::world::World;

/// Runs `work` on `count` threads that start together.
fn together<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (gate, work) = (&std::sync::Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let start = |n| {
            scope.spawn(move || {
                gate.wait();
                work(n)
            })
        };
        let threads: Vec<_> = (0..count).map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

fn number(world: &World, sql: &str) -> i64 {
    world.db().query_row(sql, [], |row| row.get(0)).unwrap()
}

fn events(world: &World) -> String {
    world.td(&["export", "--format", "events"])
}

/// Makes a copy of `file` the store, as the manual says to.
fn restore(world: &World, file: &Path) {
    for suffix in ["", "-wal", "-shm"] {
        let _ = std::fs::remove_file(world.dir.join(format!(".td/local/td.db{suffix}")));
    }
    world.write(".td/local/td.db", std::fs::read(file).unwrap());
}

fn drafts(world: &World) -> String {
    world.sh("find . -name '.td-*'").ok().out
}
