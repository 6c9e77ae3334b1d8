//! The user's git remote as a carrier of chains: one ref for each replica, or one branch for all.

use std::collections::BTreeMap;
use std::time::Duration;

use std::path::Path;

use anyhow::Result;
use uuid::Uuid;

use super::destination::Remotes;
use crate::model::error::{Reason, invalid, refuse};
use crate::model::ids::{self, TaskId};
use crate::model::shell;
use crate::repo::Repo;
use crate::repo::git::Git;
use crate::repo::status::is_commit_id;

/// The commit at each of the remote's refs, by the ref's name there.
pub type Tips = BTreeMap<String, String>;

pub struct Remote<'a> {
    pub repo: &'a Repo,
    pub name: String,
    pub branch: Option<String>,
    /// What to fetch from, so that it is the repository that is pushed to: the name, or a push URL.
    source: String,
}

/// A ref that another push has locked is free again within moments. One that a killed push locked never is.
const LOCK_ATTEMPTS: u32 = 8;
const LOCK_PAUSE: Duration = Duration::from_millis(250);
const BRANCH_HINT: &str = "if the host accepts only branches, run `td config set sync.branch td-sync` and commit .td/config.toml";

impl<'a> Remote<'a> {
    /// The remote that was `named`, else that of the `setting`, else where `git push` goes. It reads no network.
    pub fn choose(
        repo: &'a Repo,
        named: Option<&str>,
        setting: &str,
        branch: &str,
    ) -> Result<Remote<'a>> {
        let remotes = Remotes::of(repo)?;
        let name = match named {
            Some(name) if name.is_empty() || name.starts_with('-') => {
                return Err(invalid(
                    format!("{name:?} is no remote"),
                    "see `git remote`",
                ));
            }
            Some(name) => name.into(),
            None => remotes.for_sync(setting, &repo.head().branch)?,
        };
        if !branch.is_empty() && !is_plain_branch(branch) {
            return Err(invalid(
                format!("sync.branch {branch:?} is not a plain branch name"),
                "run `td config set sync.branch td-sync`",
            ));
        }
        Ok(Remote {
            repo,
            source: remotes.pushed_to(&name),
            name,
            branch: Some(branch.to_owned()).filter(|branch| !branch.is_empty()),
        })
    }

    /// What the store's knowledge of this remote is kept under.
    pub fn key(&self) -> String {
        self.branch.as_ref().map_or_else(
            || self.name.clone(),
            |branch| format!("{} {branch}", self.name),
        )
    }

    /// The ref of `sync.branch` if that is set, and otherwise `own`.
    fn shared_or(&self, own: String) -> String {
        self.branch
            .as_ref()
            .map_or(own, |branch| format!("refs/heads/{branch}"))
    }

    /// Where a replica sends its batches.
    pub fn replica_ref(&self, replica: Uuid) -> String {
        self.shared_or(format!("refs/td/replicas/{replica}"))
    }

    /// The ref that all replicas race for to claim a task.
    pub fn claim_ref(&self, task: TaskId) -> String {
        self.shared_or(format!("refs/td/claims/{task}"))
    }

    /// Where the member list is. It is named so that one fetch brings it with the batches.
    pub fn access_ref(&self) -> String {
        self.branch
            .as_ref()
            .map_or("refs/td/replicas/access".into(), |branch| {
                format!("refs/heads/{branch}-access")
            })
    }

    /// git with no terminal, so that neither it nor ssh can ask for anything.
    fn quiet_git(&self, args: &[&str]) -> Git {
        let mut git = self.repo.git(args);
        // A remote's relative path leads nowhere from a worktree inside the main one.
        let is_inside = |main: &&Path| {
            self.repo
                .worktree
                .as_ref()
                .is_some_and(|own| own.starts_with(main))
        };
        if let Some(main) = self.repo.main_worktree().filter(is_inside) {
            git.command.current_dir(main);
        }
        git.command
            .env("GCM_INTERACTIVE", "never")
            .env("SSH_ASKPASS_REQUIRE", "never")
            .env("LC_ALL", "C");
        git.detached()
    }

    fn failed(&self, verb: &str, said: &[u8]) -> anyhow::Error {
        let said = String::from_utf8_lossy(said);
        let is_read_only =
            said.contains("Read-only file system") || said.contains("unable to create");
        let hint = if said.contains(".lock") && said.contains("File exists") {
            "a killed git has left that lock file; remove it, then sync again".into()
        } else if is_read_only {
            "sync needs to write to .git; run it outside the agent's sandbox".into()
        } else if verb == "push" && self.branch.is_none() && is_denial(&said) {
            format!("check that you may push to {}; {BRANCH_HINT}", self.name)
        } else {
            format!(
                "check that `git {verb} {}` works without asking for anything, then sync again",
                shell::word(&self.name)
            )
        };
        let by = if self.source == self.name {
            ""
        } else {
            " by its push URL"
        };
        let reason = if is_denial(&said) {
            Reason::RemoteDenied
        } else {
            Reason::GitFailed
        };
        refuse(
            reason,
            format!("cannot {verb} with {}{by}: {}", self.name, said.trim()),
            hint,
        )
    }

    /// The replicas' refs, and apart from them the member list's.
    pub fn fetch_replicas(&self) -> Result<(Tips, Option<String>)> {
        let mut tips = self.fetch(&self.shared_or("refs/td/replicas/".into()))?;
        let members = tips.remove(&self.access_ref());
        tips.retain(|name, _| self.branch.is_none() || *name == self.shared_or(String::new()));
        Ok((tips, members))
    }

    /// On a branch there are none, since the bids are among the batches.
    pub fn fetch_claims(&self) -> Result<Tips> {
        if self.branch.is_some() {
            Ok(Tips::new())
        } else {
            self.fetch("refs/td/claims/")
        }
    }

    /// Mirrors the remote's refs that begin so under `refs/td/remotes/`. A pattern makes a missing ref no error.
    pub fn fetch(&self, beginning: &str) -> Result<Tips> {
        let mirror = format!(
            "refs/td/remotes/{}/",
            &ids::derived(&self.key()).simple().to_string()[..12]
        );
        let local = beginning.replacen("refs/", &mirror, 1);
        let refspec = format!("+{beginning}*:{local}*");
        for attempt in 0.. {
            let output = self.fetch_with(&self.source, &["--prune", "--refmap="], &[&refspec])?;
            if output.status.success() {
                break;
            }
            if attempt == 3 || !String::from_utf8_lossy(&output.stderr).contains("lock") {
                return Err(self.failed("fetch", &output.stderr));
            }
            // Another sync holds a ref for a moment. A lock that outlasts the wait was left by a killed one.
            std::thread::sleep(Duration::from_millis(400));
            if attempt == 2 {
                remove_locks(&self.repo.common_dir.join(&mirror));
            }
        }
        let listing = self
            .repo
            .git([
                "for-each-ref",
                "--format=%(objecttype) %(objectname) %(refname)",
                &mirror,
            ])
            .text()?;
        let tips = listing
            .lines()
            .filter_map(|line| line.strip_prefix("commit ")?.split_once(' '))
            .filter(|(_, name)| name.starts_with(&local));
        Ok(tips
            .map(|(commit, name)| (name.replacen(&mirror, "refs/", 1), commit.into()))
            .collect())
    }

    fn fetch_with(
        &self,
        from: &str,
        options: &[&str],
        wanted: &[&str],
    ) -> Result<std::process::Output> {
        let plain = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ];
        self.quiet_git(&[&plain[..], options, &["--", from], wanted].concat())
            .output()
    }

    /// Asks for commits by id, as most hosts allow. It moves no ref, and a refusal is no error.
    pub fn fetch_commits(&self, commits: &[&str]) {
        let wanted: Vec<_> = commits
            .iter()
            .copied()
            .filter(|commit| is_commit_id(commit))
            .collect();
        let fetches = |from: &str| {
            self.fetch_with(from, &["--refmap="], &wanted)
                .is_ok_and(|ran| ran.status.success())
        };
        if !wanted.is_empty() && !fetches(&self.source) && self.source != self.name {
            fetches(&self.name);
        }
    }

    /// Moves `target` forward to `commit`. False when someone else moved it first.
    /// The user's pre-push hook is for code, and is not run.
    pub fn push(&self, commit: &str, target: &str) -> Result<bool> {
        self.push_with(&[], &[format!("{commit}:{target}")], target)
    }

    /// Puts `commit` at `target` and deletes the other `tips`, all or nothing. False when any of them has moved.
    pub fn replace(&self, tips: &Tips, commit: &str, target: &str) -> Result<bool> {
        let leases = tips
            .iter()
            .map(|(name, tip)| format!("--force-with-lease={name}:{tip}"));
        let deletions = tips
            .keys()
            .filter(|name| *name != target)
            .map(|name| format!(":{name}"));
        let refspecs: Vec<_> = deletions.chain([format!("{commit}:{target}")]).collect();
        self.push_with(
            &leases.chain(["--atomic".into()]).collect::<Vec<_>>(),
            &refspecs,
            target,
        )
    }

    fn push_with(&self, options: &[String], refspecs: &[String], target: &str) -> Result<bool> {
        let mut said = String::new();
        for _ in 0..LOCK_ATTEMPTS {
            let plain = [
                "push",
                "--porcelain",
                "--no-verify",
                "--no-signed",
                "--no-follow-tags",
                "--no-recurse-submodules",
            ];
            let mut git = self.quiet_git(&plain);
            git.command
                .args(options)
                .args(["--", &self.name])
                .args(refspecs);
            let output = git.output()?;
            if output.status.success() {
                return Ok(true);
            }
            said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
            let says_any = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
            if says_any(&[
                "[rejected]",
                "already exists",
                "incorrect old value",
                "but expected",
            ]) {
                return Ok(false);
            }
            // A host may say no more of a lost race than this. The next push then finds that the ref has moved.
            if !says_any(&["cannot lock ref", "failed to update ref", "failed to lock"])
                || is_denial(&said)
            {
                break;
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        if said.contains("[remote rejected]") && !said.contains(".lock") && self.branch.is_none() {
            let message = format!("{} refused {target}: {}", self.name, said.trim());
            return Err(refuse(Reason::GitFailed, message, BRANCH_HINT));
        }
        Err(self.failed("push", said.as_bytes()))
    }
}

fn is_plain_branch(branch: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric) && !part.ends_with(".lock") && !part.contains("..")
    };
    branch.split('/').all(is_plain)
        && branch
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./".contains(c))
}

/// Whether git failed for lack of rights, by what it and the common hosts say.
fn is_denial(said: &str) -> bool {
    let said = said.to_lowercase();
    let signs = [
        "denied",
        "permission",
        "error: 403",
        "not allowed to push",
        "read only",
        "read-only access",
        "write access",
    ];
    signs.iter().any(|sign| said.contains(sign))
}

fn remove_locks(folder: &std::path::Path) {
    for path in std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        if path
            .extension()
            .is_some_and(|extension| extension == "lock")
        {
            let _ = std::fs::remove_file(path);
        } else {
            remove_locks(&path);
        }
    }
}
