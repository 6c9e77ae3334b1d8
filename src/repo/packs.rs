//! Commits as git packs, which the store can keep after their branch is gone.

use anyhow::Result;

use super::Repo;

/// Some commits and their ancestors, less the ancestors of others.
pub struct Range<'a> {
    pub tips: &'a [String],
    pub without: &'a [String],
}

impl Range<'_> {
    fn lines(&self) -> String {
        let left_out = self.without.iter().map(|commit| format!("^{commit}\n"));
        self.tips
            .iter()
            .map(|commit| format!("{commit}\n"))
            .chain(left_out)
            .collect()
    }
}

impl Repo {
    pub fn count(&self, range: &Range) -> Result<usize> {
        let git = self.git(["rev-list", "--count", "--ignore-missing", "--stdin"]);
        Ok(git.input(range.lines()).text()?.parse()?)
    }

    /// `None` when it would take more than `most_bytes`.
    pub fn pack(&self, range: &Range, most_bytes: u64) -> Result<Option<Vec<u8>>> {
        let usage = self
            .git(["rev-list", "--objects", "--disk-usage", "--stdin"])
            .input(range.lines());
        if usage.text()?.parse::<u64>()? > most_bytes {
            return Ok(None);
        }
        let pack = self
            .git(["pack-objects", "--revs", "--stdout", "--quiet"])
            .input(range.lines())
            .bytes()?;
        Ok((pack.len() as u64 <= most_bytes).then_some(pack))
    }

    /// Adds a pack's objects, and no ref.
    pub fn unpack(&self, pack: &[u8]) -> Result<()> {
        self.git(["unpack-objects", "-q"])
            .input(pack)
            .bytes()
            .map(drop)
    }

    /// Whether the commit is here with all its history and files.
    pub fn holds_whole(&self, commit: &str) -> Result<bool> {
        let commit = format!("{commit}^{{commit}}");
        let mut git = self.git([
            "rev-list",
            "--objects",
            "--quiet",
            &commit,
            "--not",
            "--all",
        ]);
        Ok(git.output()?.status.success())
    }
}
