//! A change's files as OpenSpec's rules see them: on disk, and as td would render them.

use anyhow::Result;

use super::catalog::Change;
use super::{changes, render};
use crate::documents::openspec::{self, METADATA, Texts};
use crate::documents::templates::Templates;
use crate::documents::{self, Filler, folder, main_spec, project_files};
use crate::engine::Reader;
use crate::model::task::Task;

impl Change {
    /// The files that OpenSpec's rules look at, as they are on disk.
    pub(super) fn on_disk(&self, r: &Reader) -> Result<Texts> {
        let root = r.app.root();
        let path = self.path();
        let specs = folder::files_below(&project_files::locate(root, &format!("{path}/specs"))?);
        let mut files = Texts::new();
        for file in specs
            .iter()
            .map(|file| format!("specs/{file}"))
            .chain(["tasks.md".into(), METADATA.into()])
        {
            let is_text = file.ends_with(".md") || file == METADATA;
            let text = if is_text {
                project_files::read(root, &format!("{path}/{file}"))?
            } else {
                Some(String::new())
            };
            files.extend(text.map(|text| (file, text)));
        }
        Ok(files)
    }

    /// The files as they would be after `td render`.
    pub(super) fn contents(&self, r: &Reader) -> Result<(Texts, Vec<Filler>)> {
        let mut files = self.on_disk(r)?;
        let Some(task) = &self.task else {
            return Ok((files, Vec::new()));
        };
        let rendering =
            documents::render_change(&changes::tree(r, task)?, &Templates::new(r.app.root())?)?;
        files.retain(|_, text| !text.contains(documents::NOTICE));
        files.extend(
            rendering
                .documents
                .into_iter()
                .map(|document| (document.path, document.text)),
        );
        let is_default = |text: &String| {
            [true, false]
                .iter()
                .any(|specs| documents::metadata(*specs).text == *text)
        };
        if !task.flag(Task::IMPORTED) && files.get(METADATA).is_none_or(is_default) {
            let has_specs = files.keys().any(|path| path.starts_with("specs/"));
            files.insert(METADATA.into(), documents::metadata(has_specs).text);
        }
        Ok((files, rendering.filler))
    }

    /// The documents that `td render` would change, and those that it would refuse to.
    pub(super) fn drift(&self, r: &Reader) -> Result<(Vec<String>, Vec<String>)> {
        let Some(task) = &self.task else {
            return Ok((Vec::new(), Vec::new()));
        };
        let outcome = render::foresee(r, task)?;
        Ok((outcome.stale(), outcome.kept))
    }

    pub(super) fn main_specs(&self, r: &Reader, files: &Texts) -> Result<Texts> {
        let mut specs = Texts::new();
        for delta in openspec::deltas(files) {
            if let Some(text) =
                project_files::read(r.app.root(), &main_spec(&self.name, &delta.capability))?
            {
                specs.insert(delta.capability, text);
            }
        }
        Ok(specs)
    }
}
