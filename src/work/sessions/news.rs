//! Telling a session, once, what others have done to its tasks.

use anyhow::Result;

use crate::engine::{App, Reader, session};
use crate::model::entry::{Entry, EntryBody, EntryState, Transition};
use crate::model::error::some_of;
use crate::model::event::{Appended, Event, EventBody, Marked, Set};
use crate::model::fields::Slot;
use crate::model::ids::{SessionId, TaskId};
use crate::model::session::Session;
use crate::model::task::Task;
use crate::model::values::LogType;
use crate::store::{Overlap, Unheard};

/// Something that has happened on a task.
pub struct News {
    pub task: String,
    /// A sentence of td's own, which `quoted` completes.
    pub what: String,
    /// Someone's text, which may be long.
    pub quoted: String,
}

/// What the caller has not been told yet. They are not told again, unless the store is busy or read-only.
pub fn take(app: &App) -> Result<Vec<News>> {
    let Some(store) = app.store()? else {
        return Ok(Vec::new());
    };
    if !store.has_unheard(&app.caller().key)? {
        return Ok(Vec::new());
    }
    let mut taken = None;
    app.write_in_passing(|w| {
        taken = Some(unheard(w)?);
        w.store.forget_unheard(session::own(w)?.id)
    });
    taken.map_or_else(|| app.read(unheard), Ok)
}

fn unheard(r: &Reader) -> Result<Vec<News>> {
    let listener = Listener {
        r,
        lineage: session::lineage(r)?,
    };
    let mut news = Vec::new();
    for item in r.store.unheard(session::own(r)?.id)? {
        news.extend(match item {
            Unheard::Event(event) => listener.of_event(&event)?,
            Unheard::Overlap(task, overlap) => listener.of_overlap(task, &overlap)?,
        });
    }
    Ok(news)
}

struct Listener<'a> {
    r: &'a Reader<'a>,
    lineage: Vec<SessionId>,
}

/// What the author did, and the text that goes with it.
type Deed = (String, String);

impl Listener<'_> {
    /// Nobody else has started it since, on any machine.
    fn still_has(&self, task: &Task) -> bool {
        task.get(Task::IMPLEMENTER)
            .is_none_or(|starter| self.lineage.contains(&starter))
    }

    fn of_event(&self, event: &Event) -> Result<Option<News>> {
        if event.edits(Session::LOST) {
            return self.of_loss(event);
        }
        let r = self.r;
        let task = r.load(TaskId(event.subject))?;
        let parent = r
            .store
            .record(event.session)?
            .and_then(|author| author.get(Session::PARENT));
        let is_own = [Some(event.session), parent]
            .into_iter()
            .flatten()
            .any(|id| self.lineage.contains(&id));
        if is_own || !self.still_has(&task) {
            return Ok(None);
        }
        let standing = |id, part| -> Result<Option<Entry>> {
            let mut entries = r.story(task.id)?.0.into_iter();
            Ok(entries.find(|entry| entry.event == id && entry.part == part))
        };
        let deed = match event.decode() {
            EventBody::Entry(entry) => {
                standing(entry.event, 0)?.and_then(|entry| written(&task, entry))
            }
            EventBody::Marked(mark) => {
                standing(mark.entry, mark.part)?.and_then(|entry| settled(entry, &mark))
            }
            EventBody::Set(set) => self.edited(&task, event, &set),
            EventBody::Appended(added) => Some(extended(added)),
            _ => None,
        };
        Ok(deed.map(|(did, quoted)| News {
            what: format!("{}: {} {did}", task.name, r.who(event.session)),
            task: task.name.clone(),
            quoted,
        }))
    }

    fn of_loss(&self, event: &Event) -> Result<Option<News>> {
        let r = self.r;
        let lost = r.record(SessionId(event.subject))?;
        let slot = event.slot();
        let mut losses = lost.items(Session::LOST);
        let Some((id, loss)) = losses.find(|(id, _)| slot == Some(Session::LOST.item(*id))) else {
            return Ok(None);
        };
        let task = r.load(id)?;
        let is_back = task
            .holder()
            .is_some_and(|holder| self.lineage.contains(&holder));
        if is_back || lost.head(&Session::LOST.item(id)) != Some(event.id) {
            return Ok(None);
        }
        let mut what = format!(
            "{} is no longer yours: it was {} by {}",
            task.name,
            loss.how,
            r.who(loss.by)
        );
        let mut quoted = String::new();
        if task.is_given_up() {
            what += ", and will not be done: ";
            quoted = task.text(Task::WONT_DO).into();
        }
        Ok(Some(News {
            task: task.name.clone(),
            what,
            quoted,
        }))
    }

    /// `None` for an edit that a later one has replaced.
    fn edited(&self, task: &Task, event: &Event, set: &Set) -> Option<Deed> {
        let slot = set.slot();
        if task.head(&slot) != Some(event.id) {
            return None;
        }
        let is_removal = set.value.is_null();
        let either =
            |adding: &str, removing: &str| if is_removal { removing } else { adding }.to_owned();
        let key = slot.key().unwrap_or("");
        Some(if slot.is_in(Task::DELETED_AT) {
            (either("deleted it", "restored it"), String::new())
        } else if slot.is_in(Task::CHECKS) {
            (
                either("added the check: ", "removed the check: "),
                key.into(),
            )
        } else if slot.is_in(Task::DEPENDS) {
            let needed = key
                .parse()
                .map_or(key.into(), |id: uuid::Uuid| self.r.name(id));
            (
                either("made it wait for ", "removed its dependency on "),
                needed,
            )
        } else {
            let field = field_name(&slot);
            let did = either(
                &format!("changed the {field} to: "),
                &format!("removed the {field}"),
            );
            (did, set.value.as_str().unwrap_or("").into())
        })
    }

    fn of_overlap(&self, task: TaskId, overlap: &Overlap) -> Result<Option<News>> {
        let r = self.r;
        let task = r.load(task)?;
        let other = r.load(overlap.other)?;
        if !task.is_unfinished() || !self.still_has(&task) {
            return Ok(None);
        }
        Ok(Some(News {
            what: format!(
                "{}: overlap: {} also changes {} (see `td diff {id}`), for {id} ",
                task.name,
                other.held_by.as_deref().unwrap_or("another session"),
                some_of(&overlap.paths),
                id = other.name,
            ),
            task: task.name.clone(),
            quoted: other.shown_title().into(),
        }))
    }
}

