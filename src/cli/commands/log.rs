use anyhow::Result;

use crate::api::handoff::log;
use crate::cli::answers::answers;
use crate::cli::args::typed;
use crate::cli::words::{id_and_text, text_or_stdin};
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::values::LogType;

/// Record progress, a decision, a blocker or a dead end as you go
#[derive(clap::Args)]
#[command(after_help = "Example: td log --decision \"Parse by hand: the grammar has five rules\"")]
pub struct Log {
    /// The text, with the task's id before or after it unless it is your current one. Without it, stdin is read
    #[arg(value_name = "[ID] TEXT")]
    words: Vec<String>,
    /// The task
    #[arg(
        short = 'i',
        long = "issue",
        alias = "task",
        short_alias = 'T',
        value_name = "ID"
    )]
    task: Option<String>,
    /// The text, as a flag
    #[arg(short, long, hide = true)]
    message: Option<String>,
    #[command(flatten)]
    category: Category,
    /// Who is to answer the question
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// A file, folder or glob that the lesson is about. It is told at the first edit of one
    #[arg(long, value_name = "GLOB")]
    file: Vec<String>,
    /// The earlier decision or lesson that this one retires
    #[arg(long, value_name = "ENTRY")]
    supersedes: Option<String>,
    /// Show it only to this session, and erase it when the session ends
    #[arg(long, conflicts_with_all = ["owner", "supersedes"])]
    ephemeral: bool,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Category {
    /// A choice, with its reason
    #[arg(long)]
    decision: bool,
    /// Something in the way; it stays open until `td resolve`
    #[arg(long)]
    blocker: bool,
    /// A dead end, not to be tried again
    #[arg(long)]
    tried: bool,
    /// What you are about to test
    #[arg(long)]
    hypothesis: bool,
    /// What a test showed
    #[arg(long)]
    result: bool,
    /// Something to be answered; it stays open until `td resolve`
    #[arg(long, alias = "uncertain")]
    question: bool,
    /// A fact that you found out
    #[arg(long)]
    finding: bool,
    /// An error that you met
    #[arg(long)]
    error: bool,
    /// Something ruled out without trying it, and why
    #[arg(long)]
    excluded: bool,
    /// Something that every agent is told, until `td resolve` retires it. It needs no task
    #[arg(long)]
    lesson: bool,
    /// The type by name; progress by default
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = typed::<LogType>)]
    named: Option<LogType>,
}

impl Category {
    pub fn get(&self) -> LogType {
        let flags = [
            (self.decision, LogType::Decision),
            (self.blocker, LogType::Blocker),
            (self.tried, LogType::Tried),
            (self.hypothesis, LogType::Hypothesis),
            (self.result, LogType::Result),
            (self.question, LogType::Question),
            (self.finding, LogType::Finding),
            (self.error, LogType::Error),
            (self.excluded, LogType::Excluded),
            (self.lesson, LogType::Lesson),
        ];
        flags
            .into_iter()
            .find(|(given, _)| *given)
            .map(|(_, category)| category)
            .or(self.named)
            .unwrap_or(LogType::Progress)
    }
}

answers!(Log: log::Logged);

pub fn run(ctx: &Ctx, args: Log) -> Result<Reply> {
    let (id, text) = match (args.task, args.message, &args.words[..]) {
        (None, None, words) => id_and_text(ctx, words)?,
        (Some(id), None, [text]) => (Some(id), Some(text.clone())),
        (None, Some(text), [id]) => (Some(id.clone()), Some(text)),
        (id, text, []) => (id, text),
        _ => {
            return Err(invalid(
                "more than one id or text was given",
                "write `td log ID \"the text\"`",
            ));
        }
    };
    let text = text_or_stdin(text, "write `td log \"the text\"`")?;
    ctx.answer(log::Log {
        id,
        text,
        category: Some(args.category.get()),
        owner: args.owner,
        supersedes: args.supersedes,
        ephemeral: args.ephemeral,
        files: args.file,
    })
}
