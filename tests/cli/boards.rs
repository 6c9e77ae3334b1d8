//! Boards: saved queries, and the order of their tasks.

use crate::world::{World, assert_has, column, property};

#[test]
fn a_board_is_a_saved_query() {
    let world = World::new();
    let [bug, fixed] =
        ["Crash on start", "Crash on exit"].map(|title| world.create(title, &["-t", "bug"]));
    let chore = world.create("Tidy the build", &[]);
    world.td(&["close", &fixed]);
    let id = world.json(&["board", "create", "Bugs", "-q", "type = bug"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let shown = |args: &[&str]| world.td(&[&["board", "show", "--ids"], args].concat());
    assert_eq!(shown(&["bugs"]), format!("{bug}\n"));
    assert_eq!(shown(&[&id, "-s", "closed"]), format!("{fixed}\n"));
    assert_eq!(shown(&["Bugs", "-s", "all"]), format!("{bug}\n{fixed}\n"));
    assert_eq!(shown(&["All Issues"]), format!("{bug}\n{chore}\n"));

    let events = world.event_count();
    for (args, error) in [
        (&["create", "BUGS"][..], "already names"),
        (&["create", " "], "1 to 200"),
        (&["create", "Other", "-q", "typ = bug"], "`type`"),
        (&["edit", "Bugs", "-n", "Other", "-q", "("], "column 2"),
        (&["edit", "Bugs"], "required"),
        (&["delete", "bd-all-issues"], "built-in"),
        (&["move", "Bugs", &chore, "1"], "not on the board"),
        (&["move", "Bugs", &bug, "0"], "invalid_input"),
        (&["show", "Nothing"], "not_found"),
    ] {
        assert_has(&world.fails(&[&["board"], args].concat()), &[error]);
    }
    assert_eq!(world.event_count(), events);

    world.td(&[
        "board",
        "edit",
        "Bugs",
        "-n",
        "Fixed",
        "-q",
        "is(closed)",
        "--view-mode",
        "backlog",
    ]);
    assert_eq!(shown(&["Fixed"]), format!("{fixed}\n"));
    assert_eq!(
        column(&world.json(&["board", "list"]), "view_mode"),
        ["swimlanes", "backlog"]
    );
    world.td(&["board", "delete", "Fixed"]);
    assert_eq!(world.ids(&["board", "list"]), ["bd-all-issues"]);
    world.td(&["board", "create", "Fixed"]);
    world.assert_sound();
}

#[test]
fn a_moved_task_lands_in_the_row_asked_for() {
    property::check(
        1,
        property::steps((0..5_usize, 1..8_usize), 15),
        assert_moves_land,
    );
}

/// Each move is a task's place, counted from zero, and the row to put it in, counted from one.
fn assert_moves_land(moves: Vec<(usize, usize)>) {
    let world = World::new();
    let mut order: Vec<_> = (0..5)
        .map(|n| world.create(&format!("Step {n}"), &[]))
        .collect();
    world.td(&["board", "create", "Plan"]);
    // Twenty moves to one row use up the room between its neighbours.
    for (from, row) in [(0, 3)].into_iter().chain([(4, 2); 20]).chain(moves) {
        let id = order.remove(from);
        world.td(&["board", "move", "Plan", &id, &row.to_string()]);
        order.insert((row - 1).min(4), id);
        assert_eq!(
            world.td(&["board", "show", "Plan", "--ids"]),
            order.join("\n") + "\n"
        );
    }
    world.td(&["board", "unposition", "Plan", &order[0]]);
    let cards = world.json(&["board", "show", "Plan"]);
    assert_eq!(
        (&cards[0]["has_position"], &cards[4]["has_position"]),
        (&true.into(), &false.into())
    );
    assert_eq!(cards[4]["issue"]["id"], order[0]);
}
