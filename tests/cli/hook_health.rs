//! `td setup` and `td doctor` say whether the hooks can run, and when they last did.

use serde_json::{Value, json};

use crate::world::{World, assert_has, assert_lacks};

/// Set-up, its check and the doctor all name the cause, and the last two fail.
#[track_caller]
fn assert_blocked(world: &World, harness: &str, cause: &[&str]) {
    assert_has(&world.td(&["setup", harness]), cause);
    for command in [&["setup", harness, "--check"][..], &["doctor"]] {
        let ran = world.run(command);
        assert_eq!(ran.code, Some(1), "{ran:#?}");
        assert_has(&ran.out, cause);
        assert_lacks(&ran.out, &["OK "]);
    }
}

#[track_caller]
fn assert_free(world: &World, harness: &str) {
    world.td(&["setup", harness, "--check"]);
    assert_has(&world.td(&["doctor"]), &["OK "]);
}

fn edit_json(world: &World, file: &str, edit: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&world.read(file)).unwrap();
    edit(&mut settings);
    world.write(file, settings.to_string());
}

#[test]
fn only_a_real_set_up_makes_the_store() {
    let world = World::new();
    for flag in ["--check", "--dry-run", "--remove"] {
        world.run(&["setup", "claude", flag]);
        assert!(!world.exists(".td"), "{flag}");
    }
    world.td(&["setup", "claude"]);
    assert!(world.store_path().exists());

    let moving = World::new();
    moving.write(".todos/issues.db", "");
    assert_has(&moving.td(&["setup", "claude"]), &["td import"]);
    assert!(!moving.store_path().exists());
}

#[test]
fn the_nearest_of_claudes_settings_decides_whether_hooks_run() {
    let world = World::new();
    let set = |file, is_disabled: bool| {
        edit_json(&world, file, |settings| {
            settings["disableAllHooks"] = is_disabled.into()
        })
    };
    world.write("../home/.claude/settings.json", "{}");
    set("../home/.claude/settings.json", true);
    assert_blocked(&world, "claude", &["home/.claude/settings.json sets"]);
    assert_free(&world.with("CLAUDE_CONFIG_DIR", "../elsewhere"), "claude");
    set(".claude/settings.json", false);
    assert_free(&world, "claude");
    set(".claude/settings.local.json", true);
    assert_blocked(
        &world,
        "claude",
        &[".claude/settings.local.json sets disableAllHooks"],
    );
}

#[test]
fn gemini_can_switch_off_all_hooks_or_only_these() {
    let world = World::new();
    let user = "../home/.gemini/settings.json";
    world.write(user, r#"{ "hooksConfig": { "enabled": false } } // quiet"#);
    assert_blocked(&world, "gemini", &["hooksConfig.enabled"]);
    edit_json(&world, ".gemini/settings.json", |settings| {
        settings["hooksConfig"] = json!({ "enabled": true })
    });
    assert_free(&world, "gemini");
    let disabled = ["td hook gemini 2>/dev/null || cat >/dev/null"];
    let settings = json!({ "hooksConfig": { "disabled": disabled } });
    world.write(user, settings.to_string());
    assert_blocked(&world, "gemini", &["hooksConfig.disabled"]);
}

#[test]
fn codex_must_trust_the_project_and_each_hook_as_it_now_reads() {
    let world = World::new();
    world.td(&["setup", "codex"]);
    assert_free(&world, "codex");
    assert_has(&world.td(&["setup", "codex", "--check"]), &["no config"]);

    let home = world.outside("codex");
    let world = world.with("CODEX_HOME", home.to_str().unwrap());
    world.write("../codex/config.toml", "");
    assert_blocked(&world, "codex", &["a project that it does not trust"]);
    let root = world.dir.display();
    let project = format!("[projects.\"{root}\"]\ntrust_level = \"trusted\"\n");
    world.write("../codex/config.toml", &project);
    assert_blocked(&world, "codex", &["not trusted", "SessionStart", "/hooks"]);

    // Codex itself gave this hook this hash.
    let hash = "sha256:7447e68780e5d73cfed8b653d8e529b67b1d39ba74407ed3d046f247f7d5c6e4";
    let set_timeout = |seconds: u32| {
        let handler = json!({ "type": "command", "command": "td hook codex", "timeout": seconds });
        let hooks =
            json!({ "hooks": { "PostToolUse": [{ "matcher": "Bash", "hooks": [handler] }] } });
        world.write(".codex/hooks.json", hooks.to_string());
    };
    let trusted = format!(
        "{project}[hooks.state.\"{root}/.codex/hooks.json:post_tool_use:0:0\"]\ntrusted_hash = \"{hash}\"\n"
    );
    world.write("../codex/config.toml", &trusted);
    set_timeout(30);
    assert_has(&world.td(&["doctor"]), &["OK "]);
    set_timeout(31);
    assert_has(&world.run(&["doctor"]).out, &["changed since"]);
    world.write("../codex/config.toml", trusted + "enabled = false\n");
    assert_has(&world.run(&["doctor"]).out, &["switched off"]);
}

#[test]
fn the_last_run_of_each_hook_is_told() {
    let world = World::new();
    world.td(&["setup", "claude"]);
    world.td(&["setup", "opencode"]);
    let event = r#"{ "hook_event_name": "Stop", "session_id": "talk" }"#;
    for time in ["2030-01-02T03:04:05Z", "2030-01-02T04:00:00Z"] {
        let then = world.with("TD_TEST_NOW", time);
        then.piped(&["hook", "claude"], event).ok();
        let ran = format!("claude hook last ran at {time}");
        assert_has(&world.td(&["setup", "claude", "--check"]), &[&ran]);
        let checkup = world.td(&["doctor"]);
        assert_has(&checkup, &[&ran, "opencode hook has never run"]);
        assert_lacks(&checkup, &["codex", "warning"]);
    }
    let hooks = &world.json(&["doctor"])["hooks"];
    assert!(hooks[0]["last_ran"].is_string() && hooks[1]["last_ran"].is_null());
}

#[test]
fn an_earlier_set_up_is_a_warning() {
    let world = World::new();
    world.td(&["setup", "gemini"]);
    edit_json(&world, ".gemini/settings.json", |settings| {
        let events = settings["hooks"].as_object_mut().unwrap();
        events.remove("BeforeTool").unwrap();
    });
    assert_has(
        &world.td(&["doctor"]),
        &["OK ", "warning", "run `td setup gemini` again"],
    );
    world.td(&["setup", "gemini"]);
    assert_lacks(&world.td(&["doctor"]), &["warning"]);
}
