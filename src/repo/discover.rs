//! Finding the repository around a folder, without starting git.

use std::fs;
use std::path::{Path, PathBuf};

use super::Repo;
use crate::model::time::Time;
use crate::os::path_from_bytes;

impl Repo {
    /// The nearest repository at or above `start`, which must be canonical.
    pub fn discover(start: &Path) -> Option<Repo> {
        let ceilings: Vec<PathBuf> = std::env::var_os("GIT_CEILING_DIRECTORIES")
            .iter()
            .flat_map(std::env::split_paths)
            .collect();
        let mut folders = start
            .ancestors()
            .take_while(|folder| *folder == start || !ceilings.iter().any(|top| top == folder));
        folders.find_map(Repo::at)
    }

    fn at(folder: &Path) -> Option<Repo> {
        // The store's folder holds a `.git` only so that `git clean` spares it.
        if folder.ends_with(".td/local") {
            return None;
        }
        let dot_git = folder.join(".git");
        let (git_dir, worktree) = match fs::metadata(&dot_git) {
            Ok(found) if found.is_dir() => (dot_git, true),
            Ok(_) => (pointed_at(&dot_git, "gitdir:")?, true),
            Err(_) if !folder.ends_with(".git") && folder.join("objects").is_dir() => {
                (folder.into(), false)
            }
            Err(_) => return None,
        };
        git_dir.join("HEAD").symlink_metadata().ok()?;
        let common_dir =
            pointed_at(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Repo {
            worktree: worktree.then(|| folder.into()),
            git_dir,
            common_dir,
            scratch_objects: None,
        })
    }

    /// When a linked worktree was made. The main one lasts as long as the store does.
    pub fn made_at(&self) -> Option<Time> {
        Some(
            self.git_dir
                .join("commondir")
                .metadata()
                .ok()?
                .modified()
                .ok()?
                .into(),
        )
    }

    /// The worktree that holds the shared git folder. A bare repository has none, and one whose
    /// git folder is kept elsewhere cannot be found from its other worktrees.
    pub fn main_worktree(&self) -> Option<&Path> {
        let bare = || {
            let config = fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
            config.lines().any(|line| {
                line.split_whitespace()
                    .collect::<String>()
                    .eq_ignore_ascii_case("bare=true")
            })
        };
        let has_one = self.common_dir.ends_with(".git") && !bare();
        if has_one {
            self.common_dir.parent()
        } else {
            None
        }
    }
}

/// The folder that a one-line file names, absolutely or from where the file is.
fn pointed_at(file: &Path, prefix: &str) -> Option<PathBuf> {
    let line = fs::read(file).ok()?;
    let path = path_from_bytes(line.strip_prefix(prefix.as_bytes())?.trim_ascii());
    file.parent()?.join(path).canonicalize().ok()
}
