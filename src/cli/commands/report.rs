use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::admin::export::WriteFile;
use crate::api::reports::report::GatherReport;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::view;
use crate::view::text::counted;

/// Write one HTML page of progress, sessions, decisions and evidence, or a stand-up digest
#[derive(clap::Args)]
#[command(after_help = "Example: td report td-1a2b3c -o report.html")]
pub struct Report {
    /// The task, with all under it; by default the whole store
    id: Option<String>,
    /// Leave out what ended or was written before: 2h, 7d or a date. For md it is 1d by default
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    since: Option<String>,
    /// md is a stand-up digest
    #[arg(long, value_enum, default_value = "html")]
    format: Format,
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    html: String,
    count: usize,
}

#[derive(Serialize, JsonSchema)]
struct Digest {
    markdown: String,
    count: usize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Html,
    #[value(alias = "markdown")]
    Md,
}

#[derive(Serialize, JsonSchema)]
struct Reported {
    action: &'static str,
    path: String,
    count: usize,
}

pub fn run(ctx: &Ctx, args: Report) -> Result<Reply> {
    let is_digest = args.format == Format::Md;
    let facts = ctx.execute(GatherReport {
        id: args.id,
        since: args.since.or(is_digest.then(|| "1d".into())),
    })?;
    let text = if is_digest {
        view::report::digest::markdown(&facts)
    } else {
        view::report::page(&facts)?
    };
    let count = facts.findings.progress.statuses.len();
    let Some(path) = args.output.filter(|path| path.as_os_str() != "-") else {
        return match (ctx.json, is_digest) {
            (false, _) => Ok(Reply::Raw(text)),
            (true, true) => Reply::json(&Digest {
                markdown: text,
                count,
            }),
            (true, false) => Reply::json(&Page { html: text, count }),
        };
    };
    ctx.execute(WriteFile {
        path: &path,
        fill: &|out| Ok(out.write_all(text.as_bytes())?),
    })?;
    let reported = Reported {
        action: "reported",
        path: path.display().to_string(),
        count,
    };
    ctx.show(&reported, |reported| {
        format!("REPORTED {} to {}", counted(count, "task"), reported.path)
    })
}

answers!(Report: Page, Digest, Reported);
