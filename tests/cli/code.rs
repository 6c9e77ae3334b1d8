//! A task's code, where main has moved, a second agent is at work and the first was killed.
#![cfg(unix)]

mod comes_back;
mod detours;
mod git_state;
mod histories;
mod incomplete;
mod only_the_work;
mod size;
mod upgrade;

use serde_json::{Value, json};

use crate::world::World;

/// A repository with `list` (40 lines) and `other`, and a task that nobody has started.
fn project() -> (World, String) {
    let world = World::new();
    // A busy machine must not space the looks.
    world.write(".td/config.toml", "[checkpoint]\ninterval_seconds = 0\n");
    world
        .sh("seq -f 'line %g' 40 > list; echo base > other; git add -A; git commit -qm Files")
        .ok();
    let id = world.create("Rewrite the tokenizer", &[]);
    (world, id)
}

/// As `project`, with the task started in a worktree of its own, which comes second.
fn at_work() -> (World, World, String) {
    let (main, id) = project();
    let first = main.worktree("first");
    first.td(&["start", &id]);
    (main, first, id)
}

/// Gives the project an origin, and returns a clone of that with an agent of the same name.
fn clone(main: &World, name: &str) -> World {
    if !main.outside("remote.git").exists() {
        main.sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q")
            .ok();
    }
    main.git(&["clone", "-q", "../remote.git", &format!("../{name}")]);
    main.at(main.outside(name)).as_agent(name)
}

impl World {
    #[track_caller]
    fn hook_with(&self, event: &str, mut payload: Value) {
        payload["hook_event_name"] = event.into();
        let ran = self.piped(&["hook", "claude"], payload.to_string()).ok();
        let is_news = ["overlap: ", "is no longer yours"]
            .iter()
            .any(|news| ran.out.contains(news));
        assert!(
            ran.err.is_empty() && (ran.out.is_empty() || is_news),
            "{ran:#?}"
        );
    }

    #[track_caller]
    fn hook(&self, event: &str) {
        self.hook_with(event, json!({}));
    }

    /// Runs a script as an agent's tool, with the hook that follows it.
    #[track_caller]
    fn tool(&self, script: &str) {
        self.sh(script).ok();
        self.hook_with("PostToolUse", json!({ "tool_name": "Bash" }));
    }

    /// The page of a new agent, in a new worktree of the same name.
    #[track_caller]
    fn successor(&self, name: &str, id: &str) -> (World, String) {
        let world = self.worktree(name).as_agent(name);
        let page = world.td(&["resume", id, "--force"]);
        (world, page)
    }

    fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).trim().into()
    }

    fn status(&self) -> String {
        self.git(&["status", "--porcelain", "--untracked-files=all"])
    }

    /// Removes a worktree, its branch and every commit that only they had.
    fn remove_without_trace(&self, name: &str) {
        self.sh(&format!(
            "git worktree remove --force ../{name}; git branch -qD {name}
             git reflog expire --expire=now --all; git gc -q --prune=now"
        ))
        .ok();
    }
}
