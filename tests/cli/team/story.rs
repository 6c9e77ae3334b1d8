//! One change, from its plan to its archive.

use serde_json::json;

use super::{project, text};
use crate::world::{Ran, assert_has, assert_lacks};

const PLAN: &str = "\
- Export
  People cannot take their notes along when they move to another program.
  - The lexer SHALL split fields
    key: lexer
    acceptance: Two commas give three fields
    check: test -f lexer.py
  - The parser SHALL make rows
    key: parser
    depends_on: lexer
    acceptance: Two lines give two rows
  - The manual SHALL name the format
    key: manual
    assign: cy
    acceptance: It says CSV
";
const TASKS: &str = "openspec/changes/export/tasks.md";

#[test]
fn three_agents_take_a_plan_to_the_default_branch() {
    let lead = project();
    lead.write("../plan.md", PLAN);
    lead.does("td setup git; td change new export -d 'People want their notes back.'");
    let ids = lead.json(&["apply", "../plan.md", "--parent", "export"])["ids"].take();
    let [lexer, parser, manual] = ["lexer", "parser", "manual"].map(|key| text(&ids[key]));
    lead.commit("Plan the export");
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|name| lead.teammate(name));

    assert_has(
        &ada.td(&["next", "--start"]),
        &[&lexer, "Two commas give three fields"],
    );
    assert_eq!(bo.ids(&["ready"]), [""; 0]);
    assert_has(&cy.td(&["next", "--start"]), &[&manual]);

    let question = ada.asks(&lexer, "Semicolons too?");
    let waiting = ada.spawn(&["wait", &question]);
    assert_eq!(lead.inbox("question"), [lexer.as_str()]);
    lead.td(&["resolve", &question, "Commas only"]);
    assert_has(
        &Ran::of(waiting.wait_with_output().unwrap()).ok().out,
        &["ANSWERED", "Commas only"],
    );

    ada.does(
        "echo split > lexer.py; sed -i 's/^line 2$/lexer/' list; git add -A; git commit -qm Lexer",
    );
    cy.does("echo CSV > manual.md; sed -i 's/^line 39$/manual/' list; git add -A; git commit -qm Manual");
    assert_has(&ada.hears(), &["overlap", &manual, "\"cy\"", "list"]);
    assert_has(&cy.hears(), &["overlap", &lexer, "\"ada\"", "list"]);

    ada.does("td run -- test -f lexer.py; td review");
    lead.td(&["reject", &lexer, "--reason", "Quotes are missing"]);
    assert_has(&ada.hears(), &["rejected it", "Quotes are missing"]);
    ada.does(&format!(
        "td start {lexer}; echo quotes >> lexer.py; git commit -qam Quotes; td run -- test -f lexer.py; td review"
    ));
    lead.td(&["approve", &lexer]);
    ada.commit("Tick the lexer");

    let started = bo.run(&["start", &parser]).ok();
    assert_has(
        &(started.out + &started.err),
        &["DEPENDENCY NOT HERE", &lexer, "branch ada"],
    );
    bo.does("echo rows > parser.py; td log --decision 'Rows are lists'; git add -A; git commit -qm Parser; td close");
    bo.commit("Tick the parser");
    cy.does("td log --decision 'One page'; td close");
    cy.commit("Tick the manual");
    for (agent, own) in [(&ada, &lexer), (&bo, &parser), (&cy, &manual)] {
        assert_eq!(agent.ticked(TASKS), [own.as_str()]);
    }
    assert_eq!(lead.inbox("not_landed"), [lexer.as_str(), &parser, &manual]);
    assert_eq!(lead.run(&["verify", "export"]).code, Some(1));

    lead.does("echo moved >> other; git commit -qam 'Move on'; git merge -q --no-edit ada");
    bo.does("git rebase -q main");
    lead.does(
        "git merge -q --ff-only bo; git merge -q --squash cy; git commit -qm 'Add the manual'",
    );
    ["ada", "bo", "cy"]
        .into_iter()
        .for_each(|name| lead.dismiss(name));

    assert_eq!(lead.ticked(TASKS), [lexer.as_str(), &parser, &manual]);
    let design = lead.read("openspec/changes/export/design.md");
    assert_has(&design, &["Commas only", "Rows are lists", "One page"]);
    assert_lacks(&design, &["<<<<<<<"]);
    lead.td(&["render", "--check"]);
    assert_eq!(lead.git(&["status", "--porcelain"]), "");
    for id in [&lexer, &parser, &manual, "export"] {
        assert_eq!(lead.json(&["verify", id])["findings"], json!([]));
    }
    assert_eq!(lead.td(&["inbox"]), "Nothing needs you.\n");
    assert_has(&lead.td(&["diff", &manual]), &["+CSV", "+manual"]);
    let archived = lead.json(&["change", "archive", "export"]);
    assert_eq!(
        (&archived["not_landed"], &archived["filler"]),
        (&json!([]), &json!([]))
    );
    lead.assert_sound();
}
