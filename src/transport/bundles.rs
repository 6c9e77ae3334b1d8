//! The unpushed commits that travel with a checkpoint, as git bundles.

use std::io::Write;

use anyhow::Result;

use super::remote::Remote;

impl Remote<'_> {
    /// The messages and added lines of the commits that `bundle` would hold.
    pub fn unpushed_text(&self, commit: &str) -> Result<Vec<u8>> {
        let known = format!("--remotes={}", self.name);
        let commits = self
            .repo
            .git(["rev-list", commit, "--not", &known])
            .bytes()?;
        let args =
            "diff-tree --stdin --root -r --cc --text --patch --unified=0 --always --format=%B";
        let log = self.repo.git(args.split(' ')).input(commits).bytes()?;
        let mut text = Vec::new();
        let mut in_hunk = false;
        for line in log.split_inclusive(|byte| *byte == b'\n') {
            in_hunk = line.starts_with(b"@@") || (in_hunk && b"+- \\".contains(&line[0]));
            match line {
                [b'-', ..] if in_hunk => {}
                [b'+', added @ ..] if in_hunk => text.extend(added),
                _ => text.extend(line),
            }
        }
        Ok(text)
    }

    /// A bundle of the commits up to `commit` that the remote is not known to have; `None` when it has them all.
    pub fn bundle(&self, commit: &str) -> Result<Option<Vec<u8>>> {
        let known = format!("--remotes={}", self.name);
        let name = keeper(commit);
        if self
            .repo
            .git(["rev-list", "--max-count=1", commit, "--not", &known])
            .text()?
            .is_empty()
        {
            return Ok(None);
        }
        self.repo.git(["update-ref", &name, commit]).bytes()?;
        self.repo
            .git(["bundle", "create", "--quiet", "-", &name, "--not", &known])
            .bytes()
            .map(Some)
    }

    /// Adds a bundle's commits to the repository, with a ref that keeps them.
    pub fn unbundle(&self, commit: &str, bundle: &[u8]) -> Result<()> {
        if !self.repo.holds(commit)? {
            // Each line of the heading that begins with `-` names a commit that the bundle builds on.
            let heading = bundle
                .split(|byte| *byte == b'\n')
                .take_while(|line| !line.is_empty());
            let needed = heading.filter_map(|line| {
                str::from_utf8(
                    line.strip_prefix(b"-")?
                        .split(|byte| *byte == b' ')
                        .next()?,
                )
                .ok()
            });
            let mut missing = Vec::new();
            for base in needed {
                if !self.repo.holds(base)? {
                    missing.push(base);
                }
            }
            self.fetch_commits(&missing);
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(bundle)?;
            self.repo
                .git([
                    "bundle".as_ref(),
                    "unbundle".as_ref(),
                    file.path().as_os_str(),
                ])
                .bytes()?;
            // A ref to an incomplete history would break `git gc`.
            self.repo
                .git(["rev-list", "--objects", "--quiet", commit, "--not", "--all"])
                .bytes()?;
        }
        self.repo
            .git([
                "update-ref",
                &keeper(commit),
                &format!("{commit}^{{commit}}"),
            ])
            .bytes()
            .map(drop)
    }
}

/// The ref that keeps a commit from `git gc`.
fn keeper(commit: &str) -> String {
    format!("refs/td/commits/{commit}")
}
