//! Running the user's own `git`.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use anyhow::Result;

use super::Repo;
use crate::model::error::{Reason, refuse};
use crate::os;

/// Set by git for its hooks. Left in place they would aim a command at the wrong index or folder.
const INHERITED: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_IMPLICIT_WORK_TREE",
];

thread_local! {
    static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which holds the store's write lock. git can take minutes, and every other writer would wait.
/// A debug build panics if it runs git, so the tests find any path that does.
pub fn forbid_git<T>(work: impl FnOnce() -> T) -> T {
    let was_forbidden = IS_FORBIDDEN.replace(true);
    let value = work();
    IS_FORBIDDEN.set(was_forbidden);
    value
}

pub fn is_git_forbidden() -> bool {
    IS_FORBIDDEN.get()
}

/// One git command, not yet run. `command` is open for setting its environment.
pub struct Git {
    pub command: Command,
    input: Option<Vec<u8>>,
    is_detached: bool,
}

impl Repo {
    /// A command at the root of the worktree. It takes no optional lock and reads paths literally.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        debug_assert!(!IS_FORBIDDEN.get(), "git must not run under the write lock");
        let mut command = Command::new("git");
        command
            .args(args)
            .current_dir(self.worktree.as_ref().unwrap_or(&self.git_dir));
        for name in INHERITED {
            command.env_remove(name);
        }
        command
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_TERMINAL_PROMPT", "0");
        if self.is_named {
            command.env("GIT_DIR", &self.git_dir);
            command.envs(self.worktree.iter().map(|folder| ("GIT_WORK_TREE", folder)));
        }
        command.envs(
            self.scratch_objects
                .iter()
                .map(|folder| ("GIT_OBJECT_DIRECTORY", folder)),
        );
        Git {
            command,
            input: None,
            is_detached: false,
        }
    }
}

impl Git {
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Git {
        self.input = Some(bytes.into());
        self
    }

    /// It cannot open the terminal. Nor does Ctrl-C reach it from there, so td passes that on.
    pub fn detached(mut self) -> Git {
        os::detach_from_terminal(&mut self.command);
        self.is_detached = true;
        self
    }

    /// Runs it to the end, whatever its exit code.
    pub fn output(&mut self) -> Result<Output> {
        let cannot_run = |error| {
            refuse(
                Reason::GitFailed,
                format!("cannot run git: {error}"),
                "install git, or put it on PATH",
            )
        };
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        let mut child = self
            .command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let _ends_with_td = self.is_detached.then(|| os::GroupGuard::of(child.id()));
        std::thread::scope(|scope| {
            if let Some((mut pipe, input)) = child.stdin.take().zip(self.input.as_ref()) {
                // If git stops reading, its exit code says why.
                scope.spawn(move || pipe.write_all(input));
            }
            child.wait_with_output().map_err(cannot_run)
        })
    }

    /// What it printed. Any exit code but zero is an error.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let mut words = self.command.get_args().map(OsStr::to_string_lossy);
        let name = words
            .find(|word| !word.starts_with('-') && !word.contains('='))
            .unwrap_or_default();
        Err(refuse(
            Reason::GitFailed,
            format!(
                "git {name} failed: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            ),
            "fix what git reports, then run the command again",
        ))
    }

    /// What it printed, without the last line's end.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?)
            .trim_end_matches(['\n', '\r'])
            .into())
    }
}
