//! What following a conversation adds to the after-tool hook.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use serde_json::json;

use crate::checkout::{checkout, path};
use crate::stores::Bench;
use crate::timing::{Case, Place, TD, race};

const HUGE_BYTES: usize = 50 << 20;

/// One step of a conversation as Claude Code records it: some words, a command and its output.
fn step(number: usize) -> String {
    let id = format!("call-{number}");
    let content = json!([{ "type": "text", "text": format!("Step {number}. {}", "I will look further. ".repeat(20)) }, { "type": "tool_use", "id": id, "name": "Bash", "input": { "command": format!("make part-{number}") } }]);
    let usage = json!({ "input_tokens": 1000, "output_tokens": 100 });
    let result = json!([{ "type": "tool_result", "tool_use_id": id, "is_error": true, "content": format!("Exit code 1\n{}", "error: no rule\n".repeat(200)) }]);
    let answer = json!({ "type": "assistant", "message": { "id": id, "role": "assistant", "content": content, "usage": usage } });
    format!(
        "{answer}\n{}\n",
        json!({ "type": "user", "message": { "role": "user", "content": result } })
    )
}

/// A checkout with a task in hand, and a transcript of about so many bytes beside it.
fn conversation(bench: &Bench, name: &str, bytes: usize) -> Place {
    let place = checkout(bench, name, 10);
    let prompt = json!({ "type": "user", "message": { "role": "user", "content": "Make it build. ".repeat(50) } });
    // Written a step at a time: a child's peak memory counts that of the benchmark which started it.
    let mut transcript = File::create(place.0.with_extension("jsonl")).unwrap();
    writeln!(transcript, "{prompt}").unwrap();
    for number in 0..=bytes / step(0).len() {
        transcript
            .write_all(step(1000 + number).as_bytes())
            .unwrap();
    }
    place
}

/// The agent takes a step and edits a file.
fn hook(place: &Place, conversation: &str, round: usize) -> Command {
    let transcript = place.0.with_extension("jsonl");
    File::options()
        .append(true)
        .open(&transcript)
        .unwrap()
        .write_all(step(round).as_bytes())
        .unwrap();
    fs::write(
        place.0.join(path(0)),
        format!("// {conversation} {round}\n"),
    )
    .unwrap();
    let payload = json!({ "hook_event_name": "PostToolUse", "session_id": conversation, "transcript_path": transcript, "tool_name": "Edit", "tool_input": { "file_path": path(0) }, "tool_response": {} });
    fs::write(place.0.with_extension("payload"), payload.to_string()).unwrap();
    let mut command = place.command(TD, &["hook", "claude"]);
    command.stdin(File::open(place.0.with_extension("payload")).unwrap());
    command
}

pub fn report(bench: &Bench) {
    let off = conversation(bench, "capture-off", 0);
    off.td(&["config", "set", "capture.enabled", "false"]);
    off.commit();
    let small = conversation(bench, "capture-small", 0);
    let huge = conversation(bench, "capture-huge", HUGE_BYTES);
    let unseen = conversation(bench, "capture-unseen", HUGE_BYTES);
    let [_, write] = bench.baselines();
    let mut cases: Vec<Case> = vec![
        write,
        Box::new(|round| hook(&off, "one", round)),
        Box::new(|round| hook(&small, "one", round)),
        Box::new(|round| hook(&huge, "one", round)),
        Box::new(|round| hook(&unseen, &format!("new-{round}"), round)),
    ];
    let costs = race(&mut cases, bench.rounds);
    let write = costs[0].millis;
    let without = costs[1].millis;
    println!("W = {write:.1} ms. With capture off, the hook takes {without:.1} ms.\n");
    println!("| Transcript | The hook | Capture adds |\n|---|---|---|");
    for (name, cost) in ["Small", "50 MB", "50 MB, seen for the first time"]
        .iter()
        .zip(&costs[2..])
    {
        println!(
            "| {name} | {:.1} ms | {:.2} W |",
            cost.millis,
            (cost.millis - without) / write
        );
    }
}
