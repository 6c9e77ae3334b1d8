use anyhow::Result;

use crate::cli::layout::{footer, limit, say_if_cut};
use crate::cli::{Ctx, Reply};
use crate::model::ids::Kind;
use crate::view::history;
use crate::view::text::{say, when};
use crate::work::tasks::history::replaced;

/// Show who changed what and when, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example: td history td-1a2b3c")]
pub struct History {
    /// A task, note, board or session; by default the whole store
    id: Option<String>,
    /// How many of the latest events; 0 is all. By default 50, and all in JSON or for one task
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

pub fn run(ctx: &Ctx, args: History) -> Result<Reply> {
    ctx.app.read(|r| {
        let find = |typed: &String| {
            let other = Kind::ALL
                .iter()
                .filter(|kind| typed.starts_with(kind.prefix()))
                .find_map(|kind| r.find_of_kind(*kind, typed).ok());
            r.find_of_kind(Kind::Task, typed).or_else(|error| other.ok_or(error))
        };
        let subject = args.id.as_ref().map(find).transpose()?;
        let (ids, total) =
            r.store.latest_events(subject, limit(args.limit, ctx.json || subject.is_some()))?;
        let events = ids
            .iter()
            .filter_map(|id| r.store.event(*id).transpose())
            .map(|event| event.and_then(|event| Ok((replaced(r, &event)?, event))));
        if ctx.json {
            say_if_cut(ctx, ids.len(), total, "events");
            return ctx.stream(
                events.map(|found| found.map(|(previous, event)| history::json(r, &event, &previous))),
            );
        }
        let (mut out, mut heading) = (String::new(), None);
        for found in events {
            let (previous, event) = found?;
            if heading.replace((event.command, event.subject, event.at))
                != Some((event.command, event.subject, event.at))
            {
                say!(out, "{} {} {}", when(event.at), r.name(event.session), r.name(event.subject));
            }
            say!(out, "  {}", history::describe(r, &event, &previous));
        }
        Ok(Reply::Text(out + &footer(ids.len(), total, "events")))
    })
}
