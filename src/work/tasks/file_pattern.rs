//! A file, a folder or a glob, as people name the files that something is about.

use std::path::Path;

use anyhow::Result;

use crate::engine::App;
use crate::model::error::invalid;
use crate::repo::relative_path;

const WILDCARDS: [char; 3] = ['*', '?', '['];

pub struct FilePattern {
    /// From the top of the worktree.
    pub text: String,
    glob: Option<glob::Pattern>,
}

/// The folders before the first wildcard, or with none all of it.
fn plain_part(pattern: &str) -> &str {
    match pattern.find(WILDCARDS) {
        Some(at) => &pattern[..pattern[..at].rfind('/').unwrap_or(0)],
        None => pattern,
    }
}

fn not_a_glob(typed: &str, fault: &str) -> anyhow::Error {
    invalid(
        format!("{typed:?} is not a glob: {fault}"),
        "give a file, a folder, or a glob such as \"src/*.rs\"",
    )
}

impl FilePattern {
    /// It is from the caller's folder if that has it, or has the folders before its first wildcard.
    pub fn typed(app: &App, typed: &str) -> Result<FilePattern> {
        let is_here = |path: &str| !path.is_empty() && app.cwd.join(path).exists();
        let pattern = FilePattern::read(app, typed, is_here(typed) || is_here(plain_part(typed)))?;
        if pattern.text.contains('{')
            && pattern.text.contains(',')
            && !app.root().join(&pattern.text).exists()
        {
            return Err(not_a_glob(typed, "braces are not expanded"));
        }
        Ok(pattern)
    }

    /// It is from the caller's folder or from the top.
    pub fn read(app: &App, typed: &str, is_from_here: bool) -> Result<FilePattern> {
        let root = app.root();
        let from = if is_from_here {
            app.cwd.as_path()
        } else {
            root
        };
        let text = relative_path(root, from, Path::new(typed))?;
        if root.join(&text).exists() {
            return Ok(FilePattern { text, glob: None });
        }
        glob::Pattern::new(&text).map_err(|error| not_a_glob(typed, error.msg))?;
        Ok(FilePattern::stored(&text))
    }

    pub fn stored(text: &str) -> FilePattern {
        FilePattern {
            text: text.into(),
            glob: glob::Pattern::new(text)
                .ok()
                .filter(|_| text.contains(WILDCARDS)),
        }
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    /// The file or folder that holds all that it fits. Empty is the top.
    pub fn base(&self) -> &str {
        if self.is_glob() {
            plain_part(&self.text)
        } else {
            &self.text
        }
    }

    pub fn fits(&self, file: &str) -> bool {
        Path::new(file).starts_with(&self.text)
            || self.glob.as_ref().is_some_and(|glob| glob.matches(file))
    }
}
