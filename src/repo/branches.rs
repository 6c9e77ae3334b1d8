//! Making worktrees, commits and merges, for `td work`.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Repo;
use super::git::Git;
use super::objects::records;
use crate::model::manifest::Name;

/// A repack in the background would outlive the worktree that it runs in.
const NO_UPKEEP: [&str; 4] = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];

/// A git command that runs hooks, as words for a caller that can bound its time.
pub fn command_words(args: &[&str]) -> Vec<String> {
    [&["git"], &NO_UPKEEP[..], args]
        .concat()
        .into_iter()
        .map(String::from)
        .collect()
}

/// What git or a hook printed when it would not do something.
pub type Refused = String;

fn names(listing: &[u8]) -> Vec<Name> {
    records(listing).map(|path| Name(path.into())).collect()
}

fn listed(paths: &[Name]) -> Vec<u8> {
    paths
        .iter()
        .flat_map(|path| path.0.iter().copied().chain([0]))
        .collect()
}

impl Repo {
    /// A command that changes something. Neither Ctrl-C nor the death of td's group stops it halfway.
    fn changing(&self, args: &[&str]) -> Git {
        self.git([&NO_UPKEEP, args].concat()).detached()
    }

    /// Fails with git's own advice if it does not know who commits.
    pub fn check_identity(&self) -> Result<()> {
        self.git(["var", "GIT_COMMITTER_IDENT"]).bytes()?;
        self.git(["var", "GIT_AUTHOR_IDENT"]).bytes().map(drop)
    }

    /// The branch that a task's branch was begun from, or nothing.
    pub fn base_of(&self, branch: &str) -> Result<String> {
        self.setting(&format!("branch.{branch}.tdBase"))
    }

    /// git forgets it with the branch.
    pub fn note_base(&self, branch: &str, base: &str) -> Result<()> {
        self.changing(&["config", &format!("branch.{branch}.tdBase"), base])
            .bytes()
            .map(drop)
    }

    /// A branch that does not exist yet begins at `start`.
    pub fn add_worktree(&self, folder: &Path, branch: &str, start: &str) -> Result<()> {
        let mut git = self.changing(&["worktree", "add", "--quiet"]);
        if self
            .commit_named(&format!("refs/heads/{branch}"))?
            .is_some()
        {
            git.command.arg(folder).arg(branch);
        } else {
            git.command
                .args(["--no-track", "-b", branch])
                .arg(folder)
                .arg(start);
        }
        git.bytes().map(drop)
    }

    /// With all that is in it. It may be half made, or gone but for git's record of it.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        let mut git = self.changing(&["worktree", "remove", "--force", "--force"]);
        git.command.arg(folder);
        // It fails if git has no record of it.
        git.output().map(drop)
    }

    /// Whether the checkout that made this linked worktree came to its end.
    pub fn is_checked_out(&self) -> bool {
        self.git_dir.join("index").exists()
    }

    /// Removes the locks of a git that was killed. No other git may be at work in this worktree.
    pub fn break_locks(&self, branch: &str) {
        let own = ["index.lock", "HEAD.lock", "ORIG_HEAD.lock"].map(|name| self.git_dir.join(name));
        let of_branch = self.common_dir.join(format!("refs/heads/{branch}.lock"));
        for lock in own.iter().chain([&of_branch]) {
            let _ = fs::remove_file(lock);
        }
    }

    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        self.changing(&["branch", "--quiet", "-D", branch])
            .bytes()
            .map(drop)
    }

    /// Moves the branch to HEAD, and HEAD onto the branch. No file changes.
    pub fn take_branch(&self, branch: &str) -> Result<()> {
        self.changing(&["checkout", "--quiet", "-B", branch])
            .bytes()
            .map(drop)
    }

    pub fn unmerged(&self) -> Result<Vec<Name>> {
        let mut paths = names(
            &self
                .git(["diff-files", "--name-only", "-z", "--diff-filter=U"])
                .bytes()?,
        );
        paths.dedup();
        Ok(paths)
    }

    /// Stages every change but those of `left_out`.
    pub fn stage_all(&self, left_out: &[Name]) -> Result<()> {
        self.changing(&["add", "--all"]).bytes()?;
        if left_out.is_empty() {
            return Ok(());
        }
        let args = [
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        self.changing(&args)
            .input(listed(left_out))
            .bytes()
            .map(drop)
    }

    /// The files in which the index differs from a commit. With `added_line`, those whose changed lines match it.
    pub fn staged_since(&self, commit: &str, added_line: Option<&str>) -> Result<Vec<Name>> {
        let mut git = self.git(["diff-index", "--cached", "--name-only", "-z"]);
        git.command
            .args(added_line.map(|pattern| format!("-G{pattern}")))
            .args([commit, "--"]);
        Ok(names(&git.bytes()?))
    }

    pub fn unstage_repository(&self, path: &Name) -> Result<()> {
        let args = ["update-index", "--force-remove", "-z", "--stdin"];
        self.changing(&args)
            .input(listed(std::slice::from_ref(path)))
            .bytes()
            .map(drop)
    }

    pub fn staged_tree(&self) -> Result<String> {
        self.changing(&["write-tree"]).text()
    }

    /// Makes the index and the files as a tree has them. Ignored files stay, and so do those that are `kept`.
    pub fn restore_tree(&self, tree: &str, kept: &[Name]) -> Result<()> {
        self.changing(&["read-tree", "--reset", "-u", tree])
            .bytes()?;
        let mut clean = self.changing(&["clean", "-fdq"]);
        clean
            .command
            .args(kept.iter().map(|path| format!("--exclude=/{path}")));
        clean.bytes().map(drop)
    }

    /// Puts the branch on a commit and HEAD on the branch, and ends any merge. No other branch moves.
    pub fn force_checkout(&self, branch: &str, commit: &str) -> Result<()> {
        self.changing(&["checkout", "--quiet", "--force", "-B", branch, commit])
            .bytes()
            .map(drop)
    }

    /// A commit with the files of HEAD, on no branch.
    pub fn commit_with_parents(&self, [first, second]: [&str; 2], message: &str) -> Result<String> {
        let signs = self
            .git(["config", "--type=bool", "commit.gpgSign"])
            .output()?
            .stdout
            == b"true\n";
        let mut git = self.git(["commit-tree", "-p", first, "-p", second]);
        git.command.args(signs.then_some("-S")).arg("HEAD^{tree}");
        git.input(message).text()
    }

    /// Fast-forwards a branch. git refuses if that would touch a file with local edits, or an ignored one, or if
    /// another worktree has the branch.
    pub fn advance(&self, branch: &str, commit: &str) -> Result<Result<(), Refused>> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let careful = [
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-squash",
        ];
        let args = if self.head().branch == branch && self.operation().is_none() {
            [&["merge", "--quiet"], &careful[..], &[commit]].concat()
        } else {
            vec![
                "fetch",
                "--quiet",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                ".",
                &refspec,
            ]
        };
        let output = self.changing(&args).output()?;
        let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        Ok(if output.status.success() {
            Ok(())
        } else {
            Err(said)
        })
    }
}
