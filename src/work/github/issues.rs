//! Tasks that follow a GitHub issue.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::comment::{self, Posting, Wanted};
use super::status;
use crate::engine::{App, Writer};
use crate::formats::github::{Comment, Issue};
use crate::model::error::{Reason, Refusal, invalid, reason_of, refuse, reword};
use crate::model::task::{IssueLink, Task};
use crate::transport::github::Github;
use crate::work::admin::import;
use crate::work::workflow::{self, closing};

#[derive(Serialize, JsonSchema)]
pub struct Followed {
    pub id: String,
    pub title: String,
    pub number: u64,
    pub url: String,
    /// The task followed no issue before.
    pub new: bool,
    /// How many came in.
    pub comments: usize,
    /// `closed` or `reopened`, if the task followed the issue in that.
    pub moved: Option<&'static str>,
    /// What became of td's comment. Adopting posts none.
    pub comment: Option<Posting>,
    /// With `--dry-run`, the comment that would be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

pub fn adopt(app: &App, number: u64, dry_run: bool) -> Result<Followed> {
    let github = Github::of(app.root());
    let issue: Issue = github.get(&format!("issues/{number}"))?;
    if issue.pull_request.is_some() {
        return Err(invalid(
            format!("#{number} is a pull request"),
            "give the number of an issue; `td github pr` posts on a pull request",
        ));
    }
    let comments = comment::all(&github, number)?;
    let write = |w: &Writer| Ok(follow(w, &issue, &comments, true)?.0);
    if dry_run {
        app.rehearse(write)
    } else {
        app.write(write)
    }
}

/// An issue that fails does not hold up the others, unless they would fail too.
pub fn sync(app: &App, dry_run: bool) -> Result<Vec<Followed>> {
    let mut links = Vec::new();
    for task in app.read(|r| r.store.tasks(r.store.adopted()?))? {
        let link = task
            .items(Task::ISSUE)
            .next()
            .filter(|_| !task.is_deleted());
        links.extend(link.map(|(url, link)| (task.name.clone(), url.to_owned(), link)));
    }
    if links.is_empty() {
        return Ok(Vec::new());
    }
    links.sort_by_key(|(.., link)| link.number);
    let github = Github::of(app.root());
    let _turn = comment::take_turn(app);
    let (mut synced, mut failed) = (Vec::new(), Vec::<(_, anyhow::Error)>::new());
    for (name, url, link) in &links {
        match sync_one(app, &github, url, link, dry_run) {
            Ok(followed) => synced.push(followed),
            Err(error) => {
                let is_repeat = failed
                    .last()
                    .is_some_and(|(_, last)| last.to_string() == error.to_string());
                let is_general = is_repeat || reason_of(&error) == Some(Reason::RateLimited);
                failed.push((name, error));
                if is_general {
                    break;
                }
            }
        }
    }
    let Some((name, last)) = failed.pop() else {
        return Ok(synced);
    };
    let earlier: String = failed
        .iter()
        .map(|(name, error)| format!("{name}: {error}; "))
        .collect();
    Err(reword(last, |refusal| {
        refusal.message = format!(
            "{earlier}{name}: {refusal}; {} of {} issues were synced",
            synced.len(),
            links.len()
        );
    }))
}

fn sync_one(
    app: &App,
    github: &Github,
    url: &str,
    link: &IssueLink,
    dry_run: bool,
) -> Result<Followed> {
    let issue: Issue = github.get(&format!("issues/{}", link.number))?;
    // A link may have come through sync, so it never chooses where td posts.
    if issue.html_url != url && (issue.id.is_none() || issue.id != link.id) {
        return Err(refuse(
            Reason::Conflict,
            format!(
                "it follows {url}, but #{} here is {}",
                link.number, issue.html_url
            ),
            "choose its repository with GH_REPO=OWNER/NAME or `gh repo set-default`",
        ));
    }
    let comments = comment::all(github, issue.number)?;
    let write = |w: &Writer| {
        let (followed, task) = follow(w, &issue, &comments, false)?;
        Ok((followed, status::text(w, &task)?))
    };
    let (mut followed, (text, as_of)) = if dry_run {
        app.rehearse(write)
    } else {
        app.write(write)
    }?;
    let wanted = Wanted {
        number: issue.number,
        name: "status",
        as_of,
        text: &text,
    };
    let posting = wanted.put(github, &comments, dry_run)?;
    followed.comment = Some(posting);
    followed.text =
        (dry_run && matches!(posting, Posting::Posted | Posting::Updated)).then_some(text);
    Ok(followed)
}

fn follow(
    w: &Writer,
    issue: &Issue,
    comments: &[Comment],
    is_adoption: bool,
) -> Result<(Followed, Task)> {
    let theirs: Vec<_> = comments.iter().filter(|comment| !comment.is_tds).collect();
    let (id, added) = import::one_task(
        w,
        issue.item(&theirs, is_adoption && issue.given_up().is_none())?,
    )?;
    let task = w.load(id)?;
    if task.is_deleted() {
        let name = &task.name;
        return Err(refuse(
            Reason::Deleted,
            format!("#{} is {name}, which is deleted", issue.number),
            format!("run `td restore {name}`"),
        ));
    }
    let known = task.items(Task::ISSUE).next();
    let mut link = known
        .as_ref()
        .map(|(_, link)| link.clone())
        .unwrap_or(IssueLink {
            number: issue.number,
            id: issue.id,
            was_closed: false,
        });
    let mut moved = None;
    if link.was_closed != issue.is_closed() {
        match follow_state(w, &task, issue) {
            Ok(done) => (moved, link.was_closed) = (done, issue.is_closed()),
            Err(error) => {
                let refusal = error.downcast::<Refusal>()?;
                w.app.notice(format!(
                    "#{} is closed, and {} is not: {refusal}; {}",
                    issue.number, task.name, refusal.hint
                ));
            }
        }
    }
    let url = known
        .as_ref()
        .map_or(issue.html_url.as_str(), |(url, _)| url);
    w.as_nobody(|| w.set_item(id, Task::ISSUE, url, link))?;
    let followed = Followed {
        id: task.name.clone(),
        title: task.title().into(),
        number: issue.number,
        url: issue.html_url.clone(),
        new: known.is_none(),
        comments: added.get("comment").copied().unwrap_or(0),
        moved,
        comment: None,
        text: None,
    };
    Ok((followed, w.load(id)?))
}

/// td's rules for closing hold here too.
fn follow_state(w: &Writer, task: &Task, issue: &Issue) -> Result<Option<&'static str>> {
    let reason = |what: &str| format!("#{} was {what} on GitHub", issue.number);
    match (issue.is_closed(), task.is_unfinished(), issue.given_up()) {
        (true, true, Some(why)) => {
            closing::give_up(w, task, &reason(&format!("closed as {why}"))).map(|_| Some("closed"))
        }
        (true, true, None) => {
            let reason = reason("closed");
            let how = closing::Close {
                reason: Some(&reason),
                ..Default::default()
            };
            closing::close(w, task, how).map(|_| Some("closed"))
        }
        (false, false, _) => {
            workflow::status::reopen(w, task, Some(&reason("reopened"))).map(|()| Some("reopened"))
        }
        _ => Ok(None),
    }
}
