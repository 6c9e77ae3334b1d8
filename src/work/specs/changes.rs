//! OpenSpec changes: the task trees that are rendered to documents.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use crate::documents::digest::Known;
use crate::documents::tree::{Decision, Node, Tree};
use crate::documents::{self, Kind, archive_path, change_path, folder, names, split_key};
use crate::engine::{App, Reader, Writer};
use crate::model::error::{Reason, conflict, invalid, not_found, refuse, some_of};
use crate::model::ids::TaskId;
use crate::model::layout::Layout;
use crate::model::shell;
use crate::model::task::Task;
use crate::model::values::{Status, TaskType};
use crate::work::tasks::edit::{self, Edit};

/// The refusals that mean only that no one live task answers to what was typed.
pub(super) const NO_SUCH_TASK: &[Reason] = &[
    Reason::NotFound,
    Reason::Deleted,
    Reason::AmbiguousId,
    Reason::InvalidInput,
    Reason::NoCurrentTask,
    Reason::AmbiguousTask,
];

/// Where a task stands in a change.
#[derive(Debug, Default)]
pub struct Placement {
    pub change: Option<TaskId>,
    pub capability: Option<TaskId>,
    /// The rendered documents that concern it, from the root of the worktree.
    pub documents: Vec<String>,
}

/// The package that the command runs in. Empty for the root.
pub fn package_here(app: &App) -> String {
    folder::package_around(app.root(), &app.cwd)
}

/// The keys of the changes in the store, and of the folders at the root and in this package.
pub fn all_keys(r: &Reader) -> Result<BTreeSet<String>> {
    let mut keys = BTreeSet::from_iter(r.store.change_names()?);
    let mut packages = BTreeSet::from([String::new(), package_here(r.app)]);
    packages.extend(
        keys.iter()
            .map(|key| split_key(key).0.to_owned())
            .filter(|package| !package.contains("..")),
    );
    keys.extend(
        packages
            .iter()
            .flat_map(|package| folder::present(r.app.root(), package)),
    );
    Ok(keys)
}

/// The key of the change that `typed` means: a key, a folder, or a name. A name is looked for in this package, then at
/// the root, and then in the other packages.
pub fn key_meant(r: &Reader, typed: &str) -> Result<Option<String>> {
    let keys = all_keys(r)?;
    let as_folder =
        documents::change_of(&format!("{}/", typed.trim_end_matches('/'))).map(|(key, _)| key);
    let exact = [format!("{}{typed}", package_here(r.app)), typed.into()];
    if let Some(key) = exact
        .into_iter()
        .chain(as_folder)
        .find(|key| keys.contains(key))
    {
        return Ok(Some(key));
    }
    let mut namesakes: Vec<_> = keys
        .into_iter()
        .filter(|key| split_key(key).1 == typed)
        .collect();
    if namesakes.len() > 1 {
        let message = format!(
            "{typed} is a change of several packages: {}",
            some_of(&namesakes)
        );
        return Err(conflict(
            message,
            "give one of those, or run the command in its package",
        ));
    }
    Ok(namesakes.pop())
}

/// Makes a change in this package, or turns the task `from` into one.
pub fn new(
    w: &Writer,
    name: &str,
    from: Option<&str>,
    description: Option<String>,
    parent: Option<String>,
) -> Result<Task> {
    let name = &if name.contains('/') {
        name.to_owned()
    } else {
        package_here(w.app) + name
    };
    names::check_change(name)?;
    let (package, title) = split_key(name);
    if !w.app.root().join(package).is_dir() {
        let message = format!("{name:?} cannot name a change: there is no package in {package}");
        return Err(invalid(
            message,
            "give a name without a slash, or the package's folder from the top of the project",
        ));
    }
    let adopted = from.map(|typed| w.task(typed)).transpose()?;
    for other in w.store.changes_named(name)? {
        let is_adopted = adopted.as_ref().is_some_and(|task| task.id == other.id);
        if !is_adopted && archived(w, &other)?.is_none() {
            let hint = format!(
                "see it with `td context {}`, or choose another name",
                other.name
            );
            return Err(refuse(
                Reason::AlreadyExists,
                format!("the change {name} exists already: {}", other.name),
                hint,
            ));
        }
    }
    let edit = Edit {
        task_type: Some(TaskType::Feature),
        description,
        parent,
        ..Edit::default()
    };
    let task = match adopted {
        Some(task) => match task.change().filter(|old| *old != name) {
            Some(old) => {
                let hint = format!(
                    "run `td render {}`, or leave out --from to make a new task",
                    shell::word(old)
                );
                return Err(conflict(
                    format!("{} is the change {old} already", task.name),
                    hint,
                ));
            }
            None => edit::update(w, &task, &edit)?,
        },
        None => edit::create(
            w,
            &Edit {
                title: Some(title.into()),
                ..edit
            },
        )?,
    };
    let path = change_path(name);
    if w.set(task.id, Task::CHANGE, name)? && w.app.root().join(&path).join("proposal.md").exists()
    {
        w.app.notice(format!(
            "{path}/ has documents already; take them in with `td import {}`, \
             as only `td render --force` replaces them",
            shell::word(&path)
        ));
    }
    w.load(task.id)
}

