use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::admin::export::{self, Format, WriteFile};
use crate::api::data::ExportedTask;
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};
use crate::model::error::invalid;
use crate::view;
use crate::view::export::Exporter;
use crate::view::text::{counted, safe};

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

#[derive(Serialize, JsonSchema)]
struct Exported {
    action: &'static str,
    format: Format,
    path: String,
    count: usize,
}

pub fn run(ctx: &Ctx, args: Export) -> Result<Reply> {
    let default = if args.render_markdown {
        Format::Markdown
    } else {
        Format::Json
    };
    let format = args.format.as_deref().map_or(Ok(default), str::parse)?;
    let path = args
        .output
        .as_deref()
        .filter(|path| path.as_os_str() != "-");
    // A bar would be drawn through the text.
    let with_meter = path.is_some() || !io::stdout().is_terminal();
    let write = |out: &mut dyn Write| {
        let mut exporter = Exporter::new(format, out);
        let count = ctx.stream(
            export::Export {
                format,
                all: args.all,
                with_meter,
            },
            |item| exporter.add(item),
        )?;
        exporter.finish().map(|()| count)
    };
    if let Some(path) = path {
        let count = ctx.execute(WriteFile { path, fill: &write })?;
        let what = counted(
            count,
            if format == Format::Events {
                "event"
            } else {
                "task"
            },
        );
        let exported = Exported {
            action: "exported",
            format,
            path: path.display().to_string(),
            count,
        };
        return ctx.show(&exported, |exported| {
            format!("EXPORTED {what} to {}", exported.path)
        });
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
        let is_styled = args.render_markdown && ctx.colour();
        return Ok(Reply::Raw(if is_styled {
            view::styled::markdown(&text, true)
        } else {
            text
        }));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    out.flush()?;
    Ok(Reply::Printed)
}

answers!(Export: Vec<ExportedTask>, Exported);
