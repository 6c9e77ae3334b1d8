use proptest::collection::vec;
use proptest::prelude::{Strategy, prop_oneof};
use proptest::sample::select;
use serde_json::{Value, json};

use super::marks::bullet;
use super::{Report, items, parse, what_remains};
use crate::model::property;

#[track_caller]
fn check(text: &str, expected: Value) {
    assert_eq!(
        parse(text),
        serde_json::from_value::<Report>(expected).unwrap(),
        "{text:?}"
    );
}

#[test]
fn headings_and_bullets_in_every_style() {
    for text in [
        "done:\n  - a\n  - b\nremaining:\n  - c\n",
        "\u{feff}Done:\r\n* a\r\n* b\r\n\r\nTODO:\r\n+ c\r\n",
        "Done:\r- a\r- b\rTo-do:\r- c",
        "DONE\na\nb\n\nREMAINING\nc",
        "## ✅ Completed\n\n1. a\n2) b\n\n---\n\n## Next steps ##\n• c",
        "**Done:**\n- a\n\n- b\n\n**Remaining**: c",
        "Done\n----\n- a\n- b\n\nRemaining\n=========\n- c",
        "    done:\n      - a\n      - b\n    next_steps: c\n",
        "done:\n    - a\n    - b\n  remaining:\n    - c",
        "```yaml\n---\ndone:\n\t- a\n\t- b\nremaining:\n\t- c\n```\n",
        "- **Done:**\n  - a\n  - b\n- Remaining:\n  - c",
        "done: a\nremaining: c\ndone: b",
        "done: [\n  \"a\",\n  'b',\n]\nremaining:\n  [c]",
        "done: |\n  - a\n  - b\nremaining: >-\n  c",
        "```json\n{\"Done\": [\"a\", \"b\"],\n \"todo\": \"c\"}\n```",
    ] {
        check(text, json!({"done": ["a", "b"], "remaining": ["c"]}));
    }
    check(
        "Decision: a\nOpen questions: b\nUncertainties: c\nBlocked on: d",
        json!({"decisions": ["a"], "uncertain": ["b", "c"], "blockers": ["d"]}),
    );
}

#[test]
fn a_title_is_known_by_its_meaning() {
    for (titles, list) in [
        (
            "Next steps / Future work¦What's left¦5. Immediate Next Actions (most urgent first)¦🚧 Not yet done¦Where to pick up",
            "remaining",
        ),
        (
            "Work completed this session¦What we did¦Accomplishments",
            "done",
        ),
        (
            "What didn’t work¦Failed Approaches (don't repeat)¦Things we tried",
            "dead_ends",
        ),
        ("Key decisions and why", "decisions"),
        ("Blockers / Open questions¦Pending decisions", "uncertain"),
        ("Current blockers", "blockers"),
    ] {
        for title in titles.split('¦') {
            for text in [
                format!("## {title}\n\n- a"),
                format!("**{title}**\r\n* a"),
                format!("{title}:\n\t+ a"),
            ] {
                if bullet(title).is_none() || text.starts_with(['#', '*']) {
                    check(&text, json!({ list: ["a"] }));
                }
            }
        }
    }
    check("## Gotchas\n- a", json!({"dead_ends": ["Gotcha: a"]}));
    for title in [
        "Definition of done",
        "Next.js set-up",
        "Blockers (resolved)",
        "Notes for the next session",
        "Failed tests",
    ] {
        let text = format!("## {title}\n- a");
        check(&text, json!({ "note": text }));
    }
}

#[test]
fn a_box_overrules_its_heading() {
    check(
        "## Completed\n- [x] a\n- [ ] b\n## Next\n- [X] c\n- [ ] d\n- Parser\n  - [x] e\n  - [ ] f\n## Status\nFine.\n- [ ] g",
        json!({"done": ["a", "c", "Parser: e"], "remaining": ["d", "Parser: f", "b", "g"], "note": "## Status\nFine."}),
    );
    check(
        "done:\n- [ ] a\nblockers:\n- [x] b\n- [ ] c",
        json!({"done": ["b"], "remaining": ["a"], "blockers": ["c"]}),
    );
}

