use anyhow::Result;
use serde_json::json;

use crate::cli::handoff_content::Content;
use crate::cli::words::id_and_text;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::model::entry::Entry;
use crate::view::text::{counted, say};
use crate::view::{self, json};
use crate::work::handoff::handoffs::{self, Recorded, Uncommitted};
use crate::work::sessions::focus;
use crate::work::sync;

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

pub fn run(ctx: &Ctx, args: Handoff) -> Result<Reply> {
    let (id, sentence) = match &args.words[..] {
        // One word is meant as an id unless it is all the content there is and cannot be one.
        [word]
            if !word.contains(char::is_whitespace)
                && word != "-"
                && (args.content.is_given() || input::stdin_is_reserved() || !is_plain_word(word)) =>
        {
            (Some(word.clone()), None)
        }
        words => id_and_text(ctx, words)?,
    };
    // A wrong id is the likelier mistake, and is reported before stdin is waited for.
    id.iter().try_for_each(|id| ctx.app.read(|r| r.task(id).map(drop)))?;
    let report = args.content.read(ctx, sentence)?;
    let task = ctx.app.read(|r| focus::task_or_current(r, id.as_deref()));
    let work = Uncommitted::read(&ctx.app, task.ok().as_slice());
    let (mut value, mut text) = ctx.app.write(|w| {
        let task = focus::task_or_current(w, id.as_deref())?;
        let Recorded { handoff: entry, checkpoint: saved } = handoffs::hand_off(w, &task, &report, &work)?;
        let mut text = format!("HANDOFF RECORDED {} ({})\n", task.name, tally(&entry));
        if let Some(saved) = &saved {
            say!(text, "CHECKPOINT {} ({})", saved.alias, view::checkpoints::files(saved));
        }
        let value = json!({
            "action": "handoff_recorded",
            "id": task.name,
            "handoff": json::handoff(w, &entry),
            "checkpoint": saved.as_ref().map(|entry| json::checkpoint(w, entry)),
        });
        Ok((value, text))
    })?;
    if args.sync {
        // The handoff is stored by now. Failing would invite the caller to write it again.
        let synced = sync::sync(&ctx.app, sync::Options { checkpoints: true, ..Default::default() });
        value["synced"] = synced.is_ok().into();
        match synced {
            Ok(outcome) => text += &super::sync::summary(&outcome),
            Err(error) => {
                text += "NOT SENT: it is stored here; run `td sync --checkpoints` later\n";
                ctx.app.notice(format!("the handoff was not sent: {error}"));
            }
        }
    }
    Ok(ctx.reply(|| value, || text))
}

/// `2 done, 1 decision, a note`
fn tally(handoff: &Entry) -> String {
    let lists = handoff
        .handoff()
        .into_iter()
        .flat_map(crate::model::entry::Handoff::lists)
        .map(|(list, items)| (items.len(), list.as_str()));
    let counts = lists.filter(|(count, _)| *count > 0).map(|(count, list)| match list.strip_suffix('s') {
        Some(noun) => counted(count, noun),
        None => format!("{count} {list}"),
    });
    let parts: Vec<_> = counts.chain((!handoff.text.is_empty()).then(|| "a note".into())).collect();
    if parts.is_empty() { "nothing remains".into() } else { parts.join(", ") }
}

/// `Finished.` or `完成`, but not `1a2b`, `bd-12`, or the `null` that a failed `jq` prints.
fn is_plain_word(word: &str) -> bool {
    let could_be_id = word.chars().all(|c| c.is_ascii_hexdigit())
        || word.contains(|c: char| c.is_ascii_digit() || c == '-');
    !could_be_id && !matches!(word, "null" | "undefined" | "None")
}
