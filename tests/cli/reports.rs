//! The figures, the HTML report and the diagrams.

use serde_json::json;

use crate::world::{World, assert_has, assert_lacks, column};

#[test]
fn each_figure_counts_what_happened_and_goes_to_whose_work_it_befell() {
    let ann = World::new().as_agent("ann");
    let (bob, cy) = (ann.as_agent("bob"), ann.as_agent("cy"));
    let epic = ann.create("Ship the parser", &["--type", "epic"]);
    let id = ann.create("Write the lexer", &["--parent", &epic]);
    let other = ann.create("Tidy the manual", &[]);
    ann.create("Nobody touches this", &[]);
    ann.td(&["start", &id]);
    ann.td(&["plan", "add", "Tokens", "Errors"]);
    ann.td(&["plan", "push", "Fix the build"]);
    ann.td(&["plan", "fail", "-m", "Not the cache"]);
    bob.td(&["start", &id, "--force"]);
    bob.td(&["plan", "drop"]);
    bob.td(&["handoff", &id, "--done", "Tokens"]);
    bob.td(&["review", &id]);
    cy.td(&["reject", &id, "--reason", "No tests"]);
    ann.td(&["close", &other]);

    let stats = ann.json(&["stats", "--by", "agent"]);
    let figures = |row: &serde_json::Value| {
        json!(
            [
                "tasks",
                "completed",
                "handoffs",
                "interruptions",
                "rejections",
                "plan_deviations"
            ]
            .map(|key| &row[key])
        )
    };
    assert_eq!(column(&stats["groups"], "key"), ["ann", "bob", "cy"]);
    assert_eq!(figures(&stats["total"]), json!([2, 1, 1, 2, 1, 2]));
    assert_eq!(figures(&stats["groups"][0]), json!([2, 1, 0, 2, 0, 1]));
    assert_eq!(figures(&stats["groups"][1]), json!([1, 0, 1, 0, 1, 1]));
    assert_eq!(stats["total"]["handoffs_per_task"], 0.5);
    assert_eq!(stats["total"]["median_completion_seconds"], json!(null));
    let epics = &ann.json(&["stats", "--by", "epic"])["groups"];
    assert_eq!(
        (&epics[0]["key"], &epics[1]["key"]),
        (&json!(epic), &json!(null))
    );
    assert_has(&ann.td(&["stats"]), &["WEEK", "████████"]);
    assert_has(
        &ann.td(&["stats", "--since", "+2d"]),
        &["No work has been recorded since"],
    );
    assert_eq!(
        ann.json(&["stats", "--since", "-7d"])["total"],
        stats["total"]
    );
    assert_has(&ann.fails(&["stats", "--by", "year"]), &["week, day"]);
    assert_has(&ann.fails(&["stats", "--since", "lately"]), &["not a date"]);
    assert_eq!(ann.json(&["stats", "security"]), ann.json(&["security"]));
    assert_eq!(ann.json(&["stats", "errors"]), ann.json(&["errors"]));
}

#[test]
fn time_blocked_is_shared_among_the_days_that_it_spans() {
    let world = World::new().with("TZ", "UTC");
    let id = world.create("Write the lexer", &[]);
    for command in ["start", "block", "unblock", "close"] {
        world.td(&[command, &id]);
    }
    // From 2020-01-06 00:00 UTC, a Monday.
    for (transition, hours) in [("start", 1_i64), ("block", 22), ("unblock", 51)] {
        let sql = "UPDATE entries SET at = ?1 WHERE detail LIKE ?2";
        let at = (1_578_268_800 + hours * 3600) * 1_000_000_000;
        assert_eq!(
            world
                .db()
                .execute(sql, (at, format!("%\"{transition}\"%")))
                .unwrap(),
            1
        );
    }
    let days = world.json(&["stats", "--by", "day"]);
    let blocked = [0, 1, 2].map(|day| &days["groups"][day]["blocked_seconds"]);
    assert_eq!(json!(blocked), json!([2 * 3600, 24 * 3600, 3 * 3600]));
    assert!(days["total"]["median_completion_seconds"].as_i64().unwrap() > 365 * 86_400);
    let week = &world.json(&["stats", "--since", "2020-01-07"])["groups"][0];
    assert_eq!(
        (&week["key"], &week["blocked_seconds"]),
        (&json!("2020-01-06"), &json!(27 * 3600))
    );
}

