//! A user's keys: an age key that project keys are wrapped for, and an Ed25519 key that signs membership changes.

#![allow(
    deprecated,
    reason = "age prefers post-quantum keys, which are too long to pass around by hand"
)]

use std::io::Write;
use std::path::{Path, PathBuf};

use age::secrecy::ExposeSecret;
use age::x25519;
use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::error::invalid;
use crate::os;

pub fn encode(bytes: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn decode<T: TryFrom<Vec<u8>>>(text: &str) -> Option<T> {
    URL_SAFE_NO_PAD.decode(text).ok()?.try_into().ok()
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow::anyhow!("the system gives no randomness: {error}"))?;
    Ok(bytes)
}

/// Written before the signing key, so that redaction knows it.
const SIGNING_LABEL: &str = "TD-SIGNING-KEY-1";

/// The public halves, written `age1….SIGNING`. The second part ends with a checksum of both.
pub struct PublicKey {
    pub recipient: x25519::Recipient,
    verifier: VerifyingKey,
}

impl PublicKey {
    pub fn parse(text: &str) -> Option<PublicKey> {
        let (recipient, verifier) = text.split_once('.')?;
        let verifier =
            VerifyingKey::from_bytes(decode::<Vec<u8>>(verifier)?.first_chunk()?).ok()?;
        let key = PublicKey {
            recipient: recipient.parse().ok()?,
            verifier,
        };
        (key.text() == text && !verifier.is_weak()).then_some(key)
    }

    pub fn text(&self) -> String {
        let recipient = self.recipient.to_string();
        let verifier = self.verifier.as_bytes();
        let checksum = Sha256::new()
            .chain_update(&recipient)
            .chain_update(verifier)
            .finalize();
        format!(
            "{recipient}.{}",
            encode(&[verifier, &checksum[..4]].concat())
        )
    }

    pub fn has_signed(&self, message: &[u8], signature: &str) -> bool {
        decode(signature).is_some_and(|bytes| {
            self.verifier
                .verify_strict(message, &Signature::from_bytes(&bytes))
                .is_ok()
        })
    }
}

pub struct Identity {
    age: x25519::Identity,
    signer: SigningKey,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    age: String,
    ed25519: String,
}

impl Identity {
    pub fn path() -> Result<PathBuf> {
        std::env::var_os("TD_IDENTITY_FILE")
            .filter(|file| !file.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(os::config_folder()?.join("identity")))
            .ok_or_else(|| {
                invalid(
                    "there is no home folder to keep your key in",
                    "set TD_IDENTITY_FILE",
                )
            })
    }

    pub fn generate() -> Result<Identity> {
        Ok(Identity {
            age: x25519::Identity::generate(),
            signer: SigningKey::from_bytes(&random()?),
        })
    }

    /// `None` when this user has no key yet.
    pub fn load() -> Result<Option<Identity>> {
        let path = Identity::path()?;
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        if os::mode(&path.metadata()?).is_some_and(|mode| mode & 0o077 != 0) {
            let message = format!("your private key {} is open to other users", path.display());
            return Err(invalid(message, "run `chmod 600` on it"));
        }
        let parse = || {
            let stored: Stored = serde_json::from_slice(&bytes).ok()?;
            let signer =
                SigningKey::from_bytes(&decode(stored.ed25519.strip_prefix(SIGNING_LABEL)?)?);
            Some(Identity {
                age: stored.age.parse().ok()?,
                signer,
            })
        };
        parse().map(Some).ok_or_else(|| {
            invalid(
                format!("{} is not a td identity", path.display()),
                "restore it, or move it away and have a member add your new `td access key`",
            )
        })
    }

    pub fn load_or_create() -> Result<Identity> {
        if let Some(identity) = Identity::load()? {
            return Ok(identity);
        }
        let path = std::path::absolute(Identity::path()?)?;
        let new = Identity::generate()?;
        match new.save(&path) {
            Ok(()) => Ok(new),
            // Another process may have made one first, and its key may already have been shown.
            Err(error) => {
                Identity::load()?.ok_or(error.context(format!("cannot write {}", path.display())))
            }
        }
    }

    fn save(&self, path: &Path) -> Result<()> {
        let folder = path.parent().context("it names no file")?;
        os::create_private_folder(folder)?;
        let stored = Stored {
            age: self.age.to_string().expose_secret().into(),
            ed25519: format!("{SIGNING_LABEL}{}", encode(self.signer.as_bytes())),
        };
        // A temporary file is owner-only from the start.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", serde_json::to_string(&stored)?)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(path)?;
        os::sync_folder(folder);
        Ok(())
    }

    pub fn public(&self) -> String {
        PublicKey {
            recipient: self.age.to_public(),
            verifier: self.signer.verifying_key(),
        }
        .text()
    }

    pub fn sign(&self, message: &[u8]) -> String {
        encode(&self.signer.sign(message).to_bytes())
    }

    pub fn decrypt(&self, wrapped: &[u8]) -> Option<Vec<u8>> {
        age::decrypt(&self.age, wrapped).ok()
    }
}
