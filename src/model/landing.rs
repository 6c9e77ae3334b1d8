//! Whether some history has a task's change, although its commits may have been squashed or rebased.

use std::collections::{BTreeSet, HashSet};

use super::footprint::{Commit, FileChange, Footprint, LINES_BEYOND_CHANCE, Part};
use super::line_marks::Mark;
use super::manifest::Name;

/// A commit of the history that is searched, with every line that it changed in the task's files.
pub struct Candidate {
    pub commit: Commit,
    pub message: String,
    pub names_the_task: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub is_there: bool,
    /// The files whose change is not all there.
    pub lacking: Vec<Name>,
    /// The commits that have the rest.
    pub proof: BTreeSet<String>,
}

pub struct Search<'a> {
    pub footprint: &'a Footprint,
    /// The task's commits that the history has as they are.
    pub ancestors: &'a HashSet<String>,
    /// Oldest first.
    pub past: &'a [Candidate],
    /// What other tasks made of the task's files, before any of it was merged.
    pub sequels: &'a [FileChange],
}

/// The commits that changed one file, each with its change.
type Changes<'a> = Vec<(&'a Candidate, &'a FileChange)>;

impl Search<'_> {
    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict::default();
        let by_path = self.footprint.by_path();
        for (path, parts) in &by_path {
            match self.find_file(path, parts) {
                Some(proof) => verdict.proof.extend(proof),
                None => verdict.lacking.push((*path).clone()),
            }
        }
        verdict.is_there = verdict.lacking.is_empty();
        // Commits that change no file can only be found as commits.
        if by_path.is_empty() {
            let found: Option<Vec<_>> = self
                .footprint
                .commits
                .iter()
                .map(|commit| self.find_commit(commit))
                .collect();
            verdict.is_there = found.is_some();
            verdict.proof.extend(found.into_iter().flatten());
        }
        verdict
    }

    fn find_file(&self, path: &Name, parts: &[Part]) -> Option<Vec<String>> {
        let all = self
            .past
            .iter()
            .flat_map(|past| past.commit.files.iter().map(move |file| (past, file)));
        let changes: Changes = all.filter(|(_, file)| file.path == *path).collect();
        let sequels = self.sequels.iter().filter(|file| file.path == *path);
        let mut files: Vec<_> = parts.iter().map(|(_, file)| *file).collect();
        for sequel in [None].into_iter().chain(sequels.map(Some)) {
            files.extend(sequel);
            if let Some(proof) = self.find_changes(parts, &files, &changes) {
                return Some(proof);
            }
        }
        None
    }

    /// `files` are the changes of `parts`, and then those of any sequels.
    fn find_changes(
        &self,
        parts: &[Part],
        files: &[&FileChange],
        changes: &Changes,
    ) -> Option<Vec<String>> {
        let outcome = &files[files.len() - 1].to;
        if let Some((past, _)) = changes.iter().find(|(_, file)| file.to == *outcome) {
            let copies = parts
                .iter()
                .filter_map(|(commit, _)| self.find_commit((*commit)?));
            return Some(copies.chain([past.commit.sha.clone()]).collect());
        }
        let mut proof = Vec::new();
        for place in 0..files.len() {
            let commit = parts.get(place).and_then(|(commit, _)| *commit);
            let as_commit = commit.and_then(|commit| {
                self.find_commit(commit)
                    .or_else(|| voucher(commit, files[place], changes))
            });
            proof.extend(
                as_commit
                    .map(|sha| vec![sha])
                    .or_else(|| find_lines(files, place, changes))?,
            );
        }
        if proof.is_empty() && files.iter().all(|file| file.is_reflow) {
            let reflows = changes.iter().filter(|(_, file)| file.is_reflow);
            proof.extend(reflows.map(|(past, _)| past.commit.sha.clone()));
        }
        Some(proof).filter(|proof| !proof.is_empty())
    }

    /// The commit itself, or its copy. Of several that were made in one second with one subject, each needs its own.
    fn find_commit(&self, commit: &Commit) -> Option<String> {
        if self.ancestors.contains(&commit.sha) {
            return Some(commit.sha.clone());
        }
        let alike = self
            .footprint
            .commits
            .iter()
            .filter(|other| other.origin == commit.origin);
        let earlier_alike = alike.take_while(|other| other.sha != commit.sha).count();
        let is_copy = |past: &&Candidate| {
            past.commit.origin == commit.origin
                && (commit.files.is_empty() || commit.shares_a_change(&past.commit))
        };
        let copy = self.past.iter().filter(is_copy).nth(earlier_alike)?;
        Some(copy.commit.sha.clone())
    }
}

/// A change of the file whose message says that it holds this commit, as that of a squash does.
/// The task's id alone does not say so, unless some of the change is there too.
fn voucher(commit: &Commit, file: &FileChange, changes: &Changes) -> Option<String> {
    let vouches = |(past, change): &&(&Candidate, &FileChange)| {
        let is_later = past.commit.origin.authored > commit.origin.authored;
        past.message.contains(&commit.sha)
            || (past.names_the_task && is_later && file.overlaps(change))
    };
    let (past, _) = changes.iter().find(vouches)?;
    Some(past.commit.sha.clone())
}

