//! The context page within a number of tokens: what matters most is kept, and the rest is counted.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::facts::{self, Fact, List, fact};
use super::page::{self, Options};
use super::rows::mention;
use super::text::{clip, line, say};
use super::{captured, memory};
use crate::api::handoff::context::{Context, NoteCutPage, Page};
use crate::model::entry::{Entry, EntryBody};
use crate::model::error::invalid;
use crate::model::handoff_text::what_remains;
use crate::model::observation::TodoStatus;
use crate::model::steps::is_pending;
use crate::model::task::Task;
use crate::model::time::Now;
use crate::model::tokens::estimate;

const LONG_NOTE_BYTES: usize = 300;
/// Of those in a long note that say what remains.
const MOST_SENTENCES: usize = 8;

/// The lengths in bytes that texts are cut to, until everything but old progress fits.
const WIDTHS: [usize; 6] = [4000, 1200, 600, 320, 200, 120];

/// A task's page within a budget. In JSON it comes after some other `Keys`.
#[derive(Serialize, JsonSchema)]
pub struct Fitted<Keys> {
    #[serde(flatten)]
    keys: Keys,
    id: String,
    #[serde(flatten)]
    pub page: Budgeted,
}

#[derive(Serialize, JsonSchema)]
pub struct Budgeted {
    pub text: String,
    /// Such as `1990 log entries`.
    pub left_out: Vec<String>,
}

/// A list, and which end of it is kept when it does not fit.
struct Part {
    list: List,
    newest_first: bool,
    /// Whether texts are cut shorter to make room for all of it.
    vital: bool,
    /// Its texts get more room than one entry does.
    is_wide: bool,
}

impl Part {
    fn first_of(list: List) -> Part {
        Part {
            list,
            newest_first: false,
            vital: false,
            is_wide: false,
        }
    }

    fn newest_of(list: List) -> Part {
        Part {
            list,
            newest_first: true,
            vital: false,
            is_wide: false,
        }
    }

    fn wide(self) -> Part {
        Part {
            is_wide: true,
            ..self
        }
    }

    fn vital(self) -> Part {
        Part {
            vital: true,
            ..self
        }
    }
}

/// In the order of importance, which is also that of the page.
fn parts(context: &Context) -> Vec<Part> {
    let Context { task, story, .. } = context;
    let text = |title, noun, field| List {
        title,
        noun,
        facts: Vec::from_iter(task.text_if_set(field).map(|text| fact("", text, ""))),
    };
    let mut plan = facts::plan(context, is_pending);
    let mut remaining = facts::remaining(context);
    // A long plan must not push out the blockers and decisions, so only its beginning comes before them.
    let later = |list: &mut List, title| List {
        title,
        noun: list.noun,
        facts: list.facts.split_off(list.facts.len().min(3)),
    };
    let later_steps = later(&mut plan, "PLAN, CONTINUED");
    let later_items = later(&mut remaining, "ALSO REMAINING");
    let seen = &context.captured.clone().unwrap_or_default();
    let (earlier_prompts, prompts) =
        last_apart(captured::prompts(seen), 10, "THE USER HAD ALSO SAID");
    let (earlier_words, last_words) =
        last_apart(captured::last_words(seen), 1, "THE AGENT HAD ALSO SAID");
    let (earlier_commands, commands) =
        last_apart(captured::commands(seen, 300), 3, "EARLIER FAILED COMMANDS");
    let (todos, later_todos) = open_todos_first(captured::todos(seen));
    let handoff = story.written_handoffs().next_back().map(|(entry, _)| entry);
    let note = handoff
        .filter(|handoff| !handoff.text.is_empty())
        .map(|handoff| fact("", &handoff.text, ""));
    let done = story
        .written_handoffs()
        .flat_map(|(_, handoff)| &handoff.done)
        .map(|item| fact("done: ", item, ""));
    let settled = facts::plan(context, |step| !is_pending(step)).facts;
    let logged = |entry: &Entry| {
        let shown = match entry.body {
            EntryBody::Log(_) | EntryBody::Comment => page::label(entry, false)?,
            // These have lists of their own.
            EntryBody::Handoff(_)
            | EntryBody::Item(_)
            | EntryBody::Review(_)
            | EntryBody::Step(_)
            | EntryBody::Evidence(_)
            | EntryBody::Checkpoint(_)
            | EntryBody::Unknown(_) => return None,
        };
        Some(fact(
            shown,
            &format!("{}{}", entry.text, page::resolution(entry)),
            "",
        ))
    };
    let within = context
        .ancestors
        .iter()
        .map(|above| fact("", &mention(above), ""));
    let documents = context
        .placement
        .documents
        .iter()
        .map(|path| fact("", path, ""));
    let list = |title, noun, facts| List { title, noun, facts };
    vec![
        Part::first_of(text(
            "ACCEPTANCE CRITERIA",
            "acceptance text",
            Task::ACCEPTANCE,
        ))
        .vital()
        .wide(),
        Part::first_of(text("DESCRIPTION", "description", Task::DESCRIPTION))
            .vital()
            .wide(),
        Part::first_of(captured::request(seen)).vital().wide(),
        Part::newest_of(prompts).vital(),
        Part::first_of(plan).vital(),
        Part::first_of(remaining).vital(),
        Part::newest_of(still_to_do(handoff)).vital(),
        Part::first_of(list("LAST HANDOFF", "handoff note", Vec::from_iter(note))).vital(),
        Part::newest_of(facts::blockers(context)).vital(),
        Part::newest_of(facts::decisions(context)).vital(),
        Part::newest_of(facts::dead_ends(context)).vital(),
        Part::newest_of(facts::questions(context)).vital(),
        Part::first_of(text("SERVES", "requirement text", Task::SERVES))
            .vital()
            .wide(),
        Part::first_of(captured::plan(seen)).vital().wide(),
        Part::first_of(todos).vital(),
        Part::newest_of(last_words).vital().wide(),
        Part::newest_of(commands).vital(),
        Part::first_of(captured::files(seen)).vital().wide(),
        Part::first_of(memory::lessons(context)),
        Part::newest_of(facts::proof(context)),
        Part::first_of(memory::memories(context)),
        Part::newest_of(facts::ephemeral(context)),
        Part::newest_of(earlier_prompts),
        Part::first_of(later_todos),
        Part::newest_of(earlier_commands),
        Part::newest_of(earlier_words),
        Part::first_of(later_steps),
        Part::first_of(later_items),
        Part::first_of(facts::inherited(context)),
        Part::first_of(list("PART OF", "ancestor", within.collect())),
        Part::newest_of(list(
            "SO FAR",
            "finished item",
            done.chain(settled).collect(),
        )),
        Part::first_of(list(
            "DOCUMENTS (generated; do not edit)",
            "document",
            documents.collect(),
        )),
        Part::newest_of(list(
            "RECENT LOG",
            "log line",
            story.0.iter().filter_map(logged).collect(),
        )),
    ]
}

