//! What an import brought in.

use super::AsText;
use super::text::{counted, line, say};
use crate::api::admin::import::{Brought, Format, Imported, Report, Summary};

impl AsText for Imported {
    fn text(&self) -> String {
        match &self.what {
            Brought::Changes { changes } => changes_text(changes, self.dry_run),
            Brought::Records {
                summary,
                source,
                was_forced,
            } => records_text(summary, *source, self.dry_run, *was_forced),
        }
    }
}

fn changes_text(reports: &[Report], dry_run: bool) -> String {
    let mut out = String::new();
    let (imported, updated) = if dry_run {
        ("WOULD IMPORT", "WOULD UPDATE")
    } else {
        ("IMPORTED", "UPDATED")
    };
    for Report {
        name,
        id,
        new,
        tasks,
        requirements,
        taken,
        passed_over,
    } in reports
    {
        let name = line(name);
        if *new {
            say!(
                out,
                "{imported} {name} {id}: {}, {}",
                counted(*tasks, "task"),
                counted(*requirements, "requirement")
            );
        } else if !taken.is_empty() {
            say!(out, "{updated} {name} {id}");
        }
        for taken in taken {
            say!(out, "  {} {}: {}", taken.id, taken.what, line(&taken.title));
        }
        if !passed_over.is_empty() {
            say!(
                out,
                "passed over in {name}: {}",
                line(&passed_over.join(", "))
            );
        }
    }
    let same = reports
        .iter()
        .filter(|report| !report.new && report.taken.is_empty())
        .count();
    if same > 0 || reports.is_empty() {
        say!(out, "no task changed in {}", counted(same, "change"));
    }
    out
}

fn records_text(summary: &Summary, format: Format, dry_run: bool, was_forced: bool) -> String {
    let unit = if format == Format::Events {
        "event"
    } else {
        "task"
    };
    let verb = if dry_run { "WOULD IMPORT" } else { "IMPORTED" };
    let mut out = format!(
        "{verb} {}",
        counted(summary.added.get(unit).copied().unwrap_or(0), unit)
    );
    if summary.deleted > 0 {
        out += &format!(" ({} deleted)", summary.deleted);
    }
    for (what, count) in summary.added.iter().filter(|(what, _)| **what != unit) {
        out += &format!(
            ", {}",
            counted(*count, &what.replace('_', " ")).replace("dependencys", "dependencies")
        );
    }
    out.push('\n');
    if summary.updated > 0 {
        say!(out, "updated: {}", counted(summary.updated, "record"));
    }
    if summary.skipped > 0 {
        let how = if was_forced || format == Format::Events {
            ""
        } else {
            "; --force takes the source's values"
        };
        say!(
            out,
            "skipped: {} already here{how}",
            counted(summary.skipped, unit)
        );
    }
    for (key, value) in &summary.settings {
        say!(out, "setting: {key} = {}, as in the Go td", line(value));
    }
    for link in &summary.dangling {
        say!(
            out,
            "dangling: {} {} {}",
            line(&link.id),
            line(&link.link.kind),
            line(&link.link.target)
        );
    }
    out
}
