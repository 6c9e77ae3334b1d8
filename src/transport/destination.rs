//! Which repository a sync goes to: the one that `git push` would.

use anyhow::Result;

use crate::model::error::{Reason, invalid, refuse};
use crate::repo::Repo;

/// git's settings of remotes and of where branches are pushed, in the order in which it reads them.
pub struct Remotes(Vec<(String, String)>);

impl Remotes {
    pub fn of(repo: &Repo) -> Result<Remotes> {
        let wanted = r"^(remote\.(pushdefault|.*\.(push)?url)|branch\..*\.(push)?remote)$";
        // It exits 1 when there are none.
        let listing = repo
            .git(["config", "--null", "--get-regexp", wanted])
            .output()?
            .stdout;
        let listing = String::from_utf8_lossy(&listing);
        let settings = listing
            .split('\0')
            .filter_map(|setting| setting.split_once('\n'));
        Ok(Remotes(
            settings
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        ))
    }

    fn all(&self, wanted: &str) -> Vec<&str> {
        self.0
            .iter()
            .filter(|(key, _)| key == wanted)
            .map(|(_, value)| value.as_str())
            .collect()
    }

    /// `.` is this repository itself.
    fn last(&self, key: &str) -> Option<&str> {
        self.all(key)
            .pop()
            .filter(|name| !name.is_empty() && *name != ".")
    }

    fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self
            .0
            .iter()
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
            .collect();
        names.dedup();
        names
    }

    /// `setting` is `sync.remote`. It comes with any clone, so it can only name a remote that the user has added.
    pub fn for_sync(&self, setting: &str, branch: &str) -> Result<String> {
        let names = self.names();
        if names.contains(&setting) {
            return Ok(setting.into());
        }
        if !setting.is_empty() {
            return Err(refuse(
                Reason::InvalidSetting,
                format!("sync.remote is {setting:?}, and this clone has no such remote"),
                "add it with `git remote add`, or run `td config unset sync.remote`",
            ));
        }
        let chosen = self
            .last(&format!("branch.{branch}.pushremote"))
            .or(self.last("remote.pushdefault"));
        // A branch often follows an upstream that its owner never pushes to.
        let followed = self
            .last(&format!("branch.{branch}.remote"))
            .filter(|name| *name != "upstream");
        let origin = names.iter().copied().find(|name| *name == "origin");
        match (chosen.or(followed).or(origin), &names[..]) {
            (Some(name), _) | (None, &[name]) => Ok(name.into()),
            (None, []) => Err(invalid(
                "this repository has no remote",
                "add one with `git remote add origin URL`",
            )),
            (None, _) => Err(invalid(
                "there are several remotes, and none is origin",
                "name one: `td sync REMOTE`, or `td config set sync.remote REMOTE`",
            )),
        }
    }

    /// The `ann` of `git@github.com:ann/notes.git`, for the remote that the branch is pushed to.
    pub fn owner_for(&self, branch: &str) -> Option<&str> {
        let name = self.for_sync("", branch).ok()?;
        let urls = [
            self.all(&format!("remote.{name}.pushurl")),
            self.all(&format!("remote.{name}.url")),
        ]
        .concat();
        let url = urls
            .into_iter()
            .find(|url| url.contains(':') && !url.starts_with("file:"))?;
        url.trim_end_matches('/').rsplit(['/', ':']).nth(1)
    }

    /// The remote's push URL if that is another repository, and else its name.
    /// A word such as `DISABLED` in its place only forbids pushing.
    pub fn pushed_to(&self, name: &str) -> String {
        let push_urls = self.all(&format!("remote.{name}.pushurl"));
        let fetch_url = self.all(&format!("remote.{name}.url")).into_iter().next();
        let is_elsewhere = |url: &&&str| {
            url.contains(['/', ':']) && fetch_url.is_none_or(|own| !push_urls.contains(&own))
        };
        push_urls
            .first()
            .filter(is_elsewhere)
            .map_or(name, |url| url)
            .into()
    }
}