/// A list's earlier items under another title, and its last `count`.
fn last_apart(mut list: List, count: usize, title: &'static str) -> (List, List) {
    let earlier = list
        .facts
        .drain(..list.facts.len().saturating_sub(count))
        .collect();
    (
        List {
            title,
            noun: list.noun,
            facts: earlier,
        },
        list,
    )
}

/// A short list stays whole. Of a long one, only the first that are not completed are vital.
fn open_todos_first(mut list: List) -> (List, List) {
    const MOST: usize = 12;
    let mut rest = Vec::new();
    if list.facts.len() > MOST {
        rest.extend(list.facts.extract_if(.., |todo| {
            todo.label.contains(TodoStatus::Completed.as_str())
        }));
        rest.splice(..0, list.facts.split_off(list.facts.len().min(MOST)));
    }
    let rest = List {
        title: "THE AGENT'S OTHER TODOS",
        noun: list.noun,
        facts: rest,
    };
    (list, rest)
}

/// As `page`. In JSON the keys and escapes count too, so the page shrinks until the whole value fits.
pub fn fit<Keys: Serialize>(
    facts: &Page,
    lead: &str,
    keys: Keys,
    budget: usize,
    as_json: bool,
) -> Result<Fitted<Keys>> {
    let Page { context, now } = facts;
    let mut fitted = Fitted {
        keys,
        id: context.task.name.clone(),
        page: page(context, now, lead, budget)?,
    };
    let mut room = budget;
    while as_json
        && let excess @ 1.. =
            estimate(&(serde_json::to_string(&fitted)? + "\n")).saturating_sub(budget)
    {
        room = room.saturating_sub(excess.min(room / 8).max(1));
        fitted.page = page(context, now, lead, room)?;
    }
    Ok(fitted)
}

impl<Keys> Fitted<Keys> {
    /// What to tell the API, if anything was left out.
    pub fn cut(&self, facts: &Page, budget: usize) -> Option<NoteCutPage> {
        (!self.page.left_out.is_empty()).then_some(NoteCutPage {
            task: facts.context.task.id,
            budget,
        })
    }
}

