//! Secrets are removed on every way in, and ephemeral entries go nowhere. Tokens are built at run time.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, shared};

#[path = "../../src/model/secrets.rs"]
#[allow(dead_code)]
mod secrets;

const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const HEX: &str = "0123456789abcdef";

/// One secret in each format: its kind, the text, and a part that must not survive.
fn samples(rng: &mut fastrand::Rng) -> Vec<(&'static str, String, String)> {
    let (url, base64) = (&*format!("{ALNUM}-_"), &*format!("{ALNUM}+/"));
    let block = |edge: &str| format!("-----{edge} RSA PRIVATE {}-----", "KEY");
    let (begin, end) = (block("BEGIN") + "\n", format!("\n{}", block("END")));
    let formats = [
        ("github-token", "ghp_", ALNUM, 36, ""),
        ("github-token", "ghs_", ALNUM, 36, ""),
        ("github-token", "github_pat_", ALNUM, 82, ""),
        ("gitlab-token", "glpat-", url, 20, ""),
        ("anthropic-key", "sk-ant-api03-", url, 93, "AA"),
        ("openai-key", "sk-proj-", url, 156, ""),
        (
            "openai-key",
            "sk-",
            ALNUM,
            20,
            concat!("T3Blb", "kFJ", "a1b2c3d4e5f6g7h8i9j0"),
        ),
        ("openrouter-key", "sk-or-v1-", HEX, 64, ""),
        ("stripe-key", "sk_live_", ALNUM, 24, ""),
        ("slack-token", "xoxb-1029384756-", ALNUM, 37, ""),
        (
            "slack-webhook",
            "https://hooks.slack.com/services/T0192837/B0192837/",
            ALNUM,
            24,
            "",
        ),
        ("google-key", "AIza", url, 35, ""),
        ("google-token", "ya29.", url, 120, ""),
        ("npm-token", "npm_", ALNUM, 36, ""),
        ("pypi-token", "pypi-AgEIcHlwaS5vcmc", url, 70, ""),
        ("huggingface-token", "hf_", ALNUM, 34, ""),
        ("docker-token", "dckr_pat_", url, 27, ""),
        ("digitalocean-token", "dop_v1_", HEX, 64, ""),
        ("sendgrid-key", "SG.a1b2c3d4e5f6g7h8i9j0kL.", url, 43, ""),
        ("shopify-token", "shpat_", HEX, 32, ""),
        ("linear-key", "lin_api_", ALNUM, 40, ""),
        ("vault-token", "hvs.", url, 90, ""),
        ("age-key", "AGE-SECRET-KEY-1", UPPER, 58, ""),
        ("td-key", "TD-SIGNING-KEY-1", url, 43, ""),
        ("td-key", "TD-STORE-KEY-1", HEX, 64, ""),
        ("td-key", "TD_KEY=", HEX, 64, ""),
        ("aws-key-id", "AKIA", UPPER, 16, ""),
        ("aws-secret", "aws_secret_access_key = ", base64, 40, ""),
        ("jwt", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", url, 43, ""),
        ("private-key", &begin, base64, 64, &end),
        ("private-key", &begin, base64, 64, "\n"),
        ("private-key", "\n", base64, 64, &end),
        ("url-password", "postgres://app:", ALNUM, 14, "@db.test/app"),
        ("url-password", "amqp://app:p", base64, 21, "=@mq.test/app"),
        ("authorization", "Authorization: Bearer ", ALNUM, 40, ""),
        (
            "authorization",
            "\"authorization\": \"Basic ",
            base64,
            23,
            "=\"",
        ),
    ];
    let sample =
        |(kind, before, letters, length, after): (&'static str, &str, &str, usize, &str)| {
            let part: String = (0..length)
                .map(|_| letters.as_bytes()[rng.usize(..letters.len())] as char)
                .collect();
            (kind, format!("{before}{part}{after}"), part)
        };
    formats.into_iter().map(sample).collect()
}

fn token() -> (String, String) {
    let (_, text, part) = samples(&mut fastrand::Rng::with_seed(1)).remove(0);
    (text, part)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Every file of the project, every export, a trace and the remote's objects unpacked, in lower case.
fn everything(world: &World, id: &str) -> String {
    world.td(&["render"]);
    world.td(&["sync"]);
    let mut all = world.td(&["export", "--all"]) + &world.td(&["export", "--format", "events"]);
    all += &(world.td(&["trace", id]) + &world.td(&["context", id, "--format", "pr"]));
    let remote = world.at(world.outside("remote.git"));
    let objects = remote
        .command("git")
        .args(["cat-file", "--batch-all-objects", "--batch"])
        .output()
        .unwrap()
        .stdout;
    let objects = String::from_utf8_lossy(&objects);
    assert_has(&objects, &[id]);
    all += &objects;
    for file in files(world.store_path().ancestors().nth(3).unwrap()) {
        all += &String::from_utf8_lossy(&fs::read(file).unwrap());
    }
    all.to_lowercase()
}

#[test]
fn generated_tokens_are_found_whole_in_any_surroundings() {
    let (mut rng, mut missed, mut total) = (fastrand::Rng::with_seed(7), Vec::new(), 0);
    for (before, after) in [
        ("", ""),
        ("KEY=", "\n"),
        ("é \"", "\","),
        ("\x1b[1m", " ok"),
        ("a\\n", "."),
    ] {
        for (kind, text, part) in (0..200).flat_map(|_| samples(&mut rng)) {
            let text = format!("{before}{text}{after}");
            total += 1;
            if !secrets::find(&text, 0)
                .is_some_and(|(hit, found)| found == kind && text[hit].contains(&part))
            {
                missed.push(kind);
            }
        }
    }
    println!("{} of {total} missed: {missed:?}", missed.len());
    assert!(missed.len() * 1000 <= total, "{missed:?}");
}

#[test]
fn hashes_placeholders_and_code_stay() {
    let placeholder = format!(
        "ghp_{0} sk-{0}{0} AKIA{1}",
        "x".repeat(36),
        "IOSFODNN7EXAMPLE"
    );
    for text in [
        &placeholder,
        "08ed21d5c1f0a9b8e7d6c5b4a39281706f5e4d3c 0190b5a2-7c3e-7d41-9a55-3f2c1e0d9b8a",
        "postgres://user:password@host/db https://u:${TOKEN}@host https://u:<pw>@host https://host:8080/@me ssh://git@host:22",
        "https://host:8080/users/me@mail.test https://host/a:b/c@d jdbc://[::1]:5432/db@x npm://host:port/@scope/name",
        "Authorization: Bearer $TOKEN, Authorization: Bearer <token>, Authorization: Bearer YOUR_API_KEY",
        "headers.set(\"Authorization\", \"Bearer \" + token); authorization = request.headers.authorization",
        "Authorization: Basic authentication is off. risk-assessment-for-the-Q3-2026-release-of-the-thing npm_config_cache",
        "a key begins with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
    ] {
        assert_eq!(secrets::find_kind(text), None, "{text}");
    }
}

#[test]
#[ignore = "needs the shared data"]
fn real_text_raises_no_false_alarm() {
    let (files, mut bytes, mut alarms) = (files(&shared("data")), 0, Vec::new());
    for file in &files {
        let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        bytes += text.len();
        alarms.extend(
            secrets::find(&text, 0).map(|(hit, kind)| format!("{file:?} {kind} {}", &text[hit])),
        );
    }
    println!(
        "{} files, {bytes} bytes, {} alarms",
        files.len(),
        alarms.len()
    );
    assert!(bytes > 1 << 20 && alarms.is_empty(), "{alarms:#?}");
}

#[test]
fn a_secret_that_comes_by_any_route_is_found_nowhere() {
    let (secret, part) = token();
    let world = crate::sync::project()
        .without("TD_SESSION_ID")
        .with("CLAUDE_CODE_SESSION_ID", "talk")
        .with("S", &secret);
    let change = world.json(&["change", "new", "login"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let id = world.create(
        &format!("Use {secret}"),
        &[
            "--parent",
            &change,
            "-d",
            &secret,
            "--check",
            &format!("echo \"{secret}\""),
        ],
    );
    world.td(&["start", &id]);
    let all = samples(&mut fastrand::Rng::with_seed(2));
    let ran = world
        .piped(
            &["log"],
            all.iter()
                .map(|(_, text, _)| format!("{text} and so on\n"))
                .collect::<String>(),
        )
        .ok();
    assert_has(
        &ran.err,
        &all.iter().map(|(kind, ..)| *kind).collect::<Vec<_>>(),
    );

    let hook = |event: &str| {
        let payload = json!({ "hook_event_name": event, "session_id": "talk", "agent_id": "a1", "agent_type": "Explore", "last_assistant_message": format!("by hook {secret}") });
        world
            .without("CLAUDE_CODE_SESSION_ID")
            .piped(&["hook", "claude"], payload.to_string())
            .ok();
    };
    ["SubagentStart", "SubagentStop"].into_iter().for_each(hook);
    let mut client = crate::mcp::Client::new(&world);
    client
        .call("log", json!({ "text": format!("by mcp {secret}") }))
        .unwrap();
    client.close();

    let issue = json!({ "id": "x-1", "title": format!("by import {secret}"), "status": "open", "priority": 2, "issue_type": "task", "created_at": "2026-01-01T00:00:00Z" });
    world.piped(&["import", "-"], issue.to_string()).ok();
    let other = World::new();
    other.create(&format!("by events {secret}"), &["--no-redact"]);
    let events = other.td(&["export", "--format", "events"]);
    assert_has(&events, &[&secret]);
    world.piped(&["import", "-"], events).ok();
    world.write(
        "../old/openspec/changes/old/proposal.md",
        format!("## Why\n\nby openspec {secret}\n"),
    );
    world.td(&["import", "../old/openspec/changes/old"]);

    world
        .sh(&format!(
            r#"set -e; td comment {id} "$S"; td update {id} --acceptance "$S"; td plan add "$S"; td log --tried "$S again"
            td log --hypothesis "$S again"; td run -- echo "$S"; td handoff "by handoff $S" --done "$S" --remaining "$S"
            td start "$S" || true"#
        ))
        .ok();
    let found = everything(&world, &id);
    for route in ["hook", "mcp", "import", "events", "openspec", "handoff"] {
        assert!(
            found.contains(&format!("by {route} [redacted github-token]")),
            "{route}"
        );
    }
    for part in all.iter().map(|(.., part)| part).chain([&part]) {
        assert!(!found.contains(&part.to_lowercase()), "{part}");
    }
    // The check and its evidence were redacted alike, though only one was quoted.
    world
        .sh(&format!(
            "set -e; td start {id}; td run -- echo $S; td review {id}"
        ))
        .ok();
    world.assert_sound();
}

#[test]
fn settings_add_patterns_or_turn_it_off() {
    let (world, (secret, _)) = (World::new(), token());
    assert_has(
        &world.fails(&["config", "set", "redact.patterns", "("]),
        &["not a regular expression"],
    );
    world.td(&[
        "config",
        "set",
        "redact.patterns",
        "corp-[0-9]{4,}|[0-9a-f]{6}",
    ]);
    let id = world.create("Key corp-1234 here", &[]);
    assert_eq!(world.show(&id)["title"], "Key [redacted custom] here");
    world.td(&["config", "set", "redact.enabled", "false"]);
    assert_eq!(world.show(&world.create(&secret, &[]))["title"], secret);
}

#[test]
fn an_ephemeral_entry_is_for_its_session_and_ends_with_it() {
    let world = crate::sync::project();
    let id = world.create("Port the lexer", &[]);
    world.td(&["start", &id]);
    // An open connection keeps the write-ahead log from being emptied as each command ends.
    let db = world.db();
    db.execute_batch("SELECT count(*) FROM events").unwrap();
    world.td(&["log", "--ephemeral", &"quokka ".repeat(2000)]);
    world.td(&["log", "--ephemeral", "quokka port"]);
    assert_has(&world.td(&["context", &id]), &["EPHEMERAL", "quokka port"]);
    assert_eq!(world.show(&id)["ephemeral"][1]["message"], "quokka port");
    assert_lacks(
        &world.as_agent("bob").td(&["context", &id, "--json"]),
        &["quokka"],
    );
    assert_eq!(world.json(&["search", "quokka"]), json!([]));
    for args in [
        &["context", &id, "--format", "pr"][..],
        &["export", "--all"],
        &["export", "--format", "events"],
        &["trace", &id],
    ] {
        assert_lacks(&world.td(args), &["quokka"]);
    }
    world.td(&["backup", "copy.db"]);
    world.td(&["usage", "--new-session"]);
    assert!(!everything(&world, &id).contains("quokka"));
}

#[test]
fn a_key_block_is_removed_before_a_handoff_splits_it_into_items() {
    let world = World::new();
    let id = world.create("Deploy", &[]);
    let keys = samples(&mut fastrand::Rng::with_seed(3));
    let (_, key, part) = keys
        .iter()
        .find(|(kind, ..)| *kind == "private-key")
        .unwrap();
    world.write("../key.pem", key);
    let listed: String = key.lines().map(|line| format!("  - {line}\n")).collect();
    for ran in [
        world.run(&["handoff", &id, "--done", "@../key.pem"]),
        world.piped(&["handoff", &id, "--remaining", "-"], key),
        world.piped(
            &["handoff", &id],
            format!("done:\n{listed}remaining:\n  - The rest\n"),
        ),
    ] {
        assert_has(&ran.ok().err, &["redacted: private-key"]);
    }
    assert_has(&world.td(&["context", &id]), &["The rest"]);
    assert_lacks(&world.td(&["export", "--format", "events"]), &[part]);
}

#[test]
fn tds_own_private_key_and_half_a_token_are_not_recorded() {
    let (world, (secret, part)) = (World::new(), token());
    world.td(&["start", &world.create("Deploy", &[])]);
    world.td(&["access", "key"]);
    world.td(&["run", "--", "cat", "../home/.config/td/identity"]);
    world.write("../line", format!("{secret} {}", "x".repeat(4096 - 31)));
    world.td(&["run", "--", "cat", "../line"]);
    let identity: serde_json::Value =
        serde_json::from_str(&world.read("../home/.config/td/identity")).unwrap();
    let halves = ["age", "ed25519"].map(|half| &identity[half].as_str().unwrap()[20..]);
    let events = world.td(&["export", "--format", "events"]);
    assert_has(&events, &["[redacted td-key]", "xxxx"]);
    assert_lacks(&events, &[halves[0], halves[1], &part[10..]]);
}

#[test]
fn an_ephemeral_entry_ends_with_a_conversation_or_its_process() {
    let world = World::new();
    let id = world.create("Port the lexer", &[]);
    let is_stored =
        || String::from_utf8_lossy(&fs::read(world.store_path()).unwrap()).contains("quokka");
    let agent = world.without("TD_SESSION_ID");
    agent
        .with("CLAUDE_CODE_SESSION_ID", "talk")
        .td(&["log", &id, "--ephemeral", "quokka port"]);
    assert!(is_stored());
    agent
        .piped(
            &["hook", "claude"],
            r#"{"hook_event_name":"SessionEnd","session_id":"talk"}"#,
        )
        .ok();
    assert!(!is_stored());

    if cfg!(target_os = "linux") {
        agent
            .sh(&format!(
                "cp /bin/sh ../claude; ../claude -c 'td log {id} --ephemeral \"quokka port\"; true'"
            ))
            .ok();
        assert!(is_stored());
        world.td(&["log", &id, "Anything at all"]);
        assert!(!is_stored());
    }
}
