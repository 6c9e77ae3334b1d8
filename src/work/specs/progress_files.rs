//! Gathering a task tree's progress files.

use anyhow::Result;

use super::ticks::{self, Ticks};
use crate::documents::markdown::inline;
use crate::documents::progress_files::{Item, Outcome, Progress, Remark, Sheet};
use crate::documents::templates::Templates;
use crate::engine::{App, Reader};
use crate::model::entry::{Entry, EntryBody, Evidence, Transition};
use crate::model::event::{Event, EventBody};
use crate::model::freshness::Freshness;
use crate::model::story::Story;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::values::{LogType, Status};
use crate::repo::status::is_commit_id;
use crate::work::tasks::graph;
use crate::work::workflow::evidence;

/// The files that `render.documents` asks for.
pub fn chosen(app: &App) -> Result<Vec<Sheet>> {
    let names = &app.config()?.render_documents;
    Ok(Sheet::ALL
        .iter()
        .copied()
        .filter(|sheet| names.iter().any(|name| name == sheet.as_str()))
        .collect())
}

/// The text of each of `sheets` for the tree under `root`.
pub fn render(
    r: &Reader,
    root: &Task,
    sheets: &[Sheet],
    templates: &Templates,
    ticks: Ticks,
) -> Result<Vec<String>> {
    if sheets.is_empty() {
        return Ok(Vec::new());
    }
    let progress = gather(r, root, sheets, ticks)?;
    sheets
        .iter()
        .map(|sheet| templates.render_progress(*sheet, &progress))
        .collect()
}

fn remark(task: &Task, at: Time, text: &str, note: &str) -> Remark {
    Remark {
        task: inline(&task.name),
        date: at.utc().date_naive().to_string(),
        text: inline(text),
        note: inline(note),
        superseded: false,
    }
}

fn gather(r: &Reader, root: &Task, sheets: &[Sheet], ticks: Ticks) -> Result<Progress> {
    let mut progress = Progress::default();
    let mut entries: Vec<(Task, Entry)> = Vec::new();
    // The git tree that test runs are compared with, looked up once.
    let mut tree = None;
    let tasks = graph::outline(r, root, None)?.tasks;
    let is_done = |task: &Task| task.status() == Status::Closed && !task.is_given_up();
    let closed = tasks
        .iter()
        .filter(|(_, task)| is_done(task))
        .map(|(_, task)| task.id);
    let withheld = ticks::withheld(r, closed, ticks)?;
    for (depth, task) in tasks {
        let story = r.story(task.id)?;
        if tree.is_none() {
            tree = evidence::tree_for(r, &story)?;
        }
        if depth == 0 || !task.is_given_up() {
            let freshness = Freshness::of_tree(tree.clone().unwrap_or_default());
            let mut item = item(r, &task, depth, &story, &freshness)?;
            item.done &= !withheld.tasks.contains(&task.id);
            progress.tasks.push(item);
        }
        entries.extend(
            story
                .0
                .into_iter()
                .filter(|entry| !entry.is(LogType::Progress))
                .map(|entry| (task.clone(), entry)),
        );
    }
    entries.sort_by_key(|(_, entry)| (entry.lamport, entry.event, entry.part));
    let remarks = |wanted: &dyn Fn(&Entry) -> bool| {
        let one = |(task, entry): &(Task, Entry)| {
            let text = if entry.is_dead_end() {
                entry.dead_end()
            } else {
                entry.as_decision()
            };
            Remark {
                superseded: entry.is(LogType::Decision) && !entry.is_standing_decision(),
                ..remark(task, entry.at, &text, "")
            }
        };
        entries
            .iter()
            .filter(|(_, entry)| wanted(entry))
            .map(one)
            .collect()
    };
    progress.decisions = remarks(&|entry| entry.is(LogType::Decision) || entry.is_ruling());
    progress.findings = remarks(&|entry| entry.is(LogType::Finding) || entry.is(LogType::Result));
    progress.dead_ends = remarks(&Entry::is_dead_end);
    progress.errors = remarks(&|entry| entry.is(LogType::Error));
    progress.blockers = remarks(&Entry::is_open_blocker);
    progress.phase = phase(&progress.tasks);
    if sheets.contains(&Sheet::Changelog) {
        progress.changes = spec_changes(r, root)?;
    }
    Ok(progress)
}

