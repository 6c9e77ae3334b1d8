//! A task's text on the pull request of the current branch.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::comment::{self, Posting, Wanted};
use super::status;
use crate::engine::App;
use crate::model::error::{invalid, not_found};
use crate::model::ids::TaskId;
use crate::model::time::Time;
use crate::transport::destination::Remotes;
use crate::transport::github::{Github, encoded};

#[derive(Serialize, JsonSchema)]
pub struct OnPullRequest {
    pub id: String,
    pub number: u64,
    pub url: String,
    pub comment: Posting,
    /// With `--dry-run`, the comment that would be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u64,
    html_url: String,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    #[serde(rename = "ref")]
    branch: String,
}

pub fn post(app: &App, task: TaskId, text: &str, dry_run: bool) -> Result<OnPullRequest> {
    let github = Github::of(app.root());
    let (id, as_of) = app.read(|r| {
        let mut as_of = Time::default();
        for below in r.store.subtree(task)? {
            as_of = as_of.max(status::as_of(r, below, |entry| !entry.is_automatic())?);
        }
        Ok((r.name(task), as_of))
    })?;
    let found = of_this_branch(app, &github)?;
    let _turn = comment::take_turn(app);
    let wanted = Wanted {
        number: found.number,
        name: &format!("pr:{task}"),
        as_of,
        text,
    };
    let comment = wanted.put(&github, &comment::all(&github, found.number)?, dry_run)?;
    Ok(OnPullRequest {
        id,
        number: found.number,
        url: found.html_url,
        comment,
        text: (dry_run && matches!(comment, Posting::Posted | Posting::Updated))
            .then(|| text.into()),
    })
}

/// The owner is part of the question, since any fork may have a branch of this name.
fn of_this_branch(app: &App, github: &Github) -> Result<PullRequest> {
    let branch = &app.head().branch;
    let Some(repo) = app.worktree().filter(|_| !branch.is_empty()) else {
        return Err(invalid(
            "no branch is checked out here",
            "switch to the branch of the pull request",
        ));
    };
    let owner = Remotes::of(repo)?
        .owner_for(branch)
        .map_or("{owner}".into(), encoded);
    let query = format!("state=open&head={owner}{}&", encoded(&format!(":{branch}")));
    let open: Vec<PullRequest> = github.list("pulls", &query)?;
    open.into_iter()
        .find(|found| found.head.branch == *branch)
        .ok_or_else(|| {
            not_found(
                format!("the branch {branch} has no open pull request"),
                "push it, and open one with `gh pr create`",
            )
        })
}
