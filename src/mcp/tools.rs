//! The tools, and which members of its request each one takes. Every word here costs agents tokens.

use anyhow::Result;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::Schema;

use super::answers::{Answer, Answerable};
use super::arguments::{self, Arguments};
use crate::api::handoff::context::Show;
use crate::api::handoff::handoffs::HandOff;
use crate::api::handoff::log::{Log, Resolve};
use crate::api::handoff::resume::Resume;
use crate::api::handoff::steps::EditPlan;
use crate::api::handoff::usage::Usage;
use crate::api::memory::recall::Recall;
use crate::api::tasks::apply::Apply;
use crate::api::tasks::edit::{Create, Update};
use crate::api::tasks::filter::Matching;
use crate::api::tasks::lists::List;
use crate::api::tasks::search::Search;
use crate::api::workflow::claims::Start;
use crate::api::workflow::review::{Approve, Reject, Submit};
use crate::api::workflow::status::Close;
use crate::api::{self, Client, Form};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    read_only: bool,
    pub form: Form,
    /// A name that ends in `!` must be given.
    arguments: &'static [&'static str],
    request: fn() -> Schema,
    run: fn(&Client, JsonObject) -> Result<Answer>,
}

const fn writes<R: Answerable>(
    name: &'static str,
    about: &'static str,
    arguments: &'static [&'static str],
) -> Tool {
    Tool {
        name,
        about,
        read_only: false,
        form: R::FORM,
        arguments,
        request: arguments::schema_of::<R>,
        run: |client, given| api::decode::<R>(given)?.answer(client),
    }
}

const fn reads<R: Answerable>(
    name: &'static str,
    about: &'static str,
    arguments: &'static [&'static str],
) -> Tool {
    Tool {
        read_only: true,
        ..writes::<R>(name, about, arguments)
    }
}

pub const TOOLS: &[Tool] = &[
    reads::<Usage>(
        "usage",
        "Your task, what awaits review and what is ready. Call it first.",
        &[],
    ),
    writes::<Resume>(
        "resume",
        "Claim unfinished work, and get its code and context.",
        &["id", "force", "budget", "no_restore"],
    ),
    reads::<Show>(
        "context",
        "A task's state, next step, decisions and dead ends.",
        &["id", "budget"],
    ),
    reads::<Search>("search", "Find tasks by exact words.", &["text!", "limit"]),
    reads::<Recall>(
        "recall",
        "Ask past decisions, dead ends and work in plain words.",
        &["text!", "file", "limit"],
    ),
    reads::<List<Matching>>(
        "list",
        "List tasks, most urgent first.",
        &[
            "filter", "status", "type", "labels", "priority", "parent", "mine", "all", "limit",
        ],
    ),
    writes::<Create>(
        "create",
        "Create a task.",
        &[
            "title!",
            "description",
            "acceptance",
            "type",
            "priority",
            "parent",
            "depends_on",
            "labels",
        ],
    ),
    writes::<Apply>(
        "apply",
        "Create a tree of tasks. Send it again to update them.",
        &["plan!", "parent", "dry_run"],
    ),
    writes::<Update>(
        "update",
        "Change a task. \"\" clears a text, labels replaces, depends_on adds.",
        &[
            "id!",
            "title",
            "description",
            "acceptance",
            "append",
            "type",
            "priority",
            "status",
            "parent",
            "depends_on",
            "labels",
            "comment",
        ],
    ),
    writes::<Start>("start", "Claim a task.", &["id!", "force"]),
    writes::<Log>(
        "log",
        "Record progress, a decision with its reason, a dead end (tried) or a lesson.",
        &["text!", "type", "id", "files"],
    ),
    writes::<EditPlan>(
        "plan",
        "Keep a task's steps: add them last, push them first, or settle them.",
        &["action!", "steps", "reason", "id"],
    ),
    writes::<Resolve>(
        "resolve",
        "Settle a blocker, question or lesson.",
        &["entry!", "text"],
    ),
    writes::<HandOff>(
        "handoff",
        "Say where the work stands, save it and free the task. Call it before you stop.",
        &[
            "id",
            "done",
            "remaining",
            "decisions",
            "uncertain",
            "blockers",
            "note",
        ],
    ),
    writes::<Submit>(
        "review",
        "Submit finished work for review.",
        &["id", "reason"],
    ),
    writes::<Approve>(
        "approve",
        "Approve and close another agent's task.",
        &["id!", "reason"],
    ),
    writes::<Reject>("reject", "Send a task in review back.", &["id!", "reason"]),
    writes::<Close>(
        "close",
        "Close a task that needs no review.",
        &["id", "reason", "wont_do"],
    ),
];

impl Tool {
    fn takes(&self) -> Arguments {
        Arguments::of(self.name, &(self.request)(), self.arguments)
    }

    pub fn described(&self) -> rmcp::model::Tool {
        let tool = rmcp::model::Tool::new(self.name, self.about, self.takes().schema());
        let hints = ToolAnnotations::new();
        // A write only adds to the project's own log. Unless told so, `codex exec` cancels the call.
        tool.with_annotations(if self.read_only {
            hints.read_only(true)
        } else {
            hints.destructive(false).open_world(false)
        })
    }

    pub fn call(&self, client: &Client, given: JsonObject) -> Result<Answer> {
        (self.run)(client, self.takes().check(given)?)
    }
}
