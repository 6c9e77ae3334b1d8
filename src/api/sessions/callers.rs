//! Finding out who is behind a server's call.

use anyhow::Result;

use crate::api::{Call, Operation};
use crate::model::session::Caller;
use crate::work::sessions::succession;

/// Claude Code gives a server its conversation's id once, and may then begin another conversation.
/// This finds the one that wrote last from the same process, if the caller is such a server.
pub struct LatestConversation;

impl Operation for LatestConversation {
    type Response = Option<Caller>;

    fn run(self, call: &Call) -> Result<Option<Caller>> {
        succession::latest_conversation(call.app)
    }
}
