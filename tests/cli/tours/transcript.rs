//! A play as one text, without the few things that differ from run to run.

use std::fmt::Write;

use regex_lite::Regex;

use super::Answer;
use crate::manual::ROOT;

/// A pattern, and what stands for its matches.
const VARYING: &[(&str, &str)] = &[
    (r#"("duration_ms":)\d+"#, "$1[ms]"),
    (r"(\d, | in )\d+\.\ds\b", "$1[seconds]"),
    (r"age1\w{58}\.[\w-]+|age1\w+…", "[key]"),
    (
        r#"("fingerprint":"|Fingerprint: |access trust )[0-9a-f]{64}"#,
        "$1[fingerprint]",
    ),
    (r"wt_[0-9a-f]{12}", "wt_[path]"),
    (r#"("events":\d+,"bytes":)\d+"#, "$1[size]"),
    // Versions of git pack the same commits differently.
    (r#"("tip":"\w+","blob":")\w+"#, "$1[pack]"),
    (
        r#""development":\w+,"features":\[[^\]]*\]"#,
        r#""development":[build],"features":[build]"#,
    ),
    (r"(?m)^(td \[version\]) \+encryption$", "$1"),
];

/// Stdout is as it was printed. `[stderr]` and `[event]` mark the other lines.
pub fn of(answers: &[Answer]) -> String {
    let mut text = String::new();
    for answer in answers {
        text += &one(answer)
            .replace(&answer.root, "[root]")
            .replace(ROOT, "[source]");
    }
    let text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
    VARYING.iter().fold(text, |text, (pattern, mark)| {
        Regex::new(pattern)
            .unwrap()
            .replace_all(&text, *mark)
            .into()
    })
}

fn one(answer: &Answer) -> String {
    let mut text = format!("$ {}\n", answer.line);
    match answer.code {
        Some(0) => {}
        Some(code) => writeln!(text, "[exit {code}]").unwrap(),
        None => panic!("td was killed: {:?}", answer.words),
    }
    let out = if answer.is_quiet && !answer.out.is_empty() {
        "[not pinned]\n"
    } else {
        &answer.out
    };
    for (mark, stream) in [("", out), ("[stderr] ", &answer.err)] {
        for line in stream.split_inclusive('\n') {
            // A snapshot loses carriage returns.
            text += &format!("{mark}{}", line.replace('\r', "[CR]"));
            text += if line.ends_with('\n') {
                ""
            } else {
                "[no newline]\n"
            };
        }
    }
    answer
        .events
        .iter()
        .for_each(|event| writeln!(text, "[event] {event}").unwrap());
    text + "\n"
}