/// `root` and the tasks under it, less those that were deleted or given up, and the trees of other changes.
/// Each comes before its children, with its depth.
pub fn members(r: &Reader, root: &Task) -> Result<Vec<(Task, usize)>> {
    let mut members = Vec::new();
    let mut pending = vec![(root.clone(), 0)];
    while let Some((task, depth)) = pending.pop() {
        // With one parent each, a cycle from a merged history can only lead back through the root.
        let children = r.store.children(task.id)?.into_iter().filter(|child| {
            child.change().is_none() && !child.is_given_up() && child.id != root.id
        });
        pending.extend(children.rev().map(|child| (child, depth + 1)));
        members.push((task, depth));
    }
    Ok(members)
}

/// What the documents of `root` are made from.
pub fn tree(r: &Reader, root: &Task) -> Result<Tree> {
    let mut nodes = Vec::new();
    let mut decisions = Vec::new();
    for (task, depth) in members(r, root)? {
        let entries = r.store.decisions_and_dead_ends(task.id)?;
        for entry in entries.iter().filter(|entry| entry.is_binding()) {
            decisions.push((
                (entry.lamport, entry.event, entry.part),
                Decision {
                    task: task.name.clone(),
                    text: entry.as_decision(),
                },
            ));
        }
        nodes.push(Node {
            id: task.name.clone(),
            depth,
            title: task.title().into(),
            first_title: task.first_title().into(),
            description: task.text(Task::DESCRIPTION).into(),
            acceptance: task.text(Task::ACCEPTANCE).into(),
            design: task.text(Task::DESIGN).into(),
            kind: task.task_type().to_string(),
            status: task.status().to_string(),
            done: task.status() == Status::Closed,
            priority: task.priority().to_string(),
            labels: task.labels().into_iter().map(String::from).collect(),
            change: task.change().map(|key| split_key(key).1.into()),
            capability: chosen_name(&task).map(String::from),
            uuid: task.id,
            parent: task.parent(),
            delta: task.delta(),
            renamed_from: task.text(Task::RENAMED_FROM).into(),
            not_work: task.flag(Task::NOT_WORK),
            imported: task.flag(Task::IMPORTED),
            documents: layouts(&task),
        });
    }
    decisions.sort_by_key(|(order, _)| *order);
    Ok(Tree {
        nodes,
        decisions: decisions
            .into_iter()
            .map(|(_, decision)| decision)
            .collect(),
    })
}

fn chosen_name(capability: &Task) -> Option<&str> {
    capability.text_if_set(Task::CAPABILITY)
}

/// The folder of a capability's spec. Ask for a change's capabilities oldest first.
pub fn folder_of(folders: &mut names::Folders, capability: &Task) -> String {
    folders.assign(
        &capability.name,
        chosen_name(capability),
        capability.first_title(),
    )
}

/// The documents that were imported onto a change or a capability.
pub fn layouts(task: &Task) -> BTreeMap<String, Layout> {
    task.items(Task::DOCUMENTS)
        .map(|(file, layout)| (file.into(), layout))
        .collect()
}

/// The digests of all that any replica rendered or imported for a change.
pub fn known(r: &Reader, change: TaskId) -> Result<Known> {
    Ok(r.store.rendered_digests(change)?.into_iter().collect())
}

