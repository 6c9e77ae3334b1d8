//! Where a task's code is, in JSON.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::Reader;
use crate::model::landing::Verdict;
use crate::model::task::Task;
use crate::work::code::{self, Code, landed};

/// Of a task and those under it.
#[derive(Default, Serialize, JsonSchema)]
pub struct CodeData {
    /// Oldest first.
    pub commits: Vec<CommitData>,
    /// Those that it changes, committed or not.
    pub files: Vec<String>,
    /// It has code, and the default branch has all of it.
    pub landed: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Commit")]
pub struct CommitData {
    pub sha: String,
    /// Empty when git no longer has the commit.
    pub subject: String,
}

impl CodeData {
    /// The rest of a task's context is worth having even when git fails.
    pub(in crate::api) fn or_nothing(r: &Reader, task: &Task) -> CodeData {
        let survey = || {
            let tree = code::tree_of(r, task)?;
            let codes = code::of(r, &tree)?;
            CodeData::of(r, &tree, &codes, &landed::judge(r, &codes)?)
        };
        survey().unwrap_or_else(|error| {
            r.app.notice(format!(
                "`commits`, `files` and `landed` are not known: {error}"
            ));
            CodeData::default()
        })
    }

    pub(in crate::api) fn of(
        r: &Reader,
        tree: &[Task],
        codes: &[Code],
        verdicts: &[Verdict],
    ) -> Result<CodeData> {
        let Some(repo) = &r.app.repo else {
            return Ok(CodeData::default());
        };
        let mut seen = BTreeSet::new();
        let all = codes.iter().flat_map(|code| &code.footprint.commits);
        let mut commits: Vec<_> = all.filter(|commit| seen.insert(&commit.sha)).collect();
        if codes.len() > 1 {
            commits.sort_by_key(|commit| commit.origin.authored);
        }
        let logged = repo.commits_named(commits.iter().map(|commit| commit.sha.as_str()))?;
        let commits = commits.iter().map(|commit| CommitData {
            sha: commit.sha.clone(),
            subject: logged
                .get(&commit.sha)
                .map_or("", |logged| logged.subject())
                .into(),
        });
        let files: BTreeSet<_> = codes
            .iter()
            .flat_map(|code| code.footprint.paths())
            .collect();
        Ok(CodeData {
            commits: commits.collect(),
            files: files.iter().map(ToString::to_string).collect(),
            landed: landed::is_whole(tree, codes, verdicts),
        })
    }
}
