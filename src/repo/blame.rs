//! Where lines and files came from, and where files went.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Repo;
use super::objects::records;
use super::status::is_commit_id;
use crate::model::line_marks::{self, Mark};
use crate::model::manifest::Name;
use crate::os::path_from_bytes;

/// One line of a file as it is on disk.
pub struct Blamed {
    pub number: usize,
    pub mark: Mark,
    /// The commit that last changed more than its white space. `None` if it is not committed.
    pub commit: Option<String>,
    /// The file's name in that commit.
    pub path: Name,
}

/// A file that a commit removed, and the one that it became, if any.
type Move = (Name, Option<Name>);

fn parse_blame(listing: &[u8], asked: &Name) -> Vec<Blamed> {
    let mut lines = Vec::new();
    let mut paths = HashMap::new();
    let (mut commit, mut number) = (String::new(), 0);
    for row in listing.split(|byte| *byte == b'\n') {
        if let Some(text) = row.strip_prefix(b"\t") {
            lines.push(Blamed {
                number,
                mark: line_marks::of_line(text),
                path: paths.get(&commit).unwrap_or(asked).clone(),
                commit: Some(commit.clone()).filter(|sha| sha.contains(|digit| digit != '0')),
            });
        } else if let Some(name) = row.strip_prefix(b"filename ") {
            // git quotes a name with a control code or a quote in it.
            if !name.starts_with(b"\"") {
                paths.insert(commit.clone(), Name(name.into()));
            }
        } else if let [sha, _, now, ..] =
            Vec::from_iter(String::from_utf8_lossy(row).split(' '))[..]
            && is_commit_id(sha)
        {
            (commit, number) = (sha.into(), now.parse().unwrap_or(0));
        }
    }
    lines
}

/// `--name-status -z`, of renames and removals only.
fn parse_moves(listing: &[u8]) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut records = records(listing);
    while let Some(status) = records.next() {
        let mut name = || records.next().map(|name| Name(name.into()));
        match status.trim_ascii().first() {
            Some(b'R') => moves.extend(name().map(|old| (old, name()))),
            Some(b'D') => moves.extend(name().map(|old| (old, None))),
            _ => {}
        }
    }
    moves
}

impl Repo {
    /// `None` for a file that git does not track.
    pub fn blame(&self, path: &Name, lines: Option<(usize, usize)>) -> Result<Option<Vec<Blamed>>> {
        let options = ["--porcelain", "-w", "--no-textconv"];
        let mut git = self.git([&["-c", "core.quotePath=false", "blame"], &options[..]].concat());
        git.command
            .args(lines.map(|(first, last)| format!("-L{first},{last}")))
            .arg("--")
            .arg(path_from_bytes(&path.0));
        match git.bytes() {
            Ok(listing) => Ok(Some(parse_blame(&listing, path))),
            Err(_) if self.head().commit.is_empty() || self.object_at("HEAD", path)?.is_none() => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The commits at which a shallow clone ends. Each seems to have written every line that it has.
    pub fn shallow_ends(&self) -> HashSet<String> {
        let listed = std::fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default();
        listed.lines().map(String::from).collect()
    }

    /// The names that a file had between a time, in seconds, and a commit.
    pub fn earlier_names(&self, commit: &str, path: &Name, since: i64) -> Result<Vec<Name>> {
        let since = format!("--max-age={}", since.max(0));
        let listed = ["--format=", "--name-status", "-z", "--diff-filter=R"];
        let args = [
            &["log", "--no-show-signature", "--follow", &since],
            &listed[..],
            &[commit],
        ];
        let listing = self
            .offline(&args.concat(), std::slice::from_ref(path), String::new())
            .bytes()?;
        Ok(parse_moves(&listing)
            .into_iter()
            .map(|(old, _)| old)
            .collect())
    }

    /// The files that a commit has in these folders, of which an empty one is the top. None if it is not here.
    pub fn paths_at(&self, commit: &str, folders: &[&str]) -> Result<Vec<String>> {
        if !is_commit_id(commit) {
            return Ok(Vec::new());
        }
        let mut names = Vec::from_iter(folders.iter().map(|folder| Name(folder.as_bytes().into())));
        if !names.iter().all(Name::is_safe) {
            names.clear();
        }
        let args = ["ls-tree", "-r", "-z", "--name-only", commit];
        let listing = self.offline(&args, &names, String::new()).output()?.stdout;
        let paths = records(&listing).map(|path| String::from_utf8_lossy(path).into());
        Ok(paths.collect())
    }

    /// Which of these files HEAD's history has removed or renamed since a time, in seconds.
    pub fn departures(&self, paths: &[Name], since: i64) -> Result<HashMap<Name, Option<Name>>> {
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let since = format!("--max-age={}", since.max(0));
        let options = ["--no-merges", "--max-count=100", &since];
        let commits = self.rev_list(&options, "HEAD\n".into(), paths)?;
        if commits.is_empty() {
            return Ok(HashMap::new());
        }
        let listed = ["--no-commit-id", "--name-status", "-z", "--diff-filter=DR"];
        let args = [&["diff-tree", "--stdin", "-r", "-M"], &listed[..]].concat();
        let listing = self.offline(&args, &[], commits + "\n").bytes()?;
        let oldest_first = parse_moves(&listing).into_iter().rev();
        Ok(oldest_first
            .filter(|(old, _)| paths.contains(old))
            .collect())
    }
}
