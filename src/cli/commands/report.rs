use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::view;
use crate::view::text::counted;
use crate::work::admin::export;
use crate::work::reports::report;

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

pub fn run(ctx: &Ctx, args: Report) -> Result<Reply> {
    let (page, count) = ctx.app.read(|r| {
        let root = args.id.as_deref().map(|id| r.task(id)).transpose()?;
        let (found, diagram) = report::gather(r, root.as_ref())?;
        Ok((view::report::page(r, root.as_ref(), &found, &diagram)?, found.work.len()))
    })?;
    let Some(path) = args.output.filter(|path| path.as_os_str() != "-") else {
        return Ok(if ctx.json {
            Reply::Json(json!({ "html": page, "count": count }))
        } else {
            Reply::Raw(page)
        });
    };
    export::to_file(&ctx.app, &path, |out| Ok(out.write_all(page.as_bytes())?))?;
    let path = path.display().to_string();
    Ok(ctx.reply(
        || json!({ "action": "reported", "path": path, "count": count }),
        || format!("REPORTED {} to {path}", counted(count, "task")),
    ))
}
