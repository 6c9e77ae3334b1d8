//! Documents across branches.

use serde_json::json;

use super::project;
use crate::world::{World, assert_has, assert_lacks};

const TASKS: &str = "openspec/changes/export/tasks.md";

/// A committed change with two neighbouring requirements, under the capability that comes first.
fn planned() -> (World, [String; 3]) {
    let lead = project();
    lead.does("td setup git; td change new export");
    let capability = lead.create("Export", &["-t", "feature", "--parent", "export"]);
    let [a, b] = ["Lexer", "Parser"].map(|title| lead.create(title, &["--parent", &capability]));
    lead.commit("Plan");
    (lead, [capability, a, b])
}

/// Two commits that between them change every document.
fn work(agent: &World, name: &str, id: &str, capability: &str) {
    agent.does(&format!(
        "td start {id}; td log --decision 'Way of {name}'; echo {name} > {name}.py; git add -A; git commit -qm {name}
         td create 'Idea of {name}' --parent {capability}; td update export -d 'Reason of {name}' --append
         td close; git commit -q --allow-empty -m 'Tick {name}'"
    ));
}

#[test]
fn branches_of_one_change_join_by_any_route() {
    for route in [
        "git merge -q --no-edit bo",
        "git merge -q --squash bo; git commit -qm Squashed",
        "git -C ../bo rebase -q main; git merge -q --ff-only bo",
        "git cherry-pick main..bo",
    ] {
        let (lead, [capability, a, b]) = planned();
        lead.does("td config set render.documents plan,progress,features; git add -A; git commit -qm Sheets");
        let [ada, bo] = ["ada", "bo"].map(|name| lead.teammate(name));
        work(&ada, "ada", &a, &capability);
        work(&bo, "bo", &b, &capability);
        assert_eq!(bo.ticked(TASKS), [b.as_str()]);
        assert_eq!(
            bo.read("openspec/changes/export/plan.md")
                .matches("[x]")
                .count(),
            1
        );
        lead.does(&format!("git merge -q ada; {route}"));
        assert_eq!(lead.ticked(TASKS), [a, b], "{route}");
        assert_eq!(lead.git(&["status", "--porcelain"]), "");
        lead.td(&["render", "--check"]);
    }
}

#[test]
fn work_that_this_store_has_not_seen_is_kept_without_a_conflict() {
    let (lead, [capability, a, b]) = planned();
    lead.does("git clone -q --bare . ../remote.git; git remote add origin ../remote.git; td sync; git clone -q ../remote.git ../far");
    let far = lead.at("../far").as_agent("far");
    far.does("td sync; td setup git");
    work(&far, "far", &b, &capability);
    work(&lead, "lead", &a, &capability);
    far.does("git push -q");
    lead.does("git pull -q --no-rebase --no-edit origin main");
    assert_eq!(lead.ticked(TASKS), [a.as_str(), &b]);
    let tasks = lead.read(TASKS);
    assert_has(&tasks, &["Idea of far", "Idea of lead"]);
    assert_eq!(
        (tasks.matches(&a).count(), tasks.matches(&b).count()),
        (1, 1),
        "{tasks}"
    );
    far.td(&["sync"]);
    lead.does("td sync; td render; td render --check");
}

