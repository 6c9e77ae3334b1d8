//! OpenSpec changes, and their documents.

use std::path::Path;

use super::AsText;
use super::text::{counted, line, say, shout};
use crate::api::Changed;
use crate::api::data::Done;
use crate::api::specs::changes::{Archived, Folder, Level, Problem, Standing, Summary, Validated};
use crate::api::specs::render::{Filler, Gap, Outcome};
use crate::api::specs::setup::{GitSetup, OpenSpecSetup};

impl AsText for Changed<Folder> {
    fn text(&self) -> String {
        let id = &self.id;
        format!(
            "{} {id} for {}/\n\
             Add a capability with `td create TITLE --type feature --parent {id}`, \
             then its requirements as tasks under it.",
            shout(self.action),
            self.more.path
        )
    }
}

impl AsText for Vec<Summary> {
    fn text(&self) -> String {
        if self.is_empty() {
            return "No active changes. Make one with `td change new NAME`.".into();
        }
        self.iter()
            .map(|summary| headline(summary) + "\n")
            .collect()
    }
}

fn headline(summary: &Summary) -> String {
    let Summary {
        change,
        done,
        total,
        path,
        ..
    } = summary;
    let place = if summary.archived {
        format!(", archived in {path}/")
    } else {
        String::new()
    };
    format!(
        "{change} ({}): {done}/{total} done{place}",
        summary.id.as_deref().unwrap_or("not imported")
    )
}

fn problem_lines(problems: &[Problem]) -> String {
    let mut out = String::new();
    for problem in problems {
        let level = match problem.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Merge => "stops archive",
        };
        say!(out, "  {level}: {}", line(&problem.to_string()));
    }
    out
}

impl AsText for Validated {
    fn text(&self) -> String {
        format!(
            "{} {}\n{}",
            if self.valid { "VALID" } else { "INVALID" },
            self.change,
            problem_lines(&self.problems)
        )
    }
}

impl AsText for Standing {
    fn text(&self) -> String {
        let mut out = format!(
            "{}\n{}",
            headline(&self.summary),
            problem_lines(&self.problems)
        );
        for filler in &self.filler {
            let lacking = match filler.missing {
                Gap::Why => "why",
                Gap::Purpose => "purpose",
                Gap::Shall => "SHALL",
                Gap::Scenario => "scenario",
                Gap::Capability => "capability",
            };
            say!(out, "  missing: {} has no {lacking}", filler.id);
        }
        if !self.not_landed.is_empty() {
            say!(
                out,
                "  closed, not landed: {}; see `td inbox`",
                self.not_landed.join(", ")
            );
        }
        let folder = format!("{}/", self.summary.path);
        for (what, files) in [
            ("edited by hand", &self.edited),
            ("not rendered yet", &self.stale),
        ] {
            let files: Vec<_> = files
                .iter()
                .map(|file| file.strip_prefix(&folder).unwrap_or(file))
                .collect();
            if !files.is_empty() {
                say!(out, "  {what}: {}", line(&files.join(", ")));
            }
        }
        for other in &self.overlaps {
            say!(
                out,
                "  warning: {} also touches \"{}\" in {}",
                other.change,
                line(&other.requirement),
                line(&other.capability)
            );
        }
        if let Some(next) = &self.next {
            say!(out, "Next: {next}");
        }
        out
    }
}

impl AsText for Done<Archived> {
    fn text(&self) -> String {
        let Archived {
            change,
            path,
            specs,
            open,
            filler,
            ..
        } = &self.what;
        let mut out = format!("ARCHIVED {change} in {path}/\n");
        for spec in specs {
            say!(out, "  merged into {}", line(spec));
        }
        if !open.is_empty() {
            say!(out, "  tasks left open: {}", open.len());
        }
        for filler in filler {
            let text = match filler.missing {
                Gap::Shall => "SHALL sentence",
                Gap::Scenario => "scenario",
                _ => "purpose",
            };
            say!(
                out,
                "  filler is now permanent: the {text} of {}; edit it in the main spec",
                filler.id
            );
        }
        out
    }
}

impl AsText for Outcome {
    fn text(&self) -> String {
        let mut out = String::new();
        for (verb, paths) in [("WROTE", &self.written), ("REMOVED", &self.removed)] {
            for path in paths {
                say!(out, "{verb} {path}");
            }
        }
        if self.changes.is_empty() {
            say!(
                out,
                "No active change belongs to this worktree. See `td change new NAME` and `td render --all`."
            );
        } else if out.is_empty() {
            say!(out, "UP TO DATE: {}", counted(self.unchanged.len(), "file"));
        }
        out
    }
}

/// A remark for each kind of gap that filler stands in for.
pub fn filler_notices(filler: &[Filler]) -> Vec<String> {
    const SHOWN: usize = 5;
    let gaps = [
        (Gap::Why, "filler stands in for the proposal of"),
        (
            Gap::Purpose,
            "filler stands in for a purpose of 50 characters in",
        ),
        (
            Gap::Shall,
            "filler stands in for a sentence with SHALL or MUST in",
        ),
        (
            Gap::Scenario,
            "filler stands in for the acceptance criteria of",
        ),
        (
            Gap::Capability,
            "no capability, and so no spec, holds the requirement",
        ),
    ];
    let mut notices = Vec::new();
    for (gap, what) in gaps {
        let mut ids: Vec<_> = filler
            .iter()
            .filter(|item| item.missing == gap)
            .map(|item| item.id.as_str())
            .collect();
        if ids.is_empty() {
            continue;
        }
        let more = match ids.len().saturating_sub(SHOWN) {
            0 => String::new(),
            more => format!(" and {more} more (--json lists all)"),
        };
        ids.truncate(SHOWN);
        notices.push(format!(
            "{what} {}{more}: `{}`",
            ids.join(", "),
            gap.remedy("ID")
        ));
    }
    notices
}

impl AsText for OpenSpecSetup {
    fn text(&self) -> String {
        let (verb, preposition) = setup_words(self.is_removal, !self.changed.is_empty());
        if self.changed.is_empty() {
            verb.into()
        } else {
            format!("{verb} {preposition} {}", self.changed.join(", "))
        }
    }
}

/// Paths are shown from `cwd`.
pub fn git_setup(setup: &GitSetup, cwd: &Path) -> String {
    let (verb, preposition) = setup_words(setup.is_removal, !setup.changed.is_empty());
    let files = if setup.changed.is_empty() {
        std::slice::from_ref(&setup.hook)
    } else {
        &setup.changed
    };
    let shown: Vec<_> = files
        .iter()
        .map(Path::new)
        .map(|path| path.strip_prefix(cwd).unwrap_or(path).to_string_lossy())
        .collect();
    format!("{verb} {preposition} {}", shown.join(", "))
}

fn setup_words(is_removal: bool, has_changed: bool) -> (&'static str, &'static str) {
    match (is_removal, has_changed) {
        (false, true) => ("INSTALLED", "in"),
        (false, false) => ("ALREADY INSTALLED", "in"),
        (true, true) => ("REMOVED", "from"),
        (true, false) => ("NOT INSTALLED", "in"),
    }
}
