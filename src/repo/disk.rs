//! The files under one root, as raw bytes. No link is ever followed, in a path's folders or at its end.

use std::fs::{self, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::Repo;
use crate::drafts;
use crate::model::manifest::{Content, Mode, Name};
use crate::model::time::Time;
use crate::os::{self, path_from_bytes};

#[derive(Clone, Copy)]
pub struct Disk<'a>(pub &'a Path);

fn look(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

impl Disk<'_> {
    pub fn path(self, name: &Name) -> PathBuf {
        self.0.join(path_from_bytes(&name.0))
    }

    /// The first of its folders that is in truth a file, a link or another repository.
    fn barrier(self, name: &Name) -> io::Result<Option<Name>> {
        for parent in name.parents() {
            let path = self.path(&parent);
            match look(&path)? {
                None => break,
                Some(found) if !found.is_dir() || look(&path.join(".git"))?.is_some() => {
                    return Ok(Some(parent));
                }
                Some(_) => {}
            }
        }
        Ok(None)
    }

    /// Whether another repository holds that path.
    pub fn is_foreign(self, name: &Name) -> bool {
        self.barrier(name)
            .ok()
            .flatten()
            .is_some_and(|parent| self.file(&parent).is_ok_and(|file| file.is_none()))
    }

    /// What is there, unless that is nothing or a folder.
    pub fn file(self, name: &Name) -> io::Result<Option<Metadata>> {
        if self.barrier(name)?.is_some() {
            return Ok(None);
        }
        Ok(look(&self.path(name))?.filter(|found| !found.is_dir()))
    }

    /// A few words by which a copy of something that is not saved can be known: a file's size and time, or a
    /// clean repository's commit. `None` when nothing is there, or when no copy could be known.
    pub fn outline(self, name: &Name) -> Option<String> {
        if !name.is_safe() {
            return None;
        }
        let path = self.path(name);
        let found = look(&path).ok()??;
        if !found.is_dir() {
            return Some(format!(
                "{} bytes at {}",
                found.len(),
                Time::from(found.modified().ok()?)
            ));
        }
        match Repo::discover(&path).filter(|inner| inner.worktree.as_ref() == Some(&path)) {
            Some(inner) => inner
                .changes()
                .ok()?
                .is_empty()
                .then(|| inner.head().commit),
            None => fs::read_dir(&path).ok()?.next().map(|_| "a folder".into()),
        }
    }

    /// Reads at most `limit` bytes and one more, so that a longer file equals nothing within the limit.
    pub fn read(self, name: &Name, limit: u64) -> io::Result<Option<Content>> {
        let Some(found) = self.file(name)? else {
            return Ok(None);
        };
        let path = self.path(name);
        if found.is_symlink() {
            let bytes = fs::read_link(path)?.into_os_string().into_encoded_bytes();
            return Ok(Some(Content {
                mode: Mode::Link,
                bytes,
            }));
        }
        if !found.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut bytes = Vec::with_capacity(found.len().min(limit) as usize);
        fs::File::open(path)?
            .take(limit + 1)
            .read_to_end(&mut bytes)?;
        if os::is_executable(&found) {
            return Ok(Some(Content {
                mode: Mode::Executable,
                bytes,
            }));
        }
        Ok(Some(Content {
            mode: Mode::File,
            bytes,
        }))
    }

    /// What must go before a file can be written there: something in place of a folder, or the files below
    /// it.
    pub fn obstacles(self, name: &Name) -> io::Result<Vec<Name>> {
        if let Some(parent) = self.barrier(name)? {
            return Ok(vec![parent]);
        }
        let mut obstacles = Vec::new();
        let mut pending = vec![name.clone()];
        while let Some(next) = pending.pop() {
            let path = self.path(&next);
            match look(&path)? {
                Some(found) if found.is_dir() && look(&path.join(".git"))?.is_some() => {
                    obstacles.push(next)
                }
                Some(found) if found.is_dir() => {
                    for child in fs::read_dir(path)? {
                        pending.push(Name(
                            [&next.0[..], child?.file_name().as_encoded_bytes()].join(&b'/'),
                        ));
                    }
                }
                Some(_) if next != *name => obstacles.push(next),
                _ => {}
            }
        }
        Ok(obstacles)
    }

    /// Removes a file, and the folders that this leaves empty, except the one that the command runs in.
    pub fn remove(self, name: &Name) -> io::Result<()> {
        if self.file(name)?.is_none() {
            return Ok(());
        }
        fs::remove_file(self.path(name))?;
        let cwd = std::env::current_dir().ok();
        let folders: Vec<_> = name.parents().map(|parent| self.path(&parent)).collect();
        for folder in folders.iter().rev() {
            // Removing a folder fails when it is not empty.
            if Some(folder) == cwd.as_ref() || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// The file appears whole or not at all.
    pub fn write(self, name: &Name, content: &Content) -> io::Result<()> {
        if let Some(obstacle) = self.obstacles(name)?.first() {
            return Err(io::Error::other(format!("{obstacle} is in the way")));
        }
        let path = self.path(name);
        let old = look(&path)?;
        if old.as_ref().is_some_and(Metadata::is_dir) {
            fs::remove_dir_all(&path)?;
        }
        let folder = path.parent().unwrap_or(self.0);
        fs::create_dir_all(folder)?;
        let mut builder = drafts::builder();
        if content.mode == Mode::Link {
            let link = builder.make_in(folder, |draft| os::make_link(&content.bytes, draft))?;
            return Ok(link.persist(path)?);
        }
        // A private file stays private.
        let access = old
            .filter(Metadata::is_file)
            .and_then(|old| os::mode(&old))
            .map_or(0o666, |mode| mode & 0o666);
        let run = if content.mode == Mode::Executable {
            (access & 0o444) >> 2
        } else {
            0
        };
        if let Some(permissions) = os::permissions(access | run) {
            builder.permissions(permissions);
        }
        let mut draft = builder.tempfile_in(folder)?;
        draft.write_all(&content.bytes)?;
        Ok(draft.persist(path).map(drop)?)
    }
}
