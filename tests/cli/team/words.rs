//! What others write reaches a task's holder once, and a session can wait for it.

use serde_json::json;

use super::project;
use crate::mcp::Client;
use crate::sync;
use crate::world::{Ran, World, assert_has, assert_lacks};

fn held() -> (World, World, String) {
    let lead = project();
    lead.td(&["session", "the lead"]);
    let id = lead.create("Write the parser", &[]);
    let ada = lead.teammate("ada");
    ada.td(&["start", &id]);
    (lead, ada, id)
}

#[test]
fn each_kind_of_word_is_told_once_and_only_to_the_holder() {
    let (lead, ada, id) = held();
    let question = ada.asks(&id, "Tabs too?");
    assert_eq!(ada.hears(), "");
    for (script, wanted) in [
        (
            format!("td resolve {question} 'Commas only'"),
            "answered \"Tabs too?\": Commas only",
        ),
        (format!("td comment {id} STOP"), "commented: STOP"),
        (
            format!("td update {id} --acceptance 'No crash'"),
            "acceptance criteria to: No crash",
        ),
        (
            format!("td update {id} --check 'make test'"),
            "added the check: make test",
        ),
        (
            format!("td log {id} --decision 'Use a table'"),
            "Use a table",
        ),
        (format!("td start {id} --force"), "is no longer yours"),
    ] {
        lead.does(&script);
        assert_eq!(lead.hears(), "");
        assert_has(&ada.hears(), &[&id, "\"the lead\"", wanted]);
        assert_eq!(ada.hears(), "");
    }
    lead.td(&["comment", &id, "Mine now"]);
    assert_eq!(ada.hears(), "");
}

#[test]
fn a_word_comes_by_a_hook_by_mcp_and_beside_json_or_an_error() {
    let (lead, ada, id) = held();
    let payload = json!({ "hook_event_name": "PostToolUse", "tool_name": "Bash" }).to_string();
    let mut server = Client::new(&ada);
    let mut routes: [&mut dyn FnMut() -> String; 4] = [
        &mut || ada.piped(&["hook", "claude"], &payload).ok().out,
        &mut || server.call("usage", json!({})).unwrap(),
        &mut || ada.run(&["--json", "list"]).ok().err,
        &mut || ada.run(&["show", "td-ffffff"]).err,
    ];
    for route in &mut routes {
        lead.td(&["comment", &id, "STOP \u{1b}[2J"]);
        let told = route();
        assert_has(&told, &["STOP"]);
        assert_lacks(&told, &["\u{1b}", "u001b"]);
        assert_lacks(&route(), &["STOP"]);
    }
    server.close();
}

#[test]
fn a_word_waits_for_a_successor_and_crosses_machines() {
    let first = sync::project();
    let id = first.create("Write the parser", &[]);
    first.does(&format!("td start {id}; td sync"));
    sync::clone(&first, "far").does(&format!("td sync; td comment {id} 'From afar'; td sync"));
    assert_has(&first.run(&["sync"]).ok().err, &["From afar"]);

    first.as_agent("lead").td(&["comment", &id, "Never heard"]);
    assert_has(
        &first
            .as_agent("heir")
            .run(&["start", &id, "--force"])
            .ok()
            .err,
        &["Never heard"],
    );
}

#[test]
fn a_flood_is_cut_and_says_so() {
    let (lead, ada, id) = held();
    for number in 0..15 {
        lead.td(&[
            "comment",
            &id,
            &format!("Word {number} {}", "long ".repeat(200)),
        ]);
    }
    let told = ada.hears();
    assert_has(
        &told,
        &["3 earlier messages", "Word 14", &format!("td context {id}")],
    );
    assert!(told.len() < 4000, "{told}");
}

