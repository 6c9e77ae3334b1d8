//! The tasks that the query terms `landed` and `touches(PATH)` select.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Code, Depth, current, landed, mentions, tree_of};
use crate::engine::Reader;
use crate::model::ids::TaskId;
use crate::work::tasks::file_pattern::FilePattern;

/// The code of every task that may have more than is on record, and with `recorded_too` of all the others.
fn codes(r: &Reader, recorded_too: bool) -> Result<Vec<Code>> {
    let Some(repo) = &r.app.repo else {
        return Ok(Vec::new());
    };
    let mut named = mentions::all(r, repo, None)?;
    let mut under_way = BTreeSet::from_iter(r.store.tracks_under_way()?);
    under_way.extend(r.store.unfinished_with_checkpoints()?);
    let mut ids: BTreeSet<_> = named.keys().chain(&under_way).copied().collect();
    if recorded_too {
        ids.extend(r.store.tasks_with_footprints()?);
    }
    let mut codes = Vec::new();
    for task in r.store.tasks(ids)? {
        let mut footprint = if under_way.contains(&task.id) {
            current(r, &task, Depth::Everything)?
        } else {
            r.store.footprint(task.id)?
        };
        if let Some(commits) = named.remove(&task.id) {
            mentions::add(r, repo, &task, &mut footprint, commits)?;
        }
        codes.push(Code { task, footprint });
    }
    Ok(codes)
}

/// As in a task's JSON, a parent has landed when its whole tree has.
pub fn landed(r: &Reader) -> Result<Vec<TaskId>> {
    let mut codes = codes(r, true)?;
    codes.retain(|code| !code.footprint.is_empty());
    let verdicts = landed::judge(r, &codes)?;
    let judged: BTreeMap<_, _> = codes
        .iter()
        .zip(&verdicts)
        .map(|(code, verdict)| (code.task.id, (code, verdict)))
        .collect();
    let mut candidates = BTreeMap::new();
    for (code, _) in judged.values().filter(|(_, verdict)| verdict.is_there) {
        let line = r
            .store
            .ancestors(&code.task)?
            .into_iter()
            .chain([code.task.clone()]);
        candidates.extend(line.map(|task| (task.id, task)));
    }
    let mut found = Vec::new();
    for root in candidates.into_values() {
        let tree = tree_of(r, &root)?;
        let (codes, verdicts): (Vec<_>, Vec<_>) = tree
            .iter()
            .filter_map(|task| judged.get(&task.id))
            .map(|(code, verdict)| ((*code).clone(), (*verdict).clone()))
            .unzip();
        if landed::is_whole(&tree, &codes, &verdicts) {
            found.push(root.id);
        }
    }
    Ok(found)
}

/// `typed` is a file, a folder or a glob: from the caller's folder if that has it, and else from the top.
pub fn touching(r: &Reader, typed: &str) -> Result<Vec<TaskId>> {
    let pattern = FilePattern::read(r.app, typed, r.app.cwd.join(typed).exists())?;
    let mut found = BTreeSet::from_iter(r.store.tasks_touching(&pattern.text)?);
    for Code { task, footprint } in codes(r, pattern.is_glob())? {
        if footprint
            .paths()
            .iter()
            .any(|file| pattern.fits(&file.to_string()))
        {
            found.insert(task.id);
        } else {
            found.remove(&task.id);
        }
    }
    Ok(Vec::from_iter(found))
}
