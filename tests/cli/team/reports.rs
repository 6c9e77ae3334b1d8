//! What a lead reads of a team's work.

use super::project;
use crate::world::{World, assert_has, assert_lacks};

/// Work of long ago and of today, under the epic that is returned.
fn two_days() -> (World, String) {
    let lead = project();
    let at = |hour: u8| lead.with("TD_TEST_NOW", &format!("2020-01-06T{hour}:00:00Z"));
    let epic = lead.create("Export", &["-t", "epic"]);
    let [old, done, held, dropped] = ["Old lexer", "New <script>", "Printer", "Themes"]
        .map(|title| lead.create(title, &["--parent", &epic]));
    at(10).td(&["log", &old, "--decision", "An old choice"]);
    let question = at(11).asks(&held, "Tabs too?");
    at(12).td(&["close", &old]);
    lead.teammate("ada").does(&format!(
        "td start {done}; td log --tried 'A regular expression'; echo a > a.py; git add -A; git commit -qm A; td close
         td start {held}; td plan add 'Quote fields'; td log --blocker 'No samples'"
    ));
    lead.does(&format!(
        "td resolve {question} 'Commas only'; td close {dropped} --wont-do 'Nobody asked'"
    ));
    (lead, epic)
}

#[test]
fn since_leaves_out_what_is_older() {
    let (lead, _) = two_days();
    for command in ["history", "report"] {
        assert_has(
            &lead.td(&[command, "--since", "2020-01-01"]),
            &["An old choice"],
        );
        let recent = lead.td(&[command, "--since", "2h"]);
        assert_has(&recent, &["A regular expression", "Commas only"]);
        assert_lacks(&recent, &["An old choice"]);
        assert_has(&lead.fails(&[command, "--since", "soon"]), &["soon"]);
    }
}

#[test]
fn the_digest_has_the_last_day() {
    let digest = two_days().0.td(&["report", "--format", "md"]);
    let wanted = [
        "## Done",
        "not landed yet",
        "\"ada\"; next: Quote fields",
        "No samples",
        "Commas only",
        "A regular expression",
        "Nobody asked",
    ];
    assert_has(&digest, &wanted);
    assert_lacks(&digest, &["Old lexer", "An old choice", " <script>"]);
}

#[test]
fn a_parents_pull_request_covers_its_tree() {
    let (lead, epic) = two_days();
    let wanted = [
        "- [x] Old lexer",
        "- [ ] Printer",
        "Not done: Themes",
        "An old choice",
        "Commas only",
        "Quote fields",
    ];
    assert_has(&lead.td(&["context", &epic, "--format", "pr"]), &wanted);
}
