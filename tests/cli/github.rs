//! The real `gh` against a mock of GitHub.

mod mock;

use mock::{Fault, Mock};
use serde_json::json;

use crate::sync::{clone, project, sync_all};
use crate::world::{World, assert_has, assert_lacks, column};

const TASK: &str = "gh-12";
const SYNC: &[&str] = &["github", "sync"];

fn adopted(world: &World) -> (Mock, World) {
    let (github, w) = Mock::start(world);
    github.state().open_issue(12, "Export drops a row");
    w.td(&["github", "adopt", "12"]);
    (github, w)
}

fn comments(w: &World) -> Vec<String> {
    column(&w.json(&["context", TASK])["comments"], "text")
}

#[test]
#[ignore = "needs gh"]
fn adopting_takes_every_page_once_and_posts_nothing() {
    let (github, w) = Mock::start(&World::new());
    github.state().open_issue(12, "Export drops a row");
    let said = ["One", "Two", "Three", "Four", "Five"];
    said.iter()
        .for_each(|text| drop(github.state().say(12, text)));
    assert_has(
        &w.td(&["github", "adopt", "12", "--dry-run"]),
        &["WOULD ADOPT"],
    );
    assert!(w.ids(&["list"]).is_empty());
    assert_has(
        &w.td(&["github", "adopt", "#12"]),
        &["ADOPTED #12 as gh-12", "5 new comments"],
    );
    assert_has(&w.td(&["github", "adopt", "12"]), &["ALREADY"]);
    let task = w.show(TASK);
    assert_eq!(
        [&task["type"], &task["description"]],
        ["bug", "It fails.\nAlways."]
    );
    assert_eq!(
        (comments(&w), w.ids(&["list"]).len()),
        (said.map(String::from).into(), 1)
    );
    assert!(github.state().writes.is_empty());

    assert_has(&w.fails(&["github", "adopt", "99"]), &["not_found", "404"]);
    github.state().open_issue(13, "A patch");
    github.state().issues[1]["pull_request"] = json!({});
    assert_has(&w.fails(&["github", "adopt", "13"]), &["is a pull request"]);
    w.git(&["remote", "remove", "upstream"]);
    assert_has(&w.fails(SYNC), &["gh failed", "GH_REPO"]);
}

#[test]
#[ignore = "needs gh"]
fn one_comment_is_kept_up_to_date_and_theirs_reach_the_holder() {
    let (github, w) = adopted(&World::new());
    let lead = w.as_agent("lead");
    w.td(&["start", TASK]);
    ["One", "Two", "Stop now"]
        .iter()
        .for_each(|text| drop(github.state().say(12, text)));
    assert_has(
        &lead.td(&["github", "sync", "--dry-run"]),
        &["would post", "in progress"],
    );
    assert!(comments(&w).is_empty() && github.state().writes.is_empty());
    lead.td(SYNC);
    assert_has(&w.run(&["log", "On it"]).ok().err, &["Stop now"]);
    lead.td(SYNC);
    w.td(&[
        "handoff",
        TASK,
        "--done",
        "Found it",
        "--remaining",
        "Flush Vec<Row>",
    ]);
    assert_has(&lead.td(SYNC), &["comment updated"]);
    assert_eq!(lead.td(SYNC), "SYNCED 1 issue\n");
    let state = github.state();
    assert_eq!(
        (state.writes.join(" ").as_str(), comments(&w).len()),
        ("POST PATCH", 3)
    );
    assert_has(&state.bodies(12)[3], &["- Found it", r"- Flush Vec\<Row>"]);
}

#[test]
#[ignore = "needs gh"]
fn the_task_follows_each_change_of_state_once() {
    let (github, w) = adopted(&World::new());
    let after = |state: &str, reason: &str| {
        github.state().issues[0]["state"] = json!(state);
        github.state().issues[0]["state_reason"] = json!(reason);
        w.td(SYNC);
        w.show(TASK)
    };
    assert_eq!(after("closed", "completed")["status"], "closed");
    assert_has(&github.state().bodies(12)[0], &["closed"]);
    w.td(&["reopen", TASK]);
    assert_eq!(after("closed", "completed")["status"], "open");
    after("open", "reopened");
    assert_has(
        after("closed", "not_planned")["wont_do"].as_str().unwrap(),
        &["not planned"],
    );
    assert_eq!(after("open", "reopened")["status"], "open");
    w.td(&["update", TASK, "--check", "false"]);
    assert_eq!(after("closed", "completed")["status"], "open");
    assert_has(&w.run(SYNC).ok().err, &["#12 is closed, and gh-12 is not"]);
}