pub fn unknown(typed: &str, hint: String) -> anyhow::Error {
    not_found(
        format!(
            "change not found: {}",
            typed.chars().take(100).collect::<String>()
        ),
        hint,
    )
}

/// Where a change is archived, from the root of the worktree.
pub fn archived(r: &Reader, change: &Task) -> Result<Option<String>> {
    let root = r.app.root();
    let name = change.change().unwrap_or_default();
    if !change.text(Task::ARCHIVED).is_empty() {
        return Ok(Some(archive_path(name, change.text(Task::ARCHIVED))));
    }
    let found = folder::archived(root, name, &change.alias);
    if found.is_some() || !change.flag(Task::IMPORTED) || root.join(change_path(name)).exists() {
        return Ok(found);
    }
    // It may have no proposal, or have been moved before any id was rendered into it.
    let known = known(r, change.id)?;
    Ok(folder::archived_with(root, name, |text| {
        known.has_file(text)
    }))
}

/// `ancestors` runs from the parent up.
pub fn placement(r: &Reader, task: &Task, ancestors: &[Task]) -> Result<Placement> {
    let line: Vec<&Task> = std::iter::once(task).chain(ancestors).collect();
    let found = line
        .iter()
        .enumerate()
        .find_map(|(height, task)| Some((height, task.change()?)));
    let Some((height, name)) = found else {
        return Ok(Placement::default());
    };
    let change = line[height];
    let capability = line[..height]
        .last()
        .filter(|below| below.is_capability_of(change))
        .map(|task| task.id);
    let mut files = Vec::new();
    if height == 0 || capability.is_some() {
        let mut folders = names::Folders::default();
        for each in r.store.capabilities(change.id)? {
            let folder = folder_of(&mut folders, &each);
            if capability.is_none_or(|own| own == each.id) && r.store.has_requirements(each.id)? {
                files.push(documents::spec_path(&folder));
            }
        }
    }
    let has = |file: &&str| {
        !change.flag(Task::IMPORTED)
            || change
                .keys(Task::DOCUMENTS)
                .any(|imported| imported == *file)
            || r.app.root().join(change_path(name)).join(file).exists()
    };
    files.extend(
        [Kind::Proposal, Kind::Design, Kind::Tasks]
            .map(Kind::file_name)
            .into_iter()
            .filter(has)
            .map(String::from),
    );
    let folder = archived(r, change)?.unwrap_or_else(|| change_path(name));
    let documents = files
        .iter()
        .map(|file| format!("{folder}/{file}"))
        .collect();
    Ok(Placement {
        change: Some(change.id),
        capability,
        documents,
    })
}

/// The changes whose documents hold these subjects.
pub fn containing(
    r: &Reader,
    subjects: impl IntoIterator<Item = TaskId>,
) -> Result<BTreeSet<TaskId>> {
    let mut changes = BTreeSet::new();
    let mut visited = HashSet::new();
    for subject in subjects {
        let mut next = Some(subject);
        while let Some(task) = next.take().filter(|task| visited.insert(*task)) {
            match r.store.step_up(task)? {
                Some((_, true)) => drop(changes.insert(task)),
                Some((parent, false)) => next = parent,
                None => {}
            }
        }
    }
    Ok(changes)
}

/// Runs before each commit, with the subjects that the command wrote to.
pub fn note_touched(w: &Writer, subjects: impl IntoIterator<Item = TaskId>) -> Result<()> {
    for change in containing(w, subjects)? {
        w.store
            .note_change_written(&w.app.worktree_key(), change, &w.app.head().branch)?;
    }
    Ok(())
}

/// One line for the briefing when a change exists and the git hook does not.
pub fn hook_notice(r: &Reader) -> Result<Option<String>> {
    let Some(repo) = r.app.worktree() else {
        return Ok(None);
    };
    if !r.store.has_changes()? {
        return Ok(None);
    }
    Ok(match repo.hooks() {
        Ok(hooks) if hooks.installed(r.app.root()) => (!repo.has_merge_driver())
            .then(|| "Documents may conflict in merges: run `td setup git`.".into()),
        Ok(_) => Some("The git hook that renders documents is missing: run `td setup git`.".into()),
        Err(error) => Some(format!(
            "Cannot tell whether the git hook that renders documents is there: {error}"
        )),
    })
}
