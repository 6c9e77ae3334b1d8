//! Random histories of one task, against an oracle that knows only which files were last left.
//!
//! `TD_HISTORIES=0..2000 cargo test histories` plays those seeds.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use serde_json::{Value, json};

use crate::world::{World, column, property};

const QUICK_SET: &str = "0..24";
const TASK_FILES: [&str; 3] = ["a.rs", "src/b.rs", "src/deep/c.rs"];
const MAIN_FILES: [&str; 3] = ["version", "m1", "src/m2"];
/// One file that both sides edit, each on its own lines. Main renames it back and forth.
const SHARED_NAMES: [&str; 2] = ["shared", "src/shared"];
const TASK_LINES: [usize; 2] = [4, 24];
const MAIN_LINES: [usize; 2] = [14, 34];

/// The files and lines that one side owns.
type Part = BTreeMap<String, String>;

fn shared_name(place: &World) -> &'static str {
    let names: Vec<_> = SHARED_NAMES
        .into_iter()
        .filter(|name| place.exists(name))
        .collect();
    assert_eq!(names.len(), 1, "the shared file is at {names:?}");
    names[0]
}

fn part(place: &World, files: [&str; 3], lines: [usize; 2]) -> Part {
    let shared = place.read(shared_name(place));
    let shared: Vec<_> = shared.lines().collect();
    assert_eq!(shared.len(), 40, "{shared:#?}");
    let files = files
        .into_iter()
        .filter(|name| place.exists(name))
        .map(|name| (name.into(), place.read(name)));
    files
        .chain(lines.map(|line| (format!("line {line}"), shared[line].into())))
        .collect()
}

fn task_part(place: &World) -> Part {
    part(place, TASK_FILES, TASK_LINES)
}

fn main_part(place: &World) -> Part {
    let mut part = part(place, MAIN_FILES, MAIN_LINES);
    part.insert("name".into(), shared_name(place).into());
    part
}

fn set_line(place: &World, line: usize, text: &str) -> &'static str {
    let name = shared_name(place);
    let old = place.read(name);
    let lines = old
        .lines()
        .enumerate()
        .map(|(at, old)| format!("{}\n", if at == line { text } else { old }));
    place.write(name, lines.collect::<String>());
    name
}

/// A worktree, as the agent who last worked in it.
#[derive(Clone)]
struct Place {
    world: World,
    clone: usize,
    /// `None` for a clone's own checkout, which is on main.
    branch: Option<String>,
}

/// What one step draws its choices from. They depend on the history so far, so they cannot be listed ahead.
/// No other step draws from it, so a step can be dropped without changing the draws of the rest.
type Seed = u32;

/// One agent's time with the task, and what happens before the next agent's.
#[derive(Debug)]
struct Stint {
    resume: Seed,
    /// Whether hooks tell td of the agent's work.
    is_watched: bool,
    work: Vec<Seed>,
    stop: Seed,
    main_moves: Vec<Seed>,
    meanwhile: Seed,
}

#[derive(Debug)]
struct Plan {
    stints: Vec<Stint>,
    has_second_clone: bool,
    last_resume: Seed,
}

fn any_plan() -> impl Strategy<Value = Plan> {
    // A smaller seed is no simpler.
    let seed = || any::<Seed>().no_shrink();
    let stint = (
        seed(),
        weighted(0.75),
        vec(seed(), 1..5),
        seed(),
        vec(seed(), 0..3),
        seed(),
    )
        .prop_map(
            |(resume, is_watched, work, stop, main_moves, meanwhile)| Stint {
                resume,
                is_watched,
                work,
                stop,
                main_moves,
                meanwhile,
            },
        );
    (property::steps(stint, 3), weighted(1.0 / 3.0), seed()).prop_map(
        |(stints, has_second_clone, last_resume)| Plan {
            stints,
            has_second_clone,
            last_resume,
        },
    )
}

