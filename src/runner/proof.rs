//! What follows an agent that ended well: the checks, and the commit.

use anyhow::anyhow;

use super::job::{Blame, Flow, Job, STOPPED, back, end, unless_stopped};
use super::process::{End, Program, Ran};
use super::summary::Outcome;
use crate::api::runs::{Bookmark, Staged, TaskBranch, Witness};
use crate::child::Finished;
use crate::model::error::some_of;
use crate::model::manifest::Name;
use crate::os;

/// As `timeout` gives it.
const TIMED_OUT: i32 = 124;

pub fn listed(paths: &[Name]) -> String {
    some_of(&Vec::from_iter(paths.iter().map(ToString::to_string)))
}

impl Job<'_> {
    /// Commits the work, if there is any and its checks pass.
    pub(super) fn prove(&mut self) -> Flow<()> {
        // The agent may have given the task back.
        if !self.look()? {
            self.resume(false)?;
        }
        if let Some(why) = self.run.options.checks.untrusted(&self.task) {
            return end(Outcome::Blocked, why);
        }
        let branch = self.branch()?;
        if let Some(fault) = self.stage(&branch)? {
            return back(Blame::Work, fault, "");
        }
        self.check(&branch, "")?;
        let Some(words) = branch.commit_words(&self.task)? else {
            return Ok(());
        };
        let checked = branch.bookmark()?;
        if let Some(output) = self.run_git(&branch, &checked, &words)? {
            return back(Blame::Work, "git refused the commit", output);
        }
        if branch.has_changed_since(&checked)? {
            self.check(&branch, " as its commit hook left it")?;
        }
        Ok(())
    }

    /// Returns why there is nothing fit to check, if so.
    fn stage(&mut self, branch: &TaskBranch) -> anyhow::Result<Option<String>> {
        let unmerged = branch.unmerged()?;
        if !unmerged.is_empty() && !self.has_changed {
            return Ok(Some(format!(
                "the conflicts in {} are not settled",
                listed(&unmerged)
            )));
        }
        Ok(
            match branch.stage(&self.run.base.tip()?, &branch.credentials()?)? {
                Staged::Work => None,
                Staged::Nothing => Some("the change is empty".into()),
                Staged::Conflicts(paths) => {
                    Some(format!("conflict markers are left in {}", listed(&paths)))
                }
                Staged::Nested(path) => Some(format!(
                    "{path} is a git repository of its own; remove its .git, or make it a submodule"
                )),
                Staged::Unfinished(operation) => Some(format!(
                    "a {operation} is unfinished; continue it or abort it"
                )),
            },
        )
    }

    /// Takes back what `run` does to the worktree. If this run is killed meanwhile, the next one does.
    pub(super) fn leaving_no_trace<T>(
        &mut self,
        branch: &TaskBranch,
        run: impl FnOnce(&Job) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let bookmark = branch.bookmark()?;
        // A hook may have left something unstaged, which is no part of what will land.
        branch.return_to(&bookmark)?;
        self.lease
            .note(|progress| progress.bookmark = Some(bookmark.clone()))?;
        let result = run(self);
        branch.return_to(&bookmark)?;
        self.lease.note(|progress| progress.bookmark = None)?;
        result
    }

    /// Runs git with its hooks, within the timeout. Returns its output if it failed. If it is cut short, the
    /// worktree goes back to `before`.
    pub(super) fn run_git(
        &mut self,
        branch: &TaskBranch,
        before: &Bookmark,
        words: &[String],
    ) -> Flow<Option<String>> {
        self.lease
            .note(|progress| progress.bookmark = Some(before.clone()))?;
        let Ran { end, tail, .. } = self.run_program(&Program {
            role: "git",
            words,
            session: self.session(),
            input: "",
        })?;
        if !matches!(end, End::Exited(_)) {
            branch.return_to(before)?;
        }
        self.lease.note(|progress| progress.bookmark = None)?;
        match end {
            End::Exited(code) => Ok((code != 0).then_some(tail)),
            End::TimedOut => Ok(Some(tail + "\ntd work: git or its hook ran out of time")),
            End::Stopped => unless_stopped().map(|()| None),
        }
    }

    /// Runs each check on what is staged, as evidence. `when` says which work that is, if not the agent's alone.
    pub(super) fn check(&mut self, branch: &TaskBranch, when: &str) -> Flow<()> {
        for check in self.run.options.checks.to_run(&self.task) {
            unless_stopped()?;
            self.line.show(&format!("checking `{check}`{when}"));
            let recorded = self.leaving_no_trace(branch, |job| {
                job.execute(Witness {
                    task: &job.task,
                    check: &check,
                    run: || job.run_check(&check),
                })
            })?;
            if let Some(run) = recorded.evidence().filter(|run| !run.passed()) {
                let what = format!(
                    "the check `{check}` failed with exit code {}{when}",
                    run.exit_code
                );
                return back(Blame::Work, what, &run.output);
            }
        }
        Ok(())
    }

    fn run_check(&self, check: &str) -> anyhow::Result<Finished> {
        let ran = self.run_program(&Program {
            role: "check",
            words: &os::shell_words(check),
            session: self.session(),
            input: "",
        })?;
        let (exit_code, remark) = match ran.end {
            End::Exited(code) => (code, ""),
            End::TimedOut => (TIMED_OUT, "\ntd work: it ran out of time\n"),
            End::Stopped => return Err(anyhow!(STOPPED)),
        };
        Ok(Finished {
            exit_code,
            duration: ran.duration,
            tail: ran.tail + remark,
            drops_later_output: false,
        })
    }
}
