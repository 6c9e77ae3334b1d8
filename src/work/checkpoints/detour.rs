//! A worktree that has switched branches. That discards nothing: the work's commits stay on their own branch.

use anyhow::Result;

use super::look::Look;
use super::repo;
use crate::engine::App;
use crate::model::carrier::Carrier;

#[derive(PartialEq)]
pub enum Whereabouts {
    /// On the work's branch, or on another that the work has simply moved to.
    Home,
    /// Back on the work's branch, after working on another.
    Returned,
    /// On another branch, where nothing has been done.
    Looking,
    /// On another branch, where something has.
    Working,
    /// On another branch, after a commit on the work's that no look has seen.
    LeftUnseen { branch: String, tip: String },
}

/// `is_deliberate`: someone has asked for the save, and so says that what is here is the task's work.
pub fn whereabouts(
    app: &App,
    carrier: &Carrier,
    look: &Look,
    is_deliberate: bool,
) -> Result<Whereabouts> {
    let repo = repo(app)?;
    let now = &look.state;
    let seen = carrier.seen.as_ref();
    if carrier
        .home
        .as_ref()
        .is_some_and(|home| home.seen.branch == now.branch)
    {
        return Ok(Whereabouts::Returned);
    }
    let (branch, last_seen) = seen.map_or((&carrier.branch, &carrier.began), |seen| {
        (&seen.branch, &seen.commit)
    });
    if *branch == now.branch || now.operation.is_some() || now.commit.is_empty() {
        return Ok(Whereabouts::Home);
    }
    let tip = if branch.is_empty() {
        last_seen.clone()
    } else {
        format!("refs/heads/{branch}")
    };
    let Some(tip) = repo.commit_named(&tip)? else {
        return Ok(Whereabouts::Home);
    };

    let trunk = repo.trunk()?;
    let has_more = |commit: &str, than: &str, mut landed: Vec<String>| {
        landed.push(than.into());
        repo.log(commit, &landed, "%h")
            .map(|commits| !commits.is_empty())
    };
    let landed = if trunk.published().is_some() {
        trunk.tips_for(branch)
    } else {
        trunk.tips()
    };
    let has_committed = repo
        .moves_since(&tip)?
        .is_some_and(|moves| !moves.committed.is_empty());
    let has_worked = has_committed || look.changed_files().next().is_some();
    let has_left_commits_behind = has_more(&tip, &now.commit, landed)?;
    if has_left_commits_behind {
        if tip != *last_seen {
            return Ok(Whereabouts::LeftUnseen {
                branch: branch.clone(),
                tip,
            });
        }
        return Ok(if has_worked {
            Whereabouts::Working
        } else {
            Whereabouts::Looking
        });
    }
    let has_foreign_commits = has_more(&now.commit, &tip, trunk.tips())?;
    let begins_here = has_worked || (is_deliberate && seen.is_none_or(|seen| !seen.has_work()));
    Ok(if has_foreign_commits && !begins_here {
        Whereabouts::Looking
    } else {
        Whereabouts::Home
    })
}
