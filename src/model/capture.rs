//! The extract of an agent's conversation: what a successor needs of it, in a bounded size.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::ids::TaskId;
use super::observation::{Call, Observation, Outcome, Todo, TodoPatch, TodoStatus};
use super::time::Time;

/// The most that is kept of one prompt, plan or answer.
pub const MOST_TEXT_BYTES: usize = 32 << 10;
/// The most that is kept of the prompts after the first, together.
const MOST_PROMPT_BYTES: usize = 64 << 10;
const MOST_PROMPTS: usize = 30;
const MOST_WORDS: usize = 3;
const MOST_FAILURES: usize = 5;
const MOST_TODOS: usize = 100;
pub const MOST_FILES: usize = 200;
const MOST_PENDING: usize = 16;
const TITLE_CHARS: usize = 80;

/// A conversation's extract for one task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub id: Uuid,
    /// `None` until the conversation has work in hand.
    pub task: Option<TaskId>,
    pub began_at: Time,
    pub at: Time,
    /// How many of the task's `Uncaptured` events it has been cleaned for.
    pub erasures: i64,
    pub extract: Extract,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extract {
    /// From the first prompt since the conversation last had other work in hand.
    pub title: String,
    /// The conversation's first prompt.
    pub request: String,
    /// The conversation had other work in hand before, and brought its texts from there.
    pub follows_other_work: bool,
    /// The latest prompts after the first, oldest first.
    pub prompts: Vec<String>,
    pub prompts_dropped: usize,
    /// The last plan that the user approved.
    pub plan: String,
    pub todos: Vec<Todo>,
    /// The last things that the agent said, oldest first.
    pub words: Vec<String>,
    /// A prompt has come since the last of `words`.
    pub is_unanswered: bool,
    /// The commands that failed and have not passed since, oldest first.
    pub failures: Vec<Failure>,
    /// The command that has been started and has not returned.
    pub running: String,
    /// The files that its tools named, oldest first.
    pub files: Vec<String>,
    /// The files that were dirty before it changed anything.
    pub found_dirty: Vec<String>,
    /// The failure of the model's service that ended its last turn.
    pub stopped_by: String,
    /// The calls that wait for their results, by id.
    pending: Vec<(String, Call)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "FailedRun")]
pub struct Failure {
    pub command: String,
    pub exit_code: Option<i64>,
    /// The end of what it printed.
    pub output: String,
    /// How many commands the agent has run since.
    pub commands_since: usize,
}

/// Drops the oldest items until at most `most` are left, and says how many went.
fn keep_last<T>(items: &mut Vec<T>, most: usize) -> usize {
    items.drain(..items.len().saturating_sub(most)).count()
}

impl Capture {
    /// Names this form of it, among what a remote holds.
    pub fn version(&self) -> String {
        self.version_after(self.erasures)
    }

    /// This form's name, and those of the forms that it was made from by erasing alone.
    pub fn versions_with_its_texts(&self) -> impl Iterator<Item = String> {
        (0..=self.erasures).map(|erasures| self.version_after(erasures))
    }

    fn version_after(&self, erasures: i64) -> String {
        format!("capture {} {erasures} {}", self.id, self.at.0)
    }
}

impl Extract {
    /// The texts in `observation` must be redacted and bounded already.
    pub fn take(&mut self, observation: Observation) {
        match observation {
            Observation::Prompt(text) => self.hear(text),
            Observation::Said(text) => self.say(text),
            Observation::Called { id, call } => self.call(id, call),
            Observation::Returned { id, outcome } => self.settle(&id, outcome),
            Observation::Failed(cause) => self.stopped_by = cause,
            Observation::Answered(_) | Observation::Allowance(_) | Observation::Compacted => {}
        }
    }

    /// The conversation has gone on.
    fn go_on(&mut self) {
        self.running.clear();
        self.stopped_by.clear();
    }

    fn hear(&mut self, text: String) {
        self.go_on();
        self.is_unanswered = true;
        if self.title.is_empty() {
            self.title = title_of(&text);
        }
        if self.request.is_empty() {
            self.request = text;
            return;
        }
        // A prompt that is sent again counts as the latest, and is kept once.
        self.prompts.retain(|earlier| *earlier != text);
        if text != self.request {
            self.prompts.push(text);
        }
        self.prompts_dropped += keep_last(&mut self.prompts, MOST_PROMPTS);
        while self.prompts.iter().map(String::len).sum::<usize>() > MOST_PROMPT_BYTES {
            self.prompts.remove(0);
            self.prompts_dropped += 1;
        }
    }

