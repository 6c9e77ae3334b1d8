//! Whether the files that a memory is about have changed much since it was written.

use std::collections::HashMap;

use anyhow::Result;

use super::{Hit, files};
use crate::engine::Reader;
use crate::model::ids::{NoteId, TaskId};
use crate::model::line_marks::{Lines, Mark};
use crate::model::manifest::Name;
use crate::model::memory::{Memory, MemoryKind};
use crate::model::note::Note;
use crate::model::task::Task;
use crate::repo::Repo;
use crate::repo::disk::Disk;
use crate::repo::history::MOST_BYTES_WITH_LINES;
use crate::work::tasks::file_pattern::FilePattern;

/// So many of a memory's files are compared.
const MOST_FILES: usize = 12;

/// A file as a memory knew it.
struct Known {
    path: Name,
    /// git's name for its content then.
    version: String,
    /// For a file that the task changed: the content before, which is what a branch without that work has.
    before: Option<String>,
    /// Some lines that the task added, for where git no longer has `version`.
    added: Vec<Mark>,
    /// The memory's text names it.
    is_named: bool,
}

/// A memory is worth giving even if git fails, so that is only a notice.
pub fn mark(r: &Reader, hits: &mut [Hit]) {
    if let Some(repo) = r.app.worktree()
        && let Err(error) = compare(r, repo, hits)
    {
        r.app
            .notice(format!("cannot tell which memories are stale: {error}"));
    }
}

fn compare(r: &Reader, repo: &Repo, hits: &mut [Hit]) -> Result<()> {
    let known = hits.iter().map(|hit| known_files(r, repo, &hit.memory));
    let known = known.collect::<Result<Vec<_>>>()?;
    let all = || known.iter().flatten();
    let versions = all().flat_map(|file| file.before.iter().chain([&file.version]));
    let then = repo.lines_named(versions.cloned())?;
    let disk = Disk(r.app.root());
    let once_was = |file: &&Known| then.contains_key(&file.version) || !file.added.is_empty();
    let missing = all().filter(once_was).map(|file| file.path.clone());
    let missing = Vec::from_iter(missing.filter(|path| !disk.path(path).exists()));
    let oldest = hits.iter().map(|hit| hit.memory.at.utc().timestamp()).min();
    let departed = repo.departures(&missing, oldest.unwrap_or(0))?;

    for (hit, files) in hits.iter_mut().zip(&known) {
        let mut judged = Vec::new();
        for file in files {
            let has_changed = match departed.get(&file.path) {
                Some(None) => Some(true),
                Some(Some(new_name)) => file.has_changed(&disk, new_name, &then),
                None => file.has_changed(&disk, &file.path, &then),
            };
            judged.extend(has_changed.map(|has_changed| (file.is_named, has_changed)));
        }
        if judged.iter().any(|(is_named, _)| *is_named) {
            judged.retain(|(is_named, _)| *is_named);
        }
        let changed = judged
            .iter()
            .filter(|(_, has_changed)| *has_changed)
            .count();
        hit.stale = changed > 0 && changed * 2 >= judged.len();
    }
    Ok(())
}

impl Known {
    /// `None` where that cannot be told.
    fn has_changed(&self, disk: &Disk, path: &Name, then: &HashMap<String, Lines>) -> Option<bool> {
        let now = Lines::of(&disk.read(path, MOST_BYTES_WITH_LINES).ok()??.bytes);
        let has_changed = match then.get(&self.version) {
            Some(lines) => lines.differs_much_from(&now),
            None if self.added.is_empty() => return None,
            None => self.added.iter().filter(|mark| now.has(**mark)).count() * 2 < self.added.len(),
        };
        let before = self.before.as_ref().and_then(|before| then.get(before));
        Some(has_changed && before.is_none_or(|before| before.differs_much_from(&now)))
    }
}

/// The files that its text names come first, then those of its task or its lesson.
fn known_files(r: &Reader, repo: &Repo, memory: &Memory) -> Result<Vec<Known>> {
    let named = Vec::from_iter(
        files::named_in(&memory.text)
            .take(MOST_FILES)
            .map(String::from),
    );
    let mut commit = memory.commit.clone();
    let mut paths = named.clone();
    let mut known = Vec::new();
    if let Some(task) = r.store.task(TaskId(memory.subject))? {
        known = changed_by(r, &task)?;
        paths.extend(task.keys(Task::FILES).map(String::from));
        // Its own work may be what has changed them.
        let dirty = r.store.dirty_paths(task.id)?;
        if task.is_unfinished() {
            known.retain(|file| !dirty.contains(&file.path.to_string()));
            paths.retain(|path| !dirty.contains(path));
        }
        if commit.is_empty() && !paths.is_empty() && memory.kind == MemoryKind::Task {
            let story = r.story(task.id)?;
            commit.extend(story.last_placed().map(|entry| entry.commit.as_str()));
        }
    } else {
        paths.extend(of_lesson(repo, &r.record(NoteId(memory.subject))?)?);
    }
    for path in paths.into_iter().filter(|_| !commit.is_empty()) {
        if known.iter().all(|file| file.path.0 != path.as_bytes()) {
            known.push(Known {
                version: format!("{commit}:{path}"),
                path: Name(path.into()),
                before: None,
                added: Vec::new(),
                is_named: false,
            });
        }
    }
    known.retain(|file| file.path.is_safe());
    for file in &mut known {
        file.is_named = named.contains(&file.path.to_string());
    }
    known.sort_by_key(|file| !file.is_named);
    known.truncate(named.len() + MOST_FILES);
    Ok(known)
}

/// Each as the task left it.
fn changed_by(r: &Reader, task: &Task) -> Result<Vec<Known>> {
    let footprint = r.store.footprint(task.id)?;
    let files = footprint.by_path().into_iter().filter_map(|(path, parts)| {
        let (first, last) = (parts.first()?.1, parts.last()?.1);
        let ([before, _], [_, after]) = (first.blobs(), last.blobs());
        Some(Known {
            path: path.clone(),
            version: after?.into(),
            before: before.map(String::from),
            added: last.added.clone(),
            is_named: false,
        })
    });
    Ok(files.collect())
}

/// The files that its globs fitted when it was written.
fn of_lesson(repo: &Repo, note: &Note) -> Result<Vec<String>> {
    let patterns = Vec::from_iter(note.keys(Note::GLOBS).map(FilePattern::stored));
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let bases = Vec::from_iter(patterns.iter().map(FilePattern::base));
    let mut paths = repo.paths_at(note.text(Note::COMMIT), &bases)?;
    paths.retain(|path| patterns.iter().any(|pattern| pattern.fits(path)));
    paths.truncate(MOST_FILES);
    Ok(paths)
}
