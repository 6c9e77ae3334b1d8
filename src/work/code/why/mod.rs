//! From lines of a file, or from a commit, to the tasks that wrote them.

mod attribution;
mod authors;
mod target;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::{Depth, current};
use crate::engine::Reader;
use crate::model::error::{invalid, not_found};
use crate::model::ids::TaskId;
use crate::model::line_marks;
use crate::model::manifest::Name;
use crate::repo::Repo;
use crate::repo::blame::Blamed;
use crate::repo::history::revisions;
use attribution::authors_of;
use authors::Author;
use target::{Lines, file_and_lines};

pub use authors::Link;

/// So many of a commit's files are followed to their tasks.
const MOST_FILES: usize = 200;

#[derive(Default)]
pub struct Trail {
    /// From the top of the worktree. `None` when a commit was asked about.
    pub path: Option<String>,
    pub written: Vec<Written>,
    /// The lines that are no known task's.
    pub unknown_lines: Vec<usize>,
    /// Their commits, or the one asked about if it is no task's.
    pub unknown_commits: Vec<String>,
}

/// What one task wrote of it.
pub struct Written {
    pub task: TaskId,
    pub link: Link,
    /// False where its work is in the commit, and the lines may be another's.
    pub is_certain: bool,
    pub lines: Vec<usize>,
    pub commits: Vec<String>,
}

/// `typed` is `PATH`, `PATH:LINE`, `PATH:FIRST-LAST` or a commit.
pub fn trail(r: &Reader, typed: &str) -> Result<Trail> {
    let Some(repo) = &r.app.repo else {
        return Err(invalid(
            "`why` reads git's history, and there is none here",
            "run it in a git repository",
        ));
    };
    if let Some((path, lines)) = file_and_lines(r, repo, typed)? {
        return of_lines(r, repo, path, lines);
    }
    match repo.commit_named(typed)? {
        Some(sha) => of_commit(r, repo, &sha),
        None => Err(not_found(
            format!("{typed:.80} is neither a file here nor a commit"),
            "give PATH, PATH:LINE or a commit; for a file that is gone, use `td recall --file PATH`",
        )),
    }
}

fn of_lines(r: &Reader, repo: &Repo, path: String, lines: Lines) -> Result<Trail> {
    let name = Name(path.clone().into());
    let content = std::fs::read(r.app.root().join(&path))?;
    let on_disk = Vec::from_iter(content.split_inclusive(|byte| *byte == b'\n'));
    let (first, last) = lines.unwrap_or((1, on_disk.len()));
    if first > on_disk.len() && lines.is_some() {
        return Err(invalid(
            format!("{path} has no line {first}"),
            format!("its last line is {}", on_disk.len()),
        ));
    }
    let last = last.min(on_disk.len());
    let untracked = |number: usize| Blamed {
        number,
        mark: line_marks::of_line(on_disk[number - 1]),
        commit: None,
        path: name.clone(),
    };
    let blamed = repo.blame(&name, lines.map(|_| (first, last)))?;
    let mut blamed = blamed.unwrap_or_else(|| (first..=last).map(untracked).collect());
    join_blank_lines(&mut blamed);

    let origin_of = |line: &Blamed| Some((line.commit.clone()?, line.path.clone()));
    let mut origins = BTreeSet::from_iter(blamed.iter().filter_map(origin_of));
    let ends = repo.shallow_ends();
    if origins
        .extract_if(.., |(sha, _)| ends.contains(sha))
        .count()
        > 0
    {
        r.app
            .notice("this clone's history is cut short; `git fetch --unshallow` brings the rest");
    }
    let committed = authors_of(r, repo, &origins)?;
    let has_edits = blamed.iter().any(|line| line.commit.is_none());
    let editors = if has_edits {
        editors(r, &name)?
    } else {
        Vec::new()
    };

    let mut trail = Trail {
        path: Some(path),
        ..Trail::default()
    };
    for line in &blamed {
        let authors = match origin_of(line) {
            Some(origin) => committed.get(&origin).map_or(&[][..], Vec::as_slice),
            None => &editors,
        };
        trail.add_line(line, authors);
    }
    trail
        .written
        .sort_by_key(|written| (!written.is_certain, Reverse(written.lines.len())));
    Ok(trail)
}

