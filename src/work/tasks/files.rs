//! Files linked to a task, with the hash of what they held.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::engine::{App, Writer};
use crate::input::unreadable;
use crate::model::error::{invalid, not_found};
use crate::model::task::{FileLink, Task};
use crate::model::values::words;
use crate::repo::relative_path;

words!(Role, "file role", {
    Implementation => "implementation",
    Test => "test",
    Reference => "reference",
    Config => "config",
});

words!(
    /// How a file stands against its link.
    Drift, "file state", {
    Unchanged => "unchanged",
    Modified => "modified",
    Missing => "missing",
});

fn sha256(path: &Path) -> std::io::Result<String> {
    let mut file = std::fs::File::open(path)?;
    let mut digest = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(digest.finalize())),
            count => digest.update(&buffer[..count]),
        }
    }
}

/// The paths that a pattern names, each with whether to look inside it if it is a folder.
fn expand(app: &App, pattern: &str, recursive: bool) -> Result<Vec<(PathBuf, bool)>> {
    let path = app.cwd.join(pattern);
    if path.exists() {
        return Ok(vec![(path, true)]);
    }
    let whole = Path::new(&glob::Pattern::escape(&app.cwd.to_string_lossy())).join(pattern);
    let found = glob::glob(&whole.to_string_lossy())
        .map_err(|error| invalid(format!("bad pattern {pattern:?}: {error}"), "correct it"))?;
    Ok(found.flatten().map(|path| (path, recursive)).collect())
}

/// Each file that the paths, folders and patterns name, from the root, with its hash.
pub fn hash_all(app: &App, patterns: &[String], recursive: bool) -> Result<Vec<(String, String)>> {
    let mut hashed = BTreeMap::new();
    for pattern in patterns {
        // This refuses a path outside the repository.
        relative_path(app.root(), &app.cwd, Path::new(pattern))?;
        let mut pending = expand(app, pattern, recursive)?;
        let mut any = false;
        while let Some((path, look_inside)) = pending.pop() {
            let failed = |error| unreadable(&path.display().to_string(), &error);
            if path.is_file() {
                hashed.insert(
                    relative_path(app.root(), &app.cwd, &path)?,
                    sha256(&path).map_err(failed)?,
                );
                any = true;
            } else if look_inside
                && path.is_dir()
                && !path.ends_with(".git")
                && !path.ends_with(".td/local")
            {
                for inside in std::fs::read_dir(&path).map_err(failed)? {
                    let inside = inside.map_err(failed)?.path();
                    pending.push((inside.clone(), recursive && !inside.is_symlink()));
                }
            }
        }
        if !any {
            return Err(not_found(
                format!("no file matches {pattern:?}"),
                "check the path; for a folder's subfolders add --recursive",
            ));
        }
    }
    Ok(hashed.into_iter().collect())
}

pub fn link(w: &Writer, task: &Task, files: &[(String, String)], role: Role) -> Result<()> {
    for (path, sha) in files {
        let is_linked = task
            .item(Task::FILES, path)
            .is_some_and(|old| old.sha == *sha && old.role == role.as_str());
        if !is_linked {
            w.set_item(
                task.id,
                Task::FILES,
                path,
                FileLink {
                    role: role.to_string(),
                    sha: sha.clone(),
                    linked_at: Some(w.now.time),
                },
            )?;
        }
    }
    Ok(())
}

/// Removes the links that a path, folder or pattern names, from here or from the root.
pub fn unlink(w: &Writer, task: &Task, pattern: &str) -> Result<Vec<String>> {
    let from_here = relative_path(w.app.root(), &w.app.cwd, Path::new(pattern))?;
    let matches = |path: &str| {
        [from_here.as_str(), pattern].into_iter().any(|wanted| {
            !pattern.is_empty() && Path::new(path).starts_with(wanted)
                || glob::Pattern::new(wanted).is_ok_and(|glob| glob.matches(path))
        })
    };
    let paths: Vec<String> = task
        .keys(Task::FILES)
        .filter(|path| matches(path))
        .map(String::from)
        .collect();
    if paths.is_empty() {
        return Err(not_found(
            format!("no file linked to {} matches {pattern:?}", task.name),
            format!("see `td files {}`", task.name),
        ));
    }
    for path in &paths {
        w.remove_item(task.id, Task::FILES, path)?;
    }
    Ok(paths)
}

/// A link may have come from another tracker or replica, so its path is checked before it is read.
pub fn drift(app: &App, path: &str, link: &FileLink) -> Drift {
    // A path that is refused, like a file that cannot be read, counts as missing.
    let inside = relative_path(app.root(), app.root(), Path::new(path))
        .ok()
        .map(|path| app.root().join(path));
    match inside
        .filter(|path| path.is_file())
        .and_then(|path| sha256(&path).ok())
    {
        None => Drift::Missing,
        Some(sha) if link.sha == sha => Drift::Unchanged,
        Some(_) => Drift::Modified,
    }
}
