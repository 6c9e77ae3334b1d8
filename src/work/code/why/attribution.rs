//! The steps by which a commit's change to a file is traced to tasks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::authors::{self, Author, Authors, Link};
use crate::engine::Reader;
use crate::model::footprint::{Commit, Footprint};
use crate::model::ids::TaskId;
use crate::model::manifest::Name;
use crate::repo::Repo;
use crate::repo::history::Logged;

/// A file may have been renamed this long before a task's change to it was merged.
const RENAMED_WITHIN_SECONDS: i64 = 30 * 86_400;

/// A commit, and the name that it has for the file.
pub type Origin = (String, Name);
type Candidates = Vec<(TaskId, Footprint)>;

/// Each step is taken only for what the surer and cheaper ones before it have left open.
pub fn authors_of(
    r: &Reader,
    repo: &Repo,
    origins: &BTreeSet<Origin>,
) -> Result<HashMap<Origin, Vec<Author>>> {
    let mut found = HashMap::new();
    for origin in origins {
        let mut makers = Vec::new();
        for task in r.store.tasks_with_commit(&origin.0)? {
            if r.store.footprint(task)?.has_made(&origin.0) {
                makers.push(Author::of_all(task, Link::Commit));
            }
        }
        found.insert(origin.clone(), makers);
    }
    let open = |found: &HashMap<Origin, Vec<Author>>| {
        Vec::from_iter(origins.iter().filter(|origin| found[*origin].is_empty()))
    };
    let logged = repo.commits_named(open(&found).iter().map(|(sha, _)| sha.as_str()))?;
    if logged.is_empty() {
        return Ok(found);
    }
    let authors = Authors::of_unrecorded(r, repo, &Vec::from_iter(logged.values()))?;
    let with_commits = |origins: Vec<&'_ Origin>| -> Vec<(Origin, &Logged)> {
        let pair = |origin: &Origin| Some((origin.clone(), logged.get(&origin.0)?));
        origins.into_iter().filter_map(pair).collect()
    };
    for (origin, commit) in with_commits(open(&found)) {
        found.insert(origin, authors.makers(commit));
    }
    let mut suspects = BTreeMap::new();
    for (origin, commit) in with_commits(open(&found)) {
        let name = origin.1.clone();
        suspects.insert(
            origin,
            vec![(name.clone(), authors.candidates(commit, &name)?)],
        );
    }
    found.extend(holders(repo, &authors, &logged, suspects)?);
    for (origin, commit) in with_commits(open(&found)) {
        found.insert(origin, authors::named_by(r, commit)?);
    }
    let suspects = under_earlier_names(r, repo, &authors, with_commits(open(&found)))?;
    found.extend(holders(repo, &authors, &logged, suspects)?);
    Ok(found)
}

/// By origin, each name that its file has had, with the tasks that changed a file of that name.
type Suspects = BTreeMap<Origin, Vec<(Name, Candidates)>>;

/// A file may be renamed on the default branch while a task is changing it on another.
fn under_earlier_names(
    r: &Reader,
    repo: &Repo,
    authors: &Authors,
    mut open: Vec<(Origin, &Logged)>,
) -> Result<Suspects> {
    if !r.store.has_footprints()? {
        open.clear();
    }
    open.retain(|((_, path), _)| !path.0.is_empty());
    open.sort_by_key(|(_, commit)| commit.committed);
    let mut suspects = Suspects::new();
    let (Some((_, oldest)), Some(((newest, path), _))) = (open.first(), open.last()) else {
        return Ok(suspects);
    };
    let names = repo.earlier_names(newest, path, oldest.committed - RENAMED_WITHIN_SECONDS)?;
    let is_that_file = |origin: &Origin| origin.1 == *path || names.contains(&origin.1);
    for (origin, commit) in open.iter().filter(|(origin, _)| is_that_file(origin)) {
        for name in &names {
            let candidates = authors.candidates(commit, name)?;
            suspects
                .entry(origin.clone())
                .or_default()
                .push((name.clone(), candidates));
        }
    }
    Ok(suspects)
}

/// Those of the suspects whose change each commit makes.
fn holders(
    repo: &Repo,
    authors: &Authors,
    logged: &HashMap<String, Logged>,
    mut suspects: Suspects,
) -> Result<HashMap<Origin, Vec<Author>>> {
    // Where a shallow clone ends, a commit seems to make every change before it.
    let ends = repo.shallow_ends();
    suspects.retain(|(sha, _), _| !ends.contains(sha));
    suspects.retain(|_, names| names.iter().any(|(_, candidates)| !candidates.is_empty()));
    let shas = BTreeSet::from_iter(suspects.keys().map(|(sha, _)| sha.as_str()));
    let edits = repo.edits_in(&Vec::from_iter(shas), &[])?;
    let edit_of = |(sha, path): &Origin| edits.get(sha)?.iter().find(|edit| edit.path == *path);
    suspects.retain(|origin, _| edit_of(origin).is_some());
    let wanted = Vec::from_iter(suspects.keys().filter_map(edit_of).cloned());
    let changes = repo.with_lines(&wanted, &|_| Default::default())?;
    let mut found = HashMap::new();
    for ((origin, names), change) in suspects.into_iter().zip(changes) {
        let commit = Commit {
            sha: origin.0.clone(),
            origin: logged[&origin.0].origin,
            ..Commit::default()
        };
        let paths = edits[&origin.0]
            .iter()
            .map(|edit| edit.path.clone())
            .collect();
        let mut holders = Vec::new();
        for (name, candidates) in &names {
            for candidate in candidates {
                holders.extend(authors.holder(candidate, name, (&commit, &change), &paths)?);
            }
        }
        found.insert(origin, holders);
    }
    Ok(found)
}
