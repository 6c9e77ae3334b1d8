//! One hash for all that a worktree holds, which staging or committing that content does not change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Repo;
use super::objects::quoted;
use crate::os::{is_executable, path_from_bytes};

impl Repo {
    /// The index says what clean files hold, so only dirty ones are read. Ignored files and `left_out` do not
    /// count.
    pub fn content_hash(&self, left_out: &dyn Fn(&Path) -> bool) -> Result<String> {
        let Some(root) = &self.worktree else {
            return Ok(String::new());
        };
        let mut files = self.indexed_files()?;
        let dirty = self
            .changes()?
            .into_keys()
            .map(|path| path_from_bytes(&path.0));
        let dirty: Vec<_> = dirty.filter(|path| !left_out(path)).collect();
        // Git fails when the setting is absent, and its default is true.
        let trusts_modes = dirty.is_empty()
            || self
                .git(["config", "--type=bool", "core.fileMode"])
                .text()
                .map_or(true, |on| on != "false");
        let mut plain = Vec::new();
        for path in dirty {
            let staged = files.remove(&path);
            let whole = root.join(&path);
            let Ok(found) = whole.symlink_metadata() else {
                continue;
            };
            if found.is_symlink() {
                let target = whole.read_link()?.into_os_string().into_encoded_bytes();
                files.insert(
                    path,
                    (
                        "120000".into(),
                        self.git(["hash-object", "--stdin"]).input(target).text()?,
                    ),
                );
            } else if found.is_file() {
                let mode = match staged {
                    Some((mode, _)) if !trusts_modes => mode,
                    _ if trusts_modes && is_executable(&found) => "100755".into(),
                    _ => "100644".into(),
                };
                plain.push((path, mode));
            } else if let Some(inner) =
                Repo::discover(&whole).filter(|inner| inner.worktree.as_deref() == Some(&whole))
            {
                let edits = if inner.changes()?.is_empty() {
                    String::new()
                } else {
                    inner.content_hash(&|_| false)?
                };
                files.insert(path, ("160000".into(), inner.head().commit + &edits));
            }
        }
        if !plain.is_empty() {
            let paths: Vec<u8> = plain.iter().flat_map(|(path, _)| quoted(path)).collect();
            let ids = self
                .git(["hash-object", "--stdin-paths"])
                .input(paths)
                .text()?;
            files.extend(
                plain
                    .into_iter()
                    .zip(ids.lines())
                    .map(|((path, mode), id)| (path, (mode, id.into()))),
            );
        }
        let mut digest = Sha256::new();
        for (path, (mode, id)) in files.iter().filter(|(path, _)| !left_out(path)) {
            for name in path.components() {
                digest.update([name.as_os_str().as_encoded_bytes(), b"/"].concat());
            }
            digest.update(format!("\0{mode} {id}\n"));
        }
        Ok(hex::encode(&digest.finalize()[..16]))
    }

    /// For each path in the index, its mode and object id.
    fn indexed_files(&self) -> Result<BTreeMap<PathBuf, (String, String)>> {
        let mut files = BTreeMap::new();
        for entry in self
            .git(["ls-files", "--stage", "-z"])
            .bytes()?
            .split(|byte| *byte == 0)
        {
            let Some(tab) = entry.iter().position(|byte| *byte == b'\t') else {
                continue;
            };
            let facts = String::from_utf8_lossy(&entry[..tab]);
            let mut facts = facts.split(' ').map(String::from);
            let mode = facts.next().unwrap_or_default();
            let id = facts.next().unwrap_or_default();
            files.insert(path_from_bytes(&entry[tab + 1..]), (mode, id));
        }
        Ok(files)
    }
}
