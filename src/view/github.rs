//! What went to and came from GitHub.

use super::AsText;
use super::text::{counted, hanging, line, say};
use crate::api::sync::github::{Followed, OnPullRequest, Posting, Rehearsable, SyncedIssues};

fn posting(posting: Posting, dry_run: bool) -> &'static str {
    match (posting, dry_run) {
        (Posting::Posted, false) => "comment posted",
        (Posting::Posted, true) => "would post a comment",
        (Posting::Updated, false) => "comment updated",
        (Posting::Updated, true) => "would update the comment",
        (Posting::Unchanged, _) => "comment up to date",
        (Posting::Behind, _) => {
            "comment left alone, as another clone posted a later state; run `td sync`"
        }
    }
}

fn draft(text: &Option<String>) -> String {
    text.iter()
        .map(|text| format!("  {}\n", hanging(text.trim_end(), 2)))
        .collect()
}

/// What changed, if anything.
fn news(issue: &Followed, dry_run: bool) -> Vec<String> {
    let mut parts = Vec::new();
    parts.extend((issue.comments > 0).then(|| counted(issue.comments, "new comment")));
    parts.extend(issue.moved.map(|moved| {
        if dry_run {
            format!("would be {moved}")
        } else {
            moved.into()
        }
    }));
    let comment = issue
        .comment
        .filter(|comment| *comment != Posting::Unchanged);
    parts.extend(comment.map(|comment| posting(comment, dry_run).into()));
    parts
}

impl AsText for Rehearsable<Followed> {
    fn text(&self) -> String {
        let issue = &self.outcome;
        let verb = match (issue.new, self.dry_run) {
            (false, _) => "ALREADY ADOPTED",
            (true, false) => "ADOPTED",
            (true, true) => "WOULD ADOPT",
        };
        let news: String = news(issue, self.dry_run)
            .iter()
            .map(|part| format!("; {part}"))
            .collect();
        format!(
            "{verb} #{} as {}: {}{news}",
            issue.number,
            issue.id,
            line(&issue.title)
        )
    }
}

impl AsText for Rehearsable<SyncedIssues> {
    fn text(&self) -> String {
        let issues = &self.outcome.issues;
        if issues.is_empty() {
            return "No task follows an issue. See `td github adopt NUMBER`.".into();
        }
        let verb = if self.dry_run { "WOULD SYNC" } else { "SYNCED" };
        let mut out = format!("{verb} {}\n", counted(issues.len(), "issue"));
        for issue in issues {
            let news = news(issue, self.dry_run);
            if !news.is_empty() {
                say!(out, "{}: {}", issue.id, news.join(", "));
            }
            out += &draft(&issue.text);
        }
        out
    }
}

impl AsText for Rehearsable<OnPullRequest> {
    fn text(&self) -> String {
        let OnPullRequest {
            id,
            url,
            comment,
            text,
            ..
        } = &self.outcome;
        format!(
            "{id} on {}: {}\n{}",
            line(url),
            posting(*comment, self.dry_run),
            draft(text)
        )
    }
}
