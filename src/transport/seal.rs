//! A sealed batch: a plain header line, a random nonce, and an ordinary batch under XChaCha20-Poly1305
//! with the header as associated data.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use serde::{Deserialize, Serialize};

use super::chains;
use super::identity::random;
use crate::repo::Repo;

const FORMAT: u64 = 2;
const NONCE_BYTES: usize = 24;

#[derive(Serialize, Deserialize)]
struct Header {
    td_sync: u64,
    key: String,
}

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
        let ends = ends
            .map(|(key, tips)| {
                (
                    key,
                    End {
                        tips,
                        commits: OnceCell::new(),
                    },
                )
            })
            .collect();
        keys.contains_key(current).then(|| Keyring {
            current: current.into(),
            keys,
            ends,
        })
    }

    pub fn seal(&self, batch: &[u8]) -> Result<Vec<u8>> {
        let header = serde_json::to_string(&Header {
            td_sync: FORMAT,
            key: self.current.clone(),
        })?;
        let nonce = random::<NONCE_BYTES>()?;
        let sealed = XChaCha20Poly1305::new(&self.keys[&self.current].into())
            .encrypt(
                &nonce.into(),
                Payload {
                    msg: batch,
                    aad: header.as_bytes(),
                },
            )
            .map_err(|_| anyhow::anyhow!("a batch is too large to encrypt"))?;
        Ok([header.as_bytes(), b"\n", &nonce, &sealed].concat())
    }

    /// Whether `commit` was on the remote before this key, or with `None` plain text, was retired.
    fn came_in_time(&self, repo: &Repo, key: Option<&str>, commit: &str) -> bool {
        self.ends.get(&key.map(String::from)).is_some_and(|end| {
            end.commits
                .get_or_init(|| chains::up_to(repo, &end.tips))
                .contains(commit)
        })
    }
}

/// A batch's first line and the rest, with the id of its key if it is sealed.
fn parts(bytes: &[u8]) -> (&[u8], &[u8], Option<String>) {
    let (header, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    let sealed = serde_json::from_slice::<Header>(header)
        .ok()
        .filter(|header| header.td_sync == FORMAT);
    (header, rest, sealed.map(|header| header.key))
}

/// Says why the batch in `commit` is refused, if it is. `keyring` is `None` in a project that is not encrypted.
/// It may run git.
pub fn admit(
    keyring: Option<&Keyring>,
    repo: &Repo,
    commit: &str,
    bytes: Vec<u8>,
) -> Result<Vec<u8>, String> {
    let problem = match (keyring, parts(&bytes).2) {
        (None, None) => None,
        (None, Some(_)) => Some("it is encrypted, and the remote has no member list"),
        (Some(keyring), None) if keyring.came_in_time(repo, None, commit) => None,
        (Some(_), None) => Some("it is not encrypted with the project's key"),
        (Some(keyring), Some(id)) if !keyring.keys.contains_key(&id) => {
            Some("its key is not one of this project's")
        }
        (Some(keyring), Some(id))
            if id == keyring.current || keyring.came_in_time(repo, Some(&id), commit) =>
        {
            None
        }
        (Some(_), Some(_)) => Some("it came after its key was retired"),
    };
    problem.map_or(Ok(bytes), |problem| Err(problem.into()))
}

/// The ordinary batch in one that `admit` has passed.
pub fn open(keyring: Option<&Keyring>, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let (header, rest, Some(id)) = parts(&bytes) else {
        return Ok(bytes);
    };
    let decrypt = || {
        let (nonce, sealed) = rest[1..].split_first_chunk::<NONCE_BYTES>()?;
        let cipher = XChaCha20Poly1305::new(keyring?.keys.get(&id)?.into());
        cipher
            .decrypt(
                nonce.into(),
                Payload {
                    msg: sealed,
                    aad: header,
                },
            )
            .ok()
    };
    decrypt().ok_or_else(|| "it was changed, or no member wrote it".into())
}
