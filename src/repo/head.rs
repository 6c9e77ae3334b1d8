//! The branch and commit that a worktree is on.

use std::fs;

use super::Repo;

/// Either is empty when there is none: detached, or before the first commit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    pub branch: String,
    pub commit: String,
}

impl Repo {
    pub fn head(&self) -> Head {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        match head.trim().strip_prefix("ref: ") {
            None => Head {
                branch: String::new(),
                commit: head.trim().into(),
            },
            // What HEAD says when the refs are in a reftable, which only git reads.
            Some("refs/heads/.invalid") => {
                // Git fails before the first commit, when the answer is empty.
                let ask = |args: &[&str]| self.git(args).text().unwrap_or_default();
                Head {
                    branch: ask(&["branch", "--show-current"]),
                    commit: ask(&["rev-parse", "-q", "--verify", "HEAD"]),
                }
            }
            Some(name) => Head {
                branch: name.strip_prefix("refs/heads/").unwrap_or(name).into(),
                commit: self.resolve_ref(name, 5).unwrap_or_default(),
            },
        }
    }

    /// As `head`, where that takes no git. Otherwise it is empty.
    pub fn head_in_files(&self) -> Head {
        if self.has_reftable() {
            return Head::default();
        }
        self.head()
    }

    pub(super) fn resolve_ref(&self, name: &str, hops: u8) -> Option<String> {
        if let Ok(loose) = fs::read_to_string(self.common_dir.join(name)) {
            return match loose.trim().strip_prefix("ref: ") {
                Some(other) => self.resolve_ref(other, hops.checked_sub(1)?),
                None => Some(loose.trim().into()),
            };
        }
        let packed = fs::read(self.common_dir.join("packed-refs")).ok()?;
        let packed = String::from_utf8_lossy(&packed);
        let line = &packed[..packed.find(&format!(" {name}\n"))?];
        line.rsplit('\n').next().map(String::from)
    }
}
