//! The agents that were named: how each is started, and which of them can work now.

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use regex_lite::Regex;

use crate::model::error::invalid;
use crate::model::harness::Harness;
use crate::model::shell;
use crate::os;
use crate::view::text::clip;

const FIRST_REST: Duration = Duration::from_secs(5);
const LONGEST_REST: Duration = Duration::from_secs(15 * 60);
/// `EX_TEMPFAIL`, by which a script can say that it is at a limit.
const TRY_LATER: i32 = 75;
/// A limit is named in so many of the last lines of the output. Earlier ones may be about the task.
const LAST_LINES: usize = 8;

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"(rate|usage|session|weekly|daily|spending|hour)[ _-]?limit(ed|s|_error)?\b",
        r"(hit|reached|exceeded) (your|its|the) [\w ]{0,20}limit",
        r"limit (reached|exceeded)",
        r"too many requests|resource.exhausted|overloaded_error|credit balance is too low",
        r"quota[\w ]{0,20}(exceeded|exhausted|reached)|(insufficient|exceeded your current).quota",
        r"(error|status|http|code)\W{0,12}429\b",
    ];
    Regex::new(&format!("(?i){}", phrases.join("|"))).expect("a valid pattern")
});

/// The line by which an agent says that it is at a usage limit.
pub fn limit_in(exit_code: i32, output: &str) -> Option<String> {
    let mut last = output
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(LAST_LINES);
    let said = last
        .find(|line| LIMIT.is_match(line))
        .map(|line| clip(line.trim(), 200));
    said.or_else(|| (exit_code == TRY_LATER).then(|| format!("exit code {TRY_LATER}")))
}

pub struct Agent {
    /// As the record and the display call it.
    pub name: String,
    pub words: Vec<String>,
    is_harness: bool,
}

impl Agent {
    /// A harness may edit the files of its worktree, and write to the `store`. All else is as its settings have it.
    fn of(typed: &str, store: &Path) -> Result<Agent> {
        let store = store.to_string_lossy();
        let words: &[&str] = match Harness::ALL
            .iter()
            .find(|harness| harness.as_str() == typed.trim())
        {
            Some(Harness::Claude) => &["claude", "--print", "--permission-mode", "acceptEdits"],
            Some(Harness::Codex) => &[
                "codex",
                "exec",
                "--sandbox",
                "workspace-write",
                "--add-dir",
                &store,
                "-",
            ],
            Some(Harness::Gemini) => &["gemini", "--approval-mode", "auto_edit"],
            Some(Harness::OpenCode) => &["opencode", "run"],
            Some(Harness::Cursor) => &["cursor-agent", "--print"],
            None if typed.trim().is_empty() => {
                return Err(invalid(
                    "an agent's command is empty",
                    "give claude, codex, gemini, opencode, cursor or a command line",
                ));
            }
            None => {
                // The rest of the line may hold a key.
                let program = typed.split_whitespace().find(|word| !word.contains('='));
                return Ok(Agent {
                    name: clip(
                        program
                            .and_then(|it| it.rsplit('/').next())
                            .unwrap_or("agent"),
                        30,
                    ),
                    words: os::shell_words(typed),
                    is_harness: false,
                });
            }
        };
        Ok(Agent {
            name: typed.trim().into(),
            words: words.iter().map(ToString::to_string).collect(),
            is_harness: true,
        })
    }

    pub fn command_line(&self) -> String {
        match &self.words[..] {
            [_, _, line] if !self.is_harness => line.clone(),
            words => Vec::from_iter(words.iter().map(|word| shell::word(word))).join(" "),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Health {
    rests_until: Option<Instant>,
    /// How many times in a row it was at its limit.
    limits: u32,
    cannot_start: bool,
}

pub enum Availability {
    /// The agent's place in the list.
    Now(usize),
    Later,
    Never,
}

pub struct Pool {
    pub agents: Vec<Agent>,
    health: Mutex<Vec<Health>>,
    longest_rest: Duration,
}

impl Pool {
    pub fn of(typed: &[String], store: &Path, timeout: Duration) -> Result<Pool> {
        Ok(Pool {
            agents: typed
                .iter()
                .map(|typed| Agent::of(typed, store))
                .collect::<Result<_>>()?,
            health: Mutex::new(vec![Health::default(); typed.len()]),
            longest_rest: timeout.min(LONGEST_REST),
        })
    }

    pub fn check_installed(&self) -> Result<()> {
        let mut harnesses = self.agents.iter().filter(|agent| agent.is_harness);
        match harnesses.find(|agent| !os::is_on_path(&agent.words[0])) {
            Some(agent) => Err(invalid(
                format!("{} is not on PATH", agent.words[0]),
                "install it, or give --agent its whole command line",
            )),
            None => Ok(()),
        }
    }

    fn health(&self) -> MutexGuard<'_, Vec<Health>> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first that can work, going round the list from place `first`.
    pub fn next(&self, first: usize) -> Availability {
        let health = self.health();
        let is_able = |place: &usize| {
            let Health {
                rests_until,
                cannot_start,
                ..
            } = health[*place];
            !cannot_start && rests_until.is_none_or(|until| until <= Instant::now())
        };
        match (0..health.len())
            .map(|step| (first + step) % health.len())
            .find(is_able)
        {
            Some(place) => Availability::Now(place),
            None if health.iter().all(|health| health.cannot_start) => Availability::Never,
            None => Availability::Later,
        }
    }

    /// Each rest is four times as long as the one before. Workers that meet one limit together share a rest.
    pub fn rest(&self, place: usize) {
        let health = &mut self.health()[place];
        if health
            .rests_until
            .is_none_or(|until| until <= Instant::now())
        {
            let rest = FIRST_REST * 4u32.pow(health.limits.min(8));
            health.rests_until = Some(Instant::now() + rest.min(self.longest_rest));
            health.limits += 1;
        }
    }

    pub fn note_worked(&self, place: usize) {
        self.health()[place].limits = 0;
    }

    pub fn note_cannot_start(&self, place: usize) {
        self.health()[place].cannot_start = true;
    }
}

#[cfg(test)]
mod tests {
    use super::limit_in;

    #[test]
    fn a_limit_is_told_from_other_failures_by_the_last_lines() {
        for said in [
            "API Error: 429 {\"type\":\"rate_limit_error\"}",
            "You've hit your limit · resets 3pm",
            "ERROR: exceeded retry limit, last status: 429 Too Many Requests",
            "Claude AI usage limit reached|1767225600",
            "RESOURCE_EXHAUSTED: Quota exceeded for metric",
        ] {
            assert!(
                limit_in(1, &format!("working\n{said}\n\n")).is_some(),
                "{said}"
            );
        }
        let buried = format!("the rate limit is wrong\n{}", "line\n".repeat(8));
        for said in ["panic at src/a.rs:429", "test rate_limiter failed", &buried] {
            assert_eq!(limit_in(1, said), None, "{said}");
        }
        assert!(limit_in(75, "").is_some());
    }
}