struct History {
    /// The draws of the step that is being played.
    rng: fastrand::Rng,
    id: String,
    clones: Vec<World>,
    /// Where main moves: the only clone, or one of its own that pushes.
    mover: World,
    main: &'static str,
    /// What main's files were at each of its commits.
    main_versions: Vec<Part>,
    places: Vec<Place>,
    /// The oracle: the task's files as they were last left, with main's beside them, and in which clone.
    left: (Part, Part),
    left_in: usize,
    count: usize,
    told: Vec<String>,
}

impl History {
    fn new(has_second_clone: bool) -> History {
        let first = World::new();
        first.write(
            "shared",
            (0..40)
                .map(|line| format!("this is line number {line}\n"))
                .collect::<String>(),
        );
        first.write("version", "0");
        // A slow machine must not space the looks. The file is committed, so that every clone has it.
        first.write(
            ".td/config.toml",
            "[checkpoint]\ninterval_seconds = 0\nkeep = 1\n",
        );
        first.write(
            "src/lib.rs",
            "// It keeps the folder, so that a rename out of it is no rename of it.\n",
        );
        first.commit("Files");
        let id = first.create("Rewrite the tokenizer", &[]);
        let mut clones = vec![first.clone()];
        let mut mover = first.clone();
        let mut main = "main";
        let mut places = Vec::new();
        if has_second_clone {
            clones.push(super::clone(&first, "second"));
            mover = super::clone(&first, "mover");
            main = "origin/main";
            for (clone, world) in clones.iter().enumerate() {
                places.push(Place {
                    world: world.clone(),
                    clone,
                    branch: None,
                });
            }
        }
        let left = (task_part(&first), main_part(&first));
        let main_versions = vec![main_part(&first)];
        History {
            rng: fastrand::Rng::with_seed(0),
            id,
            clones,
            mover,
            main,
            main_versions,
            places,
            left,
            left_in: 0,
            count: 0,
            told: Vec::new(),
        }
    }

