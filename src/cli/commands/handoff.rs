use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::log::id_and_text;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::model::handoff_text::{self, Report};
use crate::view::json;
use crate::view::text::counted;
use crate::work::journal;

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
    #[command(flatten)]
    content: Content,
}

#[derive(clap::Args)]
pub struct Content {
    /// What is finished. Each list flag repeats; - reads items from stdin, and @FILE from a file
    #[arg(long, value_name = "TEXT")]
    done: Vec<String>,
    /// What is left, the next step first; `none` clears what earlier handoffs left
    #[arg(long, aliases = ["next", "todo"], value_name = "TEXT")]
    remaining: Vec<String>,
    /// A choice, with its reason
    #[arg(long, alias = "decisions", value_name = "TEXT")]
    decision: Vec<String>,
    /// An open question
    #[arg(long, value_name = "TEXT")]
    uncertain: Vec<String>,
    /// Something in the way; it stays open until `td resolve`
    #[arg(long, alias = "blockers", value_name = "TEXT")]
    blocker: Vec<String>,
    /// Anything else
    #[arg(short, long, alias = "message", short_alias = 'm', value_name = "TEXT")]
    note: Vec<String>,
}

impl Content {
    /// What the flags and `sentence` say; when they say nothing, what stdin does.
    pub fn read(self, ctx: &Ctx, sentence: Option<String>) -> Result<Report> {
        let expand = |values: Vec<String>| {
            let mut items = Vec::new();
            for value in values {
                // `@alice will review` is an item; only a single word can name a file.
                let file = value
                    .strip_prefix('@')
                    .filter(|path| !path.contains(char::is_whitespace) || ctx.app.cwd.join(path).is_file());
                match file.or((value == "-").then_some("-")) {
                    Some(path) => items
                        .extend(handoff_text::items(&input::file_or_stdin(&ctx.app.cwd, Path::new(path))?)),
                    None => items.push(value),
                }
            }
            Ok::<_, anyhow::Error>(items)
        };
        let notes: Vec<_> =
            sentence.into_iter().filter(|sentence| sentence != "-").chain(self.note).collect();
        if [&notes, &self.done, &self.remaining, &self.decision, &self.uncertain, &self.blocker]
            .iter()
            .all(|given| given.is_empty())
        {
            return Ok(handoff_text::parse(&input::stdin(
                "say what happened, with --done and --remaining or in one sentence",
            )?));
        }
        Ok(Report {
            note: Some(notes.join("\n\n")).filter(|note| !note.trim().is_empty()).unwrap_or_default(),
            done: expand(self.done)?,
            remaining: expand(self.remaining)?,
            decisions: expand(self.decision)?,
            uncertain: expand(self.uncertain)?,
            blockers: expand(self.blocker)?,
        })
    }

    fn is_given(&self) -> bool {
        [&self.note, &self.done, &self.remaining, &self.decision, &self.uncertain, &self.blocker]
            .iter()
            .any(|given| !given.is_empty())
    }
}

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
    let report = args.content.read(ctx, sentence)?;
    let dirty = journal::dirty_files(&ctx.app);
    ctx.app.write(|w| {
        let task = w.task_or_current(id.as_deref())?;
        let entry = journal::handoff(w, &task, &report, dirty.as_deref())?;
        let lists = ["done", "remaining", "decisions", "uncertain", "blockers"]
            .map(|list| (entry.list(list).len(), list));
        let counts = lists.into_iter().filter(|(count, _)| *count > 0).map(|(count, list)| {
            match list.strip_suffix('s') {
                Some(noun) => counted(count, noun),
                None => format!("{count} {list}"),
            }
        });
        let parts: Vec<_> = counts.chain((!entry.text.is_empty()).then(|| "a note".into())).collect();
        Ok(ctx.reply(
            || json!({ "action": "handoff_recorded", "id": task.name, "handoff": json::handoff(w, &entry) }),
            || {
                format!(
                    "HANDOFF RECORDED {} ({})",
                    task.name,
                    if parts.is_empty() { "nothing remains".into() } else { parts.join(", ") }
                )
            },
        ))
    })
}

/// `Finished.` or `完成`, but not `1a2b`, `bd-12`, or the `null` that a failed `jq` prints.
fn is_plain_word(word: &str) -> bool {
    let could_be_id = word.chars().all(|c| c.is_ascii_hexdigit())
        || word.contains(|c: char| c.is_ascii_digit() || c == '-');
    !could_be_id && !matches!(word, "null" | "undefined" | "None")
}
