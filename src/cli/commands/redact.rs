use anyhow::Result;

use crate::api::admin::secrets;
use crate::cli::answers::answers;
use crate::cli::words::text_or_stdin;
use crate::cli::{Ctx, Reply};
use crate::model::fields::{self, Property};

/// Erase a text from the store for good. Other replicas do the same at their next sync
#[derive(clap::Args)]
#[command(after_help = "Example: td redact lg-1a2b3c4d")]
pub struct Redact {
    /// The entry, as `td show --long` names it; with --field or --text, a task or note
    id: String,
    /// Erase every value that this field has had
    #[arg(long, value_parser = fields::definitions_with(Property::Prose).map(|field| field.name).chain([secrets::CAPTURED]).collect::<Vec<_>>())]
    field: Option<String>,
    /// Erase every text, label and check that holds these words; - reads them from stdin
    #[arg(long, value_name = "WORDS", conflicts_with = "field")]
    text: Option<String>,
}

pub fn run(ctx: &Ctx, args: Redact) -> Result<Reply> {
    let text = args
        .text
        .map(|text| text_or_stdin(Some(text), "write `--text WORDS`"))
        .transpose()?;
    ctx.answer(secrets::Redact {
        id: args.id,
        text,
        field: args.field,
    })
}

answers!(Redact: secrets::Redacted);
