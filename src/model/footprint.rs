//! A footprint says which commits and files are a task's. It holds ids and digests, and no content.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::line_marks::{Lines, Mark};
use super::manifest::{Mode, Name, Object};
use super::values::is_default;

/// So many of a file's added lines are kept, and so many of its removed ones.
const MOST_MARKS: usize = 7;
/// In a larger commit, the other files are known by their ids alone.
const MOST_FILES_WITH_MARKS: usize = 200;
const ID_DIGITS: usize = 12;
/// Fewer lines than this may be such as any change has, like `}`. So the longest must be among them.
pub const LINES_BEYOND_CHANCE: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub uncommitted: Vec<FileChange>,
    pub branch: String,
    /// A commit of the default branch from before all of this.
    pub base: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub sha: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub files: Vec<FileChange>,
    /// It is the task's only because its message names the task.
    #[serde(rename = "named", skip_serializing_if = "is_default")]
    pub is_only_named: bool,
}

/// What a commit keeps through a rebase or a cherry-pick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// Its author's time, in seconds.
    pub authored: i64,
    pub subject: Mark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: Name,
    /// See `version`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub to: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: Vec<Mark>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub removed: Vec<Mark>,
    /// It changes only the order of a text's lines, or their white space.
    #[serde(default, rename = "reflow", skip_serializing_if = "is_default")]
    pub is_reflow: bool,
}

/// Body of `coded`: how a task's footprint has changed. A commit is in one such event, however many follow.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Coded {
    /// The commits that are new, with the rest of the footprint as it is now.
    #[serde(flatten)]
    pub now: Footprint,
    /// The commits that were amended, rebased or thrown away.
    #[serde(skip_serializing_if = "is_default")]
    pub dropped: Vec<String>,
}

/// The beginning of a file's id in git, and `x` if it is executable. Empty where there is no file.
pub fn version(object: Option<&Object>) -> String {
    let Some(Object { mode, id }) = object else {
        return String::new();
    };
    let executable = if *mode == Mode::Executable { "x" } else { "" };
    format!("{id:.ID_DIGITS$}{executable}")
}

impl Commit {
    pub fn shares_a_change(&self, other: &Commit) -> bool {
        self.files
            .iter()
            .any(|ours| other.files.iter().any(|theirs| ours.overlaps(theirs)))
    }
}

impl FileChange {
    /// Whether both make the same version of one file, or add or remove the same line of it.
    pub fn overlaps(&self, other: &FileChange) -> bool {
        let share = |ours: &[Mark], theirs: &[Mark]| ours.iter().any(|mark| theirs.contains(mark));
        self.path == other.path
            && (self.to == other.to
                || (self.is_reflow && other.is_reflow)
                || share(&self.added, &other.added)
                || share(&self.removed, &other.removed))
    }

    /// With every line that differs.
    pub fn between(
        path: Name,
        versions: [Option<&Object>; 2],
        [before, after]: [&Lines; 2],
    ) -> FileChange {
        let (added, removed) = (after.beyond(before), before.beyond(after));
        let is_edit = versions[0].map(|old| &old.id) != versions[1].map(|new| &new.id);
        FileChange {
            path,
            from: version(versions[0]),
            to: version(versions[1]),
            is_reflow: is_edit && !after.is_empty() && added.is_empty() && removed.is_empty(),
            added,
            removed,
        }
    }

    /// Whether it makes the change of which `sampled` has some lines.
    pub fn is_like(&self, sampled: &FileChange) -> bool {
        let has_all =
            |ours: &[Mark], theirs: &[Mark]| theirs.iter().all(|mark| ours.contains(mark));
        let has_lines = !(sampled.added.is_empty() && sampled.removed.is_empty());
        let has_its_lines =
            has_all(&self.added, &sampled.added) && has_all(&self.removed, &sampled.removed);
        self.path == sampled.path && (self.to == sampled.to || (has_lines && has_its_lines))
    }

    /// As `is_like`, and its longest line is among them, so it is not another change with some common lines.
    pub fn repeats(&self, sampled: &FileChange) -> bool {
        let has_longest = self
            .added
            .first()
            .is_none_or(|longest| sampled.added.contains(longest));
        self.is_like(sampled) && has_longest
    }

    /// Whether it ends in the version of `sampled`, or has the longest of its lines and most of them.
    pub fn makes_most_of(&self, sampled: &FileChange) -> bool {
        let (ours, theirs) = if sampled.added.is_empty() {
            (&self.removed, &sampled.removed)
        } else {
            (&self.added, &sampled.added)
        };
        let found = theirs.iter().filter(|mark| ours.contains(mark)).count();
        let has_longest = theirs.first().is_some_and(|longest| ours.contains(longest));
        let is_telling = has_longest || found >= LINES_BEYOND_CHANCE;
        (self.to == sampled.to && !self.to.is_empty()) || (is_telling && found * 2 > theirs.len())
    }

