use anyhow::Result;

use crate::api::Changed;
use crate::api::tasks::edit;
use crate::cli::answers::answers;
use crate::cli::args::Fields;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::model::values::TaskType;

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

answers!(Create: Changed);

pub fn run(ctx: &Ctx, args: Create) -> Result<Reply> {
    let mut fields = args.fields.into_edit(ctx)?;
    let leading_type = |word: &str| {
        if fields.task_type.is_none() {
            TaskType::named(word)
        } else {
            None
        }
    };
    let (task_type, title) = match (&args.words[..], fields.title.clone()) {
        ([], title) => (None, title),
        ([word], Some(title)) if leading_type(word).is_some() => (leading_type(word), Some(title)),
        (_, Some(_)) => {
            return Err(invalid(
                "the title was given twice",
                "drop --title, or the words after `create`",
            ));
        }
        ([word, title], None) if leading_type(word).is_some() => {
            (leading_type(word), Some(title.clone()))
        }
        (words, None) => {
            let title = words.join(" ");
            match title.split_once(": ") {
                Some((word, rest)) if leading_type(word).is_some() => {
                    (leading_type(word), Some(rest.trim_start().into()))
                }
                _ => (None, Some(title)),
            }
        }
    };
    fields.title = title;
    fields.task_type = fields.task_type.or(task_type);
    ctx.answer(edit::Create { fields })
}
