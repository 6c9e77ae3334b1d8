//! The default branch, which work starts from and lands on.

use std::fs;

use anyhow::Result;

use super::Repo;
use super::status::is_commit_id;

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

#[derive(Debug, Default)]
pub struct Trunk {
    /// Empty when the repository has no branch that could be it.
    pub name: String,
    local: Option<String>,
    published: Option<String>,
}

impl Trunk {
    pub fn is(&self, branch: &str) -> bool {
        !branch.is_empty() && branch == self.name
    }

    /// The commits that have landed, as work on `branch` sees it. Work on the default branch lands when
    /// pushed.
    pub fn tips_for(&self, branch: &str) -> Vec<String> {
        let local = if self.is(branch) {
            None
        } else {
            self.local.clone()
        };
        local.into_iter().chain(self.published.clone()).collect()
    }

    pub fn tips(&self) -> Vec<String> {
        self.tips_for("")
    }

    pub fn published(&self) -> Option<&str> {
        self.published.as_deref()
    }
}

impl Repo {
    /// The branch that a remote's HEAD names, else the first usual name, else `init.defaultBranch`.
    pub fn trunk(&self) -> Result<Trunk> {
        if let Some(trunk) = self.usual_trunk()? {
            return Ok(trunk);
        }
        Ok(self
            .trunk_named(&self.setting("init.defaultBranch")?, "origin")?
            .unwrap_or_default())
    }

    /// As `trunk`, where that takes no git.
    pub fn trunk_in_files(&self) -> Option<Trunk> {
        if self.has_reftable() {
            return None;
        }
        self.usual_trunk().ok().flatten()
    }

    fn usual_trunk(&self) -> Result<Option<Trunk>> {
        if let Some((remote, name)) = self
            .remote_head()?
            .as_ref()
            .and_then(|name| name.split_once('/'))
        {
            return Ok(Some(self.trunk_named(name, remote)?.unwrap_or_default()));
        }
        for name in USUAL_NAMES {
            if let Some(trunk) = self.trunk_named(name, "origin")? {
                return Ok(Some(trunk));
            }
        }
        Ok(None)
    }

    /// Such as `origin/main`. Origin's comes before any other remote's.
    fn remote_head(&self) -> Result<Option<String>> {
        let targets = if self.has_reftable() {
            self.git([
                "for-each-ref",
                "--format=ref: %(symref)",
                "refs/remotes/*/HEAD",
            ])
            .text()?
        } else {
            let remotes = fs::read_dir(self.common_dir.join("refs/remotes"))
                .into_iter()
                .flatten()
                .flatten();
            remotes
                .filter_map(|remote| fs::read_to_string(remote.path().join("HEAD")).ok())
                .collect()
        };
        let names = targets
            .lines()
            .filter_map(|line| line.strip_prefix("ref: refs/remotes/"));
        Ok(names
            .min_by_key(|name| (!name.starts_with("origin/"), *name))
            .map(String::from))
    }

    fn trunk_named(&self, name: &str, remote: &str) -> Result<Option<Trunk>> {
        let tip = |name: String| {
            if self.has_reftable() {
                self.commit_named(&name)
            } else {
                Ok(self.resolve_ref(&name, 5))
            }
        };
        let local = tip(format!("refs/heads/{name}"))?;
        let published = tip(format!("refs/remotes/{remote}/{name}"))?;
        Ok((local.is_some() || published.is_some()).then(|| Trunk {
            name: name.into(),
            local,
            published,
        }))
    }

    /// Only git can read such refs.
    pub(super) fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    pub fn has_branch(&self, name: &str) -> bool {
        !name.is_empty()
            && self
                .commit_named(&format!("refs/heads/{name}"))
                .is_ok_and(|tip| tip.is_some())
    }

    /// The branches that have a commit, the local ones first. There are none when git lacks it.
    pub fn branches_with(&self, commit: &str) -> Result<Vec<String>> {
        if !is_commit_id(commit) {
            return Ok(Vec::new());
        }
        let args = [
            "for-each-ref",
            "--format=%(refname:lstrip=2)",
            "--contains",
            commit,
            "refs/heads",
            "refs/remotes",
        ];
        let listing = self.git(args).output()?.stdout;
        let names = String::from_utf8_lossy(&listing);
        Ok(names
            .lines()
            .filter(|name| !name.ends_with("/HEAD"))
            .map(String::from)
            .collect())
    }

    /// One of git's settings; empty when it is not set.
    pub fn setting(&self, key: &str) -> Result<String> {
        self.git(["config", "--default=", "--get", key]).text()
    }
}