fn field_name(slot: &Slot) -> &str {
    if slot.is_in(Task::ACCEPTANCE) {
        "acceptance criteria"
    } else if slot.is_in(Task::ASSIGNED_TO) {
        "assignee"
    } else if slot.is_in(Task::DEFER_UNTIL) {
        "deferral"
    } else {
        slot.field()
    }
}

fn extended(added: Appended) -> Deed {
    (
        format!("added to the {}: ", field_name(&added.slot())),
        added.text,
    )
}

fn written(task: &Task, entry: Entry) -> Option<Deed> {
    let did = match (&entry.body, entry.transition()) {
        (EntryBody::Comment, _) => "commented: ".into(),
        (EntryBody::Step(_), _) => "added the step: ".into(),
        (_, Some(Transition::Reject)) if task.has(Task::REJECTION) && task.holder().is_none() => {
            let did = format!(
                "rejected it; `td start {}` takes it up again. The reason: ",
                task.name
            );
            return Some((did, task.text(Task::REJECTION).into()));
        }
        (
            _,
            Some(Transition::Reject | Transition::Block | Transition::Unblock | Transition::Reopen),
        ) => "logged: ".into(),
        // A lost claim is told by itself.
        (_, Some(_)) => return None,
        _ if entry.is_automatic() || entry.is(LogType::Security) => return None,
        _ if entry.is(LogType::Progress) => "logged: ".into(),
        _ => format!("logged ({}, {}): ", entry.type_word(), entry.alias),
    };
    Some((did, entry.text))
}

fn settled(entry: Entry, mark: &Marked) -> Option<Deed> {
    const QUOTED_BYTES: usize = 120;
    if mark.state != EntryState::Resolved || entry.state != mark.state {
        return None;
    }
    let verb = match &entry {
        question if question.is_question() => "answered",
        blocker if blocker.is(LogType::Blocker) => "resolved the blocker",
        _ => return None,
    };
    let about = &entry.text[..entry.text.floor_char_boundary(QUOTED_BYTES)];
    let cut = if about.len() < entry.text.len() {
        "…"
    } else {
        ""
    };
    let colon = if entry.resolution.is_empty() {
        ""
    } else {
        ": "
    };
    Some((format!("{verb} \"{about}{cut}\"{colon}"), entry.resolution))
}
