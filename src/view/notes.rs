//! Notes and comments.

use super::AsText;
use super::text::{hanging, line, say, shout, when};
use crate::api::data::{CommentData, NoteData};
use crate::api::tasks::comments::Commented;
use crate::api::tasks::notes::ChangedNote;

pub fn row(note: &NoteData) -> String {
    let pinned = if note.pinned { "  [pinned]" } else { "" };
    let archived = if note.archived { "  [archived]" } else { "" };
    let lesson = match &note.files[..] {
        _ if !note.lesson => String::new(),
        [] => "  [lesson]".into(),
        files => format!("  [lesson: {}]", line(&files.join(", "))),
    };
    let why = match note.retired.as_str() {
        "" => String::new(),
        why => format!(" {}", line(why)),
    };
    format!(
        "{}  {}{lesson}{pinned}{archived}{why}\n",
        note.id,
        line(&note.title)
    )
}

impl AsText for NoteData {
    fn text(&self) -> String {
        format!("{}  {}", row(self), hanging(&self.content, 2))
    }
}

impl AsText for ChangedNote {
    fn text(&self) -> String {
        format!(
            "{} {}",
            shout(self.action.trim_start_matches("note_")),
            self.id
        )
    }
}

impl AsText for Commented {
    fn text(&self) -> String {
        format!("COMMENT ADDED {}", self.id)
    }
}

impl AsText for Vec<CommentData> {
    fn text(&self) -> String {
        if self.is_empty() {
            return "No comments.".into();
        }
        let mut out = String::new();
        for comment in self {
            say!(
                out,
                "{} {}: {}",
                when(comment.created_at),
                comment.session_id,
                hanging(&comment.text, 4)
            );
        }
        out
    }
}
