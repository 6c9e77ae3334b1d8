//! Batches as git objects. Each is the one file of a commit, and each ref is a chain of those that only grows.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::process::Stdio;

use anyhow::Result;

use super::batch::MOST_BYTES;
use crate::meter::Meter;
use crate::model::error::{Reason, refuse};
use crate::repo::Repo;

const FILE: &str = "td-batch";
const MESSAGE: &str = "td sync [skip ci]\n";
/// fast-import must name a ref, and leaves none behind when told to reset it.
const SCRATCH_REF: &str = "refs/td/outgoing";

/// Commits that are yet to be made, kept on disk so that a first sync takes little memory.
pub struct Outgoing {
    script: BufWriter<File>,
    parent: Option<String>,
    pub batches: usize,
}

impl Outgoing {
    pub fn after(parent: Option<&str>) -> Result<Outgoing> {
        Ok(Outgoing {
            script: BufWriter::new(tempfile::tempfile()?),
            parent: parent.map(String::from),
            batches: 0,
        })
    }

    pub fn add(&mut self, batch: &[u8]) -> Result<()> {
        self.batches += 1;
        let script = &mut self.script;
        let now = chrono::Utc::now().timestamp();
        write!(
            script,
            "commit {SCRATCH_REF}\nmark :{}\ncommitter td <td@invalid> {now} +0000\n",
            self.batches
        )?;
        write!(script, "data {}\n{MESSAGE}", MESSAGE.len())?;
        if let Some(parent) = self.parent.take() {
            writeln!(script, "from {parent}")?;
        }
        write!(
            script,
            "deleteall\nM 100644 inline {FILE}\ndata {}\n",
            batch.len()
        )?;
        script.write_all(batch)?;
        Ok(writeln!(script)?)
    }

    /// Writes the commits, and returns the last.
    pub fn finish(mut self, repo: &Repo) -> Result<String> {
        write!(
            self.script,
            "get-mark :{}\nreset {SCRATCH_REF}\n\n",
            self.batches
        )?;
        let mut script = self.script.into_inner()?;
        let meter = Meter::of_bytes("Packing events", script.stream_position()?);
        script.rewind()?;
        let mut git = repo
            .git([
                "-c",
                "pack.compression=1",
                "fast-import",
                "--quiet",
                "--depth=0",
            ])
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut input = git.stdin.take().expect("it was piped");
        let copied = io::copy(&mut meter.reading(script), &mut input);
        drop(input);
        let output = git.wait_with_output()?;
        // When git gives up, what it says explains more than the broken pipe does.
        if !output.status.success() {
            let message = format!(
                "git cannot store the batch: {}",
                String::from_utf8_lossy(&output.stderr)
                    .lines()
                    .next()
                    .unwrap_or("")
            );
            return Err(refuse(
                Reason::GitFailed,
                message,
                "sync needs to write to .git; run it outside the agent's sandbox",
            ));
        }
        copied?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

/// The commits that lead to `tips` and not to `known`, parents first.
pub fn between<'a>(
    repo: &Repo,
    tips: impl Iterator<Item = &'a String>,
    known: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>> {
    let wanted: String = tips
        .map(|tip| format!("{tip}\n"))
        .chain(known.map(|tip| format!("^{tip}\n")))
        .collect();
    Ok(repo
        .git(["rev-list", "--reverse", "--topo-order", "--stdin"])
        .input(wanted)
        .text()?
        .lines()
        .map(String::from)
        .collect())
}

/// The commits that lead to those of `tips` that are still here.
/// If git fails there are none, so the batches in question are set aside until a later sync.
pub fn up_to(repo: &Repo, tips: &[String]) -> HashSet<String> {
    let wanted: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
    let listing = repo
        .git(["rev-list", "--ignore-missing", "--stdin"])
        .input(wanted)
        .text();
    listing
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

/// Whether this commit is one of ours, and so whether its branch may be added to. One that git cannot list is not.
pub fn is_batch(repo: &Repo, commit: &str) -> bool {
    repo.git(["ls-tree", "--name-only", commit])
        .text()
        .is_ok_and(|names| names == FILE)
}

/// Gives each commit's batch in turn, or why it has none that can be read.
pub fn read(
    repo: &Repo,
    commits: &[String],
    mut visit: impl FnMut(&str, Result<Vec<u8>, String>) -> Result<()>,
) -> Result<()> {
    if commits.is_empty() {
        return Ok(());
    }
    let mut names = tempfile::tempfile()?;
    names.write_all(
        commits
            .iter()
            .map(|commit| format!("{commit}:{FILE}\n"))
            .collect::<String>()
            .as_bytes(),
    )?;
    names.rewind()?;
    let mut git = repo
        .git(["cat-file", "--batch"])
        .command
        .stdin(names)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut objects = BufReader::new(git.stdout.take().expect("it is piped"));
    let outcome = commits.iter().try_for_each(|commit| {
        let mut heading = String::new();
        anyhow::ensure!(
            objects.read_line(&mut heading)? > 0,
            "git stopped while reading batch {commit}"
        );
        let Some(size) = heading
            .trim_end()
            .split(' ')
            .nth(2)
            .and_then(|size| size.parse::<usize>().ok())
        else {
            return visit(commit, Err("it holds no batch".into()));
        };
        if size > MOST_BYTES {
            io::copy(&mut objects.by_ref().take(size as u64 + 1), &mut io::sink())?;
            return visit(commit, Err(format!("it is over {} MiB", MOST_BYTES >> 20)));
        }
        let mut bytes = vec![0; size + 1];
        objects.read_exact(&mut bytes)?;
        bytes.pop();
        visit(commit, Ok(bytes))
    });
    drop(objects);
    git.wait()?;
    outcome
}