#[test]
fn the_report_and_the_diagrams_keep_text_as_text() {
    let world = World::new();
    assert_has(&world.td(&["report"]), &["There are no tasks"]);
    let markup = r#"<script>a("\")</script> & <img src=x>"#;
    let epic = world.create(markup, &["--type", "epic", "--description", markup]);
    let needed = world.create("Needed from outside", &[]);
    let id = world.create(markup, &["--parent", &epic]);
    world.create("Unrelated to the epic", &[]);
    world.td(&["dep", "add", &id, &needed]);
    world.td(&["log", &id, "--decision", markup]);
    world.td(&["log", &id, "--tried", "A table of states"]);
    world.td(&["run", "--task", &id, "--", "git", "--version"]);
    assert_has(
        &world.td(&["report", &epic, "-o", "out.html"]),
        &["REPORTED 1 task"],
    );
    let page = world.read("out.html");
    assert_has(
        &page,
        &[
            "&lt;script&gt;",
            "0 of 1 closed",
            "Needed from outside",
            "A table of states",
            "passed in",
        ],
    );
    assert_lacks(
        &page,
        &["<script", "<img", "://", "Unrelated", "Showing", "(stale"],
    );
    world.write("later.rs", "");
    assert_has(&world.td(&["report", &epic]), &["(stale"]);

    #[cfg(unix)]
    {
        world.on_terminal(&["report", "-o", "out.html"]).ok();
        assert_lacks(&world.read("out.html"), &[" ago"]);
    }

    let mermaid = world.td(&["tree", &epic, "--format", "mermaid"]);
    assert_has(
        &mermaid,
        &["#60;script#62;a(#34;#92;#34;)", "n0 -.- n1", "n2 --> n1"],
    );
    assert_lacks(&mermaid, &["Unrelated"]);
    assert_has(
        &world.td(&["tree", "--format", "dot"]),
        &[r#"a(\"\\\")"#, "n1 -> n2;"],
    );
    assert_has(
        &world.run(&["tree", "--format", "dot"]).err,
        &["left out: 1 task"],
    );
    assert_has(&world.td(&["report"]), &["<h2>Epics", "0 of 1<"]);
    assert_has(
        &world.fails(&["tree", &epic, "--format", "png"]),
        &["mermaid, dot"],
    );
}

#[test]
fn a_report_says_when_it_cuts_a_list() {
    let world = World::new();
    let id = world.create("Write the lexer", &[]);
    let decisions: Vec<_> = (0..53)
        .map(|number| format!("--decision=Choice {number}"))
        .collect();
    let args: Vec<_> = ["handoff", &id]
        .into_iter()
        .chain(decisions.iter().map(String::as_str))
        .collect();
    world.td(&args);
    assert_has(&world.td(&["report"]), &["Showing the newest 50 of 53."]);
}

#[test]
fn the_timeline_has_bars_for_work_and_marks_for_verdicts() {
    let (worker, lead) = World::new().and_agent("lead");
    let id = worker.create("Write the lexer", &[]);
    for _ in 0..2 {
        worker
            .sh(&format!("td start {id}; td log Going; td review {id}"))
            .ok();
        lead.td(&["comment", &id, "Looking"]);
        lead.td(&["reject", &id, "--reason", "No test"]);
    }
    worker.td(&["start", &id]);
    // The claim is an hour old, and nothing has been written since.
    worker
        .db()
        .execute("UPDATE entries SET at = at - 3600000000000", [])
        .unwrap();
    let page = worker.td(&["report"]);
    let lane = |agent: &str| {
        page.split("<g ")
            .find(|lane| lane.contains(&format!(">{agent}</text>")))
            .unwrap()
    };
    let lead = lane("lead").split("</g>").next().unwrap();
    assert_eq!(
        [
            lead.matches("class=\"bar\"").count(),
            lead.matches("reject at").count()
        ],
        [0, 2]
    );
    assert_has(lane("alice"), &[&format!("{id}: 1h 0m from")]);
}

#[test]
fn a_long_report_shows_the_newest_entries_and_counts_the_rest() {
    let world = World::new();
    let log = |task: usize, step: usize, category: &str| {
        let at = format!("2020-01-06T{step:02}:{task:02}:00Z");
        json!({ "timestamp": at, "type": category, "message": format!("{category} {task}.") })
    };
    let task = |n: usize| {
        let issue = json!({ "id": format!("td-{:06}", 999 - n), "title": format!("Task {n}"), "status": "in_review" });
        json!({ "issue": issue, "logs": [log(n, 1, "decision"), log(n, 2, "tried")] })
    };
    world.write(
        "old.json",
        json!(Vec::from_iter((0..55).map(task))).to_string(),
    );
    world.td(&["import", "old.json"]);
    let retired = &world.json(&["log", "td-000999", "--decision", "Retired"])["log"]["id"];
    let supersedes = ["--supersedes", retired.as_str().unwrap()];
    world.td(&[
        &["log", "td-000999", "--decision", "Newest"],
        &supersedes[..],
    ]
    .concat());

    let digest = world.td(&["report", "--format", "md", "--since", "2020-01-01"]);
    assert_has(
        &digest,
        &[
            "- and 5 more: `td in-review`",
            "## Decided\n\n- decision 6. (td-000993)",
            "- Newest (td-000999)\n- and 6 more",
            "## Ruled out\n\n- tried 5. (td-000994)",
        ],
    );
    let page = world.td(&["report"]);
    assert_has(&page, &["Newest", "decision 6.", "tried 5."]);
    assert_lacks(&page, &["Retired", "decision 5.", "tried 4."]);
    world.assert_sound();
}

#[test]
fn work_that_is_given_up_or_becomes_a_capability_leaves_the_figures() {
    let world = World::new();
    let completed = || world.json(&["stats"])["total"]["completed"].clone();
    let root = world.create("Add search", &["--type", "feature"]);
    let part = world.create("Ranking", &["--type", "feature", "--parent", &root]);
    world.create("Keeps the root open", &["--parent", &root]);
    world.td(&[
        "close",
        &world.create("Dropped", &[]),
        "--wont-do",
        "No need",
    ]);
    world.td(&["close", &part]);
    let deleted = world.create("Facets", &["--type", "feature", "--parent", &root]);
    world.td(&["delete", &deleted]);
    assert_eq!(completed(), 1);
    world.td(&["change", "new", "add-search", "--from", &root]);
    assert_eq!(completed(), 0);
    world.assert_sound();

    let replica = World::new();
    let pass_on = || {
        let events = world.td(&["export", "--format", "events"]);
        replica.write("events.jsonl", events);
        replica.td(&["import", "events.jsonl"]);
        replica.json(&["stats"])["total"]["completed"].clone()
    };
    assert_eq!(pass_on(), 0);
    world.td(&["undo"]);
    // So many that the replica derives the whole store again.
    let plan: String = (0..201).map(|n| format!("- Task {n}\n")).collect();
    world.piped(&["apply", "-"], plan).ok();
    assert_eq!((completed(), pass_on()), (json!(1), json!(1)));
    replica.assert_sound();
}
