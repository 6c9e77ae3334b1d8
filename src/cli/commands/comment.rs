use anyhow::Result;

use crate::api::data::CommentData;
use crate::api::tasks::comments::{AddComment, Commented, ListComments};
use crate::cli::answers::answers;
use crate::cli::words::{id_and_text, text_or_stdin};
use crate::cli::{Ctx, Reply};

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
    ctx.answer(AddComment {
        id,
        text: text_or_stdin(text, "write `td comment ID \"the text\"`")?,
    })
}

/// Show a task's comments
#[derive(clap::Args)]
#[command(
    after_help = "Example: td comments td-1a2b3c",
    args_conflicts_with_subcommands = true
)]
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
    match args.action {
        Some(Action::Add(comment)) => run(ctx, comment),
        None => ctx.answer(ListComments { id: args.id }),
    }
}

answers!(Comment: Commented);

answers!(Comments { "" => Vec<CommentData>, "add" => Commented });