#[test]
fn an_overlap_is_told_once_for_each_file() {
    let (lead, ada, id) = held();
    let other = lead.create("Write the lexer", &[]);
    let bo = lead.teammate("bo");
    ada.does("echo a >> list; echo a > own; td checkpoint");
    let seen = bo
        .sh(&format!("td start {other}; echo b >> list; td checkpoint"))
        .ok();
    assert_has(&seen.err, &["overlap", &id, "list", "Write the parser"]);
    assert_has(&ada.hears(), &["overlap", &other, "list"]);
    assert_lacks(
        &bo.sh("echo c >> list; git commit -qam More; td checkpoint")
            .ok()
            .err,
        &["overlap"],
    );
    bo.does("echo b > own; td checkpoint");
    let told = ada.hears();
    assert_has(&told, &["changes own"]);
    assert_lacks(&told, &["list"]);
}

#[test]
fn an_answer_ranks_with_the_decisions() {
    let (lead, ada, id) = held();
    lead.td(&["change", "new", "parser", "--from", &id]);
    lead.td(&["resolve", &ada.asks(&id, "Tabs too?"), "Commas only"]);
    (0..30).for_each(|step| {
        drop(ada.td(&[
            "log",
            &format!("Progress of step {step}, told at some length"),
        ]))
    });
    for args in [
        &["context", &id, "--budget", "200"][..],
        &["context", &id, "--format", "pr"],
        &["render", "--doc", "design", &id],
        &["report"],
        &["report", "--format", "md"],
    ] {
        assert_has(&lead.td(args), &["Commas only", "Tabs too?"]);
    }
}

#[test]
fn waiting_ends_with_the_answer_or_the_close() {
    let (lead, ada, id) = held();
    let question = ada.asks(&id, "Tabs too?");
    let timed_out = ada.run(&["--json", "wait", &question, "--timeout", "1s"]);
    assert_eq!(
        (timed_out.code, &timed_out.json()["error"]["reason"]),
        (Some(1), &json!("timed_out"))
    );

    let for_answer = ada.spawn(&["--json", "wait", &question]);
    let for_close = lead.spawn(&["wait", &id]);
    lead.td(&["comment", &id, "Meanwhile"]);
    lead.td(&["resolve", &question, "Commas only"]);
    let answered = Ran::of(for_answer.wait_with_output().unwrap()).ok();
    assert_eq!(
        (&answered.json()["action"], &answered.json()["answer"]),
        (&json!("answered"), &json!("Commas only"))
    );
    assert_has(&answered.err, &["Meanwhile"]);
    assert_lacks(&(answered.err + &ada.hears()), &["Commas only"]);
    ada.td(&["close", "--wont-do", "Not needed"]);
    assert_has(
        &Ran::of(for_close.wait_with_output().unwrap()).ok().out,
        &["WON'T DO", "\"ada\"", "Not needed"],
    );
}

#[test]
fn a_wait_that_cannot_end_fails_at_once() {
    let (lead, ada, id) = held();
    let question = ada.asks(&id, "Tabs too?");
    let decision = super::text(&ada.json(&["log", "--decision", "A table"])["log"]["id"]);
    assert_has(&ada.fails(&["wait", &decision]), &["nobody answers"]);
    assert_has(&ada.fails(&["wait", "lg-ffffffff"]), &["not_found"]);
    assert_has(
        &ada.fails(&["wait", &id, "--timeout", "soon"]),
        &["not a length of time"],
    );
    ada.td(&["review"]);
    lead.td(&["reject", &id, "--reason", "No tests"]);
    assert_has(
        &ada.fails(&["wait", &id, "--timeout", "0s"]),
        &["rejected: No tests"],
    );
    assert_has(
        &lead.fails(&["wait", &id, "--timeout", "0s"]),
        &["still open"],
    );
    lead.td(&["close", &id]);
    assert_has(&ada.fails(&["wait", &question]), &["unanswered"]);
    lead.td(&["delete", &id]);
    assert_has(&ada.fails(&["wait", &id]), &["deleted"]);
}
