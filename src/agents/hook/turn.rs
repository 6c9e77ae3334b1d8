//! What one call of a hook does, by the moment of the conversation.

use std::time::Duration;

use anyhow::Result;

use super::brief::{brief, news_from_others, page};
use super::lessons;
use super::marks::{self, Mark};
use super::pace::Pace;
use super::payload::{Moment, Payload};
use crate::agents::Harness;
use crate::api::Client;
use crate::api::handoff::autosave::{
    Autosave, BeforeCompaction, BeginSubagent, Exit, Fail, FinishSubagent, GoOn, NameFiles, Sign,
};
use crate::api::handoff::capture::{Follow, Glimpse, News, Phase, Tidy};
use crate::model::manifest::Name;
use crate::view::captured;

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
    /// `None` when the conversation is not followed.
    news: Option<News>,
}

impl<'a> Turn<'a> {
    pub fn of(client: &'a Client, payload: &'a Payload, moment: Moment) -> Result<Turn<'a>> {
        let owed = Mark::of(client, "owed");
        let can_repay = matches!(
            (payload.harness, moment),
            (Harness::Gemini, Moment::Prompt | Moment::AfterTool)
                | (Harness::Cursor, Moment::AfterTool)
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
            news: None,
        })
    }

    /// Returns the context to give the agent, if any.
    pub fn act(&mut self) -> Result<Option<String>> {
        // The files are worth saving even if the conversation cannot be followed.
        if let Err(error) = self.follow() {
            self.client.record_failure(&error);
        }
        let stopped_by = self.news.as_ref().and_then(|news| news.stopped_by.clone());
        match self.moment {
            Moment::Start => return self.begin().map(Some),
            Moment::SubagentStart => return self.begin_subagent(),
            Moment::Prompt | Moment::Message => {}
            Moment::AfterTool => self.save_if_due()?,
            Moment::TurnEnd => match stopped_by {
                Some(cause) => self.client.execute(Fail { cause })?,
                None => self.save()?,
            },
            // The parent is told of its subagent's failure, and goes on.
            Moment::Failure if self.child.is_some() => self.save()?,
            Moment::Failure => {
                let named = || {
                    self.payload
                        .text(&["error"])
                        .unwrap_or("unknown")
                        .chars()
                        .take(100)
                        .collect()
                };
                self.client.execute(Fail {
                    cause: stopped_by.unwrap_or_else(named),
                })?;
            }
            Moment::BeforeCompaction => self.before_compaction()?,
            Moment::End => {
                self.client.execute(Exit { stopped_by })?;
                self.tidy()?;
            }
            Moment::SubagentStop => self.finish_subagent()?,
        }
        self.message()
    }

    /// Takes back the claims of a conversation that goes on, and captures what is new in it.
    fn follow(&mut self) -> Result<()> {
        let (sign, phase) = match self.moment {
            Moment::Start => (Some(Sign::Start), Phase::Beginning),
            Moment::Prompt if self.child.is_none() => (Some(Sign::Prompt), Phase::Beginning),
            Moment::AfterTool if !self.edited.is_empty() => {
                (Some(Sign::Tool), Phase::Edited(&self.edited))
            }
            Moment::AfterTool if self.is_save_due => (Some(Sign::Tool), Phase::Acted),
            Moment::TurnEnd | Moment::Failure => (None, Phase::Acted),
            _ => (None, Phase::Unchanged),
        };
        if let Some(sign) = sign {
            self.client.execute(GoOn(sign))?;
        }
        let Some(conversation) = self.payload.conversation() else {
            return Ok(());
        };
        let glimpse = Glimpse {
            harness: self.payload.harness,
            conversation,
            payload: self.payload.value(),
            transcript: self.payload.transcript(),
            phase,
            ends_turn: self.moment == Moment::TurnEnd,
        };
        self.news = self.client.execute(Follow {
            glimpse,
            can_ask: self.can_tell(),
        })?;
        let has_compacted = self.news.as_ref().is_some_and(|news| news.has_compacted);
        if has_compacted && self.payload.harness == Harness::Gemini {
            if self.can_tell() {
                self.repays = true;
            } else {
                self.owed.set(Duration::ZERO);
            }
        }
        Ok(())
    }

    /// Whether what this hook says reaches the main agent, in the middle of its conversation.
    fn can_tell(&self) -> bool {
        let takes_context = match self.moment {
            Moment::AfterTool => true,
            Moment::Prompt => self.payload.harness != Harness::Cursor,
            _ => false,
        };
        takes_context && self.child.is_none()
    }

    fn message(&self) -> Result<Option<String>> {
        let mut parts = Vec::from_iter(self.repays.then(|| brief(self.client)).transpose()?);
        if self.moment == Moment::Prompt && self.can_tell() {
            parts.extend(self.client.take_notices());
        }
        if self.can_tell() {
            parts.extend(news_from_others(self.client));
        }
        // After a shell command, only a save shows which files have changed.
        let edited = self.payload.edited();
        if self.moment == Moment::AfterTool && (self.is_save_due || !edited.is_empty()) {
            let editor = self.child.as_ref().unwrap_or(self.client);
            parts.extend(lessons::tell(editor, &edited)?);
        }
        parts.extend(
            self.news
                .as_ref()
                .and_then(|news| news.shortage)
                .map(captured::shortage),
        );
        Ok((!parts.is_empty()).then(|| parts.join("\n")))
    }

    fn tidy(&self) -> Result<()> {
        let has_ended = self.moment == Moment::End;
        let ended = if has_ended {
            self.payload
                .conversation()
                .map(|id| (self.payload.harness, id))
        } else {
            None
        };
        self.client.execute(Tidy { ended })
    }

    fn begin(&self) -> Result<String> {
        marks::forget_old(self.client);
        if let Err(error) = self.tidy() {
            self.client.record_failure(&error);
        }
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
        let mut cost = self.news.as_ref().and_then(|news| news.cost);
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
        // A transcript that is followed shows whether Gemini then really compressed.
        let will_be_seen =
            !is_certain && self.news.is_some() && self.payload.transcript().is_some();
        if matches!(harness, Harness::Gemini | Harness::Cursor) && !will_be_seen {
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
