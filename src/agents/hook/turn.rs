//! What one call of a hook does, by the moment of the conversation.

use std::time::Duration;

use anyhow::Result;

use super::brief::{brief, page};
use super::marks::{self, Mark};
use super::pace::Pace;
use super::payload::{Moment, Payload};
use crate::agents::Harness;
use crate::api::Client;
use crate::api::handoff::autosave::{
    Autosave, BeforeCompaction, Begin, BeginSubagent, Exit, FinishSubagent, NameFiles,
};
use crate::model::manifest::Name;

/// Gemini announces a compression before nearly every turn, so it is believed only this often.
const GEMINI_COMPRESSION_GAP: Duration = Duration::from_secs(600);

const SUBAGENT_LEAD: &str =
    "You are a subagent working on this td task. `td log ID TEXT` records what you find.\n";

pub struct Turn<'a> {
    client: &'a Client,
    /// The subagent that the event is about.
    pub child: Option<Client>,
    payload: &'a Payload,
    moment: Moment,
    pace: Pace,
    edited: Vec<Name>,
    is_save_due: bool,
    /// Gemini and Cursor cannot give context after a compaction, so it is owed until they next can.
    owed: Mark,
    /// This call gives the context that was owed.
    repays: bool,
}

impl<'a> Turn<'a> {
    /// It opens no store.
    pub fn of(client: &'a Client, payload: &'a Payload, moment: Moment) -> Result<Turn<'a>> {
        let owed = Mark::of(client, "owed");
        let can_repay = matches!(
            (payload.harness, moment),
            (Harness::Gemini, Moment::Prompt) | (Harness::Cursor, Moment::AfterTool)
        );
        let repays = can_repay && owed.take();
        let pace = Pace::of(client)?;
        let edited = if moment == Moment::AfterTool {
            client.execute(NameFiles {
                paths: payload.edited(),
            })?
        } else {
            Vec::new()
        };
        let is_save_due = payload.may_change_files() && pace.allows(&edited);
        Ok(Turn {
            client,
            child: None,
            payload,
            moment,
            pace,
            edited,
            is_save_due,
            owed,
            repays,
        })
    }

    pub fn is_idle(&self) -> bool {
        match self.moment {
            _ if self.repays => false,
            Moment::Prompt => true,
            Moment::AfterTool => !self.is_save_due,
            _ => false,
        }
    }

    /// Returns the context to give the agent, if any.
    pub fn act(&self) -> Result<Option<String>> {
        match self.moment {
            Moment::Start => return self.begin().map(Some),
            Moment::SubagentStart => return self.begin_subagent(),
            Moment::Prompt => {}
            Moment::AfterTool => self.save_if_due()?,
            Moment::TurnEnd => self.save()?,
            Moment::BeforeCompaction => self.before_compaction()?,
            Moment::End => self.client.execute(Exit {})?,
            Moment::SubagentStop => self.finish_subagent()?,
        }
        self.repays.then(|| brief(self.client)).transpose()
    }

    fn begin(&self) -> Result<String> {
        marks::forget_old(self.client);
        self.client.execute(Begin {})?;
        // Gemini drops what a hook says after /clear.
        if self.payload.harness == Harness::Gemini
            && self.payload.text(&["source"]) == Some("clear")
        {
            self.owed.set(Duration::ZERO);
        }
        brief(self.client)
    }

    fn save_if_due(&self) -> Result<()> {
        if self.is_save_due {
            self.save()
        } else {
            Ok(())
        }
    }

    fn save(&self) -> Result<()> {
        let is_spaced = self.pace.is_spaced();
        let mut cost = None;
        for client in std::iter::once(self.client).chain(&self.child) {
            cost = cost.max(client.execute(Autosave {
                edited: &self.edited,
                is_spaced,
            })?);
        }
        self.pace.note_look(cost);
        Ok(())
    }

    fn before_compaction(&self) -> Result<()> {
        let harness = self.payload.harness;
        let trigger = self.payload.text(&["trigger"]).unwrap_or("");
        let is_certain = harness != Harness::Gemini || trigger != "auto";
        let believed = Mark::of(self.client, "compression");
        if !is_certain && believed.is_running(GEMINI_COMPRESSION_GAP) {
            return self.save_if_due();
        }
        let has_handed_off = self.client.execute(BeforeCompaction {
            trigger: is_certain.then(|| trigger.into()),
        })?;
        if has_handed_off && !is_certain {
            believed.set(GEMINI_COMPRESSION_GAP);
        }
        if matches!(harness, Harness::Gemini | Harness::Cursor) {
            self.owed.set(Duration::ZERO);
        }
        Ok(())
    }

    fn role(&self) -> &str {
        self.payload
            .text(&["agent_type", "subagent_type"])
            .unwrap_or("subagent")
    }

    fn begin_subagent(&self) -> Result<Option<String>> {
        let task = self.client.execute(BeginSubagent {
            child: self.child.as_ref(),
            role: self.role(),
        })?;
        // Cursor takes no context from this hook.
        if self.payload.harness == Harness::Cursor {
            return Ok(None);
        }
        task.map(|task| page(self.client, task, SUBAGENT_LEAD))
            .transpose()
    }

    fn finish_subagent(&self) -> Result<()> {
        let Some(child) = &self.child else {
            return Ok(());
        };
        // Claude Code's own helpers, such as the one that summarises for a compaction, have no type.
        if self.payload.harness == Harness::Claude && self.payload.text(&["agent_type"]).is_none() {
            return Ok(());
        }
        let last_message = self.payload.text(&["last_assistant_message", "summary"]);
        self.client.execute(FinishSubagent {
            child,
            role: self.role(),
            last_message,
        })?;
        self.save()
    }
}
