//! A task's page, and those of its tabs that have no file of their own.

use serde_json::{Value, json};

use super::{Content, brief};
use crate::api::handoff::context::Context;
use crate::api::reports::dossier::{Dossier, Neighbours};
use crate::api::specs::render::Document;
use crate::model::entry::{Entry, EntryKind};
use crate::model::error::Refusal;
use crate::model::ids::SessionId;
use crate::model::task::Task;
use crate::model::values::{Priority, TaskType};
use crate::view::facts::{Fact, List};
use crate::view::report::graph as layout;
use crate::view::{page, text};

pub const DOCUMENTS: &[&str] = &["spec", "proposal", "design", "tasks"];
/// Of the tasks under or after one.
const MOST_LINKS: usize = 100;

/// One tab, under the heading that all share.
pub(super) fn tab(template: &'static str, dossier: &Dossier, variables: Value) -> Content {
    let context = &dossier.page.context;
    let task = &context.task;
    let holder = context.holder.as_ref().map(|holder| {
        json!({ "name": holder.session.called(), "last_seen": holder.last_seen, "is_gone": holder.gone })
    });
    let variables = json!({
        "task": brief(task),
        "holder": holder,
        "labels": task.labels(),
        "is_deleted": task.is_deleted(),
        "is_handed_off": task.is_handed_off(),
        "is_given_up": task.is_given_up(),
        "ancestors": context.ancestors.iter().rev().map(brief).collect::<Value>(),
        "tab": variables,
    });
    Content::new(
        template,
        format!("{} {}", task.name, task.shown_title()),
        variables,
    )
}

pub(super) fn who(context: &Context, session: SessionId) -> &str {
    context
        .sessions
        .get(&session)
        .map_or("", |session| session.called())
}

pub(super) fn said(context: &Context, entry: &Entry) -> Value {
    json!({ "entry": entry.alias, "who": who(context, entry.session), "at": entry.at, "text": entry.text })
}

/// The page that `td resume` gives, with forms where it lists what is open.
pub fn overview(dossier: &Dossier) -> Content {
    let Dossier { page: facts, .. } = dossier;
    let context = &facts.context;
    let Context { task, story, .. } = context;
    let texts = [
        ("Description", Task::DESCRIPTION),
        ("Acceptance criteria", Task::ACCEPTANCE),
        ("Serves", Task::SERVES),
        ("Design", Task::DESIGN),
    ];
    let stopped_by = context.captured.as_ref().map_or("", |it| &it.stopped_by);
    let warnings = [
        ("Rejected", task.text(Task::REJECTION)),
        ("Won't do", task.text(Task::WONT_DO)),
        ("Stopped by an API error", stopped_by),
    ];
    let open = |entry: &Entry| json!({ "is_blocker": entry.is_open_blocker(), "said": said(context, entry) });
    let has_own_form = |list: &List| ["blocker", "question"].contains(&list.noun);
    let lists = page::lists(context).into_iter();
    let lists = lists.filter(|list| !list.facts.is_empty() && !has_own_form(list));
    let links = |title, tasks: &[Task]| {
        let first: Value = tasks.iter().take(MOST_LINKS).map(brief).collect();
        json!({ "title": title, "tasks": first, "total": tasks.len() })
    };
    let variables = json!({
        "warnings": titled(warnings),
        "open": story.open_blockers().chain(story.open_questions()).map(open).collect::<Value>(),
        "next_step": story.next_step().filter(|_| task.is_unfinished()),
        "texts": titled(texts.map(|(title, field)| (title, task.text(field)))),
        "lists": lists.map(list).collect::<Value>(),
        "comments": story.of_kind(EntryKind::Comment).map(|it| said(context, it)).collect::<Value>(),
        "details": details(task),
        "links": [
            links("Waits for", &context.waits_for),
            links("Needed by", &context.dependents),
            links("Under it", &context.children),
        ],
        "as_text": page::page(context, &facts.now, &page::Options::default()),
    });
    tab("overview", dossier, variables)
}

/// Those that are not empty.
fn titled<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    let set = texts.into_iter().filter(|(_, text)| !text.is_empty());
    set.map(|(title, text)| json!({ "title": title, "text": text }))
        .collect()
}

fn list(list: List) -> Value {
    let fact = |it: &Fact| json!({ "label": it.label, "text": it.text, "remark": it.remark });
    json!({ "title": list.title, "is_numbered": list.noun == "step", "facts": list.facts.iter().map(fact).collect::<Value>() })
}

fn details(task: &Task) -> Value {
    let points = task.get(Task::POINTS).map(|points| points.to_string());
    let closed = task.state().closed_at().map(text::minute);
    titled([
        ("Reserved for", task.text(Task::ASSIGNED_TO)),
        ("Points", &points.unwrap_or_default()),
        ("Sprint", task.text(Task::SPRINT)),
        ("Due", task.text(Task::DUE_DATE)),
        ("Deferred until", task.text(Task::DEFER_UNTIL)),
        ("Change", task.change().unwrap_or("")),
        ("Created", &text::minute(task.created_at)),
        ("Updated", &text::minute(task.updated_at)),
        ("Closed", &closed.unwrap_or_default()),
    ])
}

fn form(values: Value) -> Value {
    json!({ "values": values, "types": TaskType::ALL, "priorities": Priority::ALL })
}

pub fn new() -> Content {
    let values = json!({ "type": TaskType::Task, "priority": Priority::P2 });
    Content::new("edit", "New task", json!({ "tab": form(values) }))
}

pub fn edit(dossier: &Dossier) -> Content {
    let Context {
        task, ancestors, ..
    } = &dossier.page.context;
    let values = json!({
        "version": task.version,
        "title": task.title(),
        "type": task.task_type(),
        "priority": task.priority(),
        "description": task.text(Task::DESCRIPTION),
        "acceptance": task.text(Task::ACCEPTANCE),
        "labels": task.labels().join(", "),
        "parent": ancestors.first().map(|parent| &parent.name),
        "assigned_to": task.text(Task::ASSIGNED_TO),
        "due": task.text(Task::DUE_DATE),
    });
    tab("edit", dossier, form(values))
}

pub fn graph(dossier: &Dossier, neighbours: &Neighbours) -> Content {
    let variables = json!({ "graph": layout::draw(&neighbours.diagram, neighbours.diagram.needs.len()), "has_more": neighbours.has_more });
    tab("graph", dossier, variables)
}

/// The task whose document this one is written in: its capability for a spec, and otherwise its change.
pub fn document_root(dossier: &Dossier, doc: &str) -> String {
    let Context {
        task,
        ancestors,
        placement,
        ..
    } = &dossier.page.context;
    let root = placement
        .capability
        .filter(|_| doc == "spec")
        .or(placement.change);
    let above = ancestors.iter().find(|above| Some(above.id) == root);
    above.unwrap_or(task).name.clone()
}

pub fn spec(dossier: &Dossier, doc: &str, document: Result<Document, Refusal>) -> Content {
    let variables = json!({
        "doc": doc,
        "docs": DOCUMENTS,
        "root": document_root(dossier, doc),
        "text": document.as_ref().ok().map(|document| without_marks(&document.text)),
        "refusal": document.as_ref().err(),
    });
    tab("spec", dossier, variables)
}

/// A document's comments are td's own notice and ids, which a Markdown viewer would not show.
fn without_marks(document: &str) -> String {
    let marks = regex_lite::Regex::new(r"<!-- (Generated by td|td[-: ]).*?-->");
    marks
        .expect("it is a valid pattern")
        .replace_all(document, "")
        .into()
}