    fn tell(&mut self, what: impl Into<String>) {
        self.told.push(what.into());
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count)
    }

    /// Begins a step.
    fn step(&mut self, seed: Seed) -> &mut History {
        self.rng.seed(seed.into());
        self
    }

    fn play(&mut self, plan: &Plan) {
        let mut next = None;
        for stint in &plan.stints {
            let place = self.step(stint.resume).resume_in(next);
            self.in_an_old_window(&place);
            for seed in &stint.work {
                self.step(*seed).work(&place, stint.is_watched);
            }
            next = self.step(stint.stop).stop(&place, stint.is_watched);
            for seed in &stint.main_moves {
                self.step(*seed).move_main();
            }
            self.step(stint.meanwhile).meanwhile(next.as_ref());
        }
        self.step(plan.last_resume).resume_in(next);
    }

    /// A new agent resumes in `place`, or else anywhere. Returns where.
    fn resume_in(&mut self, place: Option<Place>) -> Place {
        let mut place = place.unwrap_or_else(|| self.some_place());
        self.resume(&mut place);
        place
    }

    fn new_place(&mut self, clone: usize) -> Place {
        let (name, behind) = (
            self.fresh_name("w"),
            self.rng.usize(..self.main_versions.len()).saturating_sub(1),
        );
        let start = format!("{}~{behind}", self.main);
        self.tell(format!("new worktree {name} of clone {clone} at {start}"));
        let home = &self.clones[clone];
        home.git(&[
            "worktree",
            "add",
            "-q",
            "-b",
            &name,
            &format!("../{name}"),
            &start,
        ]);
        Place {
            world: home.at(home.outside(&name)),
            clone,
            branch: Some(name),
        }
    }

    fn some_place(&mut self) -> Place {
        if !self.places.is_empty() && self.rng.bool() {
            return self.places[self.rng.usize(..self.places.len())].clone();
        }
        let clone = self.rng.usize(..self.clones.len());
        self.new_place(clone)
    }

    fn forget(&mut self, place: &Place) {
        self.places
            .retain(|other| other.world.dir != place.world.dir);
    }

    fn resume_as(&mut self, place: &Place) -> Value {
        let ran = place
            .world
            .run(&["resume", &self.id, "--force", "--json"])
            .ok()
            .json();
        self.tell(format!(
            "resume in {:?}: {} {}",
            place.branch, ran["restored"], ran["missing"]
        ));
        ran
    }

    fn resume(&mut self, place: &mut Place) {
        place.world = place.world.as_agent(&self.fresh_name("agent"));
        self.forget(place);
        self.places.push(place.clone());
        let main_before = main_part(&place.world);
        if place.clone != self.left_in {
            if self.rng.u8(..3) == 0 {
                self.resume_without_the_files(place);
            }
            self.clones[self.left_in].td(&["sync", "--checkpoints"]);
            self.clones[place.clone].td(&["sync"]);
            self.left_in = place.clone;
        }
        let resumed = self.resume_as(place);
        assert_eq!(resumed["complete"], true);
        assert_eq!(task_part(&place.world), self.left.0);
        // Main's files are those of the newer side, unless an agent's own git commands had already mixed them.
        let version = |part: &Part| self.main_versions.iter().position(|known| known == part);
        if let (Some(ours), Some(theirs)) = (version(&main_before), version(&self.left.1)) {
            let now = version(&main_part(&place.world));
            assert!(
                now.is_some() && now >= Some(ours.min(theirs)),
                "main's files are {:?}",
                main_part(&place.world)
            );
            let in_head = place.world.git(&["show", "HEAD:version"]).parse().ok();
            let has_landed = place
                .world
                .sh(&format!("git diff --quiet {}...HEAD -- version", self.main))
                .code
                == Some(0);
            assert!(
                !has_landed || now >= in_head,
                "main's files went back from {in_head:?} to {now:?}"
            );
        }
    }

    /// After a sync of the record alone, the page may only lack what that leaves behind.
    fn resume_without_the_files(&mut self, place: &Place) {
        self.tell("plain sync");
        self.clones[self.left_in].td(&["sync"]);
        self.clones[place.clone].td(&["sync"]);
        let resumed = self.resume_as(place);
        let kinds = column(&resumed["missing"], "kind");
        assert!(
            kinds.iter().all(|kind| kind == "files" || kind == "commit"),
            "{kinds:?}"
        );
        assert!(!kinds.is_empty() || task_part(&place.world) == self.left.0);
    }

    /// An earlier agent does something in its own worktree, after the task was taken from it.
    fn in_an_old_window(&mut self, current: &Place) {
        let is_old =
            |place: &&Place| place.world.dir != current.world.dir && place.clone == current.clone;
        let old: Vec<_> = self.places.iter().filter(is_old).cloned().collect();
        let Some(old) = self.rng.choice(old) else {
            return;
        };
        match self.rng.u8(..6) {
            0 => {
                self.tell(format!("{:?} is tidied", old.branch));
                old.world.tool("git reset -q --hard; git clean -fdq");
            }
            1 => {
                self.tell(format!(
                    "{:?} makes a second head, which is chosen against",
                    old.branch
                ));
                let head = current.world.json(&["checkpoint"])["checkpoint"]["id"].clone();
                let Some(head) = head.as_str() else { return };
                old.world
                    .tool(&format!("echo rival {} > {}", self.count, TASK_FILES[0]));
                let rivals = current.world.json(&["conflicts"]);
                if rivals
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|conflict| conflict["kind"] == "heads")
                {
                    let page = current.world.td(&["resume"]);
                    assert!(page.starts_with("INCOMPLETE: two heads"), "{page}");
                    current.world.td(&["conflicts", "choose", head]);
                } else {
                    // Its agent had given the task back, so the edit is nobody's work.
                    self.forget(&old);
                }
            }
            _ => {}
        }
    }

    /// Changes one file, and returns its name.
    fn edit(&mut self, world: &World) -> &'static str {
        let (text, file) = (self.fresh_name("edit "), TASK_FILES[self.rng.usize(..3)]);
        match self.rng.u8(..6) {
            0 | 1 => return set_line(world, TASK_LINES[self.rng.usize(..2)], &text),
            2 if world.exists(file) => std::fs::remove_file(world.dir.join(file)).unwrap(),
            3 if world.exists(file) => world.write(file, format!("{}{text}\n", world.read(file))),
            _ => world.write(file, format!("{text}\n")),
        }
        file
    }

    fn work(&mut self, place: &Place, is_watched: bool) {
        let (world, main) = (&place.world, self.main);
        let commit = format!(
            "git add -A; git commit -q --allow-empty -m {}",
            self.fresh_name("c")
        );
        let if_own_commit =
            |script: &str| format!("if [ -n \"$(git rev-list {main}..HEAD)\" ]; then {script}; fi");
        let script = match self.rng.u8(..16) {
            0..=2 => commit,
            3 => if_own_commit("git add -A; git commit -q --amend --allow-empty -m Amended"),
            4 => format!("git reset -q --soft $(git merge-base HEAD {main}); {commit}"),
            5 => format!("{commit}; git rebase -q {main} || git rebase --abort"),
            6 => format!("{commit}; git merge -q --no-edit {main} || git merge --abort"),
            7 => "git reset -q --hard; git clean -fdq".into(),
            8 => "git stash -qu".into(),
            9 => if_own_commit("git reset -q --hard HEAD~; git clean -fdq"),
            _ => String::new(),
        };
        if is_watched && self.rng.u8(..12) == 0 {
            self.tell("a commit, a look at main, and back");
            world.tool(&format!(
                "git add -A; git commit -q --allow-empty -m Aside; git checkout -q --detach {main}"
            ));
            world.tool("git checkout -q -");
        }
        let mut payload = json!({ "tool_name": "Bash" });
        if script.is_empty() || self.rng.bool() {
            let file = self.edit(world);
            self.tell(format!("edit {file}: {:?}", task_part(world)));
            if script.is_empty() {
                payload = json!({ "tool_name": "Edit", "tool_input": { "file_path": file } });
            }
        }
        if !script.is_empty() {
            world.sh(&script).ok();
            self.tell(script);
        }
        if is_watched {
            world.hook_with("PostToolUse", payload);
        }
    }

    /// Returns the worktree in which the work must go on, if only one has it.
    fn stop(&mut self, place: &Place, is_watched: bool) -> Option<Place> {
        let (world, id) = (&place.world, self.id.clone());
        self.left = (task_part(world), main_part(world));
        let lead = "TD_SESSION_ID=lead td";
        let script = match self.rng.u8(..if is_watched { 11 } else { 6 }) {
            0 => "td handoff --remaining More".into(),
            1 => format!("td block; {lead} unblock {id}"),
            2 => format!("td review; {lead} reject {id} -m Again"),
            3 => "td unstart".into(),
            4 => format!("td close; {lead} reopen {id}"),
            5 => r#"echo '{"hook_event_name":"SessionEnd"}' | td hook claude"#.into(),
            6 => return self.killed_in_a_tool(place),
            7 => {
                self.tell("killed, and stashed unseen");
                world.sh("git stash -qu").ok();
                return self.resume_here_or_abandon(place);
            }
            _ => "# killed".into(),
        };
        world.sh(&script).ok();
        self.tell(script);
        None
    }

    /// An edit that no hook saw is the newest work in its own worktree, and unknown elsewhere.
    fn killed_in_a_tool(&mut self, place: &Place) -> Option<Place> {
        let text = self.fresh_name("unseen ");
        self.tell(format!("killed after writing {text}"));
        place.world.write(TASK_FILES[0], text + "\n");
        let next = self.resume_here_or_abandon(place);
        if next.is_some() {
            self.left.0 = task_part(&place.world);
        }
        next
    }

    fn resume_here_or_abandon(&mut self, place: &Place) -> Option<Place> {
        if self.rng.bool() {
            return Some(place.clone());
        }
        self.forget(place);
        None
    }

    /// What happens between two agents. `spared` is left as it is.
    fn meanwhile(&mut self, spared: Option<&Place>) {
        let is_other =
            |place: &&Place| spared.is_none_or(|spared| spared.world.dir != place.world.dir);
        let others: Vec<_> = self.places.iter().filter(is_other).cloned().collect();
        let Some(place) = self.rng.choice(others) else {
            return;
        };
        let home = self.clones[place.clone].clone();
        match (self.rng.u8(..7), &place.branch) {
            (0 | 1, _) => {
                self.tell(format!("late hooks in {:?}", place.branch));
                ["Stop", "SessionEnd"]
                    .into_iter()
                    .for_each(|event| place.world.hook(event));
            }
            (2, _) if place.clone == self.left_in && self.left.0 != task_part(&self.mover) => {
                let bystander = self.new_place(place.clone).world.as_agent("bystander");
                self.tell("a bystander's handoff");
                bystander.write(TASK_FILES[1], "junk\n");
                bystander.td(&["handoff", &self.id, "Had a look"]);
            }
            (3, _) => {
                self.tell("gc");
                home.td(&["gc"]);
            }
            (4, Some(branch)) => {
                self.tell(format!("{branch} is removed and pruned"));
                home.remove_without_trace(branch);
                self.forget(&place);
            }
            _ => {}
        }
    }

    fn move_main(&mut self) {
        let (mover, version) = (self.mover.clone(), self.main_versions.len().to_string());
        mover.write("version", &version);
        let file = MAIN_FILES[self.rng.usize(1..3)];
        match self.rng.u8(..6) {
            0..=2 => {
                _ = set_line(
                    &mover,
                    MAIN_LINES[self.rng.usize(..2)],
                    &format!("main {version}"),
                )
            }
            3 => {
                let from = shared_name(&mover);
                mover.git(&[
                    "mv",
                    from,
                    SHARED_NAMES[usize::from(from == SHARED_NAMES[0])],
                ]);
            }
            _ if mover.exists(file) => std::fs::remove_file(mover.dir.join(file)).unwrap(),
            _ => mover.write(file, format!("{file} of main {version}\n")),
        }
        mover.commit(&format!("Main {version}"));
        if self.clones.len() > 1 {
            mover
                .sh("git push -q; git -C ../project fetch -q; git -C ../second fetch -q")
                .ok();
        }
        self.main_versions.push(main_part(&mover));
        self.tell(format!("main moves to {:?}", main_part(&mover)));
    }
}

/// Plays a plan. A failure says what had happened by then.
fn play(plan: Plan) {
    let mut history = History::new(plan.has_second_clone);
    if let Err(cause) = catch_unwind(AssertUnwindSafe(|| history.play(&plan))) {
        let cause = cause
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(cause.downcast_ref::<&str>().copied());
        panic!(
            "{}\nafter:\n  {}",
            cause.unwrap_or("a panic"),
            history.told.join("\n  ")
        );
    }
}

#[test]
fn every_resume_gives_the_files_last_left() {
    let seeds = std::env::var("TD_HISTORIES").unwrap_or(QUICK_SET.into());
    let (first, end) = seeds.split_once("..").expect("TD_HISTORIES is FIRST..END");
    let next = AtomicU64::new(first.parse().unwrap());
    let end: u64 = end.parse().unwrap();
    let player = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| *seed < end) {
            property::check_with_seed(seed, 1, any_plan(), play);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(player);
        player();
    });
}
