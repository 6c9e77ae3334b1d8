use anyhow::Result;
use serde_json::json;

use crate::cli::args::typed;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::query::{self, Expr, FIELDS, FUNCTIONS, Flag, Sort};
use crate::view::rows;
use crate::work::tasks::listing;

const HELP: &str = "\
A test is FIELD OPERATOR VALUE, a function, `blocked`, `ready`, or text to look for.
Operators: = != ~ (contains) !~ < <= > >= in (a, b). Join tests with and, or, not and ( ).

Example: td query \"type = bug and priority <= P1 sort:-updated\"";

const EXAMPLES: &[(&str, &str)] = &[
    ("type = bug and priority <= P1", "urgent bugs"),
    ("status in (open, in_progress) and not blocked", "work that can move"),
    ("ready and label(backend)", "backend work to take up"),
    ("implementer = @me and is(in_review)", "your work in review"),
    ("closed >= -7d sort:-closed", "closed in the last week"),
    ("due <= +3d and status != closed", "due soon, or overdue"),
    ("log.message ~ \"timed out\"", "a log mentions it"),
    ("rework()", "rejected, and not yet submitted again"),
];

/// List the tasks that match a query, closed and deferred ones too
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Query {
    /// With none, every task matches
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
    /// table, json, ids or count
    #[arg(
        short,
        long,
        value_name = "FORM",
        value_parser = ["table", "json", "ids", "count"],
        hide_possible_values = true
    )]
    output: Option<String>,
    /// The field to sort by; -FIELD is descending
    #[arg(long, value_name = "FIELD", value_parser = typed::<Sort>)]
    sort: Option<Sort>,
    /// Show how the query is read, and do not run it
    #[arg(long)]
    explain: bool,
    /// List the fields and functions
    #[arg(long)]
    fields: bool,
    /// Show some queries
    #[arg(long)]
    examples: bool,
    #[arg(long = "max-scan", hide = true)]
    _max_scan: Option<u64>,
    #[command(flatten)]
    layout: Layout,
}

pub fn run(ctx: &Ctx, mut args: Query) -> Result<Reply> {
    if args.fields {
        return Ok(ctx.reply(
            || json!({ "fields": FIELDS, "functions": FUNCTIONS }),
            || format!("Fields: {}\nFunctions: {}", FIELDS.join(" "), FUNCTIONS.join(" ")),
        ));
    }
    if args.examples {
        return Ok(ctx.reply(
            || {
                EXAMPLES
                    .iter()
                    .map(|(query, about)| json!({ "query": query, "description": about }))
                    .collect()
            },
            || EXAMPLES.iter().map(|(query, about)| format!("td query '{query}'  # {about}\n")).collect(),
        ));
    }
    args.layout.ids |= args.output.as_deref() == Some("ids");
    ctx.app.read(|r| {
        let query = query::parse(&args.words.join(" "), r)?;
        let sort = args.sort.or(query.sort).unwrap_or(Sort::PRIORITY);
        if args.explain {
            let filter = query::explain(&query.filter, &|id| r.name(id));
            let sort = format!("{}{}", if sort.descending { "-" } else { "" }, sort.field);
            return Ok(
                ctx.reply(|| json!({ "filter": filter, "sort": sort }), || format!("{filter}\nsort:{sort}"))
            );
        }
        let filter = Expr::all([query.filter, !Expr::Is(Flag::Deleted)]);
        if args.output.as_deref() == Some("count") {
            let count = r.store.count_tasks(&filter, &r.now)?;
            return Ok(ctx.reply(|| count.into(), || count.to_string()));
        }
        args.layout.print(ctx, r, &listing::page(r, filter, sort, args.layout.rows(ctx))?, rows::remark)
    })
}
