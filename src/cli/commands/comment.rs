use anyhow::Result;
use serde_json::json;

use crate::cli::words::{id_and_text, text_or_stdin};
use crate::cli::{Ctx, Reply};
use crate::model::entry::EntryKind;
use crate::view::json;
use crate::view::text::{hanging, say, when};
use crate::work::sessions::focus;
use crate::work::tasks::entries;

/// Comment on a task
#[derive(clap::Args)]
#[command(after_help = "Example: td comment td-1a2b3c \"Is this still needed?\"")]
pub struct Comment {
    /// The task, unless it is your current one, and the text. Without a text, stdin is read
    #[arg(value_name = "[ID] TEXT")]
    words: Vec<String>,
}

pub fn run(ctx: &Ctx, args: Comment) -> Result<Reply> {
    let (id, text) = id_and_text(ctx, &args.words)?;
    let text = text_or_stdin(text, "write `td comment ID \"the text\"`")?;
    ctx.app.write(|w| {
        let task = focus::task_or_current(w, id.as_deref())?;
        let entry = entries::comment(w, &task, &text)?;
        Ok(ctx.reply(
            || json!({ "action": "comment_added", "id": task.name, "comment": json::comment(w, &entry) }),
            || format!("COMMENT ADDED {}", task.name),
        ))
    })
}

/// Show a task's comments
#[derive(clap::Args)]
#[command(after_help = "Example: td comments td-1a2b3c", args_conflicts_with_subcommands = true)]
pub struct Comments {
    #[command(subcommand)]
    action: Option<Action>,
    /// The task; by default your current one
    id: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    Add(Comment),
}

pub fn list(ctx: &Ctx, args: Comments) -> Result<Reply> {
    if let Some(Action::Add(comment)) = args.action {
        return run(ctx, comment);
    }
    ctx.app.read(|r| {
        let story = r.story(focus::task_or_current(r, args.id.as_deref())?.id)?;
        let mut out = String::new();
        for entry in story.of_kind(EntryKind::Comment) {
            say!(out, "{} {}: {}", when(entry.at), r.name(entry.session), hanging(&entry.text, 4));
        }
        Ok(ctx.reply(
            || story.of_kind(EntryKind::Comment).map(|entry| json::comment(r, entry)).collect(),
            || if out.is_empty() { "No comments.".into() } else { out },
        ))
    })
}
