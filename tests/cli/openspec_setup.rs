//! `td setup openspec`.

use crate::openspec::openspec;
use crate::world::{World, assert_has};

const CONFIG: &str = "openspec/config.yaml";
const CONFIGS: [&str; 5] = [
    "",
    "schema: spec-driven\r\ncontext: |\r\n  operations:\r\n  Mine",
    "schema: spec-driven\noperations:\n    archive:\n        guidance:\n            - Mine\n",
    "schema: spec-driven\noperations: # mine\n  apply:\n    guidance:\n    - Mine\nrules: {}\n",
    "schema: spec-driven\noperations:\n  apply:",
];

#[test]
fn it_is_idempotent_and_removal_restores_the_bytes() {
    for config in CONFIGS.map(Some).into_iter().chain([None]) {
        let w = World::new();
        config.inspect(|config| w.write(CONFIG, config));
        w.td(&["setup", "openspec"]);
        assert_has(
            &w.read(".claude/commands/opsx-continue.md"),
            &["td change status", "$ARGUMENTS"],
        );
        assert_has(&w.read(CONFIG), &["td close ID"]);
        assert_has(&w.td(&["setup", "openspec"]), &["ALREADY"]);
        w.td(&["setup", "openspec", "--remove"]);
        assert_eq!(
            w.exists("openspec").then(|| w.read(CONFIG)).as_deref(),
            config
        );
        assert!(!w.exists(".claude"));
    }
}

#[test]
fn it_serves_the_harnesses_in_use_and_keeps_what_is_not_its_own() {
    let w = World::new();
    w.write(".gemini/settings.json", "{}");
    w.write(".cursor/commands/opsx-new.md", "mine");
    w.write(CONFIG, "operations:\n  apply:\n    guidance: [Mine]\n");
    assert_has(
        &w.fails(&["setup", "openspec"]),
        &["operations.apply.guidance"],
    );
    assert!(!w.exists(".gemini/commands"));
    w.write(CONFIG, "");
    assert_has(
        &w.run(&["setup", "openspec"]).ok().err,
        &["opsx-new.md is not td's"],
    );
    let command: toml_edit::DocumentMut = w.read(".gemini/commands/opsx-new.toml").parse().unwrap();
    assert_has(
        command["prompt"].as_str().unwrap(),
        &["td change new", "{{args}}"],
    );
    assert!(!w.exists(".claude"));
    w.write(CONFIG, w.read(CONFIG) + "      - Mine\n");
    w.td(&["setup", "openspec", "--remove"]);
    assert_has(&w.read(CONFIG), &["operations:", "guidance:", "- Mine"]);
    assert_eq!(w.read(".cursor/commands/opsx-new.md"), "mine");
}

#[test]
#[ignore = "needs openspec"]
fn the_real_cli_hands_the_guidance_to_agents() {
    for config in CONFIGS {
        let w = World::new();
        w.write(CONFIG, config);
        w.td(&["setup", "openspec"]);
        w.td(&["change", "new", "x"]);
        w.td(&["render"]);
        assert_has(
            &openspec(&w, &["instructions", "apply", "--change", "x"]).to_string(),
            &["td close ID"],
        );
    }
}
