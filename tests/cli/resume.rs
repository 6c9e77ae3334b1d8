//! One command brings back the claim, the files and what matters, within a budget.

use serde_json::json;

use crate::tokenizer::real_tokens;
use crate::world::{World, assert_has, assert_lacks};

#[test]
fn work_outlives_its_worktree() {
    let main = World::new();
    let id = main.create("Port the lexer", &[]);
    let first = main.worktree("first");
    first.td(&["start", &id]);
    first.write("base.rs", "committed\n");
    first.commit("A start");
    first.write("src/new.bin", [0, 159, 146, 150, 13, 10]);
    first.write("base.rs", "edited\r\n");
    first.sh("rm README.md").ok();
    first.td(&["plan", "add", "Numbers", "Strings"]);
    first.td(&["plan", "done"]);
    first.td(&["log", "--decision", "No regex, because of errors"]);
    first.td(&["log", "--tried", "A generator"]);
    first.td(&["handoff", "Out of time"]);
    let listing = "find . -type f ! -name .git | sort | xargs sha256sum";
    let files = first.sh(listing).ok().out;
    main.git(&["worktree", "remove", "--force", first.dir.to_str().unwrap()]);

    let second = main.worktree("second").as_agent("bob");
    second.write("src/new.bin", "mine");
    assert_has(&second.fails(&["resume", &id]), &["src/new.bin"]);
    assert_eq!(
        (
            second.read("src/new.bin"),
            &second.show(&id)["holder_session"]
        ),
        ("mine".into(), &json!(null))
    );
    second.sh("rm -r src").ok();
    assert_has(
        &second.td(&["resume", &id]),
        &[
            "RESUMED",
            "[next] Strings",
            "No regex",
            "A generator",
            "Out of time",
        ],
    );
    assert_eq!(second.sh(listing).ok().out, files);
    assert_has(&main.fails(&["resume", &id]), &["held by", "--force"]);
    main.td(&["resume", &id, "--force", "--no-restore"]);
    assert!(main.exists("README.md"));

    main.write("base.rs", "another version\n");
    main.commit("A clash");
    let clashed = main.run(&["resume"]);
    assert_eq!(clashed.code, Some(1));
    assert_has(&clashed.out, &["RESUMED", "base.rs", "[next] Strings"]);

    let marked = "conflict markers in base.rs";
    assert_has(&main.run(&["review"]).ok().err, &[marked]);
    main.td(&["start", &id]);
    main.commit("With the markers");
    assert_has(&main.run(&["review"]).ok().err, &[marked]);
    main.td(&["start", &id]);
    main.write("base.rs", "both versions\n");
    assert_lacks(&main.run(&["close"]).ok().err, &["conflict markers"]);
}

#[test]
fn only_its_id_takes_a_task_out_of_review() {
    let world = World::new();
    let [left, submitted] = ["Left halfway", "Finished"].map(|title| world.create(title, &[]));
    world.td(&["start", &submitted]);
    world.td(&["review"]);
    assert_has(&world.fails(&["resume"]), &["no unfinished work"]);

    let other = world.as_agent("other");
    other.td(&["start", &left]);
    other.td(&["handoff", "--remaining", "All"]);
    assert_eq!(world.json(&["resume"])["id"], left);
    assert_eq!(world.show(&submitted)["status"], "in_review");
    assert_has(
        &world.run(&["resume", &submitted]).ok().err,
        &["no longer in review"],
    );
}

#[test]
fn with_no_id_it_takes_the_nearest_work_or_lists_the_choices() {
    let world = World::new();
    assert_has(&world.fails(&["resume"]), &["no unfinished work"]);
    let (a, b) = (
        world.create("The older one", &[]),
        world.create("The newer one", &[]),
    );
    for (agent, id) in [("alice", &a), ("bob", &b)] {
        world.as_agent(agent).td(&["start", id]);
        world.as_agent(agent).td(&["handoff", "--remaining", "All"]);
    }
    assert_has(
        &world.worktree("far").as_agent("dave").fails(&["resume"]),
        &[&a, &b, "td resume ID"],
    );
    world.write("later.rs", "");
    world.commit("Someone else's change");
    let taken = world.as_agent("carol").run(&["resume"]).ok();
    assert_has(
        &taken.out,
        &[
            &format!("RESUMED {b}"),
            "Since the work was left: 1 commit",
            "later.rs",
            "Someone else's change",
        ],
    );
    assert_has(&taken.err, &[&a]);
    assert_eq!(world.json(&["resume"])["id"], a);
}

