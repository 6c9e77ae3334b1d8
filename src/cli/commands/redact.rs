use anyhow::Result;
use serde_json::json;

use crate::cli::words::text_or_stdin;
use crate::cli::{Ctx, Reply};
use crate::engine::erasure;
use crate::model::fields::{self, Property};
use crate::view::text::counted;
use crate::work::admin::erase::{self, Target};

/// Erase a text from the store for good. Other replicas do the same at their next sync
#[derive(clap::Args)]
#[command(after_help = "Example: td redact lg-1a2b3c4d")]
pub struct Redact {
    /// The entry, as `td show --long` names it; with --field or --text, a task or note
    id: String,
    /// Erase every value that this field has had
    #[arg(long, value_parser = fields::definitions_with(Property::Prose).map(|field| field.name).collect::<Vec<_>>())]
    field: Option<String>,
    /// Erase every text, label and check that holds these words; - reads them from stdin
    #[arg(long, value_name = "WORDS", conflicts_with = "field")]
    text: Option<String>,
}

const ADVICE: &str = "Rotate the secret: copies may remain on other tasks, and in backups, exports, \
checkpoints, rendered documents and their git history. If it was synced, run `td sync --rewrite`; \
the host and each clone's git objects may keep it until they are pruned.";

pub fn run(ctx: &Ctx, args: Redact) -> Result<Reply> {
    let text = args.text.map(|text| text_or_stdin(Some(text), "write `--text WORDS`")).transpose()?;
    let target = text.as_deref().map(Target::Text).or(args.field.as_deref().map(Target::Field));
    let target = target.unwrap_or(Target::Entry);
    let (id, count) = ctx
        .app
        .write(|w| erase::redact(w, &args.id, &target).map(|(subject, count)| (w.name(subject), count)))?;
    erasure::scrub(&ctx.app)?;
    Ok(ctx.reply(
        || json!({ "action": "redacted", "id": id, "count": count, "advice": ADVICE }),
        || format!("REDACTED {} on {id}\n{ADVICE}", counted(count, "text")),
    ))
}
