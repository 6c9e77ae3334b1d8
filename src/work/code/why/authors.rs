//! Which tasks' work a commit holds, and which of its lines each wrote.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use crate::engine::Reader;
use crate::model::footprint::{Commit, FileChange, Footprint, Part};
use crate::model::ids::{Kind, TaskId};
use crate::model::line_marks::Mark;
use crate::model::manifest::Name;
use crate::model::values::words;
use crate::repo::Repo;
use crate::repo::history::Logged;
use crate::work::code::mentions::possible_ids;
use crate::work::code::presence::REVERTS;
use crate::work::code::{Depth, current, tracks};

/// Clocks can be wrong by this much.
const DAY: i64 = 86_400;
const FEW_LINES: usize = 3;

words!(
    /// How a commit or a line is known to be a task's, the surest first.
    Link, "link", {
    // The task made this very commit.
    Commit => "commit",
    Uncommitted => "uncommitted",
    // A rebase or a cherry-pick copied the task's commit.
    Copy => "copy",
    // The commit makes the task's change, perhaps among others.
    Squash => "squash",
    Message => "message",
});

#[derive(Clone)]
pub struct Author {
    pub task: TaskId,
    pub link: Link,
    /// Lines that it is known to have written in the file.
    pub lines: HashSet<Mark>,
    /// It may have written others too.
    pub has_more: bool,
}

impl Author {
    pub fn of_all(task: TaskId, link: Link) -> Author {
        Author {
            task,
            link,
            lines: HashSet::new(),
            has_more: true,
        }
    }
}

pub struct Authors<'a> {
    r: &'a Reader<'a>,
    repo: &'a Repo,
    /// The footprints that have more than is on record.
    live: BTreeMap<TaskId, Footprint>,
}

