//! Where the caller works, which for a caller over HTTP is not where td runs.

use super::App;
use crate::repo::{Head, Repo};

impl App {
    /// The worktree in which the caller works. That of a caller over HTTP is not the server's.
    pub fn own_worktree(&self) -> Option<&Repo> {
        self.worktree().filter(|_| !self.env.is_over_http())
    }

    /// Where the caller's own HEAD is, as far as td can see.
    pub fn own_head(&self) -> &Head {
        static UNSEEN: Head = Head {
            branch: String::new(),
            commit: String::new(),
        };
        if self.env.is_over_http() {
            &UNSEEN
        } else {
            self.head()
        }
    }

    /// How the table of recent work names the place where the caller works.
    pub fn workplace_key(&self) -> String {
        if self.env.is_over_http() {
            self.caller().key.clone()
        } else {
            self.worktree_key()
        }
    }
}
