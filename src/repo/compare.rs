//! Merging and comparing content with git, in temporary folders.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::Repo;

impl Repo {
    /// Merges text three ways, and says whether that left no conflict. `None` for binary content.
    pub fn merge_text(&self, here: &[u8], base: &[u8], saved: &[u8]) -> Result<Option<(Vec<u8>, bool)>> {
        if [here, base, saved].iter().any(|text| text.contains(&0)) {
            return Ok(None);
        }
        // The sides may have been checked out with different line endings, which is no edit.
        let lines = |text| <[u8]>::split_inclusive(text, |byte| *byte == b'\n');
        let is_crlf = |text| {
            <[u8]>::contains(text, &b'\n')
                && lines(text).all(|line| line.ends_with(b"\r\n") || !line.ends_with(b"\n"))
        };
        let reend = |text: &[u8], old: &[u8], new: &[u8]| -> Vec<u8> {
            let lines = text.split_inclusive(|byte| *byte == b'\n');
            lines
                .flat_map(|line| line.strip_suffix(old).map_or(line.to_vec(), |bare| [bare, new].concat()))
                .collect()
        };
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut git = self.git(["merge-file", "-p", "-L", "HEAD", "-L", "base", "-L", "checkpoint"]);
        for (name, text) in [("here", here), ("base", base), ("saved", saved)] {
            let path = folder.path().join(name);
            fs::write(&path, if is_crlf(text) { reend(text, b"\r\n", b"\n") } else { text.to_vec() })?;
            git.command.arg(path);
        }
        let output = git.output()?;
        let Some(conflicts @ 0..=127) = output.status.code() else { return Ok(None) };
        let merged = if is_crlf(here) { reend(&output.stdout, b"\n", b"\r\n") } else { output.stdout };
        Ok(Some((merged, conflicts == 0)))
    }

    /// The patch from `folder/a` to `folder/b`.
    pub fn patch_within(&self, folder: &Path) -> Result<Vec<u8>> {
        let args = "-c core.autocrlf=false diff --no-index --no-prefix --no-color --no-ext-diff \
                    --no-textconv --no-renames --binary a b";
        let mut git = self.git(args.split(' '));
        git.command.current_dir(folder);
        let output = git.output()?;
        let failed =
            !output.status.success() && (output.status.code() != Some(1) || output.stdout.is_empty());
        anyhow::ensure!(!failed, "git diff failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }
}
