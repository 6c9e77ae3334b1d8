//! Carrying out a request, through the use cases that the command line calls.

use anyhow::Result;

use super::load;
use super::state::{Message, Pane, Prompt, Purpose, Request, State, Target, Verb, View};
use crate::engine::App;
use crate::model::error::Refusal;
use crate::model::review::Attestation;
use crate::work::handoff::log;
use crate::work::specs::render;
use crate::work::tasks::edit::Edit;
use crate::work::tasks::entries;
use crate::work::workflow::verdicts;

/// A refusal leaves the prompt open, so that what was typed is not lost.
pub fn perform(app: Result<App>, state: &mut State, request: Request) {
    let outcome = app.and_then(|app| {
        match request {
            Request::Submit(Prompt { purpose: Purpose::Filter, text }) => {
                filter(&app, state, &text)?;
                (state.prompt, state.focus) = (None, Pane::Board);
                return Ok(());
            }
            Request::Submit(Prompt { purpose: Purpose::Act(verb, target), text }) => {
                state.message = Some(Message::Done(write(&app, verb, &target, &text)?));
                state.prompt = None;
            }
            Request::Reload | Request::Quit => {}
        }
        load::refresh(&app, state)
    });
    if let Err(error) = outcome {
        state.message = Some(Message::Refused(explain(&error)));
    }
}

pub fn explain(error: &anyhow::Error) -> String {
    match error.downcast_ref::<Refusal>() {
        Some(refusal) => format!("{}\n{}", refusal.message, refusal.hint),
        None => format!("{error:#}"),
    }
}

pub fn filter(app: &App, state: &mut State, text: &str) -> Result<()> {
    app.read(|r| crate::query::parse(text, r))?;
    state.look_at(View { filter: text.trim().into(), ..state.view.clone() });
    Ok(())
}

fn write(app: &App, verb: Verb, target: &Target, text: &str) -> Result<String> {
    let reason = Some(text).filter(|text| !text.trim().is_empty());
    let done = app.write(|w| {
        let task = w.task(&target.task.to_string())?;
        let id = &task.name;
        Ok(match verb {
            Verb::Approve => {
                let says = Attestation { reason: reason.map(String::from), ..Attestation::default() };
                verdicts::approve(w, &task, &says).map(|_| format!("Approved {id}"))?
            }
            Verb::Reject => verdicts::reject(w, &task, reason).map(|()| format!("Rejected {id}"))?,
            Verb::Answer => {
                let entry = log::settle(w, target.entry.as_ref().map_or("", |(id, _)| id), text)?;
                format!("Resolved {} on {id}", entry.alias)
            }
            Verb::Comment => entries::comment(w, &task, text).map(|_| format!("Commented on {id}"))?,
            Verb::Priority => {
                let edit = Edit { priority: Some(text.parse()?), ..Edit::default() };
                format!("{id} is now {}", crate::api::tasks::update(w, &task, &edit)?.priority())
            }
        })
    })?;
    render::keep_live(app);
    Ok(app.take_notices().iter().fold(done, |all, notice| all + "\n" + notice))
}
