//! Finding out who is behind a server's call or a hook, and whether they are alive.

use anyhow::Result;

use crate::api::{Call, Operation};
use crate::model::session::Caller;
use crate::work::sessions::{succession, windows};

/// The conversation that a server's call belongs to, when the call names none.
pub struct LatestConversation;

impl Operation for LatestConversation {
    type Response = Option<Caller>;

    fn run(self, call: &Call) -> Result<Option<Caller>> {
        succession::latest_conversation(call.app)
    }
}

/// A hook has seen the caller's conversation.
pub struct NoteWindow<'a> {
    pub conversation: &'a str,
    pub is_subagent: bool,
    pub sight: Sight,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// It starts or gets a prompt, perhaps in another process than before.
    Arriving,
    Working,
    Leaving,
}

impl Operation for NoteWindow<'_> {
    type Response = ();
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<()> {
        match self.sight {
            Sight::Leaving => windows::close(call.app, self.conversation),
            Sight::Working if windows::is_known(call.app, self.conversation)? => Ok(()),
            _ => windows::note(call.app, self.conversation, self.is_subagent),
        }
    }
}

/// Records which holders are dead, for commands that cannot see so from their sandbox.
pub struct NoteDeadHolders;

impl Operation for NoteDeadHolders {
    type Response = ();
    const RENDERS_LIVE: bool = false;

    fn run(self, call: &Call) -> Result<()> {
        windows::note_dead_holders(call.app)
    }
}

/// Whether the caller's session is that of another harness, or of `td work`, which started this one.
pub struct IsInnerHarness;

impl Operation for IsInnerHarness {
    type Response = bool;

    fn run(self, call: &Call) -> Result<bool> {
        Ok(call.app.caller().is_supervised() || call.app.read(windows::outer_process)?.is_some())
    }
}
