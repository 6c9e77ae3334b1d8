//! The one comment that td keeps on an issue or a pull request. It is known by its first line.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::drafts::Drafts;
use crate::engine::App;
use crate::formats::github::Comment;
use crate::model::error::{Reason, refuse, unless_refused};
use crate::model::time::Time;
use crate::transport::github::Github;

const MARK: &str = "<!-- td:";
/// GitHub takes 65,536.
const MOST_CHARACTERS: usize = 65_000;
const MOST_POSTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Posting {
    Posted,
    Updated,
    Unchanged,
    /// Another clone has posted a later state, which stays.
    Behind,
}

pub struct Wanted<'a> {
    /// The issue or the pull request.
    pub number: u64,
    /// Tells it from td's other comments there.
    pub name: &'a str,
    /// When the last thing that it tells of happened.
    pub as_of: Time,
    pub text: &'a str,
}

/// Anyone can type the mark, so an outsider's comment is td's only if that outsider is the user.
pub fn all(github: &Github, number: u64) -> Result<Vec<Comment>> {
    let mut comments: Vec<Comment> = github.list(&format!("issues/{number}/comments"), "")?;
    for comment in comments
        .iter_mut()
        .filter(|comment| comment.body.starts_with(MARK))
    {
        comment.is_tds = match comment.outsider() {
            Some(author) => github.login()?.is_some_and(|user| user == author),
            None => true,
        };
    }
    Ok(comments)
}

/// Keeps the commands of one clone from posting at the same time.
pub fn take_turn(app: &App) -> Drafts {
    let folder = app.home.local.join("github");
    // Without the lock, the second of two comments is still removed.
    let _ = std::fs::create_dir(&folder);
    Drafts::alone_within(&folder)
}

impl Wanted<'_> {
    fn fitted(&self) -> String {
        let text = self.text.trim();
        match text.char_indices().nth(MOST_CHARACTERS) {
            Some((end, _)) => format!("{}\n\n(The rest is too long for a comment.)", &text[..end]),
            None => text.into(),
        }
    }

    /// Such comments, the oldest first, each with its time and its text.
    fn among<'c>(&self, comments: &'c [Comment]) -> Vec<(&'c Comment, Time, String)> {
        let read = |comment: &'c Comment| {
            let (at, text) = comment
                .body
                .strip_prefix(&format!("{MARK}{} ", self.name))?
                .split_once("-->")?;
            Some((
                comment,
                Time(at.trim().parse().ok()?),
                text.trim().replace("\r\n", "\n"),
            ))
        };
        let mut found: Vec<_> = comments
            .iter()
            .filter(|comment| comment.is_tds)
            .filter_map(read)
            .collect();
        found.sort_by_key(|(comment, ..)| comment.id);
        found
    }

    /// Two machines may post at once. What cannot be removed here is left to its author's next run.
    fn remove_repeats(&self, github: &Github, comments: &[Comment]) -> Result<()> {
        for (repeat, ..) in self.among(comments).iter().skip(1) {
            unless_refused(
                github.delete_comment(repeat.id),
                &[Reason::NotFound, Reason::RemoteDenied],
            )?;
        }
        Ok(())
    }

    /// Makes or updates the comment. `comments` are those that are there.
    pub fn put(&self, github: &Github, comments: &[Comment], dry_run: bool) -> Result<Posting> {
        let text = self.fitted();
        let body = format!("{MARK}{} {} -->\n\n{text}", self.name, self.as_of.0);
        if !dry_run {
            self.remove_repeats(github, comments)?;
        }
        match self.among(comments).into_iter().next() {
            Some((_, _, old)) if old == text => Ok(Posting::Unchanged),
            Some((_, at, _)) if at > self.as_of => Ok(Posting::Behind),
            Some(_) if dry_run => Ok(Posting::Updated),
            Some((comment, ..)) => github
                .edit_comment(comment.id, &body)
                .map(|()| Posting::Updated),
            None if dry_run => Ok(Posting::Posted),
            None => self.post(github, &body).map(|()| Posting::Posted),
        }
    }

    /// Looks again after each try: a failed one may have worked, and another machine may have been quicker.
    fn post(&self, github: &Github, body: &str) -> Result<()> {
        for _ in 0..MOST_POSTS {
            let made: Option<Comment> = github.add_comment(self.number, body)?;
            let comments = all(github, self.number)?;
            if made.is_some() || !self.among(&comments).is_empty() {
                return self.remove_repeats(github, &comments);
            }
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        Err(refuse(
            Reason::GithubFailed,
            format!(
                "GitHub's server failed {MOST_POSTS} times to take a comment on #{}",
                self.number
            ),
            "try again later; nothing is posted twice",
        ))
    }
}
