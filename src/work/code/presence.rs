//! Looking for tasks' code in some history: the default branch's, or HEAD's.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::mentions::possible_ids;
use super::{Code, uncommitted};
use crate::engine::Reader;
use crate::model::footprint::{Commit, FileChange};
use crate::model::landing::{Candidate, Search, Verdict};
use crate::model::manifest::Name;
use crate::repo::Repo;
use crate::repo::history::{Logged, revisions};

/// So many of the commits that changed a task's files are searched.
const MOST_COMMITS: &str = "--max-count=2000";
/// So many tasks that went on from one's version of a file are followed.
const MOST_SEQUELS: usize = 20;
pub(super) const REVERTS: &str = "This reverts commit ";
const DECLARES: &str = "Landed: ";

#[derive(Clone)]
pub struct Target {
    pub tips: Vec<String>,
    pub pending: Pending,
}

/// What counts beside the commits.
#[derive(Clone, Copy, PartialEq)]
pub enum Pending {
    Nothing,
    /// What is about to be committed.
    Staged,
    OnDisk,
}

impl Target {
    /// Local or published. Where there is none, HEAD.
    pub fn default_branch(repo: &Repo) -> Result<Target> {
        let tips = repo.trunk()?.tips();
        Ok(Target {
            tips: if tips.is_empty() {
                vec![repo.head().commit]
            } else {
                tips
            },
            pending: Pending::Nothing,
        })
    }

    /// HEAD, with any merge that is under way.
    pub fn head(repo: &Repo, pending: Pending) -> Target {
        Target {
            tips: [vec![repo.head().commit], repo.merge_heads()].concat(),
            pending,
        }
    }
}

pub struct Judge<'a> {
    r: &'a Reader<'a>,
    repo: &'a Repo,
    target: Target,
}

/// What commit messages say of other commits and of tasks.
#[derive(Default)]
struct Remarks {
    /// The commits that stand reverted, and the reverts themselves.
    reverted: HashSet<String>,
    /// Each id that a `Landed:` line gives, with its commit.
    declared: Vec<(String, String)>,
}

