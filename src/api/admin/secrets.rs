//! Encrypting the store, and erasing texts from it.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::engine::erasure;
use crate::store::Conversion;
use crate::work::admin::encryption;
use crate::work::admin::erase::{self, Target};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Convert {
    Encrypt,
    Rotate,
    Decrypt,
}

#[derive(Serialize, JsonSchema)]
pub struct Converted {
    pub action: &'static str,
    pub changed: bool,
    pub key_id: Option<String>,
    /// Null when the key comes from `TD_KEY`.
    pub key_file: Option<String>,
    /// The backups beside the store that were converted with it.
    pub backups: Vec<String>,
}

impl Operation for Convert {
    type Response = Converted;

    fn run(self, call: &Call) -> Result<Converted> {
        let (conversion, action) = match self {
            Convert::Encrypt => (Conversion::Encrypt, "encrypted"),
            Convert::Rotate => (Conversion::Rotate, "rotated"),
            Convert::Decrypt => (Conversion::Decrypt, "decrypted"),
        };
        let (done, key_file) = encryption::convert(call.app, conversion)?;
        Ok(Converted {
            action,
            changed: done.changed,
            key_id: done.key_id,
            key_file: key_file.map(|file| file.display().to_string()),
            backups: done
                .backups
                .iter()
                .map(|file| file.display().to_string())
                .collect(),
        })
    }
}

const ADVICE: &str = "Rotate the secret: copies may remain on other tasks, and in backups, exports, \
checkpoints, rendered documents and their git history. If it was synced, run `td sync --rewrite`; \
the host and each clone's git objects may keep it until they are pruned.";

pub use crate::work::admin::erase::CAPTURED;

/// With neither `text` nor `field`, the id is that of an entry, which is erased whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Redact {
    pub id: String,
    pub text: Option<String>,
    pub field: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Redacted {
    action: &'static str,
    pub id: String,
    pub count: usize,
    pub advice: &'static str,
}

impl Operation for Redact {
    type Response = Redacted;

    fn run(self, call: &Call) -> Result<Redacted> {
        let target = match (&self.text, &self.field) {
            (Some(text), _) => Target::Text(text),
            (None, Some(field)) => Target::Field(field),
            (None, None) => Target::Entry,
        };
        let redacted = call.app.write(|w| {
            let (subject, count) = erase::redact(w, &self.id, &target)?;
            Ok(Redacted {
                action: "redacted",
                id: w.name(subject),
                count,
                advice: ADVICE,
            })
        })?;
        erasure::scrub(call.app)?;
        Ok(redacted)
    }
}
