//! Ticking the boxes of closed tasks in a folder's own tasks.md. Nothing but a mark is ever changed.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Known, here, known, matching};
use crate::documents::project_files;
use crate::documents::spec_folders::boxes::{self, is_tick};
use crate::documents::spec_folders::tasks_file;
use crate::engine::{App, Reader, Writer};
use crate::model::error::some_of;
use crate::model::ids::TaskId;
use crate::model::sourced::{Part, Sourced};
use crate::model::task::Task;
use crate::model::values::Status;
use crate::repo::Repo;
use crate::work::code::Pending;
use crate::work::specs::render::take_turn;
use crate::work::specs::ticks::{Ticks, withheld};

/// What a folder's tasks.md should be.
pub struct Marking {
    pub folder: String,
    pub path: String,
    old: String,
    new: String,
    /// The tasks whose boxes are then right, each with whether it is ticked.
    settled: Vec<(TaskId, bool)>,
    /// The closed tasks whose boxes stay empty, since this branch lacks their code.
    pub unticked: Vec<String>,
}

/// Those that were imported from outside the project have no boxes that td may tick.
pub fn folders(r: &Reader) -> Result<Vec<String>> {
    let mut folders = r.store.spec_folders()?;
    folders.retain(|folder| Path::new(folder).is_relative());
    Ok(folders)
}

fn is_done(task: &Task) -> bool {
    task.status() == Status::Closed && !task.is_given_up() && !task.is_deleted()
}

impl Marking {
    /// `None` if this worktree lacks the file. With `only`, the boxes of other tasks are left as they are.
    pub fn of(
        r: &Reader,
        folder: &str,
        only: Option<&BTreeSet<TaskId>>,
    ) -> Result<Option<Marking>> {
        let text = project_files::read(r.app.root(), &tasks_file(folder))?;
        text.map(|text| Marking::of_text(r, folder, text, only, Ticks::ON_DISK))
            .transpose()
    }

    fn of_text(
        r: &Reader,
        folder: &str,
        old: String,
        only: Option<&BTreeSet<TaskId>>,
        ticks: Ticks,
    ) -> Result<Marking> {
        let (found, known) = (boxes::all(&old), known(r, folder)?);
        let lines: Vec<_> = found
            .iter()
            .map(|found| matching::Line {
                part: Part::Box,
                number: &found.number,
                title: &found.title,
                is_ticked: is_tick(found.mark),
            })
            .collect();
        let pairs: Vec<_> = found
            .iter()
            .zip(matching::pair(&lines, &known))
            .filter_map(|(found, known)| Some((found, known?)))
            .filter(|(_, known)| only.is_none_or(|only| only.contains(&known.task.id)))
            .collect();
        let lacks_tick = |mark, known: &Known| {
            !is_tick(mark) && is_done(&known.task) && !known.source.closed_by_tick
        };
        let due = pairs
            .iter()
            .filter(|(found, known)| lacks_tick(found.mark, known));
        let absent = withheld(r, due.map(|(_, known)| known.task.id), ticks)?.tasks;
        let (mut marks, mut settled, mut unticked) = (Vec::new(), Vec::new(), Vec::new());
        for (checkbox, known @ Known { task, source }) in pairs {
            if lacks_tick(checkbox.mark, known) && absent.contains(&task.id) {
                unticked.push(task.name.clone());
            } else if is_done(task) && !source.closed_by_tick {
                marks.extend(
                    lacks_tick(checkbox.mark, known).then(|| (checkbox, boxes::tick_of(&found))),
                );
                settled.push((task.id, true));
            } else if task.is_unfinished() && source.ticked_in.is_some() && is_tick(checkbox.mark) {
                // It was reopened. Any other tick of an open task is the user's, for the next import.
                marks.push((checkbox, ' '));
                settled.push((task.id, false));
            }
        }
        Ok(Marking {
            folder: folder.into(),
            path: tasks_file(folder),
            new: boxes::with_marks(&old, marks),
            old,
            settled,
            unticked,
        })
    }

    pub fn changes_anything(&self) -> bool {
        self.old != self.new
    }