#[test]
fn other_files_and_a_missing_td_get_gits_own_merge() {
    let (lead, [capability, a, b]) = planned();
    let own = "openspec/changes/by-hand/proposal.md";
    lead.write(own, "Why\n");
    lead.commit("By hand");
    let [ada, bo] = ["ada", "bo"].map(|name| lead.teammate(name));
    for (agent, name, id) in [(&ada, "ada", &a), (&bo, "bo", &b)] {
        agent.write(own, name);
        work(agent, name, id, &capability);
    }
    let conflicts = "! git merge -q bo >/dev/null; git diff --name-only --diff-filter=U";
    assert_eq!(ada.does(conflicts), format!("{own}\n"));
    assert_has(&ada.read(own), &["<<<<<<<", "ada", "bo"]);

    ada.does(r#"git merge --abort; git config merge.td.driver "$(git config merge.td.driver | sed 's/ hook /-gone hook /g')""#);
    assert_has(&ada.does(conflicts), &[TASKS]);
    assert_has(&ada.read(TASKS), &["<<<<<<<"]);
}

#[test]
fn the_driver_leaves_without_a_trace_and_its_absence_is_noticed() {
    for attributes in [None, Some("*.png binary")] {
        let lead = project();
        attributes
            .iter()
            .for_each(|own| lead.write(".git/info/attributes", own));
        let config = lead.read(".git/config");
        lead.does("td change new export; td setup git");
        assert_eq!(lead.json(&["setup", "git"])["changed"], json!([]));
        assert_lacks(&lead.td(&["usage"]), &["td setup git"]);
        lead.td(&["setup", "git", "--remove"]);
        assert_eq!(lead.read(".git/config"), config);
        let left = lead
            .exists(".git/info/attributes")
            .then(|| lead.read(".git/info/attributes"));
        assert_eq!(left.as_deref(), attributes);
        lead.does("td setup git; rm .git/info/attributes");
        assert_has(&lead.td(&["usage"]), &["may conflict", "td setup git"]);
    }
}

#[test]
fn a_commit_ticks_only_the_boxes_whose_code_it_has() {
    let (lead, [_, a, b]) = planned();
    let committed = |world: &World| {
        world.does(&format!(
            "git commit -q --allow-empty -m Next; git show HEAD:{TASKS} > ../committed"
        ));
        world.ticked("../committed")
    };
    let ada = lead.teammate("ada");
    ada.does(&format!(
        "td start {a}; echo a > a.py; td close; td close {b}"
    ));
    assert_eq!(committed(&ada), [b.as_str()]);
    ada.does("git add a.py");
    assert_eq!(committed(&ada), [a.as_str(), &b]);
    assert_eq!(committed(&lead), [b.as_str()]);
    assert_has(&lead.run(&["render"]).ok().err, &["not ticked", &a]);
    // The store has not changed since the last rendering here. Only git has.
    lead.does("git checkout -q ada -- a.py");
    assert_eq!(committed(&lead), [a, b]);
}

#[test]
fn with_the_setting_only_the_default_branch_renders() {
    let (lead, [capability, a, b]) = planned();
    lead.does("td config set render.only_default_branch true; git add -A; git commit -qm Setting");
    let [ada, bo] = ["ada", "bo"].map(|name| lead.teammate(name));
    work(&ada, "ada", &a, &capability);
    work(&bo, "bo", &b, &capability);
    assert_has(&bo.run(&["render"]).ok().err, &["only on main"]);
    bo.td(&["render", "--check"]);
    assert_eq!(bo.does("git diff --name-only main"), "bo.py\n");
    assert_has(
        &bo.fails(&["change", "archive", "export", "--force"]),
        &["archive it on main"],
    );
    lead.does("td setup git --remove; git merge -q ada; git merge -q --no-edit bo; td render");
    assert_eq!(lead.ticked(TASKS), [a, b]);
}

#[test]
fn an_archive_names_unlanded_work_and_permanent_filler() {
    let (lead, [capability, a, b]) = planned();
    lead.teammate("ada").does(&format!(
        "td start {a}; echo a > a.py; git add -A; git commit -qm A; td close"
    ));
    lead.does(&format!("td close {b}; td render"));
    let archived = lead.run(&["change", "archive", "export"]).ok();
    assert_has(
        &archived.err,
        &[&format!("{a} has not landed"), "branch ada"],
    );
    assert_lacks(&archived.err, &[&b]);
    assert_has(
        &archived.out,
        &[
            &format!("the scenario of {b}"),
            &format!("the purpose of {capability}"),
        ],
    );
}

#[test]
fn a_picked_tick_does_not_come_without_its_code() {
    let (lead, [capability, a, b]) = planned();
    work(&lead.teammate("ada"), "ada", &a, &capability);
    work(&lead, "lead", &b, &capability);
    lead.does("git cherry-pick --allow-empty ada || git commit -q --allow-empty --no-edit");
    assert_eq!(lead.ticked(TASKS), [b]);
}