#[test]
fn subheadings_and_tables_are_structure() {
    check(
        "## Next steps\n\nThese are in the order of their urgency:\n\n### Backend\n- a\n\nA remark.\n\n- b\n\n### 2. Fix the login\nIt loops.\n- c\n\n### Blockers\n- d",
        json!({"remaining": ["Backend: a", "Backend: b", "Fix the login\nIt loops.\n- c"], "blockers": ["d"],
               "note": "These are in the order of their urgency:\n\nA remark."}),
    );
    check(
        "## Remaining work\n| # | Task | Status |\n|---|---|---|\n| 1 | a | Done |\n| 2 | b | |\n## Overview\n| Part | Status |\n|-|-|\n| c | not started |",
        json!({"done": ["a (Status: Done)"], "remaining": ["b", "c (Status: not started)"], "note": "## Overview"}),
    );
}

#[test]
fn what_remains_is_found_in_prose() {
    let note =
        "It builds. Next, handle the empty file. All is well.\nWe still need:\n- a\nThanks.\n- b";
    assert_eq!(
        what_remains(note),
        ["Next, handle the empty file.", "We still need:", "a"]
    );
}

#[test]
fn items_are_kept_as_typed() {
    for item in [
        "Fixed bug: null in parse()",
        "see #12",
        "`a`, \"b\", 'c'",
        "\"quoted\"",
        "[link](url)",
        "[a] and [b]",
        "-5 degrees",
        "1.5 times faster",
        "todo::run works",
        "修复 ошибка 🎉 \u{1b}[31m",
    ] {
        for before in ["done:\n  - ", "done: ", "Done\n"] {
            check(&format!("{before}{item}"), json!({"done": [item]}));
        }
    }
    check(
        "todo:\n- Done: the lexer\n- Blockers:",
        json!({"remaining": ["Done: the lexer", "Blockers:"]}),
    );
}

#[test]
fn continuations_stay_in_their_item() {
    check(
        "done:\n  - a\n    todo: more\n      - nested\n\n    again\n  - |\n    x\n     y\n",
        json!({"done": ["a\ntodo: more\n  - nested\n\nagain", "x\n y"]}),
    );
    check(
        "done:\n- a long\nline\n- b",
        json!({"done": ["a long\nline", "b"]}),
    );
    check(
        "decision: |\n  one\n  done: two",
        json!({"decisions": ["one\ndone: two"]}),
    );
}

#[test]
fn fenced_code_is_text() {
    check(
        "done:\n- a\n```\nremaining:\n- b\n```\ntodo: c",
        json!({"done": ["a\n```\nremaining:\n- b\n```"], "remaining": ["c"]}),
    );
    check(
        "```md\n## Done\n- a\n  ```\n  ## Todo\n  ```\n```",
        json!({"done": ["a\n```\n## Todo\n```"]}),
    );
    check(
        "done:\n- a\n  ```\ntodo: b",
        json!({"done": ["a\n```"], "remaining": ["b"]}),
    );
}

#[test]
fn flow_lists_split_at_their_own_commas() {
    check(
        r#"done: [a, "b, c", f(x, y), it's, 'it''s', "d" e, "C:\dir"]"#,
        json!({"done": ["a", "b, c", "f(x, y)", "it's", "it's", "\"d\" e", "C:\\dir"]}),
    );
}

