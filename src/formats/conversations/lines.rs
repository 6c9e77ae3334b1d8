//! Telling whose line of a transcript this is, and whether it can matter.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{See, claude, codex, cursor, gemini};
use crate::model::harness::Harness;
use crate::model::observation::Observation;

/// How the longest lines begin that tell nothing, so that they need not be parsed.
const IGNORED: [&str; 5] = [
    r#""type":"api-request"#,
    r#""type":"progress""#,
    r#""type":"file-history-snapshot""#,
    r#""type":"world_state""#,
    r#""type":"turn_context""#,
];
const HEAD_BYTES: usize = 400;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shape<'a> {
    r#type: Option<&'a str>,
    session_id: Option<&'a str>,
    role: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    payload: Option<IgnoredAny>,
    project_hash: Option<IgnoredAny>,
    #[serde(rename = "$set", alias = "$patch", alias = "$rewindTo")]
    change: Option<IgnoredAny>,
}

impl Shape<'_> {
    fn harness(&self) -> Option<Harness> {
        let has_message = self.message.is_some();
        Some(match self.r#type {
            Some(_) if self.payload.is_some() => Harness::Codex,
            Some("user" | "assistant") if has_message => Harness::Claude,
            Some("system" | "attachment" | "queue-operation" | "call-started") => Harness::Claude,
            Some("user" | "gemini" | "error" | "info" | "warning") => Harness::Gemini,
            Some("turn_ended") => Harness::Cursor,
            None if self.role.is_some() && has_message => Harness::Cursor,
            None if self.change.is_some() || self.project_hash.is_some() => Harness::Gemini,
            _ => return None,
        })
    }
}

/// Reads a run of lines. What it remembers lasts for that run only.
#[derive(Default)]
pub struct Lines {
    pub harness: Option<Harness>,
    /// The conversation's, if a line has named it.
    pub id: Option<String>,
    claude: claude::Reader,
    codex: codex::Reader,
    gemini: gemini::Reader,
}

impl Lines {
    pub fn read(&mut self, line: &[u8], see: See) {
        if !is_ignored(line) {
            // A line that is broken, or of a shape that is not known, tells nothing.
            let _ = self.parse(&String::from_utf8_lossy(line), see);
        }
    }

    fn parse(&mut self, line: &str, see: See) -> serde_json::Result<()> {
        let shape: Shape = serde_json::from_str(line)?;
        let Some(harness) = shape.harness() else {
            return Ok(());
        };
        self.harness = Some(harness);
        if let Some(id) = shape.session_id {
            self.id = Some(id.into());
        }
        match (harness, shape.r#type) {
            (Harness::Claude, _) => self.claude.read(line, see)?,
            // A fork has its parent's header after its own.
            (Harness::Codex, Some("session_meta")) if self.id.is_none() => {
                self.id = Some(codex::Header::of(line)?.id);
            }
            (Harness::Codex, Some("compacted")) => see(Observation::Compacted),
            (Harness::Codex, Some("event_msg" | "response_item")) => self.codex.read(line, see)?,
            (Harness::Gemini, _) => self.gemini.read(line, see)?,
            (Harness::Cursor, _) => cursor::read(line, see)?,
            _ => {}
        }
        Ok(())
    }

    /// Gives what was held back for the next line to decide.
    pub fn flush(&mut self, see: See) {
        self.claude.flush(see);
        self.gemini.flush(see);
    }

    /// Gives the calls that a later line would have given, had the transcript gone on.
    pub fn see_running(&mut self, see: See) {
        self.claude.see_running(see);
        self.gemini.see_running(see);
    }
}

fn is_ignored(line: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&line[..line.len().min(HEAD_BYTES)]);
    // Only the line's own keys count, and they end where an object begins within it.
    let Some((own, inner)) = head.split_once(":{") else {
        return IGNORED.iter().any(|kind| head.contains(kind));
    };
    if own.ends_with(r#""attachment""#) && inner.starts_with(r#""type":""#) {
        return !inner.contains("queued_command");
    }
    IGNORED.iter().any(|kind| own.contains(kind))
}
