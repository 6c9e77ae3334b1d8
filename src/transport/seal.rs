//! A sealed batch: a plain header line, a random nonce, and an ordinary batch under XChaCha20-Poly1305
//! with the header as associated data.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use serde_json::{Value, json};

use super::chains;
use super::identity::random;
use crate::repo::Repo;

const FORMAT: u64 = 2;
const NONCE_BYTES: usize = 24;

/// Where the use of a key, or of plain text, ended.
#[derive(Clone)]
struct End {
    tips: Vec<String>,
    commits: OnceCell<HashSet<String>>,
}

#[derive(Clone)]
pub struct Keyring {
    current: String,
    keys: BTreeMap<String, [u8; 32]>,
    /// By key id; `None` is plain text.
    ends: BTreeMap<Option<String>, End>,
}

impl Keyring {
    pub fn new(
        current: &str,
        keys: BTreeMap<String, [u8; 32]>,
        ends: impl Iterator<Item = (Option<String>, Vec<String>)>,
    ) -> Option<Keyring> {
        let ends = ends.map(|(key, tips)| (key, End { tips, commits: OnceCell::new() })).collect();
        keys.contains_key(current).then(|| Keyring { current: current.into(), keys, ends })
    }

    pub fn seal(&self, batch: &[u8]) -> Result<Vec<u8>> {
        let header = json!({ "td_sync": FORMAT, "key": self.current }).to_string();
        let nonce = random::<NONCE_BYTES>()?;
        let sealed = XChaCha20Poly1305::new(&self.keys[&self.current].into())
            .encrypt(&nonce.into(), Payload { msg: batch, aad: header.as_bytes() })
            .map_err(|_| anyhow::anyhow!("a batch is too large to encrypt"))?;
        Ok([header.as_bytes(), b"\n", &nonce, &sealed].concat())
    }

    fn came_in_time(&self, repo: &Repo, key: Option<&str>, commit: &str) -> bool {
        self.ends
            .get(&key.map(String::from))
            .is_some_and(|end| end.commits.get_or_init(|| chains::up_to(repo, &end.tips)).contains(commit))
    }
}

/// The ordinary batch in `commit`, or why it is refused. `keyring` is `None` in a project that is not encrypted.
pub fn open(keyring: Option<&Keyring>, repo: &Repo, commit: &str, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let (header, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let fields: Value = serde_json::from_slice(header).unwrap_or_default();
    let id = fields["key"].as_str().filter(|_| fields["td_sync"] == FORMAT);
    let (keyring, id) = match (keyring, id) {
        (None, None) => return Ok(bytes),
        (None, Some(_)) => return Err("it is encrypted, and the remote has no member list".into()),
        (Some(keyring), None) if keyring.came_in_time(repo, None, commit) => return Ok(bytes),
        (Some(_), None) => return Err("it is not encrypted with the project's key".into()),
        (Some(keyring), Some(id)) => (keyring, id),
    };
    let key = keyring.keys.get(id).ok_or("its key is not one of this project's")?;
    if id != keyring.current && !keyring.came_in_time(repo, Some(id), commit) {
        return Err("it came after its key was retired".into());
    }
    let open = |(nonce, sealed): (&[u8; NONCE_BYTES], &[u8])| {
        XChaCha20Poly1305::new(key.into()).decrypt(nonce.into(), Payload { msg: sealed, aad: header }).ok()
    };
    rest[1..].split_first_chunk().and_then(open).ok_or_else(|| "it was changed, or no member wrote it".into())
}
