//! The index and the last commit, as a commit hook meets them.

use std::fs;
use std::path::Path;
use std::path::PathBuf;

use anyhow::Result;

use super::Repo;

/// What is in the git folder while the files hold the uncommitted result of a merge.
const MERGING: &[&str] = &[
    "MERGE_HEAD",
    "MERGE_MSG",
    "SQUASH_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
];
const PATHS_FROM_STDIN: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

fn listed<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().flat_map(|path| [path, "\0"]).collect()
}

impl Repo {
    pub fn is_merging(&self) -> bool {
        MERGING.iter().any(|name| self.git_dir.join(name).exists())
    }

    /// Whether a commit message has more than comments and a diff. An empty one is how a commit is called off.
    pub fn says_anything(&self, message: Vec<u8>) -> Result<bool> {
        const SCISSORS: &str = " >8 ---";
        let message = String::from_utf8_lossy(&message);
        let above = message.split(SCISSORS).next().unwrap_or("");
        Ok(!self
            .git(["stripspace", "--strip-comments"])
            .input(above)
            .text()?
            .is_empty())
    }

    pub fn add_trailer(&self, message: &Path, trailer: &str) -> Result<()> {
        let mut git = self.git([
            "interpret-trailers",
            "--in-place",
            "--if-exists=doNothing",
            "--trailer",
            trailer,
        ]);
        git.command.arg(message);
        git.bytes().map(drop)
    }

    /// The commits that are being merged into HEAD. To a merge driver, git names them only in the environment.
    pub fn merge_heads(&self) -> Vec<String> {
        let listed = fs::read_to_string(self.git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let named = variables.filter_map(|name| name.strip_prefix("GITHEAD_").map(String::from));
        listed.lines().map(String::from).chain(named).collect()
    }

    fn partial_commit_note(&self) -> PathBuf {
        self.git_dir.join("td-staged")
    }

    /// Puts files, and the absence of others, into the index that the running commit is made from.
    pub fn stage(&self, present: &[String], gone: &[String]) -> Result<()> {
        let index = std::env::var_os("GIT_INDEX_FILE")
            .map(std::path::absolute)
            .transpose()?;
        // `git commit PATH` commits from a temporary index, and would leave the real one with the old text.
        let partial = index
            .iter()
            .filter_map(|index| index.file_name()?.to_str())
            .any(|name| name.starts_with("next-index-"));
        if partial && !(present.is_empty() && gone.is_empty()) {
            fs::write(
                self.partial_commit_note(),
                listed(present.iter().chain(gone)),
            )?;
        } else {
            let _ = fs::remove_file(self.partial_commit_note());
        }
        let removal = ["update-index", "--remove", "-z", "--stdin"];
        let addition = [
            "-c",
            "advice.addIgnoredFile=false",
            "add",
            PATHS_FROM_STDIN[0],
            PATHS_FROM_STDIN[1],
        ];
        for (arguments, paths) in [(&removal[..], gone), (&addition[..], present)] {
            if !paths.is_empty() {
                let mut git = self.git(arguments).input(listed(paths));
                git.command
                    .envs(index.iter().map(|index| ("GIT_INDEX_FILE", index)));
                git.bytes()?;
            }
        }
        Ok(())
    }

    /// After `git commit PATH`, gives the real index what `stage` put into the commit. Returns those paths.
    pub fn settle_index(&self) -> Result<Vec<String>> {
        let Ok(paths) = fs::read_to_string(self.partial_commit_note()) else {
            return Ok(Vec::new());
        };
        fs::remove_file(self.partial_commit_note())?;
        // With no paths, `git reset` would unstage everything.
        if !paths.is_empty() {
            self.git(["reset", "-q", "HEAD"].into_iter().chain(PATHS_FROM_STDIN))
                .input(paths.as_str())
                .bytes()?;
        }
        Ok(paths.split_terminator('\0').map(String::from).collect())
    }
}