/// `lead` is text that comes first and counts against the budget.
pub fn page(context: &Context, now: &Now, lead: &str, budget: usize) -> Result<Budgeted> {
    let fits = |text: &str| text.len() <= budget.saturating_mul(4) && estimate(text) <= budget;
    let whole = format!("{lead}{}", page::page(context, now, &Options::default()));
    if fits(&whole) {
        return Ok(Budgeted {
            text: whole,
            left_out: Vec::new(),
        });
    }
    let parts = parts(context);
    let mut best = None;
    for width in WIDTHS {
        // The last line's length is known only at the end, so room for it is found by trial.
        let attempts = (0..budget)
            .step_by(8)
            .take(64)
            .map(|reserve| fill(context, now, lead, &parts, width, budget - reserve));
        best = attempts.into_iter().find(|(page, _)| fits(&page.text));
        if best
            .as_ref()
            .is_some_and(|(_, has_all_vital)| *has_all_vital)
        {
            break;
        }
    }
    let name = &context.task.name;
    let title = format!(
        "{lead}{name} {}\nLeft out: the rest; see `td context {name}`\n",
        clip(context.task.shown_title(), 80)
    );
    if best.is_none() && fits(&title) {
        return Ok(Budgeted {
            text: title,
            left_out: vec!["all but the title".into()],
        });
    }
    let least = Budgeted {
        text: format!("{lead}Left out: all; see `td context {name}`\n"),
        left_out: vec!["everything".into()],
    };
    best.map(|(page, _)| page)
        .or(fits(&least.text).then_some(least))
        .ok_or_else(|| {
            invalid(
                format!("a budget of {budget} is too small to say anything"),
                "give 300 tokens or more",
            )
        })
}

/// The page, and whether it holds every vital item.
fn fill(
    context: &Context,
    now: &Now,
    lead: &str,
    parts: &[Part],
    width: usize,
    room: usize,
) -> (Budgeted, bool) {
    let head = page::standing(context, now);
    let mut out: String = lead.to_owned()
        + &head
            .lines()
            .map(|text| clip(text, width) + "\n")
            .collect::<String>();
    let mut used = estimate(&out);
    let mut left_out = Vec::<(&str, usize)>::new();
    let mut has_all_vital = true;
    let mut cut = 0;
    for Part {
        list,
        newest_first,
        vital,
        is_wide,
    } in parts
    {
        let width = if *is_wide {
            width * 3
        } else if *vital {
            width
        } else {
            width.min(320)
        };
        let title = format!("{}:\n", list.title);
        let mut lines = Vec::new();
        let ordered: Box<dyn Iterator<Item = &Fact>> = if *newest_first {
            Box::new(list.facts.iter().rev())
        } else {
            Box::new(list.facts.iter())
        };
        for Fact {
            label,
            text,
            remark,
        } in ordered.take_while(|_| has_all_vital)
        {
            let shown = format!("- {}{}{}\n", line(label), clip(text, width), line(remark));
            let cost = estimate(&shown)
                + if lines.is_empty() {
                    estimate(&title)
                } else {
                    0
                };
            if used + cost > room {
                break;
            }
            used += cost;
            cut += usize::from(text.len() > width);
            lines.push(shown);
        }
        let missing = list.facts.len() - lines.len();
        match left_out.iter_mut().find(|(noun, _)| *noun == list.noun) {
            Some((_, count)) => *count += missing,
            None => left_out.extend((missing > 0).then_some((list.noun, missing))),
        }
        has_all_vital &= missing == 0 || !vital;
        if *newest_first {
            lines.reverse();
        }
        out.extend(lines.first().map(|_| title).into_iter().chain(lines));
    }
    let counted = |(noun, count): (&str, usize)| match noun.split_once(" of ") {
        Some((first, rest)) => format!("{} of {rest}", super::text::counted(count, first)),
        None => super::text::counted(count, noun),
    };
    let mut left_out: Vec<_> = left_out.into_iter().map(counted).collect();
    left_out
        .extend((cut > 0).then(|| format!("the ends of {}", super::text::counted(cut, "text"))));
    left_out.push("the history by session".into());
    say!(
        out,
        "Left out: {}. `td context {}` shows all.",
        left_out.join(", "),
        context.task.name
    );
    (
        Budgeted {
            text: out,
            left_out,
        },
        has_all_vital,
    )
}

/// A note is cut at its end, which is where people say what is left.
fn still_to_do(handoff: Option<&Entry>) -> List {
    let note = handoff
        .map(|handoff| handoff.text.as_str())
        .filter(|note| note.len() > LONG_NOTE_BYTES);
    let sentences = what_remains(note.unwrap_or(""));
    let last = &sentences[sentences.len().saturating_sub(MOST_SENTENCES)..];
    List {
        title: "STILL TO DO, BY THE HANDOFF'S NOTE",
        noun: "sentence",
        facts: last.iter().map(|sentence| fact("", sentence, "")).collect(),
    }
}