    fn say(&mut self, text: String) {
        self.go_on();
        self.is_unanswered = false;
        self.words.retain(|earlier| *earlier != text);
        self.words.push(text);
        keep_last(&mut self.words, MOST_WORDS);
    }

    fn call(&mut self, id: String, call: Call) {
        self.go_on();
        match &call {
            Call::Command(command) if is_td_itself(command) => return,
            Call::Command(command) => self.running = command.clone(),
            // A list says what the agent means to do, whether or not its harness got to store it.
            Call::SetTodos(todos) => {
                self.todos = todos.iter().take(MOST_TODOS).cloned().collect();
                return;
            }
            Call::Edit(_) | Call::PatchTodos(_) | Call::AddTodo(_) | Call::Plan(_) => {}
        }
        self.pending.retain(|(waiting, _)| *waiting != id);
        self.pending.push((id, call));
        keep_last(&mut self.pending, MOST_PENDING);
    }

    fn settle(&mut self, id: &str, outcome: Outcome) {
        let Some(place) = self.pending.iter().position(|(waiting, _)| waiting == id) else {
            return;
        };
        match (self.pending.remove(place).1, outcome) {
            (Call::Command(command), outcome) => self.ran(command, outcome),
            (Call::Edit(paths), Outcome::Succeeded { .. }) => self.add_files(paths),
            (Call::PatchTodos(patches), Outcome::Succeeded { .. }) => {
                for patch in patches {
                    self.patch_todo(patch);
                }
            }
            (Call::AddTodo(text), Outcome::Succeeded { text: id }) => self.patch_todo(TodoPatch {
                id,
                text,
                status: None,
            }),
            (Call::Plan(proposed), Outcome::Succeeded { text }) => {
                self.plan = if text.is_empty() { proposed } else { text }
            }
            _ => {}
        }
    }

    fn ran(&mut self, command: String, outcome: Outcome) {
        if self.running == command {
            self.running.clear();
        }
        if outcome == Outcome::Unfinished {
            return;
        }
        self.failures
            .retain(|failure| essence(&failure.command) != essence(&command));
        for failure in &mut self.failures {
            failure.commands_since += 1;
        }
        if let Outcome::Failed { exit_code, output } = outcome
            && !is_only_an_answer(&command, &output)
        {
            self.failures.push(Failure {
                command,
                exit_code,
                output,
                commands_since: 0,
            });
            keep_last(&mut self.failures, MOST_FAILURES);
        }
    }

    pub fn add_files(&mut self, paths: Vec<String>) {
        self.files.retain(|earlier| !paths.contains(earlier));
        self.files.extend(paths);
        keep_last(&mut self.files, MOST_FILES);
    }

    fn patch_todo(&mut self, patch: TodoPatch) {
        let known = self
            .todos
            .iter_mut()
            .find(|todo| !patch.id.is_empty() && todo.id == patch.id);
        match known {
            Some(todo) => {
                todo.status = patch.status.unwrap_or(todo.status);
                if !patch.text.is_empty() {
                    todo.text = patch.text;
                }
            }
            None if patch.text.is_empty() => {}
            None => {
                self.todos.push(Todo {
                    id: patch.id,
                    text: patch.text,
                    status: patch.status.unwrap_or_default(),
                });
                keep_last(&mut self.todos, MOST_TODOS);
            }
        }
    }

    /// What the conversation takes with it to its next piece of work. The user's prompts and plan still bind it.
    pub fn for_other_work(&self) -> Extract {
        let is_open =
            |todo: &Todo| !matches!(todo.status, TodoStatus::Completed | TodoStatus::Cancelled);
        let has_open_todos = self.todos.iter().any(is_open);
        Extract {
            title: String::new(),
            follows_other_work: true,
            todos: if has_open_todos {
                self.todos.clone()
            } else {
                Vec::new()
            },
            words: Vec::new(),
            files: Vec::new(),
            found_dirty: Vec::new(),
            ..self.clone()
        }
    }

    /// The failures that an earlier conversation left stay until this one sees them pass.
    pub fn inherit_failures(&mut self, earlier: &Extract) {
        let is_known = |old: &&Failure| {
            self.failures
                .iter()
                .any(|own| essence(&own.command) == essence(&old.command))
        };
        let inherited: Vec<_> = earlier
            .failures
            .iter()
            .filter(|old| !is_known(old))
            .cloned()
            .collect();
        self.failures.splice(..0, inherited);
        keep_last(&mut self.failures, MOST_FAILURES);
    }

    /// What its work is called while that is no task.
    pub fn shown_title(&self) -> String {
        if self.title.is_empty() {
            title_of(self.prompts.last().unwrap_or(&self.request))
        } else {
            self.title.clone()
        }
    }

