use anyhow::Result;
use serde_json::json;

use crate::cli::args::typed;
use crate::cli::{Ctx, Reply};
use crate::input;
use crate::model::error::invalid;
use crate::model::ids::Kind;
use crate::model::values::LogType;
use crate::view::json;
use crate::work::{ephemeral, journal};

/// Record progress, a decision, a blocker or a dead end as you go
#[derive(clap::Args)]
#[command(after_help = "Example: td log --decision \"Parse by hand: the grammar has five rules\"")]
pub struct Log {
    /// The text, with the task's id before or after it unless it is your current one. Without it, stdin is read
    #[arg(value_name = "[ID] TEXT")]
    words: Vec<String>,
    /// The task
    #[arg(short = 'i', long = "issue", alias = "task", short_alias = 'T', value_name = "ID")]
    task: Option<String>,
    /// The text, as a flag
    #[arg(short, long, hide = true)]
    message: Option<String>,
    #[command(flatten)]
    category: Category,
    /// Who is to answer the question
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// The earlier decision that this one retires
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
        ];
        flags
            .into_iter()
            .find(|(given, _)| *given)
            .map(|(_, category)| category)
            .or(self.named)
            .unwrap_or(LogType::Progress)
    }
}

fn one_word(word: &str) -> bool {
    !word.is_empty() && !word.contains(char::is_whitespace)
}

/// A word such as `added` or `face` could begin an id, so among texts only a whole id counts as one.
pub fn is_whole_id(ctx: &Ctx, word: &str) -> bool {
    let digits = word.get(..3).filter(|prefix| prefix.eq_ignore_ascii_case("td-")).map(|_| &word[3..]);
    let prefixed = digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let named =
        |name: String| name.eq_ignore_ascii_case(word) || name.eq_ignore_ascii_case(&format!("td-{word}"));
    one_word(word)
        && (prefixed || ctx.app.read(|r| Ok(named(r.name(r.find(Kind::Task, word)?)))).unwrap_or(false))
}

/// Tells a task's id from a text among up to two words, in either order.
pub fn id_and_text(ctx: &Ctx, words: &[String]) -> Result<(Option<String>, Option<String>)> {
    let is_whole_id = |word: &str| is_whole_id(ctx, word);
    match words {
        [] => Ok((None, None)),
        [word] if is_whole_id(word) => Ok((Some(word.clone()), None)),
        [text] => Ok((None, Some(text.clone()))),
        [text, id] if one_word(id) && (!one_word(text) || (!is_whole_id(text) && is_whole_id(id))) => {
            Ok((Some(id.clone()), Some(text.clone())))
        }
        [id, text]
            if id.is_empty()
                || (one_word(id)
                    && (!one_word(text)
                        || id.contains(|c: char| c.is_ascii_digit() || c == '-')
                        || is_whole_id(id))) =>
        {
            Ok((Some(id.clone()), Some(text.clone())))
        }
        _ => Err(invalid(
            format!("{} texts were given, and one is expected", words.len()),
            "put the whole text in one pair of quotes",
        )),
    }
}

pub fn run(ctx: &Ctx, args: Log) -> Result<Reply> {
    let (id, text) = match (args.task, args.message, &args.words[..]) {
        (None, None, words) => id_and_text(ctx, words)?,
        (Some(id), None, [text]) => (Some(id), Some(text.clone())),
        (None, Some(text), [id]) => (Some(id.clone()), Some(text)),
        (id, text, []) => (id, text),
        _ => return Err(invalid("more than one id or text was given", "write `td log ID \"the text\"`")),
    };
    let text = text_or_stdin(text, "write `td log \"the text\"`")?;
    let category = args.category.get();
    ctx.app.write(|w| {
        let task = w.task_or_current(id.as_deref())?;
        if args.ephemeral {
            let note = ephemeral::add(w, &task, category, &text)?;
            return Ok(ctx.reply(
                || json!({ "action": "logged", "id": task.name, "ephemeral": true, "log": json::ephemeral(&note) }),
                || format!("LOGGED {} [ephemeral]", task.name),
            ));
        }
        let entry =
            journal::note(w, &task, category, &text, args.owner.as_deref(), args.supersedes.as_deref())?;
        Ok(ctx.reply(
            || json!({ "action": "logged", "id": task.name, "log": json::log(w, &task.name, &entry) }),
            || match category {
                LogType::Progress => format!("LOGGED {}", task.name),
                _ if entry.is_open() => {
                    format!("LOGGED {} [{category}] (open until: td resolve {})", task.name, entry.alias)
                }
                _ => format!("LOGGED {} [{category}]", task.name),
            },
        ))
    })
}

/// The text that was given, or else that on stdin, less the line break that `echo` and heredocs add.
pub fn text_or_stdin(given: Option<String>, hint: &str) -> Result<String> {
    let piped = || {
        input::stdin(hint)
            .map(|text| text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).into())
    };
    given.filter(|text| text != "-" || input::stdin_is_reserved()).map_or_else(piped, Ok)
}
