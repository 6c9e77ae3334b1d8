//! What the monitor refuses. Its screens are tested in `src/monitor`.

use crate::world::{World, assert_has};

#[test]
fn the_monitor_refuses_a_pipe_and_json() {
    let world = World::new();
    let piped = world.run(&["monitor"]);
    assert_ne!(piped.code, Some(0));
    assert_has(&piped.err, &["needs a terminal", "td watch"]);
    assert_has(
        &world.fails(&["monitor"]),
        &["invalid_input", "no JSON form"],
    );
}
