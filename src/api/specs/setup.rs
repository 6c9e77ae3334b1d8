//! Connecting the documents to git's hooks and to OpenSpec's own tools.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, NoMore, Operation};
use crate::work::code::trailer;
use crate::work::specs::render::merge;
use crate::work::specs::{commit_hook, openspec_setup};

pub use crate::work::specs::commit_hook::Options as GitOptions;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetUpOpenSpec {
    pub remove: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct OpenSpecSetup {
    action: &'static str,
    pub changed: Vec<String>,
    #[serde(skip)]
    pub is_removal: bool,
}

fn action(remove: bool) -> &'static str {
    if remove { "removed" } else { "installed" }
}

impl Operation for SetUpOpenSpec {
    type Response = OpenSpecSetup;

    fn run(self, call: &Call) -> Result<OpenSpecSetup> {
        Ok(OpenSpecSetup {
            action: action(self.remove),
            changed: openspec_setup::setup(call.app, self.remove)?,
            is_removal: self.remove,
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct SetUpGit(pub GitOptions);

#[derive(Serialize, JsonSchema)]
pub struct GitSetup {
    action: &'static str,
    pub hook: String,
    pub changed: Vec<String>,
    #[serde(skip)]
    pub is_removal: bool,
}

impl Operation for SetUpGit {
    type Response = GitSetup;

    fn run(self, call: &Call) -> Result<GitSetup> {
        let setup = commit_hook::setup(call.app, self.0)?;
        Ok(GitSetup {
            action: action(self.0.remove),
            hook: setup.hook.to_string_lossy().into(),
            changed: setup
                .changed
                .iter()
                .map(|path| path.to_string_lossy().into())
                .collect(),
            is_removal: self.0.remove,
        })
    }
}

/// What git's hooks run. It never fails, since that would stop the commit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StageDocuments {
    pub after_commit: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Staged {
    staged: Vec<String>,
}

impl Operation for StageDocuments {
    type Response = Staged;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<Staged> {
        Ok(Staged {
            staged: commit_hook::run(call.app, self.after_commit),
        })
    }
}

/// What git's commit-msg hook runs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddTrailer {
    pub message_file: PathBuf,
}

impl Operation for AddTrailer {
    type Response = NoMore;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<NoMore> {
        trailer::add(call.app, &self.message_file).map(|()| NoMore {})
    }
}

/// What git runs to merge a document. The result is written over `ours`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeDocument {
    pub base: PathBuf,
    pub ours: PathBuf,
    pub theirs: PathBuf,
    /// From the root of the worktree
    pub path: String,
}

impl Operation for MergeDocument {
    type Response = NoMore;
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<NoMore> {
        let files = [&self.base, &self.ours, &self.theirs].map(PathBuf::as_path);
        merge::run(call.app, files, &self.path).map(|()| NoMore {})
    }
}
