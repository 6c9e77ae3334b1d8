//! Changes in several packages, and with any name that OpenSpec takes.

use crate::world::{World, assert_has, assert_lacks, column};

fn write_change(w: &World, folder: &str, task: &str) {
    w.write(
        &format!("{folder}/proposal.md"),
        "## Why\nPeople ask for it.\n",
    );
    w.write(&format!("{folder}/tasks.md"), format!("- [ ] 1.1 {task}\n"));
}

#[test]
fn a_change_lives_where_it_was_found() {
    let w = World::new();
    for package in ["api", "web"] {
        write_change(
            &w,
            &format!("packages/{package}/openspec/changes/login"),
            &format!("Do the {package}"),
        );
        w.td(&["import", &format!("packages/{package}/openspec")]);
    }
    let ready = w.json(&["ready"]);
    assert_eq!(column(&ready, "title"), ["Do the api", "Do the web"]);
    w.td(&["close", &column(&ready, "id")[1]]);
    w.td(&["render", "--all"]);
    assert_has(
        &w.read("packages/api/openspec/changes/login/tasks.md"),
        &["- [ ] 1.1 Do the api"],
    );
    assert_has(
        &w.read("packages/web/openspec/changes/login/tasks.md"),
        &["- [x] 1.1 Do the web"],
    );
    assert_has(
        &w.fails(&["render", "login"]),
        &["packages/api/login", "packages/web/login"],
    );
    w.at(w.dir.join("packages/web"))
        .td(&["change", "archive", "login"]);
    assert!(w.exists("packages/web/openspec/changes/archive") && !w.exists("openspec"));
}

#[test]
fn any_name_is_taken_and_is_one_word_in_a_command() {
    let w = World::new();
    let names = ["Add_Login", "2026-fix", "fix; touch owned", "v1.2"];
    for name in names {
        write_change(&w, &format!("openspec/changes/{name}"), "Do it");
    }
    w.td(&["import", "openspec"]);
    assert_has(&w.td(&["change", "list"]), &names);
    assert_has(
        &w.fails(&["change", "archive", names[2]]),
        &["td change status 'fix; touch owned'"],
    );
}

#[test]
fn a_folder_that_only_wraps_changes_is_not_one() {
    let w = World::new();
    write_change(&w, "openspec/changes/team/login", "Do it");
    write_change(&w, "openspec/changes/export", "Do it");
    let ran = w.run(&["import", "openspec"]).ok();
    assert_lacks(&ran.out, &["team"]);
    assert_has(&ran.err, &["team", "login"]);
    w.fails(&["change", "archive", "team", "--force"]);
    assert!(w.exists("openspec/changes/team/login/tasks.md"));
}
