use anyhow::Result;

use crate::cli::args::typed;
use crate::cli::layout::Layout;
use crate::cli::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::error::invalid;
use crate::model::values::split_commas;
use crate::query::{self, Expr, Flag, Sort, comparison};
use crate::view::rows;
use crate::work::tasks::listing::{self, Page};
use crate::work::workflow::verdicts;

/// List tasks, most urgent first. Closed and deferred ones are hidden unless asked for
#[derive(clap::Args)]
#[command(after_help = "Example: td list --filter \"type = bug and not blocked\"")]
pub struct List {
    /// A query, the same as --filter
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
    /// A query, such as "priority <= P1 and not blocked"; see `td query --help`
    #[arg(short, long, value_name = "QUERY")]
    filter: Vec<String>,
    #[command(flatten)]
    pub narrow: Narrow,
    /// Only these tasks
    #[arg(short, long = "id", value_name = "IDS")]
    id: Vec<String>,
    /// Only the tasks directly under this one
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// Only the tasks anywhere under this one
    #[arg(long, value_name = "ID")]
    epic: Option<String>,
    /// N, >=N, <=N or A-B
    #[arg(long)]
    points: Option<String>,
    /// Text in the id, title or description
    #[arg(short = 'q', long, value_name = "TEXT")]
    search: Option<String>,
    /// Started by this session
    #[arg(long, value_name = "SESSION")]
    implementer: Option<String>,
    /// Reviewed by this session
    #[arg(long, value_name = "SESSION")]
    reviewer: Option<String>,
    /// Started by you
    #[arg(short, long)]
    mine: bool,
    /// Only the tasks that you may approve
    #[arg(long)]
    reviewable: bool,
    /// With --reviewable, also those that are approved and not yet closed
    #[arg(long, requires = "reviewable")]
    include_approved: bool,
    /// Only the status open
    #[arg(short, long)]
    open: bool,
    /// Closed and deferred tasks too
    #[arg(short, long)]
    all: bool,
    /// Only deferred tasks
    #[arg(long)]
    deferred: bool,
    /// Tasks that were deferred, and whose date has come
    #[arg(long)]
    surfacing: bool,
    /// Past their due date
    #[arg(long)]
    overdue: bool,
    /// Due within three days
    #[arg(long)]
    due_soon: bool,
    /// DATE, after:DATE, before:DATE or DATE..DATE
    #[arg(long, value_name = "DATES")]
    created: Option<String>,
    /// As --created
    #[arg(long, value_name = "DATES")]
    updated: Option<String>,
    /// As --created
    #[arg(long, value_name = "DATES")]
    closed: Option<String>,
    /// priority, created, updated, closed, id, title, status, type, points, due or defer
    #[arg(long, value_name = "FIELD", value_parser = typed::<Sort>)]
    sort: Option<Sort>,
    /// Reverse the order
    #[arg(short, long)]
    reverse: bool,
    #[command(flatten)]
    layout: Layout,
}

// The filters that `list`, `ready` and `search` share.
#[derive(clap::Args)]
pub struct Narrow {
    /// Only these statuses, or `all`
    #[arg(short, long)]
    status: Vec<String>,
    /// Only these types
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    pub types: Vec<String>,
    /// Only tasks with all of these labels
    #[arg(short, long, aliases = ["label", "tag", "tags"])]
    labels: Vec<String>,
    /// A priority, or a bound such as "<=P1"
    #[arg(short, long)]
    priority: Option<String>,
}

impl Narrow {
    fn wants_every_status(&self) -> bool {
        split_commas(&self.status).iter().any(|status| status == "all")
    }

    pub fn filter(&self, r: &Reader) -> Result<Expr> {
        let mut tests = Vec::new();
        if !self.wants_every_status() {
            tests.extend(one_of(r, "status", &self.status)?);
        }
        tests.extend(one_of(r, "type", &self.types)?);
        tests.extend(split_commas(&self.labels).into_iter().map(Expr::Label));
        tests.extend(self.priority.as_ref().map(|typed| bounded(r, "priority", typed)).transpose()?);
        Ok(Expr::all(tests))
    }
}

