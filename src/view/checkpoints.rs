//! Checkpoints, and what a restore did, in words.

use super::text::{counted, line, short, when};
use crate::model::entry::Entry;
use crate::model::error::some_of;
use crate::work::checkpoints::Restored;

pub fn files(entry: &Entry) -> String {
    let count = |key| entry.number(key).max(0) as usize;
    match count("skipped_count") {
        0 => counted(count("files"), "file"),
        skipped => format!("{}, {skipped} skipped", counted(count("files"), "file")),
    }
}

pub fn row(entry: &Entry) -> String {
    let base =
        Some(short(entry.detail_text("commit"))).filter(|commit| !commit.is_empty()).unwrap_or("no commit");
    let row = format!(
        "{}  {}  {}  {} on {base}  {}",
        entry.alias,
        when(entry.at),
        entry.category,
        files(entry),
        entry.text
    );
    line(row.trim_end()).into()
}

pub fn restored(done: &Restored) -> String {
    let id = &done.checkpoint;
    let counts =
        [(done.written.len(), "written"), (done.removed.len(), "removed"), (done.merged.len(), "merged")];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let counts = if counts.is_empty() { "no file written".into() } else { counts.join(", ") };
    let mut lines = vec![match &done.safety {
        _ if done.present => format!("ALREADY HERE {id}: its work is present or committed"),
        Some(safety) => format!("RESTORED {id}: {counts}; {safety} holds what was here"),
        None if done.written.is_empty() && done.removed.is_empty() && done.fast_forward.is_none() => {
            format!("NOTHING TO WRITE from {id}")
        }
        None => format!("WOULD RESTORE {id}: {counts}"),
    }];
    let verb = if done.applied { "fast-forwarded" } else { "would fast-forward" };
    lines.extend(done.fast_forward.iter().map(|commit| format!("{verb} to {}", short(commit))));
    lines.extend(
        done.missing_commit
            .iter()
            .map(|commit| format!("commit {} is missing here, with the work in it; fetch it", short(commit))),
    );
    let lists = [
        (
            &done.conflicts,
            "conflicts",
            format!("; text has markers, and `td checkpoint cat {id} PATH` prints the saved file"),
        ),
        (
            &done.in_the_way,
            if done.applied { "local edits replaced" } else { "local edits in the way" },
            String::new(),
        ),
        (
            &done.staged,
            "staged differently",
            format!("; `td checkpoint diff {id} --staged | git apply --cached` stages that"),
        ),
        (&done.skipped, "never saved", String::new()),
    ];
    let lists = lists.iter().filter(|(names, ..)| !names.is_empty());
    lines.extend(lists.map(|(names, label, advice)| format!("{label}: {}{advice}", some_of(names))));
    lines.join("\n")
}
