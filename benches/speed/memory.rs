//! Recall, the memories on a resume, and `why`, in the largest store.

use crate::project::{self, RARE_WORD, TYPICAL};
use crate::stores::Bench;
use crate::timing::{Case, Place, TD, installed, race};

const LINES: usize = 2000;
const TASKS_ON_THE_FILE: usize = 50;
/// The lines of the last two tasks, and one that no task wrote.
const COMMITTED: usize = 5;
const SQUASHED: usize = 15;
const BY_HAND: usize = LINES;

/// Changes three lines from `first` on, as a task that is then closed. Its commit is squashed if it is on a branch.
fn work_on(place: &Place, first: usize, is_squashed: bool) {
    let created = place.td(&["create", "Change the long file", "--minor"]);
    let id = created.trim().replace("CREATED ", "");
    let last = first + 2;
    let edit = format!("sed -i '{first},{last}s/$/ by {id}/' long.txt; git commit -qam Work");
    let work = format!("td start {id}; {edit}; td log --decision Because; td close {id}");
    let script = if is_squashed {
        format!(
            "git switch -qC side; {work}; git switch -q history; git merge -q --squash side; git commit -qm Squash"
        )
    } else {
        work
    };
    place.run("sh", &["-ec", &script]);
}

fn write_history(place: &Place) {
    let text: String = (1..=LINES).map(|line| format!("line {line}\n")).collect();
    std::fs::write(place.0.join("long.txt"), text).unwrap();
    place.commit();
    for task in 2..TASKS_ON_THE_FILE {
        work_on(place, task * 9 + 9, task % 2 == 0);
    }
    work_on(place, COMMITTED, false);
    work_on(place, SQUASHED, true);
}

pub fn report(bench: &Bench) {
    let place = &bench.largest().place.worktree("history");
    write_history(place);
    let git = installed("git").unwrap();
    let task = project::id(TYPICAL);
    // No word of its title is looked up, and so it shows what a resume costs without memories.
    let plain = place
        .td(&["create", "It is as it was"])
        .trim()
        .replace("CREATED ", "");
    let words = |text: String| Vec::from_iter(text.split('|').map(String::from));
    let why = |line: usize| words(format!("why|long.txt:{line}"));
    let blame = |line: usize| Some(words(format!("{git}|blame|-L{line},{line}|long.txt")));
    let rows = [
        ("recall, a rare word among common ones", 15.0, words(format!("recall|why does the {RARE_WORD} upload fail after a timeout")), None),
        ("recall, twelve common words", 15.0, words("recall|the cache parser login export queue is slow when schema index upload token fails with an empty report".into()), None),
        ("resume, over one with no words", 10.0, words(format!("resume|--force|{task}")), Some(words(format!("{TD}|resume|{plain}")))),
        ("why, a task's own commit, over `git blame`", 5.0, why(COMMITTED), blame(COMMITTED)),
        ("why, a squash, over `git blame`", 5.0, why(SQUASHED), blame(SQUASHED)),
        ("why, no task, over `git blame`", 5.0, why(BY_HAND), blame(BY_HAND)),
        ("why, the whole file, over `git blame`", 5.0, words("why|long.txt".into()), Some(words(format!("{git}|blame|long.txt")))),
    ];
    let command = |program: &str, args: &[String]| {
        place.command(program, &Vec::from_iter(args.iter().map(String::as_str)))
    };
    let mut cases: Vec<Case> = bench.baselines().into();
    for (_, _, args, base) in &rows {
        cases.push(Box::new(move |_| command(TD, args)));
        cases.extend(
            base.iter()
                .map(|base| Box::new(move |_| command(&base[0], &base[1..])) as Case),
        );
    }
    let mut millis = race(&mut cases, bench.rounds)
        .into_iter()
        .map(|cost| cost.millis);
    let lookup = millis.next().unwrap();
    millis.next();
    println!(
        "L = {lookup:.2} ms\n\n| Command | Time | Over | Cost | Target |\n|---|---|---|---|---|"
    );
    for (name, target, _, base) in &rows {
        let time = millis.next().unwrap();
        let base = base.as_ref().map_or(0.0, |_| millis.next().unwrap());
        let cost = (time - base) / lookup;
        let missed = if cost > *target { ", missed" } else { "" };
        println!("| {name} | {time:.1} ms | {base:.1} ms | {cost:.1} L | {target}{missed} |");
    }
}
