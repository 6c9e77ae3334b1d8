//! What can be seen of an agent's conversation, whichever harness it is in and wherever it is read from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::words;

#[derive(Clone, Debug, PartialEq)]
pub enum Observation {
    /// A person's own words, without the harness's additions.
    Prompt(String),
    /// What the agent said to the person. Its reasoning, a subagent's words and summaries are not that.
    Said(String),
    /// A tool was called. `id` pairs it with its result, and is empty where the two always come together.
    Called {
        id: String,
        call: Call,
    },
    Returned {
        id: String,
        outcome: Outcome,
    },
    /// One answer of the model. It may be reported several times, and the last report counts.
    Answered(Usage),
    /// How many percent of the account's usage allowance are spent, of the limit that is nearest.
    Allowance(u8),
    /// The context was really compacted.
    Compacted,
    /// The turn ended with a failure of the model's service. It has a short cause, such as `rate_limit`.
    Failed(String),
}

/// The calls that matter to a successor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// A shell command, as the agent wrote it.
    Command(String),
    /// It changes these files. The paths are as the tool gave them.
    Edit(Vec<String>),
    /// It replaces the whole todo list.
    SetTodos(Vec<Todo>),
    /// It changes the items that have these ids. An empty text leaves an item's text as it is.
    PatchTodos(Vec<TodoPatch>),
    /// It adds an item, whose id comes with the result.
    AddTodo(String),
    /// It asks the person to approve this plan. The result may have the text instead.
    Plan(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// `text` is the id of a new todo item, or an approved plan. For any other call it is empty.
    Succeeded { text: String },
    /// `output` is what a command printed, without the harness's framing.
    Failed {
        exit_code: Option<i64>,
        output: String,
    },
    /// It was refused or interrupted, or goes on in the background. That says nothing of the command.
    Unfinished,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Todo {
    /// Empty in the lists that have no ids.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub text: String,
    pub status: TodoStatus,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TodoPatch {
    pub id: String,
    pub text: String,
    pub status: Option<TodoStatus>,
}

words!(#[derive(Default)] TodoStatus, "todo status", {
    #[default]
    Pending => "pending" | "open",
    InProgress => "in_progress" | "inprogress",
    Blocked => "blocked",
    Completed => "completed" | "closed" | "done",
    Cancelled => "cancelled" | "deleted",
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Tells this answer from the others.
    pub id: String,
    /// Every token that was sent, cached or not, and so how full the context is.
    pub input: u64,
    pub output: u64,
    /// How many tokens the context holds, if that is known.
    pub window: Option<u64>,
}