    /// Those of the dirty `paths` that are not someone else's earlier edits.
    pub fn own_among(&self, mut paths: Vec<String>) -> Vec<String> {
        paths.retain(|path| self.files.contains(path) || !self.found_dirty.contains(path));
        paths
    }

    /// Every text that came from the conversation.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = vec![
            &mut self.title,
            &mut self.request,
            &mut self.plan,
            &mut self.running,
            &mut self.stopped_by,
        ];
        texts.extend(
            self.prompts
                .iter_mut()
                .chain(&mut self.words)
                .chain(&mut self.files),
        );
        texts.extend(self.todos.iter_mut().map(|todo| &mut todo.text));
        texts.extend(
            self.failures
                .iter_mut()
                .flat_map(|failure| [&mut failure.command, &mut failure.output]),
        );
        texts.extend(
            self.pending
                .iter_mut()
                .flat_map(|(_, call)| call.texts_mut()),
        );
        texts
    }
}

/// The prompt's first words, without Markdown's marks or a line that only introduces the next.
fn title_of(prompt: &str) -> String {
    const ENOUGH_BYTES: usize = 20;
    let mut lines: Vec<_> = prompt
        .lines()
        .map(|line| {
            line.trim()
                .trim_start_matches(['#', '>', '-', '*', '`', ' '])
        })
        .filter(|line| !line.is_empty())
        .take(4)
        .collect();
    if let [lead_in, _, ..] = lines[..]
        && lead_in.ends_with(':')
        && lead_in.len() < 40
    {
        lines.remove(0);
    }
    let mut title = String::new();
    for line in lines {
        if title.len() >= ENOUGH_BYTES {
            break;
        }
        title = format!("{title} {}", line.replace(char::is_control, " "))
            .trim()
            .into();
    }
    match title.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", title[..end].trim_end()),
        None => title,
    }
}

/// A command without what differs between two runs of it: its spacing, a `cd`, `td run` and a joined stderr.
fn essence(command: &str) -> Vec<&str> {
    let mut words: Vec<_> = command
        .split_whitespace()
        .filter(|word| *word != "2>&1")
        .collect();
    if let ["cd", _, "&&", ..] = words[..] {
        words.drain(..3);
    }
    if let ["td", "run", ..] = words[..]
        && let Some(dashes) = words.iter().position(|word| *word == "--")
    {
        words.drain(..=dashes);
    }
    words
}

/// td's own refusals are not the work's failures.
fn is_td_itself(command: &str) -> bool {
    essence(command).first() == Some(&"td") && !command.contains(['&', ';', '\n'])
}

/// These programs exit with 1, and in silence, to say no.
fn is_only_an_answer(command: &str, output: &str) -> bool {
    const ASKERS: &[&str] = &["grep", "rg", "which", "test", "[", "pgrep", "command"];
    output.trim().is_empty()
        && essence(command)
            .first()
            .is_some_and(|program| ASKERS.contains(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_the_first_words_that_say_something() {
        for (prompt, title) in [
            (
                "Fix the rounding in the total\nIt is off by one cent",
                "Fix the rounding in the total",
            ),
            (
                "Do this:\n\n# Round the total only once\nWhy",
                "Round the total only once",
            ),
            (
                "Urgent\n\nThe total is off\tby a cent\nMore",
                "Urgent The total is off by a cent",
            ),
            ("Look:", "Look:"),
            ("", ""),
        ] {
            assert_eq!(title_of(prompt), title);
        }
        assert_eq!(title_of(&"界".repeat(200)), "界".repeat(TITLE_CHARS) + "…");
    }

    #[test]
    fn an_extract_stays_bounded_and_keeps_the_request() {
        let mut extract = Extract::default();
        for turn in 0..1000 {
            let id = turn.to_string();
            extract.take(Observation::Prompt(format!(
                "{turn} {}",
                "x".repeat(turn * 10)
            )));
            extract.take(Observation::Said(id.clone()));
            extract.take(Observation::Called {
                id: format!("never returns {turn}"),
                call: Call::Edit(vec![id.clone()]),
            });
            extract.take(Observation::Called {
                id: id.clone(),
                call: Call::Command(format!("make {turn}")),
            });
            extract.take(Observation::Returned {
                id,
                outcome: Outcome::Failed {
                    exit_code: Some(2),
                    output: "no rule".into(),
                },
            });
        }
        assert!(serde_json::to_string(&extract).unwrap().len() < MOST_PROMPT_BYTES + 4000);
        assert_eq!(extract.request, "0 ");
        assert_eq!(extract.prompts.len() + extract.prompts_dropped, 999);
        assert_eq!(extract.failures.last().unwrap().command, "make 999");
    }
}
