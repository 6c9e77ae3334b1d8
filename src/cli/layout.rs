//! How a list is printed: its length, its form, and saying that it was cut.

use anyhow::Result;

use super::{Ctx, Reply};
use crate::engine::Reader;
use crate::model::task::Task;
use crate::view::text::{hanging, line, say};
use crate::view::{json, rows};
use crate::work::tasks::listing::Page;

const TABLE_ROWS: usize = 50;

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
    asked.or((!for_program).then_some(TABLE_ROWS)).filter(|limit| *limit > 0)
}

/// The last line of a list that is empty or was cut.
pub fn footer(shown: usize, total: usize, things: &str) -> String {
    match total {
        0 => format!("No {things}.\n"),
        _ if shown < total => format!("{shown} of {total} {things}; -n 0 shows all\n"),
        _ => String::new(),
    }
}

/// Output that a program reads has no last line, so stderr says that the list was cut.
pub fn say_if_cut(ctx: &Ctx, shown: usize, total: usize, things: &str) {
    if shown < total {
        ctx.app.notice(format!("{shown} of {total} {things}"));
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

    pub fn print(
        &self,
        ctx: &Ctx,
        r: &Reader,
        page: &Page,
        remark: impl Fn(&Task) -> Option<String>,
    ) -> Result<Reply> {
        if ctx.json || self.is_ids() {
            say_if_cut(ctx, page.ids.len(), page.total, "tasks");
        }
        if ctx.json {
            return ctx.stream(page.ids.iter().map(|id| {
                Ok(if self.is_ids() { r.name(*id).into() } else { json::task(r, &r.load(*id)?) })
            }));
        }
        if self.is_ids() {
            return Ok(Reply::Text(page.ids.iter().map(|id| format!("{}\n", line(&r.name(*id)))).collect()));
        }
        let mut out = String::new();
        let long = self.long || self.format.as_deref() == Some("long");
        for ids in page.ids.chunks(if long { 1 } else { 1000 }) {
            let with_remark = |task: Task| {
                let note = remark(&task);
                (task, note)
            };
            let tasks: Vec<_> = r.store.tasks(ids.iter().copied())?.into_iter().map(with_remark).collect();
            out += &rows::table(&tasks, ctx.terminal());
            for text in tasks
                .iter()
                .filter(|_| long)
                .flat_map(|(task, _)| [task.text(Task::DESCRIPTION), task.text(Task::ACCEPTANCE)])
            {
                if !text.is_empty() {
                    say!(out, "    {}", hanging(text, 4));
                }
            }
        }
        Ok(ctx.table(out + &footer(page.ids.len(), page.total, "tasks")))
    }
}
