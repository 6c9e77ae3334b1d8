//! How a list is printed: its length, its form, and saying that it was cut.

use anyhow::Result;

use super::{Ctx, Reply};
use crate::api::tasks::lists::{List, Selects};
use crate::model::task::Task;
use crate::view::lists::{PAGE_ROWS, Table, footer};

// How any list of tasks is printed.
#[derive(clap::Args, Default)]
pub struct Layout {
    /// How many; 0 is all. By default a table has 50 rows, and ids and JSON have all
    #[arg(short = 'n', long)]
    pub limit: Option<usize>,
    /// Print bare ids
    #[arg(long)]
    pub ids: bool,
    /// table, long (with descriptions), ids or json
    #[arg(long, value_parser = ["table", "short", "long", "ids", "json"], hide_possible_values = true)]
    format: Option<String>,
    #[arg(long, hide = true)]
    long: bool,
    #[arg(long, hide = true)]
    short: bool,
    #[arg(long, hide = true)]
    no_pager: bool,
}

/// How many rows to fetch: what `-n` asks, else all for a program and a page for a reader.
pub fn limit(asked: Option<usize>, for_program: bool) -> Option<usize> {
    asked
        .or((!for_program).then_some(PAGE_ROWS))
        .filter(|limit| *limit > 0)
}

/// Output that a program reads has no last line, so stderr says that the list was cut.
pub fn say_if_cut(ctx: &Ctx, shown: usize, total: usize, things: &str) {
    if shown < total {
        ctx.notice(format!("{shown} of {total} {things}"));
    }
}

/// Keeps as many as `limit` allows, and returns how many there were.
pub fn truncate<T>(ctx: &Ctx, items: &mut Vec<T>, asked: Option<usize>, things: &str) -> usize {
    let total = items.len();
    items.truncate(limit(asked, ctx.json).unwrap_or(total));
    if ctx.json {
        say_if_cut(ctx, items.len(), total, things);
    }
    total
}

impl Layout {
    /// Whether no form of output was asked for.
    pub fn is_default(&self) -> bool {
        !(self.ids || self.long || self.short) && self.format.is_none()
    }

    pub fn is_ids(&self) -> bool {
        self.ids || self.format.as_deref() == Some("ids")
    }

    pub fn rows(&self, ctx: &Ctx) -> Option<usize> {
        limit(self.limit, ctx.json || self.is_ids())
    }

    /// Prints the tasks that `select` gives. `remark` is what a row says beside its task's status.
    pub fn print<S: Selects + Default>(
        &self,
        ctx: &Ctx,
        select: S,
        remark: impl Fn(&Task) -> Option<String>,
    ) -> Result<Reply> {
        let request = List {
            select,
            limit: self.rows(ctx),
            ids_only: self.is_ids(),
        };
        if ctx.json {
            let count = ctx.stream_json(request)?;
            say_if_cut(ctx, count.shown, count.total, "tasks");
            return Ok(Reply::Printed);
        }
        let is_long = self.long || self.format.as_deref() == Some("long");
        let mut table = Table::new(ctx.terminal(), is_long);
        let count = ctx.stream(request, |listed| {
            table.add(listed, &remark);
            Ok(())
        })?;
        if self.is_ids() {
            say_if_cut(ctx, count.shown, count.total, "tasks");
            return Ok(Reply::Text(table.into_text()));
        }
        Ok(ctx.table(table.into_text() + &footer(count.shown, count.total, "tasks")))
    }
}
