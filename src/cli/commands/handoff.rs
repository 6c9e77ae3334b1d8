use anyhow::Result;

use crate::api::handoff::handoffs::{HandOff, HandedOff};
use crate::api::tasks::lists::RequireTask;
use crate::cli::answers::answers;
use crate::cli::handoff_content::Content;
use crate::cli::words::id_and_text;
use crate::cli::{Ctx, Reply};

/// Say where the work stands, and free the task for the next agent
#[derive(clap::Args)]
#[command(
    after_help = "With no content in the arguments, stdin is read: prose, JSON, or lists under the headings \
done, remaining, decisions, uncertain and blockers.\n\n\
Example: td handoff td-1a2b3c --done \"Lexer\" --remaining \"Parser\""
)]
pub struct Handoff {
    /// The task, unless it is your current one; then a sentence about the work
    #[arg(value_name = "[ID] [TEXT]")]
    words: Vec<String>,
    /// Then sync, and publish the uncommitted work too
    #[arg(long)]
    sync: bool,
    #[command(flatten)]
    content: Content,
}

answers!(Handoff: HandedOff);

pub fn run(ctx: &Ctx, args: Handoff) -> Result<Reply> {
    let (id, sentence) = match &args.words[..] {
        // One word is meant as an id unless it is all the content there is and cannot be one.
        [word]
            if !word.contains(char::is_whitespace)
                && word != "-"
                && (args.content.is_given() || !is_plain_word(word)) =>
        {
            (Some(word.clone()), None)
        }
        words => id_and_text(ctx, words)?,
    };
    // A wrong id is the likelier mistake, and is reported before stdin is waited for.
    if let Some(id) = id.clone() {
        ctx.execute(RequireTask { id })?;
    }
    ctx.answer(HandOff {
        id,
        report: args.content.read(ctx, sentence)?,
        sync: args.sync,
    })
}

/// `Finished.` or `完成`, but not `1a2b`, `bd-12`, or the `null` that a failed `jq` prints.
fn is_plain_word(word: &str) -> bool {
    let could_be_id = word.chars().all(|c| c.is_ascii_hexdigit())
        || word.contains(|c: char| c.is_ascii_digit() || c == '-');
    !could_be_id && !matches!(word, "null" | "undefined" | "None")
}
