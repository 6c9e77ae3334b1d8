//! Comparing content with git, in temporary folders.

use std::path::Path;

use anyhow::Result;

use super::Repo;

impl Repo {
    /// The patch from `folder/a` to `folder/b`.
    pub fn patch_within(&self, folder: &Path) -> Result<Vec<u8>> {
        let args = "-c core.autocrlf=false diff --no-index --no-prefix --no-color --no-ext-diff \
                    --no-textconv --no-renames --binary a b";
        let mut git = self.git(args.split(' '));
        git.command.current_dir(folder);
        let output = git.output()?;
        let failed = !output.status.success()
            && (output.status.code() != Some(1) || output.stdout.is_empty());
        anyhow::ensure!(
            !failed,
            "git diff failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }
}
