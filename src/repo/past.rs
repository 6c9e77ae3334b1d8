//! The texts that a file has had in commits.

use super::Repo;

/// Each version costs a process, and documents are rendered anew far more often than this.
const MOST: &str = "--max-count=20";

pub struct Version {
    pub text: String,
    /// Whether `git revert` made it, going by the commit's subject.
    pub is_revert: bool,
}

impl Repo {
    /// `None` when git fails, as it does when the commit has no such file.
    pub fn text_at(&self, commit: &str, path: &str) -> Option<String> {
        let bytes = self
            .git(["cat-file", "blob", &format!("{commit}:{path}")])
            .bytes()
            .ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }

    /// Whether git has an object with the working file's content. If git fails, that is not known, and so no.
    pub fn has_seen(&self, path: &str) -> bool {
        self.git(["hash-object", "--", path])
            .text()
            .and_then(|object| self.holds(&object))
            .unwrap_or(false)
    }

    /// The latest versions of a file, from HEAD's back to the commit `since`, unless that is empty.
    /// Each is read only when asked for. There are none when git fails, as it does before the first commit.
    pub fn past_of<'a>(
        &'a self,
        path: &'a str,
        since: &str,
    ) -> impl Iterator<Item = Version> + use<'a> {
        let range = if since.is_empty() {
            "HEAD".into()
        } else {
            format!("{since}..HEAD")
        };
        let listing = self
            .git(["rev-list", MOST, "--format=oneline", &range, "--", path])
            .text();
        let commits: Vec<_> = listing
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect();
        commits.into_iter().filter_map(move |line| {
            let (commit, subject) = line.split_once(' ').unwrap_or((&line, ""));
            Some(Version {
                text: self.text_at(commit, path)?,
                is_revert: subject.starts_with("Revert "),
            })
        })
    }
}