#[test]
fn everything_else_is_the_note() {
    for text in [
        "Done",
        "Done with the lexer.\n\n- Done: the lexer\n- more",
        "```\nlet x = 1;\n```",
        "```\na\n```\nb\n```\nc\n```",
        "{\"done\": [\"cut short",
        "log: |\n  done: x",
    ] {
        check(text, json!({"note": text}));
    }
    check(
        "Hello.\ndone:\n  - a\nfiles:\n  - x.rs\ntodo:\n- b\n\nGood luck.",
        json!({"note": "Hello.\n\nfiles:\n  - x.rs\n\nGood luck.", "done": ["a"], "remaining": ["b"]}),
    );
    check(
        "## Done\n- a\n## Files\n- x",
        json!({"done": ["a"], "note": "## Files\n- x"}),
    );
    check(
        "done: a\nbranch: main",
        json!({"done": ["a"], "note": "branch: main"}),
    );
    check(
        "handoff:\n  done: a\n  todo: b",
        json!({"note": "handoff:", "done": ["a"], "remaining": ["b"]}),
    );
}

#[test]
fn json_keeps_unknown_keys_repeated_keys_and_other_values() {
    check(
        r#"{"note":"hi","done":["a",1.10,{"k":2}],"done":" b\n","files":["x"],"who":"me"}"#,
        json!({"done": ["a", " b\n"], "note": "hi\n\ndone: 1.10, {\"k\":2}\n\nfiles: [\"x\"]\n\nwho: me"}),
    );
}

#[test]
fn none_clears_remaining_and_is_never_a_blocker() {
    for text in [
        "remaining: none",
        "remaining: []",
        "## Remaining\n- None.",
        r#"{"remaining":[]}"#,
    ] {
        check(text, json!({"remaining": ["none"]}));
    }
    check("remaining: []\ntodo: a", json!({"remaining": ["a"]}));
    check(
        "blockers: none of it builds",
        json!({"blockers": ["none of it builds"]}),
    );
    for text in [
        "",
        " \n",
        "{}",
        "done:\nremaining:\n",
        "blockers: None currently\nuncertain: N/A\ndecisions: []",
    ] {
        assert!(parse(text).is_empty(), "{text:?}");
    }
}

#[test]
fn a_list_on_its_own() {
    assert_eq!(
        items("\u{feff}- a\r\n  more\r\n\r\n2. b\r\nDone: c\r\n"),
        ["a\nmore", "b", "Done: c"]
    );
    assert_eq!(items("  a\n  b\n"), ["a", "b"]);
    assert_eq!(items("```json\n[\"a\", \"b, c\"]\n```"), ["a", "b, c"]);
    assert_eq!(items("[x] a\n[ ] b [c]"), ["[x] a", "[ ] b [c]"]);
    assert!(items(" \n").is_empty());
}

#[test]
fn deep_and_long_input_is_read() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(
        parse(&format!("{{\"k\":{deep}}}")).note,
        format!("k: {deep}")
    );
    assert_eq!(
        parse(&format!("done: {deep}")).done,
        [&deep[1..deep.len() - 1]]
    );
    assert_eq!(
        parse(&format!("done:\n{}", "- ```x\n".repeat(20_000)))
            .done
            .len(),
        20_000
    );
}

/// Pieces of input; each `@` becomes a word that occurs nowhere else.
const STARTS: &str = "¦¦¦- ¦- ¦* ¦•¦1. ¦12) ¦## ¦### ¦**¦done:¦done: ¦DONE¦\
    Remaining: ¦## Blockers¦**Decisions:** ¦uncertain: [¦- Todo:¦@:¦@: ¦```¦```yaml¦~~~¦---¦]¦done: |¦- >";
const PIECES: &str = "@¦@¦@¦ @ ¦ ¦:¦,¦, ¦[¦]¦[]¦(¦)¦{¦}¦\"¦'¦\"@\"¦`¦```¦**¦_¦#¦|¦\\ ¦none¦done¦é¦🎉¦\u{a0}¦\u{feff}¦\r¦\0";
const INDENTS: &str = "¦¦¦¦ ¦  ¦  ¦    ¦\t¦\u{3000}";
const KEYS: &str = "done¦done¦remaining¦Blockers¦note¦@¦done @";
const VALUES: &str =
    r#""@"¦["@","@"]¦[]¦null¦["@",1e999,{"@":"@"}]¦{"k":"@","k":"@"}¦"\ud800 @"¦"none""#;

