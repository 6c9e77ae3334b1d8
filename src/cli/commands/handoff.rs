use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::log::id_and_text;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::model::entry::Entry;
use crate::model::entry::HANDOFF_LISTS;
use crate::model::error::invalid;
use crate::model::handoff_text::{self, Report};
use crate::view::json;
use crate::view::text::{counted, say};
use crate::work::{checkpoints, journal, sync};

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
        let text = match sentence {
            None if self.is_given() => String::new(),
            Some(text) if text != "-" => text,
            _ => input::stdin("say what happened, with --done and --remaining or in one sentence")?,
        };
        // An argument of one line is a sentence, even if it begins like a heading.
        let is_sentence = !text.contains('\n') && !text.starts_with('{') && !input::stdin_was_read();
        let text = ctx.app.redactor()?.without_key_blocks(text);
        let mut report =
            if is_sentence { Report { note: text, ..Report::default() } } else { handoff_text::parse(&text) };
        let notes = [report.note].into_iter().chain(self.note).filter(|note| !note.trim().is_empty());
        report.note = notes.collect::<Vec<_>>().join("\n\n");
        let lists = [
            (&mut report.done, self.done),
            (&mut report.remaining, self.remaining),
            (&mut report.decisions, self.decision),
            (&mut report.uncertain, self.uncertain),
            (&mut report.blockers, self.blocker),
        ];
        for (items, values) in lists {
            for value in values {
                items.extend(expand(ctx, value)?);
            }
        }
        if !input::stdin_was_read() && !input::stdin_is_reserved() && crate::os::stdin_has_bytes() {
            ctx.app.notice(
                "stdin was not read, since the arguments have content; `td handoff ID -` reads it too",
            );
        }
        Ok(report)
    }

    fn is_given(&self) -> bool {
        [&self.note, &self.done, &self.remaining, &self.decision, &self.uncertain, &self.blocker]
            .iter()
            .any(|given| !given.is_empty())
    }
}

/// The items that one value of a list flag stands for.
fn expand(ctx: &Ctx, value: String) -> Result<Vec<String>> {
    let path = match value.strip_prefix('@') {
        _ if input::stdin_is_reserved() => return Ok(vec![value]),
        Some(text) if text.starts_with('@') => return Ok(vec![text.into()]),
        Some(path) if ctx.app.cwd.join(path).exists() => path,
        Some(path) if !path.contains(char::is_whitespace) => {
            return Err(invalid(
                format!("there is no file {path}"),
                format!("to mean the text, write @{value}"),
            ));
        }
        None if value == "-" => "-",
        _ => return Ok(vec![value]),
    };
    let text = input::file_or_stdin(&ctx.app.cwd, Path::new(path))?;
    Ok(handoff_text::items(&ctx.app.redactor()?.without_key_blocks(text)))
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
    let (dirty, snapshot) = checkpoints::for_handoff(&ctx.app);
    let (mut value, mut text) = ctx.app.write(|w| {
        let task = w.task_or_current(id.as_deref())?;
        let entry = journal::handoff(w, &task, &report, dirty.as_deref())?;
        let saved = snapshot.as_ref().map(|tree| tree.record(w, task.id, "", checkpoints::HANDOFF));
        let saved = saved.transpose()?.flatten();
        let mut text = format!("HANDOFF RECORDED {} ({})\n", task.name, tally(&entry));
        if let Some(saved) = &saved {
            say!(text, "CHECKPOINT {} ({})", saved.alias, super::checkpoint::files(saved));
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
        let synced = sync::sync(&ctx.app, sync::Options { checkpoints: true, ..Default::default() }, &|| {});
        value["sent"] = synced.is_ok().into();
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
    let lists = HANDOFF_LISTS.map(|list| (handoff.list(list).len(), list));
    let counts =
        lists.into_iter().filter(|(count, _)| *count > 0).map(|(count, list)| match list.strip_suffix('s') {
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