impl<'a> Judge<'a> {
    pub fn new(r: &'a Reader<'a>, repo: &'a Repo, target: Target) -> Judge<'a> {
        Judge { r, repo, target }
    }

    fn tips(&self) -> impl Iterator<Item = &str> {
        self.target.tips.iter().map(String::as_str)
    }

    /// A verdict for each. Those that were merged as they are, or found before, cost no git of their own.
    pub fn all(&self, codes: &[&Code]) -> Result<Vec<Verdict>> {
        if codes.is_empty() {
            return Ok(Vec::new());
        }
        let mut proofs = Vec::new();
        for code in codes {
            let is_as_recorded =
                self.r.store.footprint(code.task.id)?.digest() == code.footprint.digest();
            proofs.push(
                self.r
                    .store
                    .landing(code.task.id)?
                    .proof
                    .filter(|_| is_as_recorded),
            );
        }
        let own = codes.iter().flat_map(|code| code.footprint.shas());
        let proving = proofs.iter().flatten().flatten().map(String::as_str);
        let mut ancestors = self.ancestors_among(&Vec::from_iter(own.chain(proving)))?;
        let remarks = self.remarks(codes)?;
        ancestors.retain(|sha| !remarks.reverted.contains(sha));

        let mut verdicts = Vec::new();
        for (code, proof) in codes.iter().zip(proofs) {
            let as_they_are = code
                .footprint
                .uncommitted
                .is_empty()
                .then(|| code.footprint.shas().map(String::from).collect());
            let is_whole = |proof: &BTreeSet<String>| {
                !proof.is_empty() && proof.iter().all(|sha| ancestors.contains(sha))
            };
            let declared = remarks
                .declared
                .iter()
                .find(|(id, _)| id.eq_ignore_ascii_case(&code.task.name));
            let known = as_they_are.into_iter().chain(proof).find(is_whole);
            verdicts.push(
                match known.or(declared.map(|(_, sha)| BTreeSet::from([sha.clone()]))) {
                    Some(proof) => Verdict {
                        is_there: true,
                        lacking: Vec::new(),
                        proof,
                    },
                    None => self.search(code, &ancestors, &remarks)?,
                },
            );
        }
        Ok(verdicts)
    }

    fn ancestors_among(&self, shas: &[&str]) -> Result<HashSet<String>> {
        let held = self.repo.held(shas)?;
        if held.is_empty() {
            return Ok(HashSet::new());
        }
        let outside = self
            .repo
            .ids_of_walk(&[], revisions(held.iter().copied(), self.tips()))?;
        Ok(held
            .into_iter()
            .filter(|sha| !outside.contains(*sha))
            .map(String::from)
            .collect())
    }

    fn remarks(&self, codes: &[&Code]) -> Result<Remarks> {
        let began = |code: &&Code| {
            let first = code
                .footprint
                .commits
                .iter()
                .map(|commit| commit.origin.authored)
                .min();
            first.unwrap_or(code.task.created_at.utc().timestamp())
        };
        let since = format!(
            "--max-age={}",
            codes.iter().map(began).min().unwrap_or(0).max(0)
        );
        let patterns = [REVERTS, DECLARES].map(|words| format!("--grep=^{words}"));
        let options = [&since, "--topo-order", &patterns[0], &patterns[1]];
        let mut remarks = Remarks::default();
        // The newest come first, so a revert that was reverted is known as such in its turn.
        for commit in self.repo.walk(&options, revisions(self.tips(), []), &[])? {
            if remarks.reverted.contains(&commit.sha) {
                continue;
            }
            for line in commit.message.lines() {
                if let Some(rest) = line.strip_prefix(REVERTS) {
                    let sha = rest
                        .split(|c: char| !c.is_ascii_hexdigit())
                        .next()
                        .unwrap_or("");
                    // A merge goes with all that it brought.
                    let whole = self
                        .repo
                        .ids_of_walk(&[], format!("{}^{sha}^\n", revisions([sha], [])))?;
                    remarks
                        .reverted
                        .extend(whole.into_iter().chain([commit.sha.clone()]));
                } else if let Some(rest) = line.strip_prefix(DECLARES) {
                    remarks.declared.extend(
                        possible_ids(rest)
                            .into_iter()
                            .map(|id| (id, commit.sha.clone())),
                    );
                }
            }
        }
        Ok(remarks)
    }

    /// Reads what the history did to the task's files.
    fn search(
        &self,
        code: &Code,
        ancestors: &HashSet<String>,
        remarks: &Remarks,
    ) -> Result<Verdict> {
        let paths = Vec::from_iter(code.footprint.paths());
        let verdict_of = |past: &[Candidate], sequels: &[FileChange]| {
            let search = Search {
                footprint: &code.footprint,
                ancestors,
                past,
                sequels,
            };
            search.verdict()
        };
        let mut past = self.past(code, &paths, remarks)?;
        let mut verdict = verdict_of(&past, &[]);
        if verdict.is_there {
            return Ok(verdict);
        }
        past.extend(self.past_under_new_names(code, &verdict.lacking, &past, remarks)?);
        if self.target.pending != Pending::Nothing {
            let lacking = BTreeSet::from_iter(verdict.lacking.iter().cloned());
            let files = uncommitted::among(
                self.r,
                self.repo,
                &lacking,
                self.target.pending == Pending::Staged,
            )?;
            past.push(Candidate {
                commit: Commit {
                    files,
                    ..Commit::default()
                },
                message: String::new(),
                names_the_task: false,
            });
        }
        if !past.is_empty() {
            verdict = verdict_of(&past, &self.sequels(code, &verdict.lacking)?);
        }
        Ok(verdict)
    }

    fn past(&self, code: &Code, paths: &[Name], remarks: &Remarks) -> Result<Vec<Candidate>> {
        let range = revisions(self.tips(), [code.footprint.base.as_str()]);
        let logged = self.repo.walk(
            &["--no-merges", "--full-history", MOST_COMMITS],
            range,
            paths,
        )?;
        let standing: Vec<&Logged> = logged
            .iter()
            .rev()
            .filter(|commit| !remarks.reverted.contains(&commit.sha))
            .collect();
        let commits = self
            .repo
            .read_commits(&standing, paths, &|_| !paths.is_empty())?;
        let id = code.task.name.to_lowercase();
        let candidates = standing
            .iter()
            .zip(commits)
            .map(|(logged, commit)| Candidate {
                commit,
                names_the_task: possible_ids(&logged.message).contains(&id),
                message: logged.message.clone(),
            });
        Ok(candidates.collect())
    }

    /// Where the history has removed one of the files, what it did to those that it added in the same commit.
    fn past_under_new_names(
        &self,
        code: &Code,
        lacking: &[Name],
        past: &[Candidate],
        remarks: &Remarks,
    ) -> Result<Vec<Candidate>> {
        let mut renamed = Vec::new();
        for path in lacking {
            let removes_it = |past: &&Candidate| {
                past.commit
                    .files
                    .iter()
                    .any(|file| file.path == *path && file.to.is_empty())
            };
            let Some(removal) = past.iter().find(removes_it) else {
                continue;
            };
            let edits = self
                .repo
                .edits_in(&[&removal.commit.sha], &[])?
                .into_values()
                .flatten();
            let new_names: Vec<_> = edits
                .filter(|edit| edit.old.is_none())
                .map(|edit| edit.path)
                .collect();
            if new_names.is_empty() {
                continue;
            }
            // The renaming itself adds every line, the task's or not.
            for mut later in self
                .past(code, &new_names, remarks)?
                .into_iter()
                .filter(|later| later.commit.sha != removal.commit.sha)
            {
                later
                    .commit
                    .files
                    .iter_mut()
                    .for_each(|file| file.path = path.clone());
                renamed.push(later);
            }
        }
        Ok(renamed)
    }

    /// The changes that other tasks made to the very versions that this one left, and so on from those.
    fn sequels(&self, code: &Code, lacking: &[Name]) -> Result<Vec<FileChange>> {
        let mut sequels = Vec::new();
        let by_path = code.footprint.by_path();
        for path in lacking {
            let mut outcome = by_path[path]
                .last()
                .map(|(_, file)| file.to.clone())
                .unwrap_or_default();
            let mut others = Vec::new();
            for id in self
                .r
                .store
                .tasks_touching(&path.to_string())?
                .into_iter()
                .filter(|id| *id != code.task.id)
            {
                let footprint = self.r.store.footprint(id)?;
                let parts = footprint.by_path().remove(path).unwrap_or_default();
                others.push(Vec::from_iter(
                    parts.into_iter().map(|(_, file)| file.clone()),
                ));
            }
            for _ in 0..MOST_SEQUELS {
                let goes_on = |files: &Vec<FileChange>| {
                    !outcome.is_empty() && files.first().is_some_and(|first| first.from == outcome)
                };
                let Some(place) = others.iter().position(goes_on) else {
                    break;
                };
                let files = others.swap_remove(place);
                outcome = files[files.len() - 1].to.clone();
                sequels.extend(files);
            }
        }
        Ok(sequels)
    }
}
