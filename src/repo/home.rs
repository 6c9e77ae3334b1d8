//! Where a project keeps its store, and keeping git away from it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Repo;

const IGNORE: &str = "local/\n.gitignore\n";

#[derive(Clone, Debug)]
pub struct Home {
    /// The top of the project: the main worktree, or where `.td` is.
    pub root: PathBuf,
    /// The folder of the store.
    pub local: PathBuf,
    /// Whether a first write may make the store. Outside git, only `td init` and `TD_DIR` say where.
    pub implied: bool,
}

impl Home {
    pub fn find(start: &Path, repo: Option<&Repo>) -> Home {
        let (root, implied) = match repo {
            Some(repo) => (repo.main_worktree().unwrap_or(&repo.common_dir), true),
            None => start
                .ancestors()
                .find(|folder| folder.join(".td/local").is_dir())
                .map_or((start, false), |root| (root, true)),
        };
        match std::env::var_os("TD_DIR").filter(|folder| !folder.is_empty()) {
            Some(folder) => Home {
                root: root.into(),
                local: start.join(folder),
                implied: true,
            },
            None => Home {
                root: root.into(),
                local: root.join(".td/local"),
                implied,
            },
        }
    }

    /// Hides the store from `git add` and `git clean`. What cannot be written now is tried on a later write.
    pub fn protect(&self, repo: Option<&Repo>) {
        let Some(repo) = repo else { return };
        let shared = self.root.join(".td");
        let is_in_usual_place = self.local == shared.join("local");
        if is_in_usual_place {
            write_unless_there(&shared.join(".gitignore"), IGNORE);
        } else if self.local.starts_with(&self.root) {
            // A folder of the user's choosing may hold their own files too.
            write_unless_there(&self.local.join(".gitignore"), "/td.*\n/.gitignore\n");
        }
        if !is_in_usual_place || repo.main_worktree().is_none() {
            return;
        }
        // `git clean` spares a folder that holds a repository, but `git add -A` fails on one that is not
        // excluded.
        let shield = self.local.join(".git");
        if exclude(&repo.common_dir.join("info/exclude")).is_err() {
            let _ = fs::remove_file(shield.join("HEAD"));
        } else if !shield.join("HEAD").exists() {
            let _ = fs::create_dir_all(shield.join("objects"))
                .and_then(|()| fs::create_dir_all(shield.join("refs")))
                .and_then(|()| fs::write(shield.join("HEAD"), "ref: refs/heads/main\n"));
        }
    }

    /// Removes the empty folders that a failed first write made.
    pub fn remove_if_empty(&self) {
        if self.local == self.root.join(".td/local") && fs::remove_dir(&self.local).is_ok() {
            let _ = fs::remove_dir(self.root.join(".td"));
        }
    }
}

/// An empty file counts as absent. A failure is ignored, since the next write to the store tries again.
fn write_unless_there(file: &Path, text: &str) {
    if !fs::metadata(file).is_ok_and(|found| found.len() > 0) {
        let _ = fs::write(file, text);
    }
}

fn exclude(file: &Path) -> std::io::Result<()> {
    const LINE: &str = "/.td/local/";
    let rules = fs::read(file).unwrap_or_default();
    if String::from_utf8_lossy(&rules)
        .lines()
        .any(|line| line == LINE)
    {
        return Ok(());
    }
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let gap = if rules.is_empty() || rules.ends_with(b"\n") {
        ""
    } else {
        "\n"
    };
    fs::OpenOptions::new()
        .append(true)
        .create(true)
        .open(file)?
        .write_all(format!("{gap}{LINE}\n").as_bytes())
}

/// How to get write access to the store's folder: the setting of the caller's sandbox, where it is known.
pub fn access_hint(folder: &Path) -> String {
    let set = |name| std::env::var_os(name).is_some();
    let quoted = serde_json::Value::from(folder.to_string_lossy());
    let settings = [
        (
            "CLAUDECODE",
            "sandbox.filesystem.allowWrite in .claude/settings.local.json",
        ),
        (
            "CODEX_THREAD_ID",
            "sandbox_workspace_write.writable_roots in ~/.codex/config.toml",
        ),
        (
            "CURSOR_AGENT",
            "additionalReadwritePaths in .cursor/sandbox.json",
        ),
    ];
    let known = settings.iter().any(|(marker, _)| set(marker));
    let places: Vec<_> = settings
        .iter()
        .filter(|(marker, _)| !known || set(marker))
        .map(|(_, place)| *place)
        .collect();
    format!(
        "make the folder writable; in an agent's sandbox, add {quoted} to {}",
        places.join(", or ")
    )
}
