//! A task as a section of the Markdown export, which `import::markdown` reads back.

use super::text::{line, say};
use crate::formats::markdown::{RULE, needs_escape};
use crate::model::task::Task;

pub fn section(task: &Task) -> String {
    let mut out = format!("\n## {}: {}\n\n", line(&task.name), line(task.title()));
    say!(out, "- Status: {}\n- Type: {}\n- Priority: {}", task.status(), task.task_type(), task.priority());
    if task.number(Task::POINTS) > 0 {
        say!(out, "- Points: {}", task.number(Task::POINTS));
    }
    if !task.labels().is_empty() {
        say!(out, "- Labels: {}", line(&task.labels().join(", ")));
    }
    if !task.text(Task::DESCRIPTION).is_empty() {
        out.push('\n');
        for text in task.text(Task::DESCRIPTION).lines().flat_map(|text| text.split('\r')) {
            say!(out, "{}{text}", if needs_escape(text) { "\\" } else { "" });
        }
    }
    out + "\n" + RULE + "\n"
}