/// A blank line has no mark of its own, so it goes with a neighbour from the same commit.
fn join_blank_lines(lines: &mut [Blamed]) {
    let blank = line_marks::of_line(b"");
    for run in lines.chunk_by_mut(|line, next| line.commit == next.commit) {
        let mut mark = run
            .iter()
            .map(|line| line.mark)
            .find(|mark| *mark != blank)
            .unwrap_or(blank);
        for line in run {
            if line.mark != blank {
                mark = line.mark;
            }
            line.mark = mark;
        }
    }
}

impl Trail {
    /// The line is theirs who are known to have written it, or else theirs who may have.
    fn add_line(&mut self, line: &Blamed, authors: &[Author]) {
        let (sure, others): (Vec<_>, Vec<_>) = authors
            .iter()
            .partition(|author| author.lines.contains(&line.mark));
        let possible = Vec::from_iter(others.into_iter().filter(|author| author.has_more));
        let is_whole_commit = |author: &Author| author.link != Link::Squash;
        let (writers, is_certain) = match (&sure[..], &possible[..]) {
            ([], [only]) => (&possible, is_whole_commit(only)),
            ([], _) => (&possible, false),
            _ => (&sure, sure.len() == 1),
        };
        if writers.is_empty() {
            self.unknown_lines.push(line.number);
            add_once(&mut self.unknown_commits, line.commit.as_deref());
        }
        for author in writers {
            let written = self.written_by(author, is_certain);
            written.lines.push(line.number);
            add_once(&mut written.commits, line.commit.as_deref());
        }
    }

    /// A task's link is its least sure.
    fn written_by(&mut self, author: &Author, is_certain: bool) -> &mut Written {
        let is_same = |known: &Written| known.task == author.task && known.is_certain == is_certain;
        let place = self.written.iter().position(is_same).unwrap_or_else(|| {
            self.written.push(Written {
                task: author.task,
                link: author.link,
                is_certain,
                lines: Vec::new(),
                commits: Vec::new(),
            });
            self.written.len() - 1
        });
        let written = &mut self.written[place];
        written.link = written.link.max(author.link);
        written
    }
}

fn add_once(commits: &mut Vec<String>, sha: Option<&str>) {
    commits.extend(
        sha.filter(|sha| commits.iter().all(|known| known != sha))
            .map(String::from),
    );
}

/// The tasks whose uncommitted work in this worktree includes the file.
fn editors(r: &Reader, path: &Name) -> Result<Vec<Author>> {
    let mut found = Vec::new();
    for task in r.store.tasks(r.store.tracks_in(&r.app.worktree_key())?)? {
        let footprint = current(r, &task, Depth::Everything)?;
        if footprint.uncommitted.iter().any(|file| file.path == *path) {
            found.push(Author::of_all(task.id, Link::Uncommitted));
        }
    }
    Ok(found)
}

/// A merge stands for the commits that it brought.
fn of_commit(r: &Reader, repo: &Repo, sha: &str) -> Result<Trail> {
    let asked = repo.commits_named([sha])?.remove(sha);
    let parents = asked.as_ref().map_or(&[][..], |commit| &commit.parents);
    let mut shas = vec![sha.to_owned()];
    if let [first, _, ..] = parents {
        let brought = repo.walk(&["--no-merges"], revisions([sha], [first.as_str()]), &[])?;
        shas.extend(brought.into_iter().rev().map(|commit| commit.sha));
    }
    let edits = repo.edits_in(&Vec::from_iter(shas.iter().map(String::as_str)), &[])?;
    let mut origins = BTreeSet::new();
    for sha in &shas {
        let paths = edits
            .get(sha)
            .into_iter()
            .flatten()
            .map(|edit| edit.path.clone());
        // A commit that changes no file may still be a task's, or name one.
        let paths = paths.chain((!edits.contains_key(sha)).then(|| Name(Vec::new())));
        origins.extend(paths.take(MOST_FILES).map(|path| (sha.clone(), path)));
    }
    let found = authors_of(r, repo, &origins)?;
    let mut trail = Trail::default();
    let mut all = Vec::from_iter(
        origins
            .iter()
            .flat_map(|origin| found[origin].iter().map(move |author| (origin, author))),
    );
    all.sort_by_key(|(_, author)| author.link);
    for ((sha, _), author) in all {
        let known = trail
            .written
            .iter()
            .find(|written| written.task == author.task);
        let link = known.map_or(author.link, |known| known.link);
        let written = trail.written_by(&Author::of_all(author.task, link), true);
        add_once(&mut written.commits, Some(sha));
    }
    if trail.written.is_empty() {
        trail.unknown_commits.push(sha.into());
    }
    Ok(trail)
}
