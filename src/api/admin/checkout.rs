//! What setting up a harness needs to know from git.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Call, Operation};

/// Whether git tracks a path of this worktree.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IsTracked {
    pub path: String,
}

impl Operation for IsTracked {
    type Response = bool;

    fn run(self, call: &Call) -> Result<bool> {
        let Some(repo) = &call.app.repo else {
            return Ok(false);
        };
        Ok(repo
            .git(["ls-files", "--error-unmatch", &self.path])
            .output()?
            .status
            .success())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWorktrees {}

impl Operation for ListWorktrees {
    type Response = Vec<PathBuf>;

    fn run(self, call: &Call) -> Result<Vec<PathBuf>> {
        let Some(repo) = &call.app.repo else {
            return Ok(Vec::new());
        };
        let listing = repo.git(["worktree", "list", "--porcelain"]).text()?;
        Ok(listing
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "))
            .map(PathBuf::from)
            .collect())
    }
}