fn added(file: &FileChange) -> &[Mark] {
    &file.added
}

fn removed(file: &FileChange) -> &[Mark] {
    &file.removed
}

/// Looks for the lines of the change at `place`, less those that the file's other changes cancel.
/// Most must be there, which allows for a settled conflict or a late fix.
fn find_lines(files: &[&FileChange], place: usize, changes: &Changes) -> Option<Vec<String>> {
    type Side = fn(&FileChange) -> &[Mark];
    let file = files[place];
    let first_with = |side: Side, mark: &Mark| {
        let found = changes.iter().find(|(_, past)| side(past).contains(mark));
        found.map(|(past, _)| past.commit.sha.clone())
    };
    for (side, opposite) in [(added as Side, removed as Side), (removed, added)] {
        let is_cancelled = |mark: &Mark| files.iter().any(|other| opposite(other).contains(mark));
        let wanted: Vec<_> = side(file)
            .iter()
            .filter(|mark| !is_cancelled(mark))
            .collect();
        if !wanted.is_empty() {
            let found: Vec<_> = wanted
                .iter()
                .filter_map(|mark| first_with(side, mark))
                .collect();
            let is_telling =
                found.len() >= LINES_BEYOND_CHANCE || first_with(side, wanted[0]).is_some();
            return (is_telling && found.len() * 2 > wanted.len()).then_some(found);
        }
    }
    // It only took back the task's own lines, which must not have been left standing.
    let still_stands =
        |mark: &Mark| first_with(added, mark).is_some() && first_with(removed, mark).is_none();
    (!file.removed.iter().any(still_stands)).then(Vec::new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::footprint::Origin;
    use crate::model::line_marks::{Lines, of_text};
    use crate::model::manifest::{Mode, Object};

    /// Each version of the file is its lines, with spaces between them.
    fn commits(name: &str, versions: &[&str]) -> Vec<Commit> {
        let lines = |version: &str| Lines::of(version.replace(' ', "\n").as_bytes());
        let object = |version: &str| Object {
            mode: Mode::File,
            id: version.into(),
        };
        let commit = |(place, pair): (usize, &[&str])| Commit {
            sha: format!("{name}{place}"),
            origin: Origin {
                authored: 0,
                subject: of_text(&format!("{name}{place}")),
            },
            files: vec![FileChange {
                from: pair[0].into(),
                to: pair[1].into(),
                ..FileChange::between(
                    Name("f".into()),
                    [Some(&object(pair[0])), Some(&object(pair[1]))],
                    [&lines(pair[0]), &lines(pair[1])],
                )
            }],
            is_only_named: false,
        };
        versions.windows(2).enumerate().map(commit).collect()
    }

    #[test]
    fn a_change_is_found_by_its_lines_and_never_by_a_part_of_them() {
        let cases: &[(&str, &[&str], &[&str], bool)] = &[
            ("nothing was merged", &["a", "a b"], &["a"], false),
            (
                "other work on the file",
                &["a", "a b"],
                &["a", "a z"],
                false,
            ),
            ("a squash", &["a", "a b", "a b c"], &["a", "a b c"], true),
            (
                "a squash over other work",
                &["a", "a b", "a c"],
                &["a", "z a", "z a c"],
                true,
            ),
            (
                "edited after landing",
                &["a", "a b"],
                &["a", "z a", "z a b", "z y"],
                true,
            ),
            (
                "only the first commit",
                &["a", "a b c d", "a b c d e"],
                &["a", "z a b c d"],
                false,
            ),
            (
                "without the clean-up",
                &["a", "a b debug", "a b"],
                &["a", "z a b debug"],
                false,
            ),
            (
                "with the clean-up",
                &["a", "a b debug", "a b"],
                &["a", "z a b"],
                true,
            ),
            (
                "a rival edit of the line",
                &["a v1", "a v2"],
                &["a v1", "a v3"],
                false,
            ),
            (
                "a line fixed on the way",
                &["a", "a longest c d"],
                &["a", "a longest c e"],
                true,
            ),
            (
                "only common lines",
                &["a", "a if(admin){ return; }"],
                &["a", "a if(other){ return; }"],
                false,
            ),
            (
                "a reordering",
                &["a b", "b a"],
                &["a b", "z a b", "z b a"],
                true,
            ),
            ("a removal", &["a b", "a"], &["a b", "z a b", "z a"], true),
            (
                "a removal that did not land",
                &["a b", "a"],
                &["a b", "z a b"],
                false,
            ),
            (
                "a reordering that did not land",
                &["a b", "b a"],
                &["a b", "z a b"],
                false,
            ),
        ];
        for (what, own, trunk, expected) in cases {
            let footprint = Footprint {
                commits: commits("own", own),
                ..Footprint::default()
            };
            let candidate = |commit| Candidate {
                commit,
                message: String::new(),
                names_the_task: false,
            };
            let search = Search {
                footprint: &footprint,
                ancestors: &HashSet::new(),
                past: &Vec::from_iter(commits("trunk", trunk).into_iter().map(candidate)),
                sequels: &[],
            };
            assert_eq!(search.verdict().is_there, *expected, "{what}");
        }
    }
}
