//! The help, the generated reference, and every example in the docs.

use std::path::Path;

use crate::sync::project;
use crate::world::{World, assert_has};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_reference_is_current_and_the_help_fits_a_screen() {
    let world = World::bare_folder();
    let committed = std::fs::read_to_string(Path::new(ROOT).join("docs/commands.md")).unwrap();
    assert!(world.td(&["manual"]) == committed, "run `cargo run -- manual > docs/commands.md`");
    world.td(&["manual", "--man", "man"]);
    assert_has(&world.read("man/td-handoff.1"), &["remaining"]);
    let help = world.td(&["--help"]);
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
}

/// A project with all that the examples mention, and the script with its made-up ids replaced by real ones.
fn stage(example: &str) -> (World, String) {
    let world = project();
    // Stand-ins for the two other programs that examples run.
    world
        .sh("mkdir ../bin; echo 'echo []' > ../bin/gh; echo '#!/bin/sh' > ../bin/cargo; chmod +x ../bin/*")
        .ok();
    let is_first_use = example.contains("td import .todos");
    if is_first_use {
        world.write(".todos/config.json", "{}");
        let old = rusqlite::Connection::open(world.dir.join(".todos/issues.db")).unwrap();
        old.execute_batch("CREATE TABLE issues (id, title, status); INSERT INTO issues VALUES ('td-aaaaaa', 'Old work', 'open')").unwrap();
        return (world, example.into());
    }
    let requirement =
        |name| format!("### Requirement: {name}\nIt SHALL work.\n#### Scenario: Used\n- It works\n\n");
    let requirements: String = ["CSV export", "XML export", "TSV export"].map(requirement).concat();
    world.write(
        "openspec/specs/export/spec.md",
        format!("# export Specification\n\n## Purpose\nExporting.\n\n## Requirements\n\n{requirements}"),
    );
    let name = if example.contains("change new") { "earlier" } else { "add-export" };
    let change = world.json(&["change", "new", name])["id"].as_str().unwrap().to_owned();
    let capability = world.create("Export", &["-t", "feature", "--parent", &change]);
    world.td(&["close", &world.create("PDF export", &["--parent", &capability])]);
    let task = world.create("An example", &["-t", "bug", "-d", "Some text"]);
    world
        .sh(&format!("td render; td start {task}; mkdir src; echo x > src/parse.rs; td backup ../backup.db"))
        .ok();
    let entry = world.json(&["log", "Some entry"])["log"]["id"].as_str().unwrap().to_owned();
    world.td(&["log", "The password is hunter2-staging"]);
    let key = world.with("HOME", world.outside("colleague").to_str().unwrap()).td(&["access", "key"]);
    let real = [
        ("td-1a2b3c", task.as_str()),
        (" KEY", &format!(" {}", key.trim())),
        ("lg-1a2b3c4d", &entry),
        ("CHANGE_ID", &change),
        ("CAPABILITY_ID", &capability),
        (" ID", &format!(" {task}")),
        (" FILE", " ../backup.db"),
        // It would run for ever.
        ("td watch --json |", "td watch --json --since 0 --once |"),
    ];
    (world, real.iter().fold(example.into(), |script, (made_up, real)| script.replace(made_up, real)))
}

#[test]
#[ignore = "needs bash and jq"]
fn every_example_in_the_docs_runs() {
    let pages = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|page| page.unwrap().path());
    let mut failures = Vec::new();
    let mut count = 0;
    for page in pages
        .chain([Path::new(ROOT).join("README.md")])
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        for example in text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            // .ci/run builds and installs td itself.
            if example.contains("cargo install") {
                continue;
            }
            let (world, script) = stage(example);
            world.write("../example", script);
            let ran = world.sh("PATH=$PWD/../bin:$PATH bash -e -o pipefail ../example");
            failures
                .extend((ran.code != Some(0)).then(|| format!("{}:\n{example}{}", page.display(), ran.err)));
            count += 1;
        }
    }
    assert!(count > 20 && failures.is_empty(), "{}", failures.join("\n"));
}
