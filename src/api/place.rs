//! Where a command runs.

use std::path::Path;

use crate::engine::App;
use crate::store::FILE_NAME;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub cwd: &'a Path,
    /// The top of this worktree, or outside git the project's folder.
    pub root: &'a Path,
    /// The top of the main worktree.
    pub main_root: &'a Path,
    /// The folder of the store, which need not exist yet.
    pub local: &'a Path,
    pub git: Option<GitPlace<'a>>,
}

#[derive(Clone, Copy)]
pub struct GitPlace<'a> {
    /// Git's folder for this worktree.
    pub own_folder: &'a Path,
    /// Git's folder for what all worktrees share.
    pub shared_folder: &'a Path,
    pub has_worktree: bool,
}

impl<'a> Place<'a> {
    pub(super) fn of(app: &'a App) -> Place<'a> {
        let git = app.repo.as_ref().map(|repo| GitPlace {
            own_folder: &repo.git_dir,
            shared_folder: &repo.common_dir,
            has_worktree: repo.worktree.is_some(),
        });
        Place {
            cwd: &app.cwd,
            root: app.root(),
            main_root: &app.home.root,
            local: &app.home.local,
            git,
        }
    }

    /// It opens nothing.
    pub fn has_store(&self) -> bool {
        self.local.join(FILE_NAME).exists()
    }
}
