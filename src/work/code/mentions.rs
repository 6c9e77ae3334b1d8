//! The commits whose messages name a task.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::presence::REVERTS;
use super::{generated, is_among};
use crate::engine::Reader;
use crate::model::footprint::{Commit, Footprint};
use crate::model::ids::{Kind, TaskId};
use crate::model::task::Task;
use crate::model::time::Time;
use crate::repo::Repo;
use crate::repo::history::Logged;

/// So many commits are read whatever their dates say, since clocks can be wrong.
const LATEST: usize = 500;
const DAY: i64 = 86_400;

/// The words of a message that could be an id, in lower case. An id may also be the beginning of a branch's name.
pub fn possible_ids(message: &str) -> BTreeSet<String> {
    let message = message.to_lowercase();
    let words = message.split(|c: char| !(c.is_alphanumeric() || "-_.".contains(c)));
    let words = words
        .map(|word| word.trim_matches(['-', '_', '.']))
        .filter(|word| word.contains('-'));
    let mut ids: BTreeSet<_> = words.map(String::from).collect();
    for (at, prefix) in message.match_indices(Kind::Task.prefix()) {
        let digits = message[at + prefix.len()..]
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .count();
        let end = at + prefix.len() + digits;
        if !message[..at].ends_with(char::is_alphanumeric) && message[end..].starts_with(['-', '_'])
        {
            ids.insert(message[at..end].into());
        }
    }
    ids
}

/// By task, oldest first: the commits on any branch that name it. None from well before `since` is sure to be found.
pub fn all(r: &Reader, repo: &Repo, since: Option<Time>) -> Result<HashMap<TaskId, Vec<Logged>>> {
    let walk = |bound: String| {
        repo.walk(
            &["--no-merges", "--branches", "--remotes", &bound],
            "HEAD\n".into(),
            &[],
        )
    };
    let oldest_wanted = since.map_or(0, |time| time.utc().timestamp() - DAY);
    let mut commits = walk(format!("--max-count={LATEST}"))?;
    if commits
        .get(LATEST - 1)
        .is_some_and(|last| last.committed >= oldest_wanted)
    {
        commits = walk(format!("--max-age={}", oldest_wanted.max(0)))?;
    }
    let mut tasks_by_id = HashMap::new();
    let mut named = HashMap::<_, Vec<_>>::new();
    for commit in commits
        .into_iter()
        .rev()
        .filter(|commit| !commit.message.contains(REVERTS))
    {
        for id in possible_ids(&commit.message) {
            if !tasks_by_id.contains_key(&id) {
                tasks_by_id.insert(id.clone(), r.store.records_named(Kind::Task, &id)?);
            }
            if let [task] = tasks_by_id[&id][..] {
                named.entry(TaskId(task)).or_default().push(commit.clone());
            }
        }
    }
    Ok(named)
}

/// Adds those commits to a footprint, but for copies of its own, and for other tasks' that only refer to this one.
pub fn add(
    r: &Reader,
    repo: &Repo,
    task: &Task,
    footprint: &mut Footprint,
    named: Vec<Logged>,
) -> Result<()> {
    let mut wanted = Vec::new();
    for commit in named
        .iter()
        .filter(|commit| !footprint.has_commit(&commit.sha))
    {
        let owners = r.store.tasks_with_commit(&commit.sha)?;
        if footprint.is_empty() || owners.iter().all(|owner| *owner == task.id) {
            wanted.push(commit);
        }
    }
    let generated = generated(r)?;
    let own = footprint.commits.len();
    for mut commit in repo.read_commits(&wanted, &[], &|path| !is_among(&generated, path))? {
        // An amended commit may live on in a remote's branch, and a rebased one anywhere.
        let is_copy = footprint.commits.iter().enumerate().any(|(place, other)| {
            other.origin == commit.origin && (place < own || has_same_lines(other, &commit))
        });
        if !is_copy {
            let is_as_left = |left: &_| commit.files.iter().any(|file| file.is_like(left));
            footprint.uncommitted.retain(|left| !is_as_left(left));
            commit.files = footprint.sample(commit.files);
            commit.is_only_named = true;
            footprint.commits.push(commit);
        }
    }
    if footprint.commits.len() == own {
        return Ok(());
    }
    footprint
        .commits
        .sort_by_key(|commit| commit.origin.authored);
    if footprint.base.is_empty() {
        let start = format!("{}^", footprint.commits[0].sha);
        footprint.base = repo
            .merge_base(&start, &repo.trunk()?.tips())?
            .unwrap_or_default();
    }
    Ok(())
}

/// `sampled` has some of its lines, and `whole` all of them.
fn has_same_lines(sampled: &Commit, whole: &Commit) -> bool {
    sampled.files.len() == whole.files.len()
        && sampled
            .files
            .iter()
            .all(|file| whole.files.iter().any(|other| other.is_like(file)))
}
