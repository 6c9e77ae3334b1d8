//! Reading `PATH`, `PATH:LINE` and `PATH:FIRST-LAST`.

use std::path::Path;

use anyhow::Result;

use crate::engine::Reader;
use crate::model::error::invalid;
use crate::repo::{Repo, relative_path};

/// The first and the last. `None` is the whole file.
pub type Lines = Option<(usize, usize)>;

/// `None` unless it names a file. A column after the line, as compilers print one, is passed over.
pub fn file_and_lines(r: &Reader, repo: &Repo, typed: &str) -> Result<Option<(String, Lines)>> {
    let cuts = [typed.len()]
        .into_iter()
        .chain(typed.rmatch_indices(':').map(|(at, _)| at));
    for (path, rest) in cuts
        .map(|at| typed.split_at(at))
        .filter(|(path, _)| !path.is_empty())
    {
        let folders = [r.app.cwd.as_path(), r.app.root()];
        let Some(from) = folders.into_iter().find(|from| from.join(path).exists()) else {
            continue;
        };
        if from.join(path).is_dir() {
            // A branch may have the name of a folder.
            if repo.commit_named(typed)?.is_some() {
                return Ok(None);
            }
            return Err(invalid(
                format!("{path} is a folder"),
                format!("give one of its files, or use `td recall --file {path}`"),
            ));
        }
        let path = relative_path(r.app.root(), from, Path::new(path))?;
        let lines = rest.split(':').nth(1).filter(|lines| !lines.is_empty());
        return Ok(Some((path, lines.map(line_range).transpose()?)));
    }
    Ok(None)
}

fn line_range(typed: &str) -> Result<(usize, usize)> {
    let (first, last) = typed.split_once(['-', ',']).unwrap_or((typed, typed));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if 0 < first && first <= last => Ok((first, last)),
        _ => Err(invalid(
            format!("{typed:?} is not a line or a range of lines"),
            "write PATH:12 or PATH:12-20; the first line is 1",
        )),
    }
}