    /// Whether it may add more lines than it lists.
    pub fn is_sample(&self) -> bool {
        self.added.len() >= MOST_MARKS || (self.added.is_empty() && self.removed.is_empty())
    }

    /// git's names for the file before and after, where there was one.
    pub fn blobs(&self) -> [Option<&str>; 2] {
        [&self.from, &self.to]
            .map(|version| Some(version.trim_end_matches('x')).filter(|id| !id.is_empty()))
    }

    /// A change of which only the path is known.
    pub fn unseen(path: Name) -> FileChange {
        FileChange {
            path,
            from: String::new(),
            to: "unseen".into(),
            added: Vec::new(),
            removed: Vec::new(),
            is_reflow: false,
        }
    }
}

/// One change of a file, and its commit if it has one.
pub type Part<'a> = (Option<&'a Commit>, &'a FileChange);

impl Footprint {
    pub fn is_empty(&self) -> bool {
        self.commits.is_empty() && self.uncommitted.is_empty()
    }

    /// A new file that was never added, beside work that was committed, is more likely a leftover than a part of it.
    pub fn drop_leftovers(&mut self) {
        if !self.commits.is_empty() {
            self.uncommitted.retain(|file| !file.from.is_empty());
        }
    }

    pub fn has_commit(&self, sha: &str) -> bool {
        self.commits.iter().any(|commit| commit.sha == sha)
    }

    pub fn has_made(&self, sha: &str) -> bool {
        self.commits
            .iter()
            .any(|commit| commit.sha == sha && !commit.is_only_named)
    }

    pub fn shas(&self) -> impl Iterator<Item = &str> {
        self.commits.iter().map(|commit| commit.sha.as_str())
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let committed = self
            .commits
            .iter()
            .flat_map(|commit| commit.files.iter().map(move |file| (Some(commit), file)));
        committed.chain(self.uncommitted.iter().map(|file| (None, file)))
    }

    /// The changes of each file, oldest first. A file that ends as it began is left out.
    pub fn by_path(&self) -> BTreeMap<&Name, Vec<Part<'_>>> {
        let mut by_path = BTreeMap::<_, Vec<Part>>::new();
        for part in self.parts() {
            by_path.entry(&part.1.path).or_default().push(part);
        }
        by_path.retain(|_, parts| parts[0].1.from != parts[parts.len() - 1].1.to);
        by_path
    }

    pub fn paths(&self) -> BTreeSet<Name> {
        self.by_path().into_keys().cloned().collect()
    }

    /// A digest of what the files end as. Committing them does not change it.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new();
        for (path, parts) in self.by_path() {
            digest.update(
                [
                    &path.0[..],
                    b"\0",
                    parts[parts.len() - 1].1.to.as_bytes(),
                    b"\n",
                ]
                .concat(),
            );
        }
        hex::encode(&digest.finalize()[..8])
    }

    /// Keeps a sample of the lines of changes that are about to follow this footprint's.
    /// A line that undoes a sampled one is always kept, so that nobody looks for what was taken back.
    pub fn sample(&self, mut files: Vec<FileChange>) -> Vec<FileChange> {
        let mut sampled = BTreeMap::<_, BTreeSet<Mark>>::new();
        for (_, file) in self.parts() {
            sampled
                .entry(&file.path)
                .or_default()
                .extend(file.added.iter().chain(&file.removed));
        }
        for (place, file) in files.iter_mut().enumerate() {
            let most = if place < MOST_FILES_WITH_MARKS {
                MOST_MARKS
            } else {
                0
            };
            let earlier = sampled.get(&file.path);
            for marks in [&mut file.added, &mut file.removed] {
                let (undoing, mut others): (Vec<_>, Vec<_>) = marks
                    .iter()
                    .partition(|mark| earlier.is_some_and(|earlier| earlier.contains(*mark)));
                others.truncate(most);
                *marks = [others, undoing].concat();
            }
        }
        files
    }

    /// The event that makes `recorded` into this. `None` when they are alike.
    pub fn since(&self, recorded: &Footprint) -> Option<Coded> {
        if self == recorded || (self.is_empty() && recorded.is_empty()) {
            return None;
        }
        // Commits come back in the order of their events, so all after the first that differs are written again.
        let mut staying = recorded
            .commits
            .iter()
            .filter(|commit| self.has_commit(&commit.sha));
        let kept = self
            .commits
            .iter()
            .take_while(|commit| staying.next() == Some(commit))
            .count();
        Some(Coded {
            dropped: recorded
                .shas()
                .filter(|sha| !self.has_commit(sha))
                .map(String::from)
                .collect(),
            now: Footprint {
                commits: self.commits[kept..].to_vec(),
                ..self.clone()
            },
        })
    }

    pub fn apply(&mut self, Coded { now, dropped }: Coded) {
        let mut commits = std::mem::take(&mut self.commits);
        commits.retain(|commit| !dropped.contains(&commit.sha) && !now.has_commit(&commit.sha));
        *self = now;
        self.commits.splice(..0, commits);
    }
}
