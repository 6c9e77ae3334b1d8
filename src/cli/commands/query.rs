use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::tasks::lists::{Listed, Sort};
use crate::api::tasks::query;
use crate::cli::answers::answers;
use crate::cli::args::typed;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::view::rows;

const HELP: &str = "\
A test is FIELD OPERATOR VALUE, a function, `blocked`, `ready`, or text to look for.
Operators: = != ~ (contains) !~ < <= > >= in (a, b). Join tests with and, or, not and ( ).

Example: td query \"type = bug and priority <= P1 sort:-updated\"";

#[derive(Serialize, JsonSchema)]
struct Example {
    query: &'static str,
    description: &'static str,
}

const EXAMPLES: &[Example] = &[
    Example {
        query: "type = bug and priority <= P1",
        description: "urgent bugs",
    },
    Example {
        query: "status in (open, in_progress) and not blocked",
        description: "work that can move",
    },
    Example {
        query: "ready and label(backend)",
        description: "backend work to take up",
    },
    Example {
        query: "implementer = @me and is(in_review)",
        description: "your work in review",
    },
    Example {
        query: "closed >= -7d sort:-closed",
        description: "closed in the last week",
    },
    Example {
        query: "due <= +3d and status != closed",
        description: "due soon, or overdue",
    },
    Example {
        query: "log.message ~ \"timed out\"",
        description: "a log mentions it",
    },
    Example {
        query: "rework()",
        description: "rejected, and not yet submitted again",
    },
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

answers!(Query: Vec<Listed>, usize, query::Explained, query::Terms, Vec<Example>);

pub fn run(ctx: &Ctx, mut args: Query) -> Result<Reply> {
    if args.fields {
        return ctx.answer(query::ListTerms {});
    }
    if args.examples {
        let row = |example: &Example| {
            format!("td query '{}'  # {}\n", example.query, example.description)
        };
        return ctx.show(&EXAMPLES, |examples| examples.iter().map(row).collect());
    }
    let select = query::Query {
        query: args.words.join(" "),
        sort: args.sort,
    };
    if args.explain {
        return ctx.answer(query::Explain(select));
    }
    if args.output.as_deref() == Some("count") {
        return ctx.show(&ctx.execute(query::CountMatches(select))?, usize::to_string);
    }
    args.layout.ids |= args.output.as_deref() == Some("ids");
    args.layout.print(ctx, select, rows::remark)
}