fn one_of(choices: &'static str) -> impl Strategy<Value = &'static str> {
    select(choices.split('¦').collect::<Vec<_>>())
}

fn any_line() -> impl Strategy<Value = String> {
    let pieces = prop_oneof![5 => vec(one_of(PIECES), 0..3), 1 => vec(one_of(PIECES), 3..9)];
    (
        one_of(INDENTS),
        one_of(STARTS),
        pieces,
        one_of("\n¦\n¦\n¦\r\n¦\n\n¦]\n"),
    )
        .prop_map(|(indent, start, pieces, end)| [indent, start, &pieces.concat(), end].concat())
}

fn any_text() -> impl Strategy<Value = String> {
    let lines = vec(any_line(), 0..10).prop_map(|lines| lines.concat());
    let member =
        (one_of(KEYS), one_of(VALUES)).prop_map(|(key, value)| format!("\"{key}\": {value}"));
    let object = vec(member, 0..5).prop_map(|members| format!("{{{}}}\n", members.join(",\n")));
    (
        prop_oneof![7 => lines, 1 => object],
        proptest::bool::weighted(1.0 / 8.0),
    )
        .prop_map(|(text, is_fenced)| {
            if is_fenced {
                format!("```\n{text}```")
            } else {
                text
            }
        })
}

#[test]
fn no_word_is_lost_or_repeated() {
    property::check(property::rounds(3000), any_text(), |mut text| {
        let words: Vec<_> = (0..text.matches('@').count())
            .map(|n| format!("{}{n}q", ["w", "W", "ж"][n % 3]))
            .collect();
        for word in &words {
            text = text.replacen('@', word, 1);
        }
        let Report {
            note,
            done,
            remaining,
            decisions,
            uncertain,
            blockers,
            dead_ends,
        } = parse(&text);
        let listed = [done, remaining, decisions, uncertain, blockers, dead_ends].concat();
        let alone = items(&text);
        assert!(
            listed
                .iter()
                .chain(&alone)
                .all(|item| !item.trim().is_empty()),
            "{text:?}"
        );
        for output in [format!("{note}\n{}", listed.join("\n")), alone.join("\n")] {
            for word in &words {
                // A title goes with the list that it names, or is repeated in each item that it groups.
                let is_title = |line: &str| {
                    line.trim().starts_with(['#', '*'])
                        || line.trim().ends_with(':')
                        || text.contains("---")
                };
                let is_in_title = text
                    .lines()
                    .any(|line| line.contains(word) && is_title(line));
                let count = output.matches(word).count();
                assert!(
                    count == 1 || is_in_title,
                    "{word} in {text:?} gave {output:?}"
                );
            }
        }
    });
}

#[test]
fn well_formed_lists_read_back_exactly() {
    let names = ["done", "remaining", "decisions", "uncertain", "blockers"];
    let heading = one_of("@:\n¦## @\n\n¦**@:**\n¦\n@\n");
    let marker = one_of("- ¦  * ¦1. ¦    10) ");
    let item =
        one_of("Done: x¦see #12¦a\nremaining:\n  - b¦\"q\", `c`¦a\n```\n## Todo\n\n```¦[a, b]");
    property::check(
        500,
        vec((heading, marker, vec(item, 0..4)), names.len()),
        |sections| {
            let mut text = String::new();
            let mut expected = json!({});
            for (name, (heading, marker, list)) in names.into_iter().zip(sections) {
                text += &heading.replace('@', name);
                let indented_break = format!("\n{}", " ".repeat(marker.len()));
                for item in &list {
                    text += &format!("{marker}{}\n", item.replace('\n', &indented_break));
                }
                expected[name] = json!(list);
            }
            check(&text, expected);
        },
    );
}
