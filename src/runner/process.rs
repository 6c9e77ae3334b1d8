//! Running an agent or a check in a task's worktree, until it ends, runs out of time, or the run is stopped.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::Job;
use crate::child;
use crate::os::{self, Group};

/// An agent without hooks has its work saved this often, and with `--sync` sent.
const SAVE_EVERY: Duration = Duration::from_secs(300);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Exited(i32),
    TimedOut,
    Stopped,
}

pub struct Ran {
    pub end: End,
    pub duration: Duration,
    /// The end of its output. All of that is in its log.
    pub tail: String,
}

pub struct Program<'a> {
    /// It names the log.
    pub role: &'a str,
    pub words: &'a [String],
    pub session: &'a str,
    pub input: &'a str,
}

/// Ends whatever was started in this session and has left its group, or has outlived an earlier run.
pub fn end_strays(session: &str) {
    os::kill_all_with("TD_WORKER", session);
}

/// This very program comes last, in case no `td` is on the `PATH`.
fn path_with_td() -> Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let own = std::env::current_exe()?.parent().map(PathBuf::from);
    Ok(std::env::join_paths(
        std::env::split_paths(&path).chain(own),
    )?)
}

impl Job<'_> {
    fn new_log(&self, role: &str) -> Result<(PathBuf, File)> {
        let folder = self.logs();
        os::create_private_folder(&folder)?;
        let path = folder.join(format!("{:03}-{role}.log", folder.read_dir()?.count() + 1));
        Ok((
            path.clone(),
            File::options().append(true).create(true).open(path)?,
        ))
    }

    pub(super) fn run_program(&self, program: &Program) -> Result<Ran> {
        // A file with no name: a program need not read it, and no kill leaves it behind.
        let mut input = tempfile::tempfile_in(&self.run.local)?;
        input.write_all(program.input.as_bytes())?;
        input.rewind()?;
        let (log_path, log) = self.new_log(program.role)?;
        let path = path_with_td()?;
        let began = Instant::now();
        let mut group = Group::start(program.words, log, |command| {
            command
                .current_dir(&self.worktree)
                .stdin(input)
                .env("PATH", path)
                .env("PWD", &self.worktree)
                .env("TD_TASK", &self.task.name)
                .env("TD_SESSION_ID", program.session)
                .env("TD_WORKER", self.session())
                .env_remove("TD_CONTEXT_ID")
                .env_remove("TD_WORK_DIR")
                .env_remove("GIT_DIR")
                .env_remove("GIT_INDEX_FILE")
                .env_remove("GIT_WORK_TREE");
            if std::env::var_os("TD_DIR").is_some() {
                command.env("TD_DIR", &self.run.local);
            }
        })?;
        let end = self.watch(&mut group, began, program.role == "agent")?;
        let duration = began.elapsed();
        drop(group);
        end_strays(self.session());
        Ok(Ran {
            end,
            duration,
            tail: child::tail_of(&log_path)?,
        })
    }

    fn watch(&self, group: &mut Group, began: Instant, saves: bool) -> Result<End> {
        let mut saved = began;
        loop {
            if let Some(code) = group.exit_code()? {
                return Ok(End::Exited(code));
            }
            if os::stop_signal().is_some() {
                return Ok(End::Stopped);
            }
            if began.elapsed() >= self.run.options.timeout {
                return Ok(End::TimedOut);
            }
            if saves && saved.elapsed() >= SAVE_EVERY {
                self.or_note(self.save().and_then(|()| self.run.sync()));
                saved = Instant::now();
            }
            std::thread::sleep(
                (began.elapsed() / 10).clamp(Duration::from_millis(1), LONGEST_PAUSE),
            );
        }
    }
}
