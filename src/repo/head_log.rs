//! Git's log of where a ref has been, read from its file. It runs no git, so a write may use it.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::Repo;
use crate::model::time::Time;
use crate::model::track::{Move, MoveKind};

/// A line is known by its beginning, which has both commits, who moved and when.
const BYTES_OF_NAME: usize = 200;
const BYTES_OF_TAIL: u64 = 16 << 10;

fn name_of(line: &str) -> &str {
    let facts = line.split('\t').next().unwrap_or("");
    &facts[..facts.floor_char_boundary(BYTES_OF_NAME)]
}

/// The move, and its time in seconds.
fn parse(line: &str) -> Option<(Move, i64)> {
    let (facts, message) = line.split_once('\t')?;
    let mut words = facts.split(' ');
    let step = Move {
        kind: MoveKind::of(message)?,
        from: words.next()?.into(),
        to: words.next()?.into(),
    };
    let at = words.nth_back(1)?.parse().ok()?;
    (step.from != step.to).then_some((step, at))
}

/// The moves after the line named `after`, which is empty for all. Where there is no such line, those from `since` on.
fn moves_in(log: &Path, after: Option<&str>, since: Time) -> Option<Vec<Move>> {
    let log = fs::read(log).ok()?;
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    let first = match after {
        Some("") => Some(0),
        Some(name) => lines
            .iter()
            .rposition(|line| name_of(line) == name)
            .map(|last| last + 1),
        None => None,
    };
    let moves = lines[first.unwrap_or(0)..]
        .iter()
        .filter_map(|line| parse(line));
    let is_new = |at: i64| first.is_some() || at >= since.utc().timestamp();
    Some(
        moves
            .filter(|(_, at)| is_new(*at))
            .map(|(step, _)| step)
            .collect(),
    )
}

impl Repo {
    /// The name of the last line in the log of HEAD. Empty when there is none.
    pub fn end_of_head_log(&self) -> String {
        let read_tail = || {
            let mut log = File::open(self.git_dir.join("logs/HEAD"))?;
            let length = log.metadata()?.len();
            log.seek(SeekFrom::Start(length.saturating_sub(BYTES_OF_TAIL)))?;
            let mut tail = Vec::new();
            log.read_to_end(&mut tail).map(|_| tail)
        };
        let tail = read_tail().unwrap_or_default();
        name_of(
            String::from_utf8_lossy(&tail)
                .lines()
                .next_back()
                .unwrap_or(""),
        )
        .into()
    }

    /// `None` where git keeps no such file: logs are turned off, or the refs are in a reftable.
    pub fn head_moves(&self, after: Option<&str>, since: Time) -> Option<Vec<Move>> {
        moves_in(&self.git_dir.join("logs/HEAD"), after, since)
    }

    /// As `head_moves`, for a branch, whose log outlives its worktree.
    pub fn branch_moves(&self, branch: &str, since: Time) -> Option<Vec<Move>> {
        moves_in(
            &self.common_dir.join("logs/refs/heads").join(branch),
            None,
            since,
        )
    }
}
