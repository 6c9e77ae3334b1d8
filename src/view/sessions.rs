//! Sessions and work sessions.

use super::briefing::session_line;
use super::lists::{footer, table};
use super::text::{hanging, line, say, shout, when};
use super::{AsText, rows};
use crate::api::data::WorkSessionData;
use crate::api::sessions::all::{CleanedUp, ListedSession};
use crate::api::sessions::own::{Identity, OwnSession, Unfocused};
use crate::api::sessions::work_sessions::{
    ActiveWorkSession, StartedWorkSession, WorkSessionLog, Worked,
};
use crate::model::session::chosen_name;
use crate::model::task::Task;
use crate::model::time::span;

impl AsText for OwnSession {
    fn text(&self) -> String {
        session_line(&self.record)
    }
}

impl AsText for Identity {
    fn text(&self) -> String {
        let mut out = format!(
            "{}, {}, started {}\n",
            self.own.text(),
            line(&self.agent),
            when(self.started)
        );
        if !self.issues_touched.is_empty() {
            say!(out, "Wrote to: {}", self.issues_touched.join(" "));
        }
        out
    }
}

impl AsText for Unfocused {
    fn text(&self) -> String {
        "UNFOCUSED".into()
    }
}

/// There were `total` before the list was cut.
pub fn list(sessions: &[ListedSession], total: usize, width: Option<u16>) -> String {
    let cells = sessions.iter().map(|listed| {
        let state = if listed.record.has_ended() {
            "ended, active"
        } else {
            "active"
        };
        let you = if listed.current { " (you)" } else { "" };
        [
            line(&listed.session).into(),
            line(chosen_name(&listed.agent).unwrap_or(&listed.agent)).into_owned()
                + &rows::quoted_label(&listed.record),
            line(&listed.branch).into(),
            format!("{state} {} ago{you}", span(listed.age_seconds)),
        ]
    });
    let table = match width {
        Some(width) => rows::aligned(cells, width),
        None => cells.map(|cells| cells.join("  ") + "\n").collect(),
    };
    table + &footer(sessions.len(), total, "sessions")
}

impl AsText for CleanedUp {
    fn text(&self) -> String {
        let counts = format!(
            "{} sessions; {} more are kept for their claims.",
            self.count, self.held_count
        );
        if self.forced {
            format!("CLEANED UP {counts}")
        } else {
            format!("WOULD CLEAN UP {counts} Add --force to do it.")
        }
    }
}

impl AsText for StartedWorkSession {
    fn text(&self) -> String {
        format!("WORK SESSION STARTED {}", self.id)
    }
}

impl AsText for Worked {
    fn text(&self) -> String {
        format!(
            "{} {} {}",
            shout(self.action),
            self.id,
            self.issues.join(" ")
        )
        .trim_end()
        .into()
    }
}

impl AsText for Vec<WorkSessionData> {
    fn text(&self) -> String {
        table(self, self.len(), "work sessions", heading)
    }
}

impl AsText for ActiveWorkSession {
    fn text(&self) -> String {
        let mut out = format!(
            "{}, started {}\n",
            session_line(&self.own),
            when(self.own.created_at)
        );
        if let Some(task) = &self.current {
            say!(out, "Current: {}", rows::row(task));
        }
        if let Some(group) = &self.work_session {
            out += &with_tasks(group, &self.issues.0);
        }
        out
    }
}

pub fn work_session(shown: &WorkSessionLog, with_logs: bool) -> String {
    let mut out = with_tasks(&shown.work_session, &shown.tasks);
    if with_logs {
        for entry in &shown.logs {
            say!(
                out,
                "{} {}: {}",
                when(entry.timestamp),
                line(&entry.type_word),
                hanging(&entry.message, 4)
            );
        }
    }
    out
}

fn heading(group: &WorkSessionData) -> String {
    format!(
        "Work session {} \"{}\", started {} [{}]\n",
        group.id,
        line(&group.name),
        when(group.started_at),
        group.status
    )
}

fn with_tasks(group: &WorkSessionData, tasks: &[Task]) -> String {
    let mut out = heading(group);
    for task in tasks {
        say!(out, "  {}", rows::row(task));
    }
    out
}
