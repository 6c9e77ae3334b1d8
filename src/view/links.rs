//! What a task is linked to: files, and the tasks that it waits for or holds up.

use super::AsText;
use super::lists::{footer, table};
use super::rows::{self, Terminal, mention};
use super::text::{counted, line, say, shout};
use crate::api::tasks::dependencies::{
    DirectWaiters, Effect, Needs, Rewired, Step, Waiters, WorkingOrder,
};
use crate::api::tasks::files::{ChangedLinks, ListedFile};
use crate::model::task::Task;

impl AsText for ChangedLinks {
    fn text(&self) -> String {
        format!(
            "{} {} ({})",
            shout(self.action),
            self.issue,
            counted(self.count, "file")
        )
    }
}

impl AsText for Vec<ListedFile> {
    fn text(&self) -> String {
        table(self, self.len(), "files", |ListedFile { file, state }| {
            let role = if file.role.is_empty() {
                "-"
            } else {
                &file.role
            };
            format!("{}  {}  [{state}]\n", line(&file.file_path), line(role))
        })
    }
}

impl AsText for Rewired {
    fn text(&self) -> String {
        let mut out = String::new();
        for (needed, effect) in &self.effects {
            let (word, verb) = match effect {
                Effect::Added => ("ADDED", "waits"),
                Effect::Unchanged => ("UNCHANGED", "already waits"),
                Effect::Removed => ("REMOVED", "no longer waits"),
            };
            say!(
                out,
                "{word}: {} {verb} for {}",
                mention(&self.waiter),
                mention(needed)
            );
        }
        out
    }
}

impl AsText for Needs {
    fn text(&self) -> String {
        let mut out = listed(
            &format!("{} depends on", self.issue.name),
            &self.dependencies.0,
        );
        if !self.inherited.0.is_empty() {
            out += &listed("Through a parent, it waits for", &self.inherited.0);
        }
        out
    }
}

impl AsText for Waiters {
    fn text(&self) -> String {
        let mut out = listed(&format!("{} is needed by", self.issue.name), &self.direct.0);
        let further = &self.all.0[self.direct.0.len()..];
        if !further.is_empty() {
            out += &listed("And through them by", further);
        }
        out
    }
}

impl AsText for DirectWaiters {
    fn text(&self) -> String {
        listed(
            &format!("{} is needed by", self.issue.name),
            &self.blocked.0,
        )
    }
}

fn listed(title: &str, tasks: &[Task]) -> String {
    if tasks.is_empty() {
        return format!("{title} nothing\n");
    }
    let mut out = format!("{title}:\n");
    for task in tasks {
        say!(out, "  {}", rows::row(task));
    }
    out
}

pub fn critical_path(path: &WorkingOrder, terminal: Option<Terminal>) -> String {
    let row = |step: &Step| {
        let ready = if step.ready { "ready; " } else { "" };
        (
            step.task.clone(),
            Some(format!("{ready}unblocks {}", step.unblocks)),
        )
    };
    let shown: Vec<_> = path.steps.iter().map(row).collect();
    rows::led_table(&shown, |place| format!("{}. ", place + 1), terminal)
        + &footer(shown.len(), path.total, "tasks with open dependencies")
}
