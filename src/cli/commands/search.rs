use anyhow::Result;
use serde_json::{Value, json};

use super::list::Narrow;
use crate::cli::layout::{footer, limit};
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::ids::{Kind, TaskId};
use crate::model::task::Task;
use crate::query::Expr;
use crate::view::text::{line, say};
use crate::view::{json, rows};
use crate::work::tasks::search::{self, Bound, Hit, Hits};

/// Search tasks, logs, handoffs, comments and notes, best match first. Closed tasks are included
#[derive(clap::Args)]
#[command(after_help = "Example: td search parse_url --type bug")]
pub struct Search {
    /// Words that must all be found, in any case; or an id
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    narrow: Narrow,
    /// How many; 50 by default. 0 is all, and implies --all
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Read and rank every match, however long that takes
    #[arg(short, long)]
    all: bool,
    /// Print each match's score
    #[arg(long)]
    show_score: bool,
}

pub fn run(ctx: &Ctx, args: Search) -> Result<Reply> {
    let rows = limit(args.limit, false);
    ctx.app.read(|r| {
        let filter = Some(args.narrow.filter(r)?).filter(|filter| *filter != Expr::all([]));
        let Hits { best_first, bound } =
            search::find(r, &args.text.join(" "), filter, rows.filter(|_| !args.all))?;
        let total = best_first.len();
        let shown = &best_first[..rows.map_or(total, |rows| rows.min(total))];
        match bound {
            Some(Bound::Candidates) => {
                ctx.app.notice("only the newest candidates were ranked; --all ranks every one")
            }
            Some(Bound::Scan(events)) => ctx.app.notice(format!(
                "only the newest {events} changes were read for signs and parts of words; \
                 --all reads every one"
            )),
            None => {}
        }
        let more = if matches!(bound, Some(Bound::Candidates)) { "or more matches" } else { "matches" };
        let footer = footer(shown.len(), total, if total == 0 { "matches" } else { more });
        if ctx.json {
            if shown.len() < total {
                ctx.app.notice(footer);
            }
            return ctx.stream(shown.iter().map(|hit| as_json(r, hit)));
        }
        let mut out = String::new();
        for Hit { record, found } in shown {
            let row = match record.kind.parse()? {
                Kind::Task => rows::row(&r.load(TaskId(record.id))?),
                _ => format!("{}  {}  note", line(&record.name), line(record.fields.text(Task::TITLE))),
            };
            let score = if args.show_score { format!("  (score {})", found.score) } else { String::new() };
            say!(out, "{row}{score}");
            if !matches!(found.field.as_str(), "id" | "title") {
                say!(out, "    {}: {}", found.field, line(&found.snippet));
            }
        }
        Ok(Reply::Text(out + &footer))
    })
}

fn as_json(r: &Reader, Hit { record, found }: &Hit) -> Result<Value> {
    let subject = match record.kind.parse()? {
        Kind::Task => json!({ "Issue": json::task(r, &r.load(TaskId(record.id))?) }),
        _ => json!({ "Issue": null, "Note": record.clone().of_kind().as_ref().map(json::note) }),
    };
    Ok(json::merged(
        subject,
        json!({ "Score": found.score, "MatchField": found.field, "Snippet": found.snippet }),
    ))
}
