//! The default branch, which work starts from and lands on.

use anyhow::Result;

use super::Repo;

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

    /// The commits that have landed, as work on `branch` sees it. Work on the default branch lands when pushed.
    pub fn tips_for(&self, branch: &str) -> Vec<String> {
        let local = if self.is(branch) { None } else { self.local.clone() };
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
        let heads = self.git(["for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD"]).text()?;
        let mut named: Vec<_> = heads.lines().filter_map(|name| name.strip_prefix("refs/remotes/")).collect();
        named.sort_by_key(|name| !name.starts_with("origin/"));
        if let Some((remote, name)) = named.first().and_then(|name| name.split_once('/')) {
            return Ok(self.trunk_among(&[name], remote)?.unwrap_or_default());
        }
        if let Some(trunk) = self.trunk_among(&USUAL_NAMES, "origin")? {
            return Ok(trunk);
        }
        let configured = self.setting("init.defaultBranch")?;
        Ok(self.trunk_among(&[&configured], "origin")?.unwrap_or_default())
    }

    fn trunk_among(&self, names: &[&str], remote: &str) -> Result<Option<Trunk>> {
        let refs = |name: &str| [format!("refs/heads/{name}"), format!("refs/remotes/{remote}/{name}")];
        let mut git = self.git(["for-each-ref", "--format=%(refname) %(objectname)"]);
        git.command.args(names.iter().flat_map(|name| refs(name)));
        let listing = git.text()?;
        let tip = |wanted: String| {
            let mut found = listing.lines().filter_map(|line| line.split_once(' '));
            found.find(|(name, _)| *name == wanted).map(|(_, commit)| commit.to_owned())
        };
        let mut trunks = names.iter().map(|name| {
            let [local, published] = refs(name).map(tip);
            Trunk { name: (*name).into(), local, published }
        });
        Ok(trunks.find(|trunk| trunk.local.is_some() || trunk.published.is_some()))
    }

    /// One of git's settings; empty when it is not set.
    pub fn setting(&self, key: &str) -> Result<String> {
        self.git(["config", "--default=", "--get", key]).text()
    }
}
