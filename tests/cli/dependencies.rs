//! Dependencies, and the queue of what is ready.

use serde_json::json;

use crate::world::{World, assert_has, column};

#[test]
fn what_waits_is_not_offered_nor_are_its_children() {
    let world = World::new();
    let a = world.create("Design the schema", &["-p", "P3"]);
    let b = world.create("Build on it", &["-p", "P0"]);
    let child = world.create("A part of that", &["--parent", &b, "-p", "P0"]);
    assert_has(
        &world.td(&["dep", "add", &b, &a]),
        &[&format!(
            "{b} Build on it [open] waits for {a} Design the schema"
        )],
    );
    assert_eq!(world.ids(&["ready"]), [a.as_str()]);
    assert_eq!(world.ids(&["list", "blocked"]), [b.as_str(), &child]);
    assert_has(
        &world
            .sh(&format!("td context {child} | grep -i blocker"))
            .out,
        &[&a],
    );
    assert_eq!(world.json(&["dep", &child])["inherited"], json!([a]));

    world.td(&["block", &b]);
    assert_eq!(
        world.json(&["close", &a])["unblocked_dependents"],
        json!([b])
    );
    assert_eq!(world.ids(&["ready"]), [b.as_str(), &child]);
    world.td(&["reopen", &a]);
    world.td(&["update", &child, "--parent", ""]);
    assert_eq!(world.ids(&["ready"]), [child.as_str(), &a]);
    world.td(&["delete", &a]);
    assert_eq!(world.json(&["next"])["id"], b);
    world.td(&["restore", &a]);
    world.td(&["dep", "rm", &b, &a]);
    assert_has(&world.fails(&["dep", "rm", &b, &a]), &["does not depend"]);
    assert_eq!(world.ids(&["ready"]).len(), 3);
    world.assert_sound();
}

#[test]
fn a_cycle_is_refused_and_shown() {
    let world = World::new();
    let a = world.create("First link", &[]);
    let b = world.create("Second link", &["--depends-on", &a]);
    let c = world.create("Third link", &["--depends-on", &b]);
    assert_has(
        &world.fails(&["dep", "add", &a, &c]),
        &[&format!("{a} -> {c} -> {b} -> {a}")],
    );
    assert_has(&world.fails(&["dep", &a, &a]), &[&format!("{a} -> {a}")]);
    let part = world.create("Part of the third", &["--parent", &c]);
    assert_has(&world.fails(&["dep", "add", &a, &part]), &["cycle"]);
    assert_has(&world.fails(&["update", &a, "--parent", &c]), &["cycle"]);

    // A parent that waits for its own child does not hold the child up.
    let epic = world.create("The whole", &[]);
    let piece = world.create("A piece", &["--parent", &epic, "--blocks", &epic]);
    assert_eq!(world.ids(&["ready"]), [a.as_str(), &piece]);
    let waiters = world.json(&["blocked-by", &a]);
    assert_eq!(
        (&waiters["direct"], &waiters["all"]),
        (&json!([b]), &json!([b, c]))
    );
    let path = world.json(&["critical-path"]);
    assert_eq!(
        (&path["critical_path"], &path["ready_to_start"]),
        (&json!([a, b, piece, c, epic]), &json!([a, piece]))
    );
}

#[test]
fn handed_off_work_is_offered_and_deferred_work_is_not() {
    let world = World::new();
    let (begun, later) = (
        world.create("Half done", &[]),
        world.create("For later", &["-p", "P0"]),
    );
    world.td(&["start", &begun]);
    world.td(&["defer", &later, "tomorrow"]);
    assert_eq!(world.json(&["next"]), json!(null));
    world.td(&["handoff", "--remaining", "The rest"]);
    assert_has(
        &world.as_agent("bob").td(&["next"]),
        &[&begun, "handed off"],
    );
    assert_eq!(
        (world.ids(&["list"]), world.ids(&["list", "--deferred"])),
        (vec![begun.clone()], vec![later.clone()])
    );
    assert_eq!(
        world.json(&["defer", &later, "+1w"])["issue"]["defer_count"],
        1
    );
    world.td(&["defer", &later, "--clear"]);
    world.td(&["due", &later, "2020-01-01"]);
    world.td(&["due", &begun, "+2d"]);
    assert_eq!(
        (
            world.ids(&["list", "--overdue"]),
            world.ids(&["list", "--due-soon"])
        ),
        (vec![later], vec![begun])
    );
}

#[test]
fn parallel_agents_never_get_the_same_task() {
    let world = World::new();
    world
        .sh("for n in $(seq 8); do td create \"Task number $n\"; done")
        .ok();
    let mut taken: Vec<_> = std::thread::scope(|scope| {
        let agents: Vec<_> = (0..12)
            .map(|n| world.as_agent(&format!("agent{n}")))
            .map(|agent| scope.spawn(move || agent.json(&["next", "--start"])))
            .collect();
        agents
            .into_iter()
            .filter_map(|agent| agent.join().unwrap()["id"].as_str().map(String::from))
            .collect()
    });
    let mut all = world.ids(&["list", "-s", "in_progress"]);
    taken.sort();
    all.sort();
    assert_eq!((taken.len(), &taken), (8, &all));
}

#[test]
fn a_tree_is_nested_and_says_what_a_depth_hides() {
    let world = World::new();
    let top = world.create("The top", &[]);
    let (left, right) = (
        world.create("Left", &["--parent", &top]),
        world.create("Right", &["--parent", &top]),
    );
    let leaf = world.create("Leaf", &["--parent", &left]);
    let tree = world.json(&["tree", &top]);
    assert_eq!(column(&tree["children"], "id"), [left, right]);
    assert_eq!(
        column(&tree["children"][0]["children"], "id"),
        [leaf.as_str()]
    );
    assert_has(
        &world.td(&["show", &top, "--tree"]),
        &[&format!("\n    {leaf}")],
    );
    assert_has(
        &world.run(&["tree", &top, "--depth", "1"]).ok().err,
        &["1 deeper"],
    );
}
