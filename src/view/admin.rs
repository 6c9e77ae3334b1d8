//! The store, its health and its settings.

use super::AsText;
use super::text::{counted, line, say, shout, when};
use crate::api::admin::audit::Failure;
use crate::api::admin::doctor::{Checked, Recovered};
use crate::api::admin::features::FeatureState;
use crate::api::admin::secrets::{Converted, Redacted};
use crate::api::admin::settings::{AllSettings, SettingValue};
use crate::api::admin::store::{BackedUp, Counts, Description, Initialized, Upgraded};
use crate::api::data::{Done, LogData};

impl AsText for Initialized {
    fn text(&self) -> String {
        format!(
            "{}INITIALIZED {}",
            if self.created { "" } else { "ALREADY " },
            self.store
        )
    }
}

impl AsText for Description {
    fn text(&self) -> String {
        let in_words = |counts: &Counts| {
            counts
                .0
                .iter()
                .map(|(name, count)| format!("{count} {name}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let mut out = format!("Project: {}\nStore: {}\n", self.project, self.database);
        say!(out, "Session: {}", self.current_session);
        say!(out, "Tasks: {}", in_words(&self.issues));
        say!(out, "Types: {}", in_words(&self.by_type));
        say!(out, "You can review: {}", self.review_queue.you_can_review);
        out
    }
}

impl AsText for Upgraded {
    fn text(&self) -> String {
        format!("The store has the current format, {}.", self.format)
    }
}

impl AsText for BackedUp {
    fn text(&self) -> String {
        format!(
            "BACKED UP {} to {}",
            counted(self.events as usize, "event"),
            self.path
        )
    }
}

impl AsText for Checked {
    fn text(&self) -> String {
        let checkup = &self.checkup;
        let verdict = if checkup.ok { "OK" } else { "FAULTY" };
        let mut out = match checkup.format.zip(checkup.events) {
            Some((format, events)) => {
                format!(
                    "{verdict} {} (format {format}, {events} events)\n",
                    checkup.store
                )
            }
            None => format!("DAMAGED {}\n", checkup.store),
        };
        for problem in &checkup.problems {
            say!(out, "problem: {}", line(problem));
        }
        for warning in &checkup.warnings {
            say!(out, "warning: {}", line(warning));
        }
        if let Some(hint) = self.hint {
            say!(out, "hint: {hint}");
        }
        match checkup.rebuilt.as_deref() {
            None => {}
            Some([]) => say!(out, "REBUILT: every table already matched the log"),
            Some(tables) => say!(out, "REBUILT: corrected {}", tables.join(", ")),
        }
        out
    }
}

impl AsText for Recovered {
    fn text(&self) -> String {
        let recovery = &self.recovery;
        let count = |count: i64, what| counted(count as usize, what);
        let mut out = format!(
            "RECOVERED {} into a new store\n",
            count(recovery.events, "event")
        );
        match recovery.lost_events {
            0 => say!(
                out,
                "No event is known to be lost; check the newest with `td history`"
            ),
            lost => say!(out, "lost: at least {}", count(lost, "event")),
        }
        if recovery.lost_records > 0 {
            let records = count(recovery.lost_records, "record");
            say!(
                out,
                "lost: the creation of {records}, whose other events only `td export --format events` shows"
            );
        }
        if !recovery.lost_local_tables.is_empty() {
            let tables = recovery.lost_local_tables.join(", ");
            say!(
                out,
                "lost: this machine's {tables}; taking up a claim again may need `td start --force`"
            );
        }
        say!(out, "kept: {}", recovery.kept);
        out
    }
}

impl AsText for Converted {
    fn text(&self) -> String {
        let mut out = if self.changed {
            format!("{} the store", shout(self.action))
        } else {
            format!("The store is already {}", self.action)
        };
        if !self.backups.is_empty() {
            out += &format!("; converted {}", counted(self.backups.len(), "backup"));
        }
        if let Some(id) = &self.key_id {
            let place = self.key_file.as_deref().unwrap_or("TD_KEY");
            out += &format!(
                "\nKey {id} is in {place}. Keep a copy: without it the store cannot be read."
            );
        }
        if self.changed {
            out += "\nBackups in other folders are as they were.";
        }
        out
    }
}

impl AsText for Redacted {
    fn text(&self) -> String {
        format!(
            "REDACTED {} on {}\n{}",
            counted(self.count, "text"),
            self.id,
            self.advice
        )
    }
}

pub fn exception(log: &LogData) -> String {
    format!(
        "{} {} {}: {}\n",
        when(log.timestamp),
        log.session_id,
        log.issue_id,
        line(&log.message)
    )
}

pub fn failure(failure: &Failure) -> String {
    format!(
        "{} {} td {}: {}\n",
        when(failure.ts),
        failure.session,
        failure.args.join(" "),
        line(&failure.error)
    )
}

impl AsText for AllSettings {
    fn text(&self) -> String {
        self.0
            .iter()
            .map(|(setting, value)| format!("{} = {value}  # {}\n", setting.key, setting.about))
            .collect()
    }
}

impl AsText for SettingValue {
    fn text(&self) -> String {
        self.value
            .as_str()
            .map_or_else(|| self.value.to_string(), String::from)
    }
}

impl AsText for Done<SettingValue> {
    fn text(&self) -> String {
        format!("SET {} = {}", self.what.key, self.what.value)
    }
}

impl AsText for FeatureState {
    fn text(&self) -> String {
        format!("{}={}", self.name, self.state)
    }
}