impl<'a> Authors<'a> {
    /// For some commits that no footprint on record has. A task at work on this machine may have made them.
    pub fn of_unrecorded(
        r: &'a Reader<'a>,
        repo: &'a Repo,
        commits: &[&Logged],
    ) -> Result<Authors<'a>> {
        let newest = commits.iter().map(|commit| commit.committed).max();
        let mut live = BTreeMap::new();
        for task in r.store.tasks(r.store.tracks_under_way()?)? {
            let began = tracks::of(r, &task)?.map(|track| track.since.utc().timestamp());
            if began.is_some_and(|began| Some(began - DAY) <= newest) {
                live.insert(task.id, current(r, &task, Depth::Commits)?);
            }
        }
        Ok(Authors { r, repo, live })
    }

    pub fn makers(&self, commit: &Logged) -> Vec<Author> {
        let made_it = self
            .live
            .iter()
            .filter(|(_, footprint)| footprint.has_made(&commit.sha));
        made_it
            .map(|(task, _)| Author::of_all(*task, Link::Commit))
            .collect()
    }

    /// The tasks that have changed a file of this name, and that were there by the time of the commit.
    pub fn candidates(&self, commit: &Logged, path: &Name) -> Result<Vec<(TaskId, Footprint)>> {
        let is_on_path =
            |(_, footprint): &(&TaskId, &Footprint)| footprint.by_path().contains_key(path);
        let mut ids = BTreeSet::from_iter(self.live.iter().filter(is_on_path).map(|(id, _)| *id));
        let before = commit.committed + DAY;
        ids.extend(
            self.r
                .store
                .tasks_touching_before(&path.to_string(), before)?,
        );
        let footprint = |id| match self.live.get(&id) {
            Some(footprint) => Ok((id, footprint.clone())),
            None => Ok((id, self.r.store.footprint(id)?)),
        };
        ids.into_iter().map(footprint).collect()
    }

    /// Whether `commit`, which has every line that it changes, makes the change that a task made to the file that it
    /// called `name`. `paths` are all that the commit changes.
    pub fn holder(
        &self,
        (task, footprint): &(TaskId, Footprint),
        name: &Name,
        (commit, change): (&Commit, &FileChange),
        paths: &BTreeSet<Name>,
    ) -> Result<Option<Author>> {
        let by_path = footprint.by_path();
        // A commit that renames a file seems to add all of its lines.
        let is_rename = *name != change.path && change.from.is_empty();
        let Some(parts) = by_path
            .get(name)
            .filter(|_| !is_rename && !footprint.has_commit(&commit.sha))
        else {
            return Ok(None);
        };
        let is_copied = |(own, file): &Part| {
            let renamed = FileChange {
                path: change.path.clone(),
                ..(*file).clone()
            };
            own.is_some_and(|own| own.origin == commit.origin) && renamed.overlaps(change)
        };
        let is_held = |(own, file): &Part| {
            let beside = own.map_or(&footprint.uncommitted, |own| &own.files);
            let lasting = beside
                .iter()
                .filter(|other| by_path.contains_key(&other.path));
            let (there, lacking): (Vec<_>, Vec<_>) =
                lasting.partition(|other| other.path == *name || paths.contains(&other.path));
            // One line, such as an import, may be in anyone's change.
            let is_telling = file.added.len() + file.removed.len() > 1
                || there.len() > 1
                || file.to == change.to
                || change.added.len() <= FEW_LINES;
            there.len() >= lacking.len() && change.makes_most_of(file) && is_telling
        };
        let is_only_named = parts
            .iter()
            .all(|(own, _)| own.is_some_and(|own| own.is_only_named));
        let link = |link| if is_only_named { Link::Message } else { link };
        if parts.iter().any(is_copied) {
            return Ok(Some(Author::of_all(*task, link(Link::Copy))));
        }
        if !parts.iter().any(is_held) || self.is_older(commit, footprint)? {
            return Ok(None);
        }
        self.with_lines(Author::of_all(*task, link(Link::Squash)), parts, change)
            .map(Some)
    }

    /// A task may put a file back as an earlier commit had it.
    fn is_older(&self, commit: &Commit, footprint: &Footprint) -> Result<bool> {
        let first = footprint.commits.first().map(|first| first.origin.authored);
        if footprint.base.is_empty()
            || first.is_some_and(|first| first + DAY < commit.origin.authored)
        {
            return Ok(false);
        }
        self.repo.descends_from(&footprint.base, &commit.sha)
    }

    /// A footprint has only some of a task's lines. git has all of them, for as long as it keeps the task's files.
    fn with_lines(
        &self,
        mut author: Author,
        parts: &[Part],
        change: &FileChange,
    ) -> Result<Author> {
        let (first, last) = (parts[0].1, parts[parts.len() - 1].1);
        author
            .lines
            .extend(parts.iter().flat_map(|(_, file)| &file.added));
        author.has_more = parts.iter().any(|(_, file)| file.is_sample());
        let is_unbroken = parts.windows(2).all(|pair| pair[0].1.to == pair[1].1.from);
        if is_unbroken && first.from == change.from && last.to == change.to {
            author.lines.extend(&change.added);
            author.has_more = false;
        }
        if !author.has_more {
            return Ok(author);
        }
        let files = Vec::from_iter(parts.iter().map(|(_, file)| *file));
        let versions = files.iter().flat_map(|file| file.blobs()).flatten();
        let kept = self.repo.lines_named(versions.map(String::from))?;
        let nothing = Default::default();
        let read = |blob: Option<&str>| blob.map_or(Some(&nothing), |blob| kept.get(blob));
        author.has_more = false;
        for file in files {
            match file.blobs().map(read) {
                [Some(before), Some(after)] => author.lines.extend(after.beyond(before)),
                _ => author.has_more |= file.is_sample(),
            }
        }
        Ok(author)
    }
}

/// The tasks that its `Task:` lines name, or with none of those, any of its words. A revert undoes the one it names.
pub fn named_by(r: &Reader, commit: &Logged) -> Result<Vec<Author>> {
    if commit.message.contains(REVERTS) {
        return Ok(Vec::new());
    }
    let trailers = commit
        .message
        .lines()
        .filter(|line| line.trim_start().starts_with("Task: "));
    let trailers = Vec::from_iter(trailers).join("\n");
    let mut named = Vec::new();
    for id in possible_ids(if trailers.is_empty() {
        &commit.message
    } else {
        &trailers
    }) {
        if let [task] = r.store.records_named(Kind::Task, &id)?[..] {
            named.push(Author::of_all(TaskId(task), Link::Message));
        }
    }
    Ok(named)
}
