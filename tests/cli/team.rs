//! Several agents on one codebase, with real git.
#![cfg(unix)]

mod applying;
mod inbox;
mod landing;
mod merging;
mod reports;
mod rules;
mod story;
mod words;

use serde_json::Value;

use crate::world::{World, column};

/// A repository with `list` (40 lines) and `other`, as its lead sees it.
fn project() -> World {
    let lead = World::new().as_agent("lead");
    lead.does("seq -f 'line %g' 40 > list; echo base > other; git add -A; git commit -qm Files");
    lead
}

impl World {
    /// The output of a script that must succeed.
    #[track_caller]
    fn does(&self, script: &str) -> String {
        self.sh(script).ok().out
    }

    /// An agent with this label, in a new worktree and on a branch of the same name.
    fn teammate(&self, name: &str) -> World {
        let agent = self.worktree(name).as_agent(name);
        agent.td(&["session", name]);
        agent
    }

    /// Removes an agent's worktree, its branch and every commit that only they had.
    fn dismiss(&self, name: &str) {
        self.does(&format!(
            "git worktree remove --force ../{name}; git branch -qD {name}
             git reflog expire --expire=now --all; git gc -q --prune=now"
        ));
    }

    /// What the caller is told with their next command.
    fn hears(&self) -> String {
        self.run(&["whoami"]).ok().err
    }

    /// The id of the entry.
    fn asks(&self, id: &str, question: &str) -> String {
        text(&self.json(&["log", id, "--question", question])["log"]["id"])
    }

    /// The ids of the inbox's items of one kind.
    fn inbox(&self, kind: &str) -> Vec<String> {
        let mut items = self.json(&["inbox"]);
        items
            .as_array_mut()
            .unwrap()
            .retain(|item| item["kind"] == kind);
        column(&items, "id")
    }

    fn has_landed(&self, id: &str) -> bool {
        let landed = self.show(id)["landed"] == true;
        assert_eq!(self.ids(&["query", "landed"]).contains(&id.into()), landed);
        landed
    }

    /// The ids on the ticked lines of a file.
    fn ticked(&self, path: &str) -> Vec<String> {
        let file = self.read(path);
        let ticked = file.lines().filter(|line| line.contains("- [x] "));
        ticked
            .map(|line| line.rsplit(' ').nth(1).unwrap().into())
            .collect()
    }
}

#[track_caller]
fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a text: {value}"))
        .into()
}
