//! Making td the merge driver of some paths, in this clone's own configuration.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::hooks::quoted;

const KEY: &str = "merge.td.driver";
const ARGUMENTS: &str = "hook merge %O %A %B %P 2>/dev/null";
/// What git would have done. It follows wherever td is missing, or leaves the file alone.
const PLAIN_MERGE: &str = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B";
const BEGIN: &str = "# td begin (`td setup git --remove` takes this out)\n";
const END: &str = "# td end\n";

pub struct Sides<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl Repo {
    fn attributes_file(&self) -> PathBuf {
        self.common_dir.join("info/attributes")
    }

    /// It runs no git.
    pub fn has_merge_driver(&self) -> bool {
        fs::read_to_string(self.attributes_file()).is_ok_and(|text| text.contains(BEGIN))
    }

    /// Returns the files that changed. `binary` is run when `td` is not on the PATH.
    pub fn install_merge_driver(
        &self,
        patterns: &[String],
        binary: Option<&Path>,
    ) -> Result<Vec<PathBuf>> {
        let programs = ["td".into()]
            .into_iter()
            .chain(binary.and_then(quoted).map(|path| path.replace('%', "%%")));
        let attempts: String = programs
            .map(|program| format!("{program} {ARGUMENTS} || "))
            .collect();
        let command = attempts + PLAIN_MERGE;
        let mut changed = Vec::new();
        if self.local_setting(KEY)? != command {
            self.git(["config", "--local", KEY, &command]).bytes()?;
            changed.push(self.common_dir.join("config"));
        }
        let lines: String = patterns
            .iter()
            .map(|pattern| format!("{pattern} merge=td\n"))
            .collect();
        changed.extend(self.put_attributes(&format!("{BEGIN}{lines}{END}"))?);
        Ok(changed)
    }

    /// Returns the files that changed.
    pub fn remove_merge_driver(&self) -> Result<Vec<PathBuf>> {
        let mut changed = Vec::new();
        if !self.local_setting(KEY)?.is_empty() {
            self.git(["config", "--local", "--remove-section", "merge.td"])
                .bytes()?;
            changed.push(self.common_dir.join("config"));
        }
        changed.extend(self.put_attributes("")?);
        Ok(changed)
    }

    fn local_setting(&self, key: &str) -> Result<String> {
        self.git(["config", "--local", "--default=", "--get", key])
            .text()
    }

    /// Replaces td's block. It is the first thing in the file, so that the user's own lines overrule it.
    fn put_attributes(&self, block: &str) -> io::Result<Option<PathBuf>> {
        let path = self.attributes_file();
        let old = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            other => other?,
        };
        let around = old
            .split_once(BEGIN)
            .and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
        let (before, after) = around.unwrap_or(("", &old));
        let new = format!("{before}{block}{after}");
        if new == old {
            return Ok(None);
        }
        if new.is_empty() {
            fs::remove_file(&path)?;
        } else {
            fs::create_dir_all(self.common_dir.join("info"))?;
            fs::write(&path, new)?;
        }
        Ok(Some(path))
    }

    /// A merge that keeps both sides' lines wherever they conflict.
    pub fn union_of(&self, files: &Sides<&Path>) -> Result<String> {
        let mut git = self.git(["merge-file", "--union", "--stdout"]);
        git.command.args([files.ours, files.base, files.theirs]);
        Ok(String::from_utf8_lossy(&git.bytes()?).into())
    }
}
