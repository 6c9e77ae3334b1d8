//! Input that is too large, too deep or too slow, and settings that cannot be read.

use serde_json::json;

use crate::sync::{clone, project};
use crate::world::{World, assert_has, assert_lacks};

fn bead(more: &str) -> String {
    format!(
        r#"{{"id":"bd-1","title":"Work","issue_type":"task","created_at":"2026-01-05T10:00:00Z",{more}}}"#
    )
}

fn nested(depth: usize) -> String {
    bead(&format!(
        r#""status":"open","metadata":{{"deep":{}1{}}}"#,
        "[".repeat(depth),
        "]".repeat(depth)
    ))
}

#[test]
fn a_record_past_a_limit_is_refused_within_2_gb() {
    let w = World::new();
    for (record, limit) in [
        (
            bead(&format!(r#""notes":"{}""#, "a".repeat(17 << 20))),
            "over 16 MiB",
        ),
        (
            bead(&format!(r#""labels":[{}0]"#, "0,".repeat(600_000))),
            "over 500000 values",
        ),
        (nested(100), "nested over 64 deep"),
    ] {
        w.write("../issues.jsonl", record);
        let ran = w.sh("ulimit -v 2000000; td import ../issues.jsonl");
        assert_eq!(ran.code, Some(1));
        assert_has(&ran.err, &[limit]);
    }
}

#[test]
fn the_deepest_record_that_is_taken_can_be_exported_and_synced() {
    let w = project();
    w.write("../issues.jsonl", nested(62));
    w.sh("td import ../issues.jsonl; td sync; td export --all > ../all.json; td export --format events > ../events.jsonl").ok();
    for (name, how) in [
        ("a", "td sync"),
        ("b", "td import ../all.json"),
        ("c", "td import ../events.jsonl"),
    ] {
        let other = clone(&w, name);
        other.sh(how).ok();
        assert_eq!(
            other.show("bd-1")["metadata"],
            w.show("bd-1")["metadata"],
            "{how}"
        );
    }
}

#[test]
fn a_completed_bead_is_closed() {
    let w = World::new();
    w.piped(&["import", "-"], bead(r#""status":"completed""#))
        .ok();
    assert_eq!(w.show("bd-1")["status"], "closed");
}

#[test]
fn headings_without_fields_name_the_format_that_takes_them() {
    let w = World::new();
    w.write("todo.md", "## Write it\n\nSoon.\n");
    assert_has(&w.fails(&["import", "todo.md"]), &["--format md"]);
    assert_has(&w.td(&["import", "todo.md", "--format", "md"]), &["1 task"]);
}

#[test]
fn a_pattern_that_runs_out_of_time_stores_nothing() {
    let w = World::new();
    w.td(&["config", "set", "redact.patterns", ".*[^A-Z]|[A-Z]"]);
    w.write("../long", "A".repeat(1 << 20));
    assert_has(
        &w.fails(&["create", "Work", "--description-file", "../long"]),
        &["redact.patterns", "nothing was written"],
    );
    assert!(w.ids(&["list"]).is_empty());
}

#[test]
fn a_bad_setting_is_reported_by_each_command_that_reads_it() {
    let w = World::new();
    w.create("Work", &[]);
    w.write(".td/config.toml", "[title]\nmax_length = \"long\"\n");
    for command in [
        &["config", "get", "title.max_length"][..],
        &["config", "list"],
        &["create", "More"],
        &["doctor"],
    ] {
        let ran = w.run(command);
        assert_has(&(ran.err + &ran.out), &["title.max_length", "whole number"]);
        // The list still shows the other settings.
        assert_eq!(
            ran.code == Some(0),
            command.contains(&"list"),
            "{command:?}"
        );
    }
}

#[test]
fn the_mcp_server_takes_no_redact() {
    let secret = "postgres://app:Zq8vK2mXw7@db.internal/notes".to_owned();
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize",
            "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "create", "arguments": {"title": secret}}}),
    ];
    let stored = |command: &[&str]| {
        let w = World::new();
        w.piped(
            command,
            String::from_iter(lines.iter().map(|line| format!("{line}\n"))),
        )
        .ok();
        assert_eq!(w.ids(&["list"]).len(), 1);
        w.td(&["list", "--json"])
    };
    assert_has(&stored(&["mcp", "--no-redact"]), &[&secret]);
    assert_lacks(&stored(&["mcp"]), &[&secret]);
}