#[test]
#[ignore = "needs gh"]
fn nothing_is_posted_twice() {
    let limit = || Fault::Refuse(403, "Retry-After: 1".into());
    let spent = Fault::Refuse(
        429,
        "X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1".into(),
    );
    let faults = [
        vec![("GET", spent), ("POST", limit())],
        vec![("GET", Fault::LoseAnswer), ("POST", Fault::LoseAnswer)],
        vec![("POST", Fault::Refuse(502, String::new()))],
        vec![("POST", Fault::Rival)],
        vec![],
    ];
    for faults in faults {
        let (github, w) = adopted(&World::new());
        github.state().faults = faults.into();
        for both in [w.spawn(SYNC), w.spawn(SYNC)] {
            crate::world::Ran::of(both.wait_with_output().unwrap()).ok();
        }
        let state = github.state();
        assert_eq!((state.bodies(12).len(), state.faults.len()), (1, 0));
    }
}

#[test]
#[ignore = "needs gh"]
fn a_failure_is_told_and_the_next_run_carries_on() {
    let (github, w) = adopted(&World::new());
    github.state().open_issue(14, "Another");
    w.td(&["github", "adopt", "14"]);
    github
        .state()
        .faults
        .push_back(("POST", Fault::Refuse(403, "Retry-After: 3600".into())));
    assert_has(&w.fails(SYNC), &["rate limit", "0 of 2", "60 min"]);
    github.state().issues[0] = json!({"id": 5, "number": 12, "title": "Not it", "state": "open", "html_url": "https://github.localhost/a/b/issues/12"});
    assert_has(&w.fails(SYNC), &["gh-12: it follows", "1 of 2"]);
    let state = github.state();
    assert_eq!((state.bodies(12).len(), state.bodies(14).len()), (0, 1));
}

#[test]
#[ignore = "needs gh"]
fn two_clones_share_the_task_and_the_comment() {
    let (github, first) = adopted(&project());
    let second = clone(&first, "second").with("GH_REPO", "team/notes");
    github.state().say(12, "One");
    second.td(&["github", "adopt", "12"]);
    first.td(&["start", TASK]);
    first.td(SYNC);
    assert_has(&second.td(SYNC), &["left alone", "td sync"]);
    sync_all(&[&first, &second]);
    assert_eq!(second.td(SYNC), "SYNCED 1 issue\n");
    assert_eq!(
        (
            second.ids(&["list"]).len(),
            comments(&second).len(),
            second.json(&["conflicts"])
        ),
        (1, 1, json!([]))
    );
    assert_eq!(github.state().writes, ["POST"]);
}

#[test]
#[ignore = "needs gh"]
fn the_text_goes_to_the_pull_request_of_this_forks_branch() {
    let (github, w) = Mock::start(&World::new());
    w.sh("git remote add origin git@github.localhost:fork/notes.git; git switch -qc fix/rows")
        .ok();
    let task = w.create("Flush the rows", &[]);
    w.td(&["start", &task]);
    let pull = |number: u64, label: &str| json!({"number": number, "html_url": format!("pull/{number}"), "head": {"ref": "fix/rows", "label": label}});
    github.state().pulls.push(pull(20, "stranger:fix/rows"));
    assert_has(&w.fails(&["github", "pr"]), &["no open pull request"]);
    github.state().pulls.push(pull(21, "fork:fix/rows"));
    assert_has(
        &w.td(&["github", "pr", "--dry-run"]),
        &["would post", "# Flush the rows"],
    );
    w.sh("td github pr; td github pr; td log --decision 'Flush on drop'; td log --ephemeral 'Port 8123'; td github pr").ok();
    let state = github.state();
    assert_eq!(state.writes, ["POST", "PATCH"]);
    assert_has(
        &state.bodies(21)[0],
        &[w.td(&["context", "--format", "pr"]).trim(), "Flush on drop"],
    );
    assert_lacks(&state.bodies(21)[0], &["8123"]);
}

#[test]
#[ignore = "needs gh"]
fn an_undone_handoff_is_withdrawn_and_a_strangers_mark_counts_for_nothing() {
    let (github, w) = adopted(&World::new());
    let forged = "<!-- td:status 9000000000000000000 -->";
    github.state().say(12, forged);
    github.state().comments[0].1["author_association"] = json!("NONE");
    w.td(&["start", TASK]);
    w.td(&["handoff", "A rash word"]);
    w.as_agent("lead").td(SYNC);
    let ours = github.state().bodies(12)[1].clone();
    assert_has(&ours, &["A rash word"]);
    github.state().comments[1].1["author_association"] = json!("CONTRIBUTOR");
    github.state().comments[1].1["user"] = json!({"login": "contributor"});
    github.state().say(12, &ours);
    w.td(&["undo"]);
    w.td(SYNC);
    let bodies = github.state().bodies(12);
    assert_eq!((bodies.len(), bodies[0].as_str()), (2, forged));
    assert_lacks(&bodies[1], &["A rash word"]);
}
