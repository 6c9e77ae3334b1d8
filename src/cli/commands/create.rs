use anyhow::Result;
use serde_json::Value;

use crate::cli::args::{Fields, changed};
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::values::TaskType;
use crate::work::tasks::edit;

/// Add a task
#[derive(clap::Args)]
#[command(
    after_help = "Example: td create \"Parse quoted labels\" -t bug -p P1 --acceptance \"Commas survive\""
)]
pub struct Create {
    /// What has to be done. A leading `bug:` or other type sets the type
    #[arg(value_name = "TITLE")]
    words: Vec<String>,
    #[command(flatten)]
    pub fields: Fields,
}

pub fn run(ctx: &Ctx, args: Create) -> Result<Reply> {
    let mut edit = args.fields.into_edit(ctx)?;
    let type_of = |word: &str| word.parse::<TaskType>().ok().filter(|_| edit.task_type.is_none());
    let (task_type, title) = match (&args.words[..], edit.title.take()) {
        ([], title) => (None, title),
        ([word], Some(title)) if type_of(word).is_some() => (type_of(word), Some(title)),
        (_, Some(_)) => {
            return Err(invalid("the title was given twice", "drop --title, or the words after `create`"));
        }
        ([word, title], None) if type_of(word).is_some() => (type_of(word), Some(title.clone())),
        (words, None) => {
            let title = words.join(" ");
            match title.split_once(": ").and_then(|(word, rest)| Some((type_of(word)?, rest.trim_start()))) {
                Some((task_type, rest)) => (Some(task_type), Some(rest.into())),
                None => (None, Some(title)),
            }
        }
    };
    let edit = edit::Edit { title, task_type: edit.task_type.or(task_type), ..edit };
    ctx.app.write(|w| changed(ctx, w, "created", &crate::api::tasks::create(w, &edit)?, Value::Null))
}
