use anyhow::Result;

use super::list::Narrow;
use crate::api::tasks::search;
use crate::cli::answers::answers;
use crate::cli::layout::limit;
use crate::cli::{Ctx, Reply};
use crate::view::lists;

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

answers!(Search: search::Found);

pub fn run(ctx: &Ctx, args: Search) -> Result<Reply> {
    let found = ctx.execute(search::Search {
        text: args.text.join(" "),
        narrow: args.narrow.into(),
        limit: limit(args.limit, false),
        all: args.all,
    })?;
    if found.total == 0 {
        ctx.notice(lists::TRY_RECALL);
    }
    if !ctx.json {
        return Ok(Reply::Text(lists::matches(&found, args.show_score)));
    }
    if found.hits.len() < found.total {
        ctx.notice(lists::matches_footer(&found));
    }
    Reply::json_rows(&found.hits)
}