fn phase(tasks: &[Item]) -> &'static str {
    // A parent that is only waiting to be closed does not hold the phase back.
    let counted = if tasks.len() > 1 { &tasks[1..] } else { tasks };
    let all = |statuses: &[Status]| {
        let mut work = counted.iter().filter(|item| item.work);
        work.all(|item| statuses.iter().any(|status| item.status == status.as_str()))
    };
    if all(&[Status::Open, Status::Blocked]) {
        "not started"
    } else if all(&[Status::Closed]) {
        "complete"
    } else if all(&[Status::Closed, Status::InReview]) {
        "in review"
    } else {
        "in progress"
    }
}

fn item(r: &Reader, task: &Task, depth: usize, story: &Story, tree: &Freshness) -> Result<Item> {
    let standing = |run: &Evidence| {
        if !run.passed() {
            "failed"
        } else if tree.is_stale(run) {
            "stale"
        } else {
            "passed"
        }
    };
    let outcome = |entry: &Entry, status: &str| Outcome {
        text: inline(&entry.text),
        status: inline(status),
    };
    let tests: Vec<_> = story
        .latest_runs()
        .into_iter()
        .map(|(entry, run)| outcome(entry, standing(run)))
        .collect();
    let closes = |entry: &&Entry| {
        matches!(
            entry.transition(),
            Some(Transition::Close | Transition::Approve)
        )
    };
    let closing = if task.is_unfinished() {
        None
    } else {
        story.0.iter().rfind(closes)
    };
    let commit = closing
        .or(story.last_placed())
        .map(|entry| entry.commit.as_str());
    Ok(Item {
        id: inline(&task.name),
        title: inline(task.title()),
        depth,
        status: task.status().to_string(),
        done: task.status() == Status::Closed,
        work: !r.store.is_container(task)?,
        commit: commit
            .filter(|commit| is_commit_id(commit))
            .map(String::from),
        tested: !tests.is_empty()
            && story
                .latest_runs()
                .iter()
                .all(|(_, run)| run.passed() && !tree.is_stale(run))
            && evidence::unmet(task, story, tree).is_empty(),
        next_step: story.next_step().as_deref().map(inline),
        steps: story
            .plan()
            .into_iter()
            .map(|step| outcome(step, step.state.as_str()))
            .collect(),
        tests,
    })
}

/// Each command that changed what the tree's tasks demand, oldest first, with the comment that came with it.
fn spec_changes(r: &Reader, root: &Task) -> Result<Vec<Remark>> {
    let mut changes = Vec::new();
    for task in r.store.tasks(r.store.subtree(root.id)?)? {
        let events = r.store.events_of(task.id)?;
        for command in events.chunk_by(|one, next| one.command == next.command) {
            let what: Vec<_> = command.iter().filter_map(spec_change).collect();
            let why = command
                .iter()
                .filter_map(Event::entry)
                .find(|entry| entry.body == EntryBody::Comment);
            if !what.is_empty() {
                let text = format!("{}: {}", task.title(), what.join(", "));
                changes.push((
                    (command[0].lamport, command[0].id),
                    remark(
                        &task,
                        command[0].at,
                        &text,
                        why.as_ref().map_or("", |comment| &comment.text),
                    ),
                ));
            }
        }
    }
    changes.sort_by_key(|(order, _)| *order);
    Ok(changes.into_iter().map(|(_, change)| change).collect())
}

fn spec_change(event: &Event) -> Option<String> {
    let slot = match event.decode() {
        EventBody::Created(_) => return Some("added".into()),
        EventBody::Set(set) if set.slot().is_in(Task::DELETED_AT) => {
            return Some(
                if set.value.is_null() {
                    "restored"
                } else {
                    "removed"
                }
                .into(),
            );
        }
        EventBody::Set(set) if set.slot().is_in(Task::DELTA) => {
            return Some(format!(
                "marked {}",
                set.value_of(Task::DELTA).unwrap_or_default()
            ));
        }
        _ => event.slot()?,
    };
    let words = [
        (Task::TITLE, "renamed"),
        (Task::ACCEPTANCE, "acceptance criteria changed"),
        (Task::DESCRIPTION, "description changed"),
        (Task::DESIGN, "design changed"),
    ];
    words
        .into_iter()
        .find(|(field, _)| slot.is_in(*field))
        .map(|(_, words)| words.into())
}