#[test]
fn a_handoff_is_found_although_its_task_was_never_started() {
    for is_far in [false, true] {
        let world = World::new();
        let [left, given_back, rejected, focused] =
            ["Never started", "Given back", "Sent back", "Looked at"]
                .map(|title| world.create(title, &[]));
        world.td(&["handoff", &left, "--remaining", "The parser"]);
        world
            .sh(&format!(
                "td start {given_back}; td handoff --done Little; td unstart"
            ))
            .ok();
        world
            .sh(&format!(
                "td review {rejected}; td reject {rejected}; td focus {focused}"
            ))
            .ok();
        let bob = if is_far {
            world.worktree("far")
        } else {
            world.clone()
        }
        .as_agent("bob");
        if !is_far {
            assert_has(&bob.td(&["current"]), &[&left, "handed off"]);
        }
        let resumed = bob.run(&["resume"]).ok();
        assert_has(&resumed.out, &[&format!("RESUMED {left}"), "The parser"]);
        assert_eq!(resumed.err, "");
    }
}

/// 2,000 progress entries, with 10 decisions, 5 dead ends and 3 blockers among them, each padded with `filler`.
fn long_task(filler: &str) -> (World, Vec<String>) {
    let world = World::new();
    let kinds = [("decision", 10), ("tried", 5), ("blocker", 3)];
    let marks: Vec<_> = kinds
        .iter()
        .flat_map(|(kind, count)| {
            (0..*count).map(move |n| (*kind, format!("The {kind} number {n} stands")))
        })
        .collect();
    let log = |n: usize| {
        let (kind, text) = marks
            .get(n / 100)
            .filter(|_| n.is_multiple_of(100))
            .cloned()
            .unwrap_or(("progress", format!("Step {n}")));
        let at = format!(
            "2025-01-{:02}T{:02}:{:02}:00Z",
            1 + n / 1440,
            n / 60 % 24,
            n % 60
        );
        let message = format!("{text}, {filler}");
        json!({ "id": format!("lg-{n:08x}"), "type": kind, "message": message, "timestamp": at })
    };
    let issue = json!({
        "id": "td-aaaaaa", "title": "A long job", "status": "open",
        "acceptance": "It all works", "created_at": "2025-01-01T00:00:00Z",
    });
    world.write(
        "../long.json",
        json!([{ "issue": issue, "logs": (0..2018).map(log).collect::<Vec<_>>() }]).to_string(),
    );
    world.td(&["import", "../long.json"]);
    (world, marks.into_iter().map(|(_, text)| text).collect())
}

const FILLERS: [&str; 3] = [
    "because the second request to the token service came back before the first had been stored. It is in the notes. ",
    "fn parse_url_v2(s: &str) -> Result<Vec<u8>, E> { x[0]^=0x9f; } 3f9a1c07be ",
    "因为缓存的键没有包含区域设置，所以第二次请求返回了错误的语言。",
];

#[test]
fn a_long_task_resumes_with_all_that_matters() {
    for repeats in [1, 30] {
        let (world, marks) = long_task(&FILLERS[0].repeat(repeats));
        let page = world.td(&["resume", "td-aaaaaa"]);
        assert_has(&page, &marks.iter().map(String::as_str).collect::<Vec<_>>());
        assert_has(
            &page,
            &[
                "It all works",
                "Left out: ",
                "log lines",
                "`td context td-aaaaaa` shows all",
            ],
        );
        assert!(page.len() <= 8000, "{} bytes", page.len());
        for budget in [30, 100, 300, 1000] {
            let page = world.td(&["context", "--budget", &budget.to_string()]);
            assert!(page.len() <= budget * 4, "{budget}: {page}");
            assert!(
                !page.contains("The tried") || page.contains("The decision number 0"),
                "{page}"
            );
        }
        assert!(world.td(&["context", "--budget", "300", "--json"]).len() <= 1200);
        assert_has(&world.fails(&["context", "--budget", "3"]), &["too small"]);
    }
}

#[test]
#[ignore = "needs node and js-tiktoken"]
fn a_budget_holds_by_real_tokenizers() {
    for filler in FILLERS {
        let (world, _) = long_task(filler);
        for budget in [200, 2000] {
            let tokens =
                real_tokens(&world.td(&["context", "td-aaaaaa", "--budget", &budget.to_string()]));
            assert!(
                (budget / 3..=budget).contains(&tokens),
                "{tokens} tokens for {budget} of {filler}"
            );
        }
    }
}

#[test]
fn work_that_went_on_or_was_committed_is_not_undone() {
    let world = World::new();
    let behind = world.worktree("behind").as_agent("bob");
    let id = world.create("Keep going", &[]);
    world
        .sh(&format!(
            "td start {id}; echo wip >> README.md; td checkpoint; echo more >> README.md; td resume"
        ))
        .ok();
    world
        .sh("git commit -qam Done; td resume; td handoff --done Committed")
        .ok();
    assert_eq!(world.read("README.md"), "A project\nwip\nmore\n");
    assert_has(
        &behind.td(&["resume", &id, "--no-restore"]),
        &["INCOMPLETE", "not restored here"],
    );
    let resumed = behind.run(&["resume", "--json", "--budget", "200"]).ok();
    assert_has(&(resumed.err + &resumed.out), &["fast-forwarded"]);
    assert!(resumed.out.len() <= 800 && behind.read("README.md").contains("more"));
}
