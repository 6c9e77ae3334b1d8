//! Review: one rule for every route.

use serde_json::json;

use crate::world::{World, assert_has, column};

fn in_review(world: &World, implementer: &str) -> String {
    let id = world.create("Some work", &[]);
    world.as_agent(implementer).td(&["start", &id]);
    world.as_agent(implementer).td(&["review", &id]);
    id
}

#[test]
fn by_default_anyone_closes_what_is_not_in_review() {
    let world = World::new();
    let id = world.create("My own work", &[]);
    world.td(&["start", &id]);
    world.td(&["close"]);
    let other = in_review(&world, "bob");
    assert_has(
        &world.fails(&["close", &other]),
        &["in review", "td approve"],
    );
    assert_has(
        &world.fails(&["update", &other, "--status", "closed"]),
        &["in review"],
    );
    assert_has(
        &world.td(&["approve", &other]),
        &[&format!("APPROVED {other} (reviewer: ses_")],
    );
}

#[test]
fn required_review_guards_every_route() {
    let world = World::new();
    world.td(&["config", "set", "review.required", "true"]);
    let parent = world.create("The parent", &["-t", "epic"]);
    let id = world.create("The work", &["--parent", &parent]);
    world.td(&["start", &id]);
    world.td(&["handoff", "--done", "All"]);
    world.td(&["usage", "--new-session"]);
    world.git(&["checkout", "-qb", "other"]);
    for caller in [world.clone(), world.worktree("side")] {
        for route in [
            &["close", &id][..],
            &["update", &id, "--status", "closed"],
            &["close", &parent],
        ] {
            assert_has(&caller.fails(route), &["cannot_self_approve", &id]);
        }
    }
    world.td(&["review", &id]);
    world.td(&["usage", "--new-session"]);
    assert_eq!(world.show(&parent)["status"], "in_review");
    for task in [&id, &parent] {
        assert_has(&world.fails(&["approve", task]), &["cannot_self_approve"]);
    }
    assert_eq!(world.json(&["reviewable"])["awaiting"], json!([]));
    assert_eq!(
        world.as_agent("bob").json(&["approve", &id])["cascaded_parents"],
        json!([parent])
    );

    let (excepted, minor) = (
        world.create("An urgent fix", &[]),
        world.create("A typo", &["--minor"]),
    );
    world.td(&["start", &excepted, &minor]);
    world.td(&["close", &minor]);
    world.td(&[
        "close",
        &excepted,
        "--self-close-exception",
        "Nobody else is awake",
    ]);
    assert_eq!(
        column(&world.json(&["security"]), "message"),
        ["Self-close exception: Nobody else is awake"]
    );
    let relabelled = world.create("Not so small", &[]);
    world.td(&["start", &relabelled]);
    world.td(&["update", &relabelled, "--minor", "--status", "closed"]);
    assert_has(
        &world.td(&["security"]),
        &["Marked minor by its implementer"],
    );
    world.assert_sound();
}

#[test]
fn each_mode_admits_its_own_approvers() {
    // The creator is alice, the implementer bob, and carol only logged.
    let attempts: [(&str, &[&str]); 7] = [
        ("bob", &[]),
        ("bob", &["--self-review", "-m", "Checked"]),
        ("bob", &["--reviewed-by", "A colleague"]),
        ("alice", &[]),
        ("alice", &["-m", "Checked"]),
        ("carol", &[]),
        ("dave", &[]),
    ];
    let modes = [
        ("trusted", "nyyyyyy"),
        ("delegated", "nnnyyyy"),
        ("balanced", "nnnnyny"),
        ("strict", "nnnnnny"),
    ];
    let world = World::new();
    for (mode, wanted) in modes {
        world.td(&["feature", "set", "review_policy_mode", mode]);
        let admitted = attempts.iter().map(|(who, flags)| {
            let id = in_review(&world, "bob");
            world.as_agent("carol").td(&["log", &id, "A hint"]);
            if world
                .as_agent(who)
                .run(&[&["approve", id.as_str()], *flags].concat())
                .code
                == Some(0)
            {
                'y'
            } else {
                'n'
            }
        });
        assert_eq!(admitted.collect::<String>(), wanted, "{mode}");
    }
}

#[test]
fn rejected_work_is_offered_with_the_reason() {
    let world = World::new();
    let id = in_review(&world, "bob");
    world.td(&["reject", &id, "-m", "Empty input panics"]);
    let carol = world.as_agent("carol");
    for command in ["next", "ready", "usage"] {
        assert_has(
            &carol.td(&[command]),
            &[&id, "rejected: Empty input panics"],
        );
    }
    assert_eq!(world.ids(&["list", "rework()"]), [id.as_str()]);
    carol.td(&["next", "--start"]);
    assert_has(&carol.td(&["context"]), &["Rejected: Empty input panics"]);
    carol.td(&["review"]);
    assert_has(
        &world.as_agent("bob").fails(&["approve", &id]),
        &["implemented"],
    );
    assert_eq!(world.ids(&["approve", "--all"]), [id]);
}

#[test]
fn a_recorded_approval_lets_anyone_finish_until_the_task_changes() {
    let world = World::new();
    let (id, bob) = (in_review(&world, "bob"), world.as_agent("bob"));
    world.td(&["approve", &id, "--record-only", "-m", "Fine"]);
    assert_eq!(
        column(&bob.json(&["reviewable"])["ready_to_close"], "id"),
        [id.as_str()]
    );
    bob.td(&["update", &id, "--title", "Something else"]);
    assert_eq!(world.show(&id)["review_history"][0]["superseded"], true);
    assert_has(
        &bob.fails(&["approve", &id, "-m", "Closing"]),
        &["cannot_self_approve"],
    );
    world.td(&["approve", &id, "--record-only"]);
    assert_has(&bob.fails(&["approve", &id]), &["-m REASON"]);
    assert_has(&bob.fails(&["close", &id]), &["in review"]);
    let closed = bob.json(&["approve", &id, "-m", "Closing"]);
    assert_ne!(closed["reviewer"], closed["closer"]);
}

#[test]
fn review_of_a_parent_takes_its_open_work_along() {
    let world = World::new();
    let parent = world.create("The parent", &[]);
    let (open, stuck) = (
        world.create("Open part", &["--parent", &parent]),
        world.create("Stuck part", &["--parent", &parent]),
    );
    world.td(&["block", &stuck]);
    world.td(&["review", &parent]);
    assert_eq!(world.ids(&["in-review"]), [parent.as_str(), &open]);
    world.as_agent("bob").td(&["approve", &parent]);
    assert_eq!(world.as_agent("bob").ids(&["list", "--reviewable"]), [open]);
}

#[test]
fn a_mistyped_feature_does_not_change_the_review_mode() {
    let world = World::new();
    world.td(&["feature", "set", "balanced_review_policy", "True"]);
    assert_has(
        &world.fails(&["feature", "set", "balanced_review_policy", "ture"]),
        &["true or false"],
    );
    assert_eq!(
        world.json(&["config", "get", "review.mode"])["value"],
        "balanced"
    );
}
