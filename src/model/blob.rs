//! Content that is named by its hash and kept compressed.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::capture::Capture;
use super::values::is_default;

/// No blob unpacks to more, whatever the settings say.
pub const MAX_BYTES: u64 = 256 << 20;

pub struct Blob {
    pub hash: String,
    /// A zstd frame.
    pub data: Vec<u8>,
}

pub fn hash(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

impl Blob {
    pub fn pack(hash: &str, content: &[u8]) -> io::Result<Blob> {
        Ok(Blob {
            hash: hash.into(),
            data: zstd::bulk::compress(content, 3)?,
        })
    }

    /// `None` unless the data is what the hash names.
    pub fn unpack(&self) -> Option<Vec<u8>> {
        self.decompressed()
            .filter(|content| hash(content) == self.hash)
    }

    pub fn holds(&self, content: &[u8]) -> bool {
        self.decompressed().is_some_and(|own| own == content)
    }

    fn decompressed(&self) -> Option<Vec<u8>> {
        let mut content = Vec::new();
        zstd::Decoder::new(&self.data[..])
            .ok()?
            .take(MAX_BYTES)
            .read_to_end(&mut content)
            .ok()?;
        Some(content)
    }

    pub fn to_line(&self) -> BlobLine {
        BlobLine {
            blob: self.hash.clone(),
            zstd: STANDARD.encode(&self.data),
            capture: false,
        }
    }

    /// `None` unless the line holds a sound blob.
    pub fn from_json(line: &Value) -> Option<Blob> {
        let line = BlobLine::deserialize(line).ok()?;
        let blob = Blob {
            hash: line.blob,
            data: STANDARD.decode(line.zstd).ok()?,
        };
        blob.unpack().is_some().then_some(blob)
    }
}

/// A blob in an export of events, or in a sync batch.
#[derive(Serialize, Deserialize)]
pub struct BlobLine {
    blob: String,
    zstd: String,
    /// It holds a capture. An older td takes it for a file that nothing needs.
    #[serde(default, skip_serializing_if = "is_default")]
    capture: bool,
}

impl BlobLine {
    pub fn of_capture(capture: &Capture) -> anyhow::Result<BlobLine> {
        let content = serde_json::to_vec(capture)?;
        Ok(BlobLine {
            capture: true,
            ..Blob::pack(&hash(&content), &content)?.to_line()
        })
    }

    /// `None` unless the line holds a sound capture.
    pub fn capture_in(line: &Value) -> Option<Capture> {
        const MOST_BYTES: usize = 4 << 20;
        if !BlobLine::deserialize(line).ok()?.capture {
            return None;
        }
        let content = Blob::from_json(line)?
            .unpack()
            .filter(|content| content.len() <= MOST_BYTES)?;
        serde_json::from_slice(&content).ok()
    }
}
