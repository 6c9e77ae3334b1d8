//! Generated Markdown under Prettier, and users' text in it.

use crate::documents::new_change;
use crate::world::{World, assert_has, assert_lacks};

const TITLE: &str = "# Return Vec<String> from __init__.py for *.rs and a*b";
const TEXT: &str = "Uses Vec<String>  in __init__.py.\n* one\n* two\n\n- three\n__four__\n\n\n1. first\n1. second\n\n| a | bb |\n|-|-|\n| ccc | d |\n\n```js\nlet  a=1\n```\n## Later\n> quoted";

fn rendered() -> (World, String) {
    let w = World::new();
    w.td(&[
        "config",
        "set",
        "render.documents",
        "plan,findings,progress,changelog,features",
    ]);
    let change = new_change(&w, "typed", &["-d", TEXT]);
    w.td(&["update", &change, "--design", TEXT]);
    let capability = w.create(TITLE, &["-t", "feature", "--parent", &change, "-d", TEXT]);
    let task = w.create(
        TITLE,
        &["--parent", &capability, "-d", TEXT, "--acceptance", TEXT],
    );
    w.td(&["close", &w.create(TITLE, &["--parent", &task])]);
    w.td(&["start", &task]);
    w.td(&["log", "--decision", TEXT]);
    w.td(&["log", "--decision", "--", "- one\n- two\n```sh\nls\n```"]);
    w.td(&["log", "--tried", TITLE]);
    w.td(&["plan", "add", TITLE]);
    w.td(&["render"]);
    (w, change)
}

#[test]
#[ignore = "needs prettier"]
fn prettier_changes_nothing() {
    let (w, change) = rendered();
    w.write("pr.md", w.td(&["context", &change, "--format", "pr"]));
    w.write("digest.md", w.td(&["report", "--format", "md"]));
    w.sh("prettier --check openspec pr.md digest.md").ok();
}

#[test]
fn a_viewer_shows_a_title_as_it_was_typed() {
    let (w, change) = rendered();
    let files = ["tasks.md", "plan.md", "findings.md"]
        .map(|file| w.read(&format!("openspec/changes/typed/{file}")));
    for markdown in files
        .into_iter()
        .chain([w.td(&["context", &change, "--format", "pr"])])
    {
        let text = |event| match event {
            pulldown_cmark::Event::Text(text) => Some(text.to_string()),
            _ => None,
        };
        assert_has(
            &String::from_iter(pulldown_cmark::Parser::new(&markdown).filter_map(text)),
            &[TITLE],
        );
    }
}

#[test]
fn a_change_of_white_space_is_no_hand_edit() {
    let (w, change) = rendered();
    let proposal = "openspec/changes/typed/proposal.md";
    w.write(
        proposal,
        w.read(proposal)
            .replace("\n\n", "\n\n\n")
            .replace("Uses ", "Uses\n"),
    );
    w.td(&["render", "--check"]);
    w.td(&["update", &change, "-d", "Another reason"]);
    w.td(&["render"]);
    assert_has(&w.read(proposal), &["Another reason"]);
}

#[test]
fn an_imported_id_is_safe_to_paste() {
    let w = World::new();
    let bead = r#"{"id":"a;touch $(owned)","title":"Work","status":"open","issue_type":"task"}"#;
    w.piped(&["import", "-"], bead).ok();
    let id = &w.ids(&["list"])[0];
    assert_lacks(id, &[";", " ", "$", "("]);
    w.piped(&["import", "-"], bead).ok();
    assert_eq!(w.ids(&["list"]), [id.as_str()]);
    assert_has(
        &w.td(&["export", "--format", "events"]),
        &["a;touch $(owned)"],
    );
}

#[test]
fn what_remains_survives_the_cutting_of_a_long_note() {
    let w = World::new();
    let task = w.create("Work", &[]);
    w.td(&["start", &task]);
    let filler = "The lexer was read once more. ".repeat(300);
    w.td(&[
        "handoff",
        &format!("{filler}Next, port the tokenizer. {filler}"),
    ]);
    assert_has(
        &w.td(&["context", &task, "--budget", "300"]),
        &["port the tokenizer"],
    );
}
