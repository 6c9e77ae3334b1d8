//! The extracts of all of a task's conversations, as one account.

use schemars::JsonSchema;
use serde::Serialize;

use super::capture::{Capture, Extract, Failure};
use super::observation::Todo;

/// What hooks and transcripts showed. It is quoted as it was seen, and is no decision or evidence.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Captured {
    /// The first prompt.
    pub request: String,
    /// Its conversation did other work first.
    pub follows_other_work: bool,
    /// The latest prompts after the first, oldest first.
    pub prompts: Vec<String>,
    /// How many between those two were not kept.
    pub prompts_dropped: usize,
    /// The last plan that the user approved.
    pub plan: String,
    pub todos: Vec<Todo>,
    /// The last things that the agent said, oldest first.
    pub last_words: Vec<String>,
    /// A prompt came after the last of those.
    pub unanswered: bool,
    /// Those that have not passed since, oldest first.
    pub failed_commands: Vec<Failure>,
    /// The command that had been started and had not returned.
    pub running: String,
    /// The files that the agents' tools named, and the others that are uncommitted.
    pub files: Vec<String>,
    /// The failure of the model's service that ended the last turn.
    pub stopped_by: String,
}

impl Captured {
    /// `captures` are in the order in which they began. `dirty` are the uncommitted files of the task's work.
    pub fn of(captures: &[Capture], dirty: Vec<String>) -> Option<Captured> {
        let mut all = Captured::default();
        for Capture { extract, .. } in captures {
            all.prompts_dropped += extract.prompts_dropped;
            for prompt in std::iter::once(&extract.request).chain(&extract.prompts) {
                all.add_prompt(prompt);
            }
            all.add_files(extract.files.clone());
        }
        let first = &captures.first()?.extract;
        all.follows_other_work = first.follows_other_work;
        all.add_files(first.own_among(dirty));
        let mut by_last_word: Vec<_> = captures.iter().collect();
        by_last_word.sort_by_key(|capture| capture.at);
        for capture in by_last_word {
            all.go_on_with(&capture.extract);
        }
        Some(all)
    }

    fn add_prompt(&mut self, prompt: &str) {
        if self.request.is_empty() {
            self.request = prompt.into();
        }
        self.prompts.retain(|earlier| earlier != prompt);
        if !prompt.is_empty() && prompt != self.request {
            self.prompts.push(prompt.into());
        }
    }

    fn add_files(&mut self, mut paths: Vec<String>) {
        paths.retain(|path| !self.files.contains(path));
        self.files.extend(paths);
    }

    /// A later conversation's state replaces an earlier one's, wherever it has one.
    fn go_on_with(&mut self, later: &Extract) {
        if !later.plan.is_empty() {
            self.plan = later.plan.clone();
        }
        if !later.todos.is_empty() {
            self.todos = later.todos.clone();
        }
        if !later.words.is_empty() {
            self.last_words = later.words.clone();
            self.unanswered = later.is_unanswered;
        }
        self.failed_commands = later.failures.clone();
        self.running = later.running.clone();
        self.stopped_by = later.stopped_by.clone();
    }
}
