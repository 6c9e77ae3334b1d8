//! Issues and pull requests on GitHub.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::model::ids::TaskId;
use crate::work::github::{issues, pull_request};

pub use crate::work::github::comment::Posting;
pub use crate::work::github::issues::Followed;
pub use crate::work::github::pull_request::OnPullRequest;

#[derive(Serialize, JsonSchema)]
pub struct Rehearsable<T> {
    action: &'static str,
    pub dry_run: bool,
    #[serde(flatten)]
    pub outcome: T,
}

#[derive(Deserialize, JsonSchema)]
pub struct AdoptIssue {
    pub number: u64,
    #[serde(default)]
    pub dry_run: bool,
}

impl Operation for AdoptIssue {
    type Response = Rehearsable<Followed>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        Ok(Rehearsable {
            action: "adopted",
            dry_run: self.dry_run,
            outcome: issues::adopt(call.app, self.number, self.dry_run)?,
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SyncIssues {
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SyncedIssues {
    pub issues: Vec<Followed>,
}

impl Operation for SyncIssues {
    type Response = Rehearsable<SyncedIssues>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let issues = issues::sync(call.app, self.dry_run)?;
        Ok(Rehearsable {
            action: "synced",
            dry_run: self.dry_run,
            outcome: SyncedIssues { issues },
        })
    }
}

/// The text is a view's.
pub struct PostOnPullRequest {
    pub task: TaskId,
    pub text: String,
    pub dry_run: bool,
}

impl Operation for PostOnPullRequest {
    type Response = Rehearsable<OnPullRequest>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let outcome = pull_request::post(call.app, self.task, &self.text, self.dry_run)?;
        Ok(Rehearsable {
            action: "posted",
            dry_run: self.dry_run,
            outcome,
        })
    }
}
