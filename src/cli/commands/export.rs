use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::output::json_text;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::formats::markdown;
use crate::meter::Meter;
use crate::model::error::invalid;
use crate::model::values::words;
use crate::view::export::element;
use crate::view::markdown_export;
use crate::view::text::{counted, safe};
use crate::work::admin::export;
use crate::work::tasks::listing;

words!(Format, "format to export", {
    Json => "json",
    Markdown => "md" | "markdown",
    Events => "events" | "jsonl",
});

/// Write out the tasks, or the whole event log
#[derive(clap::Args)]
#[command(after_help = "Example: td export --format events -o backup.jsonl")]
pub struct Export {
    /// json (the Go td's format), md, or events (everything, as JSON Lines)
    #[arg(long)]
    format: Option<String>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Include deleted tasks
    #[arg(short, long)]
    all: bool,
    /// Print Markdown, styled on a terminal
    #[arg(short = 'm', long)]
    render_markdown: bool,
}

pub fn run(ctx: &Ctx, args: Export) -> Result<Reply> {
    let default = if args.render_markdown { Format::Markdown } else { Format::Json };
    let format = args.format.as_deref().map_or(Ok(default), str::parse)?;
    let path = args.output.as_deref().filter(|path| path.as_os_str() != "-");
    // A bar would be drawn through the text.
    let has_meter = path.is_some() || !io::stdout().is_terminal();
    let write = |out: &mut dyn Write| ctx.app.read(|r| write(r, format, args.all, has_meter, out));
    if let Some(path) = path {
        let count = export::to_file(&ctx.app, path, write)?;
        let path = path.display().to_string();
        let what = counted(count, if format == Format::Events { "event" } else { "task" });
        return Ok(ctx.reply(
            || json!({ "action": "exported", "format": format, "path": path, "count": count }),
            || format!("EXPORTED {what} to {path}"),
        ));
    }
    if ctx.json && format != Format::Json {
        return Err(invalid(
            format!("the {format} format is not one JSON value"),
            "leave out --json, or add -o FILE",
        ));
    }
    if format == Format::Markdown && io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        let text = safe(&String::from_utf8_lossy(&bytes)).into_owned();
        let styled = args.render_markdown && ctx.colour();
        return Ok(Reply::Raw(if styled { termimad::term_text(&text).to_string() } else { text }));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush().map(|()| Reply::Printed)?)
}

/// Returns the number of tasks or events written.
fn write(r: &Reader, format: Format, all: bool, has_meter: bool, out: &mut dyn Write) -> Result<usize> {
    let meter = match format {
        Format::Events => Meter::new("Reading events", Some(r.store.last_arrival()? as u64)),
        _ => listing::meter(r, all)?,
    };
    let mut count = 0;
    let mut next = || {
        has_meter.then(|| meter.step());
        count += 1;
        count
    };
    match format {
        Format::Events => {
            r.store.each_event(|event| {
                next();
                Ok(writeln!(out, "{}", json_text(&json!(event)))?)
            })?;
            r.store.each_blob(|blob| {
                if blob.unpack().is_none() {
                    r.app.notice(format!("blob {} is damaged, and was left out", blob.hash));
                    return Ok(());
                }
                Ok(writeln!(out, "{}", blob.to_json())?)
            })?;
        }
        Format::Markdown => {
            out.write_all(markdown::HEADING.as_bytes())?;
            r.store.each_task(all, |task| {
                next();
                Ok(out.write_all(markdown_export::section(&task).as_bytes())?)
            })?;
        }
        Format::Json => {
            r.store.each_task(all, |task| {
                let element = json_text(&element(r, &task, &r.story(task.id)?));
                Ok(write!(out, "{}\n{element}", if next() == 1 { "[" } else { "," })?)
            })?;
            writeln!(out, "{}]", if count == 0 { "[" } else { "\n" })?;
        }
    }
    Ok(count)
}
