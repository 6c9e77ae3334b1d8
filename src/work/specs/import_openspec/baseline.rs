//! The text that each file began from, against which its edits are found.

use std::collections::HashMap;

use anyhow::Result;

use crate::documents::digest::Known;
use crate::documents::folder::Folder;
use crate::documents::imported::source::{Change, File};
use crate::documents::templates::Templates;
use crate::documents::{self, Document};
use crate::engine::{App, Reader, Writer};
use crate::model::error::{Reason, unless_refused};
use crate::model::ids::TaskId;
use crate::work::specs::changes;
use crate::work::specs::render::provenance::{self, Provenance};

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    pub known: &'a Known,
    /// False when it is everything that td ever rendered, so that an edit back to an earlier text does not show.
    pub is_exact: bool,
}

/// By change and path, the texts that each hand edit began from. git knows them, so they are read before the write.
#[derive(Default)]
pub struct Origins(HashMap<(TaskId, String), Known>);

impl Origins {
    pub fn of(r: &Reader, sources: &[Change]) -> Result<Origins> {
        let mut origins = HashMap::new();
        for source in sources {
            let Some(folder) = folder_here(r.app, source) else {
                continue;
            };
            for change in r.store.changes_named(&source.name)? {
                let past = Provenance::of(r, change.id, &folder)?;
                for File { path, text, .. } in files_in(&folder, source)? {
                    let known = past
                        .last(path)?
                        .and_then(|written| past.origins(path, text, &written));
                    origins.extend(known.map(|known| ((change.id, path.clone()), known)));
                }
            }
        }
        Ok(Origins(origins))
    }
}

/// The active change's folder in this worktree, which need not be where the files are from.
fn folder_here(app: &App, source: &Change) -> Option<Folder> {
    if source.archived.is_some() {
        return None;
    }
    // Whatever makes the folder unusable is for `td render` to report, and no reason to refuse an import.
    Folder::of(app.root(), &source.name).ok()
}

pub struct Baselines<'a> {
    w: &'a Writer<'a>,
    root: TaskId,
    source: &'a Change,
    folder: Option<Folder>,
    /// Everything that was ever rendered or imported for the change.
    ever: Known,
    origins: &'a Origins,
    /// By path, what td last wrote to the file in this worktree.
    last: HashMap<&'a str, Known>,
}

impl<'a> Baselines<'a> {
    pub fn of(
        w: &'a Writer<'a>,
        root: TaskId,
        source: &'a Change,
        origins: &'a Origins,
    ) -> Result<Self> {
        let folder = folder_here(w.app, source);
        let mut last = HashMap::new();
        if let Some(folder) = &folder {
            let past = Provenance::of(w, root, folder)?;
            for file in files_in(folder, source)? {
                last.extend(
                    past.last(&file.path)?
                        .map(|written| (file.path.as_str(), written)),
                );
            }
        }
        Ok(Baselines {
            w,
            root,
            source,
            folder,
            ever: changes::known(w, root)?,
            origins,
            last,
        })
    }

    pub fn of_file(&self, file: &File) -> Baseline<'_> {
        let exact = self.origins.0.get(&(self.root, file.path.clone()));
        Baseline {
            known: exact.unwrap_or(&self.ever),
            is_exact: exact.is_some(),
        }
    }

    /// After the import: says what was passed over, and makes the files the baselines of the next edits.
    pub fn settle(&self) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        self.mention_old_text()?;
        let here = files_in(folder, self.source)?.into_iter();
        let files: Vec<_> = here
            .map(|file| (file.path.as_str(), file.text.as_str()))
            .collect();
        if files.is_empty() {
            Ok(())
        } else {
            provenance::note(self.w, self.root, folder, &files)
        }
    }

    /// The lines that did not count as edits, although td did not leave them there.
    fn old_lines<'f>(&'f self, file: &'f File) -> impl Iterator<Item = &'f str> {
        let base = self.of_file(file).known;
        let last = self.last.get(file.path.as_str());
        file.text.lines().filter(move |line| {
            base.has_line(line) && !last.is_some_and(|last| last.has_line(line))
        })
    }

    fn mention_old_text(&self) -> Result<()> {
        if self
            .source
            .files
            .iter()
            .all(|file| self.old_lines(file).next().is_none())
        {
            return Ok(());
        }
        let tree = changes::tree(self.w, &self.w.load(self.root)?)?;
        // A broken template is for `td render` to report, and no reason to refuse an import.
        let Ok(now) = documents::render_change(&tree, &Templates::new(self.w.app.root())?) else {
            return Ok(());
        };
        for Document { path, text } in now.documents {
            let Some(file) = self.source.files.iter().find(|file| file.path == path) else {
                continue;
            };
            let without_ids = text
                .lines()
                .map(|line| line.rsplit_once(" <!-- ").map_or(line, |(bare, _)| bare));
            let mut current = Known::default();
            current.learn(&text);
            current.learn(&without_ids.collect::<Vec<_>>().join("\n"));
            let mut old = self.old_lines(file).filter(|line| !current.has_line(line));
            if let Some(first) = old.next() {
                let change = &self.source.name;
                let count = 1 + old.count();
                let first: String = first.trim().chars().take(200).collect();
                self.w.app.notice(format!(
                    "{change}/{path} has text that td rendered earlier and did not take (lines: {count}, the first \
                     {first:?}); if that was an edit, make it with `td close` or `td update`"
                ));
            }
        }
        Ok(())
    }
}

/// The source's files that `folder` has, with the same text. One that is a link there, or unreadable, is not.
fn files_in<'a>(folder: &Folder, source: &'a Change) -> Result<Vec<&'a File>> {
    let mut files = Vec::new();
    for file in &source.files {
        let text = unless_refused(
            folder.read(&file.path),
            &[Reason::InvalidInput, Reason::IoFailed],
        )?;
        if text.flatten().as_ref() == Some(&file.text) {
            files.push(file);
        }
    }
    Ok(files)
}
