//! What a handoff says, from its flags, a sentence, files and stdin.

use std::path::Path;

use anyhow::Result;

use super::Ctx;
use crate::api::handoff::handoffs::WithoutKeyBlocks;
use crate::input;
use crate::model::error::invalid;
use crate::model::handoff_text::{self, Report};
use crate::os;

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
        let is_sentence =
            !text.contains('\n') && !text.starts_with('{') && !input::stdin_was_read();
        let text = ctx.execute(WithoutKeyBlocks { text })?;
        let mut report = if is_sentence {
            Report {
                note: text,
                ..Report::default()
            }
        } else {
            handoff_text::parse(&text)
        };
        let notes = [report.note]
            .into_iter()
            .chain(self.note)
            .filter(|note| !note.trim().is_empty());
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
        if !input::stdin_was_read() && os::stdin_has_bytes() {
            ctx.notice(
                "stdin was not read, since the arguments have content; `td handoff ID -` reads it too",
            );
        }
        Ok(report)
    }

    pub fn is_given(&self) -> bool {
        [
            &self.note,
            &self.done,
            &self.remaining,
            &self.decision,
            &self.uncertain,
            &self.blocker,
        ]
        .iter()
        .any(|given| !given.is_empty())
    }
}

/// The items that one value of a list flag stands for.
fn expand(ctx: &Ctx, value: String) -> Result<Vec<String>> {
    let path = match value.strip_prefix('@') {
        Some(text) if text.starts_with('@') => return Ok(vec![text.into()]),
        Some(path) if ctx.place().cwd.join(path).exists() => path,
        Some(path) if !path.contains(char::is_whitespace) => {
            return Err(invalid(
                format!("there is no file {path}"),
                format!("to mean the text, write @{value}"),
            ));
        }
        None if value == "-" => "-",
        _ => return Ok(vec![value]),
    };
    let text = input::file_or_stdin(ctx.place().cwd, Path::new(path))?;
    Ok(handoff_text::items(
        &ctx.execute(WithoutKeyBlocks { text })?,
    ))
}
