//! Plans, questions, superseded decisions, and dead ends that are not repeated.

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, column};

#[test]
fn a_plan_is_a_stack_whose_top_is_the_next_step() {
    let world = World::new();
    let id = world.create("Write the parser", &[]);
    world.td(&["start", &id]);
    world.td(&["plan", "add", "Lexer", "Grammar", "Errors"]);
    assert_has(
        &world.td(&["plan", "done", "-m", "Forty tokens"]),
        &["Next: Grammar"],
    );
    world.td(&["plan", "push", "Fix the build"]);
    world.td(&[
        "plan",
        "add",
        &id,
        "Precedence",
        "Recovery",
        "--after",
        "grammar",
    ]);
    assert_eq!(world.show(&id)["next_step"], "Fix the build");
    world.td(&["plan", "fail", "-m", "The cache was not the cause"]);
    world.td(&["plan", "drop", "6"]);
    let plan = world.as_agent("bob").json(&["plan", &id]);
    assert_eq!(
        column(&plan["plan"], "text"),
        [
            "Lexer",
            "Fix the build",
            "Grammar",
            "Precedence",
            "Recovery",
            "Errors"
        ]
    );
    assert_eq!(
        column(&plan["plan"], "status"),
        ["done", "failed", "pending", "pending", "pending", "dropped"]
    );
    assert_has(
        &world.td(&["context"]),
        &[
            "1. [done] Lexer -> Forty tokens",
            "3. [next] Grammar",
            "DEAD ENDS",
        ],
    );
    assert_has(&world.td(&["usage"]), &["NEXT STEP: Grammar"]);
    assert_has(&world.fails(&["plan", "done", "9"]), &["no step"]);

    world.td(&["handoff", "--remaining", "Grammar"]);
    world.td(&["plan", "done", "3", "4", "5"]);
    assert_eq!(
        (&world.show(&id)["next_step"], &world.show(&id)["remaining"]),
        (&json!(null), &json!([]))
    );
    world.td(&["undo"]);
    assert_eq!(world.show(&id)["next_step"], "Grammar");
    world.assert_sound();
}

#[test]
fn questions_are_answered_and_decisions_retired() {
    let world = World::new();
    let id = world.create("Choose a store", &[]);
    world.td(&["start", &id]);
    let log = |args: &[&str]| {
        world.json(&[&["log"], args].concat())["log"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let question = log(&["--question", "--owner", "ops", "How large may it grow?"]);
    let old = log(&["--decision", "Flat files"]);
    for flag in ["--finding", "--error", "--excluded"] {
        log(&[flag, &format!("Text of {flag}")]);
    }
    assert_eq!(column(&world.show(&id)["questions"], "owner"), ["ops"]);
    assert_has(
        &world.fails(&["log", "--decision", "--supersedes", &question, "No"]),
        &["standing decision"],
    );
    log(&[
        "--decision",
        "--supersedes",
        &old,
        "SQLite, because files race",
    ]);
    world.td(&["resolve", &question, "Ten gigabytes"]);
    let context = world.show(&id);
    assert_eq!(
        (
            column(&context["decisions"], "message"),
            &context["questions"]
        ),
        (vec!["SQLite, because files race".into()], &json!([]))
    );
    assert_has(
        &world.td(&["context"]),
        &[
            "superseded: Flat files",
            "Ruling: Ten gigabytes (asked: How large may it grow?)",
            "finding: Text",
            "error: Text",
            "- Text of --excluded",
        ],
    );
}

#[test]
fn the_lessons_of_related_tasks_are_shown_and_a_repeat_is_named() {
    let world = World::new();
    let (parent, needed, stranger) = (
        world.create("Login", &[]),
        world.create("Profile it", &[]),
        world.create("Elsewhere", &[]),
    );
    let id = world.create(
        "Speed up login",
        &["--parent", &parent, "--depends-on", &needed],
    );
    world.td(&["log", &parent, "--decision", "Keep the session table"]);
    world.td(&[
        "log",
        &needed,
        "--tried",
        "doubling the cache lifetime did not fix slow logins",
    ]);
    world.td(&["log", &stranger, "--tried", "Something unrelated"]);
    let page = world.td(&["context", &id]);
    assert_has(
        &page,
        &[
            &format!("{parent} decision: Keep the session table"),
            &format!("{needed} dead end: doubling"),
        ],
    );
    assert_lacks(&page, &["unrelated"]);

    let idea = "a longer cache lifetime may fix the slow login";
    for args in [
        &["log", &id, "--hypothesis", idea][..],
        &["plan", "add", &id, idea],
    ] {
        assert_has(
            &world.run(args).ok().err,
            &["resembles a dead end", "lg-", "doubling the cache lifetime"],
        );
    }
    assert_eq!(world.td(&["context", &id]).matches(idea).count(), 2);
    assert_eq!(
        world
            .run(&[
                "log",
                &id,
                "--hypothesis",
                "an index on email may fix the slow login"
            ])
            .ok()
            .err,
        ""
    );
}