pub fn run(ctx: &Ctx, mut args: List) -> Result<Reply> {
    let unasked = args.layout.is_default() && !ctx.json;
    if unasked && args.parent.is_some() && !args.filter.is_empty() && ctx.width().is_none() {
        ctx.app.notice("ids only, for a loop; --format table shows titles");
        args.layout.ids = true;
    }
    ctx.app.read(|r| {
        let (filter, sort) = args.selection(r)?;
        let page = if args.reviewable {
            Page::of(verdicts::reviewable(r, filter, sort, args.include_approved)?, args.layout.rows(ctx))
        } else {
            listing::page(r, filter, sort, args.layout.rows(ctx))?
        };
        args.layout.print(ctx, r, &page, rows::remark)
    })
}

impl List {
    fn selection(&self, r: &Reader) -> Result<(Expr, Sort)> {
        let mut tests = vec![self.narrow.filter(r)?];
        let mut sort = self.sort;
        let texts: Vec<_> = self
            .filter
            .iter()
            .cloned()
            .chain((!self.words.is_empty()).then(|| self.words.join(" ")))
            .collect();
        for text in &texts {
            let query = query::parse(text, r)?;
            tests.push(query.filter);
            sort = sort.or(query.sort);
        }
        for (field, value) in [
            ("parent", &self.parent),
            ("epic", &self.epic),
            ("implementer", &self.implementer),
            ("reviewer", &self.reviewer),
        ] {
            if value.as_deref() == Some("") {
                return Err(invalid(format!("--{field} is empty"), "give an id, or leave the flag out"));
            }
            tests.extend(value.as_ref().map(|value| comparison(field, "=", value, r)).transpose()?);
        }
        for (field, value) in [
            ("created", &self.created),
            ("updated", &self.updated),
            ("closed", &self.closed),
            ("points", &self.points),
        ] {
            tests.extend(value.as_ref().map(|typed| bounded(r, field, typed)).transpose()?);
        }
        let shorthands = [
            (self.mine, "implementer = @me"),
            (self.open, "status = open"),
            (self.overdue, "due < today"),
            (self.due_soon, "due >= today and due <= +3d"),
            (self.surfacing, "defer <= today"),
        ];
        for (_, text) in shorthands.into_iter().filter(|(given, _)| *given) {
            tests.push(query::parse(text, r)?.filter);
        }
        tests.extend(one_of(r, "id", &self.id)?);
        tests.extend(self.search.as_deref().map(Expr::search));
        let everything = self.all || self.narrow.wants_every_status() || !self.id.is_empty();
        let with_closed = everything || tests.iter().any(Expr::names_status);
        tests.push(Expr::listed(with_closed));
        if self.deferred {
            tests.push(Expr::Is(Flag::Deferred));
        } else if !everything && texts.is_empty() && !self.overdue && !self.due_soon {
            tests.push(!Expr::Is(Flag::Deferred));
        }
        let sort = sort.unwrap_or(Sort::PRIORITY);
        Ok((Expr::all(tests), Sort { descending: sort.descending != self.reverse, ..sort }))
    }
}

fn one_of(r: &Reader, field: &str, values: &[String]) -> Result<Option<Expr>> {
    let tests = split_commas(values)
        .iter()
        .map(|value| comparison(field, "=", value, r))
        .collect::<Result<Vec<_>>>()?;
    Ok((!values.is_empty()).then(|| Expr::any(tests)))
}

/// A value, a bound (`<=P1`, `after:DATE`) or a range (`3-8`, `DATE..DATE`).
fn bounded(r: &Reader, field: &str, typed: &str) -> Result<Expr> {
    let signs = [("<=", "<="), (">=", ">="), ("<", "<"), (">", ">"), ("after:", ">="), ("before:", "<")];
    if let Some((value, sign)) =
        signs.iter().find_map(|(prefix, sign)| Some((typed.strip_prefix(prefix)?, sign)))
    {
        return comparison(field, sign, value.trim(), r);
    }
    let Some((low, high)) = typed.split_once("..").or(typed.split_once('-').filter(|_| field == "points"))
    else {
        return comparison(field, "=", typed, r);
    };
    let ends = [(">=", low), ("<=", high)].into_iter().filter(|(_, value)| !value.is_empty());
    Ok(Expr::all(ends.map(|(sign, value)| comparison(field, sign, value, r)).collect::<Result<Vec<_>>>()?))
}