    pub fn carry_out(&self, app: &App) -> Result<()> {
        if self.changes_anything() {
            project_files::put(app.root(), &self.path, Some(&self.new))?;
        }
        let outdated = app.read(|r| self.outdated_sources(r))?;
        if outdated.is_empty() {
            return Ok(());
        }
        app.write(|w| {
            w.as_nobody(|| {
                for (id, source) in self.outdated_sources(w)? {
                    let ticked_in = source.ticked_in.is_none().then(|| here(w));
                    w.set_item(
                        id,
                        Task::SOURCED,
                        &self.folder,
                        Sourced {
                            emptied_in: ticked_in.is_none().then(|| here(w)),
                            ticked_in,
                            closed_by_tick: false,
                            ..source
                        },
                    )?;
                }
                Ok(())
            })
        })
    }

    /// Those that do not yet say whether the box is ticked.
    fn outdated_sources(&self, r: &Reader) -> Result<Vec<(TaskId, Sourced)>> {
        let mut outdated = Vec::new();
        for (id, is_ticked) in &self.settled {
            let source = r.load(*id)?.item(Task::SOURCED, &self.folder);
            outdated.extend(
                source
                    .filter(|source| source.ticked_in.is_some() != *is_ticked)
                    .map(|source| (*id, source)),
            );
        }
        Ok(outdated)
    }
}

/// Runs before each commit. Notes the tasks that it closed or reopened, for `after_write`.
pub fn note_touched(w: &Writer) -> Result<()> {
    if !w.store.has_spec_folders()? {
        return Ok(());
    }
    for id in w.touched() {
        let Some(task) = w.store.task(TaskId(id))? else {
            continue;
        };
        for (folder, source) in task.items(Task::SOURCED) {
            let is_due = if task.is_unfinished() {
                source.ticked_in.is_some()
            } else {
                is_done(&task) && !source.closed_by_tick
            };
            if is_due && source.part == Part::Box && Path::new(folder).is_relative() {
                w.app.note_box(folder, task.id);
            }
        }
    }
    Ok(())
}

/// The write has succeeded, so a failure here is only a notice.
pub fn after_write(app: &App) {
    for (folder, tasks) in app.take_boxes() {
        let _turn = take_turn(app);
        let mark = || -> Result<()> {
            let Some(marking) = app.read(|r| Marking::of(r, &folder, Some(&tasks)))? else {
                return Ok(());
            };
            if !marking.unticked.is_empty() {
                app.notice(format!(
                    "{} is not ticked for {}, whose code is not on this branch; `td render` ticks it once that is merged",
                    marking.path,
                    some_of(&marking.unticked)
                ));
            }
            marking.carry_out(app)
        };
        if let Err(error) = mark() {
            app.notice(format!(
                "{} was not updated: {error:#}; run `td render`",
                tasks_file(&folder)
            ));
        }
    }
}

/// Ticks what the commit that is being made has the code of. Returns the files to stage,
/// which are only those with no change but these ticks.
pub fn before_commit(app: &App, repo: &Repo) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for folder in app.read(folders)? {
        let _turn = take_turn(app);
        let has_ticks_of_ours = |r: &Reader| {
            let is_ours = |known: &Known| {
                known.source.part == Part::Box
                    && is_done(&known.task)
                    && !known.source.closed_by_tick
            };
            Ok(known(r, &folder)?.iter().any(is_ours))
        };
        let path = tasks_file(&folder);
        let Some(on_disk) = project_files::read(app.root(), &path)? else {
            continue;
        };
        if !app.read(has_ticks_of_ours)? {
            continue;
        }
        let Some(committed) = repo.text_in_head(&path) else {
            continue;
        };
        let marking = app.read(|r| {
            Marking::of_text(
                r,
                &folder,
                committed.clone(),
                None,
                Ticks::CodeIn(Pending::Staged),
            )
        })?;
        if marking.changes_anything() && [&marking.old, &marking.new].contains(&&on_disk) {
            marking.carry_out(app)?;
            paths.push(path);
        }
    }
    Ok(paths)
}
