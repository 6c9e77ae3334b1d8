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

/// Write one HTML page of progress, sessions, dependencies, decisions and evidence
#[derive(clap::Args)]
#[command(after_help = "Example: td report td-1a2b3c -o report.html")]
pub struct Report {
    /// The task, with all under it; by default the whole store
    id: Option<String>,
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
struct Reported {
    action: &'static str,
    path: String,
    count: usize,
}

pub fn run(ctx: &Ctx, args: Report) -> Result<Reply> {
    let facts = ctx.execute(GatherReport { id: args.id })?;
    let html = view::report::page(&facts)?;
    let count = facts.findings.work.len();
    let Some(path) = args.output.filter(|path| path.as_os_str() != "-") else {
        return if ctx.json {
            Reply::json(&Page { html, count })
        } else {
            Ok(Reply::Raw(html))
        };
    };
    ctx.execute(WriteFile {
        path: &path,
        fill: &|out| Ok(out.write_all(html.as_bytes())?),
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

answers!(Report: Page, Reported);
