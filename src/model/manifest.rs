//! What a checkpoint holds. A manifest is a blob that may come from anywhere, so it is checked when read.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::blob;

/// Whether a name with a colon, a backslash, or a dot or space at its end means another file.
const HAS_STRICT_FILE_NAMES: bool = cfg!(windows);
pub const FORMAT: u32 = 1;
/// No checkpoint holds more, whatever the settings say.
pub const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub v: u32,
    /// Sorted by path.
    pub files: Vec<File>,
    pub skipped: Vec<Skipped>,
    /// How the checkout ended its lines. It is noted only when a saved file has a CRLF.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endings: Option<Endings>,
}

/// Git's settings for line endings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Endings {
    /// Text is committed with LF, even without a `text` attribute.
    pub normalises: bool,
    /// Text is checked out with CRLF.
    pub writes_crlf: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: Name,
    /// What the checkpoint's commit has there. It allows a restore where that commit is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<Object>,
    /// `None` when the file was deleted.
    pub work: Option<Saved>,
    /// Only when the index held content that is neither the base nor the working file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staged: Option<Saved>,
    /// Git ignores it, so only the checkpoint knows that it is part of the work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forced: bool,
    /// It was taken out of the index and left on disk, as by `git rm --cached`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untracked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: Name,
    pub reason: String,
    /// What a copy of it can be known by; see `Disk::outline`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

/// A file as git has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub mode: Mode,
    pub id: String,
}

/// A file as the store has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub mode: Mode,
    pub blob: String,
    pub size: u64,
}

/// A file in memory. A link's bytes are its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    pub mode: Mode,
    pub bytes: Vec<u8>,
}

impl Content {
    pub fn has_crlf(&self) -> bool {
        self.bytes.contains(&b'\r') && self.bytes.windows(2).any(|pair| pair == b"\r\n")
    }

    pub fn saved(&self) -> Saved {
        Saved {
            mode: self.mode,
            blob: blob::hash(&self.bytes),
            size: self.bytes.len() as u64,
        }
    }
}

/// A path from the root of the worktree, with forward slashes. Stored as text, or as numbers when it is not UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Name(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Spelling> for Name {
    fn from(spelling: Spelling) -> Name {
        match spelling {
            Spelling::Text(text) => Name(text.into()),
            Spelling::Bytes(bytes) => Name(bytes),
        }
    }
}

impl From<Name> for Spelling {
    fn from(name: Name) -> Spelling {
        String::from_utf8(name.0)
            .map_or_else(|error| Spelling::Bytes(error.into_bytes()), Spelling::Text)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl Name {
    /// The folders above it, outermost first.
    pub fn parents(&self) -> impl Iterator<Item = Name> {
        (0..self.0.len())
            .filter(|at| self.0[*at] == b'/')
            .map(|at| Name(self.0[..at].into()))
    }

    pub fn is_within(&self, folder: &Name) -> bool {
        self.0
            .strip_prefix(&folder.0[..])
            .is_some_and(|rest| rest.starts_with(b"/"))
    }

    /// Whether it stays in the worktree, and out of `.git` and the store, on every file system.
    pub fn is_safe(&self) -> bool {
        // HFS+ ignores these characters. NTFS ignores trailing dots and spaces, and has streams and short names.
        let ignored = |c: char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
        let text = self.to_string();
        let folded = text.replace(ignored, "").to_lowercase();
        let parts = folded.split(['/', '\\']).map(|part| {
            part.split(':')
                .next()
                .unwrap_or("")
                .trim_end_matches(['.', ' '])
        });
        let parts: Vec<_> = parts.collect();
        let unportable = text.contains(['\\', ':']) || parts.contains(&"");
        let is_malformed =
            text.contains('\0') || text.split('/').any(|part| matches!(part, "" | "." | ".."));
        let is_in_git = parts.iter().any(|part| matches!(*part, ".git" | "git~1"));
        let is_in_store = parts.starts_with(&[".td", "local"]);
        !(is_malformed || is_in_git || is_in_store || (HAS_STRICT_FILE_NAMES && unportable))
    }

    pub fn looks_like_credentials(&self) -> bool {
        const NAMES: &[&str] = &[
            ".env",
            ".envrc",
            ".netrc",
            "_netrc",
            ".npmrc",
            ".pypirc",
            ".pgpass",
            ".htpasswd",
            ".git-credentials",
            "credentials",
            "kubeconfig",
            "id_rsa",
            "id_dsa",
            "id_ecdsa",
            "id_ed25519",
            "id_ecdsa_sk",
            "id_ed25519_sk",
        ];
        let path = self.to_string().to_lowercase();
        let name = path.rsplit('/').next().unwrap_or("");
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        if matches!(
            extension,
            "example" | "sample" | "template" | "dist" | "pub"
        ) {
            return false;
        }
        let has_known_name = NAMES.contains(&name) || name.starts_with(".env.");
        let has_known_extension = matches!(
            extension,
            "env" | "pem" | "key" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "tfstate"
        );
        let is_data = matches!(
            extension,
            "json" | "yaml" | "yml" | "toml" | "ini" | "txt" | "xml" | "csv"
        );
        let is_called_secret = ["credentials", "secret", "secrets"]
            .contains(&stem.trim_start_matches('.'))
            || ["client_secret", "service-account", "service_account"]
                .iter()
                .any(|start| stem.starts_with(start));
        let is_in_key_folder = path
            .split('/')
            .any(|part| matches!(part, ".ssh" | ".aws" | ".gnupg"));
        has_known_name || has_known_extension || (is_data && is_called_secret) || is_in_key_folder
    }
}

impl Default for Manifest {
    /// That of a clean tree.
    fn default() -> Manifest {
        Manifest {
            v: FORMAT,
            files: Vec::new(),
            skipped: Vec::new(),
            endings: None,
        }
    }
}

impl Manifest {
    pub fn file(&self, path: &Name) -> Option<&File> {
        self.files
            .binary_search_by(|file| file.path.cmp(path))
            .ok()
            .map(|place| &self.files[place])
    }

    /// The error says what is wrong with it.
    pub fn parse(bytes: &[u8]) -> Result<Manifest, String> {
        let mut manifest: Manifest = serde_json::from_slice(bytes)
            .map_err(|error| format!("its manifest cannot be read: {error}"))?;
        if manifest.v != FORMAT {
            return Err(format!("it has format {}, from a newer td", manifest.v));
        }
        manifest.files.sort_by(|a, b| a.path.cmp(&b.path));
        let written: BTreeSet<_> = manifest
            .files
            .iter()
            .filter(|file| file.work.is_some())
            .map(|file| &file.path)
            .collect();
        let mut seen = BTreeSet::new();
        for File {
            path, base, work, ..
        } in &manifest.files
        {
            if !path.is_safe() {
                return Err(format!(
                    "{:?} is outside the worktree, or in .git or the store",
                    path.to_string()
                ));
            }
            let is_repeated = !seen.insert(path);
            let is_under_a_file =
                work.is_some() && path.parents().any(|parent| written.contains(&parent));
            if is_repeated || is_under_a_file {
                return Err(format!(
                    "{:?} collides with another of its files",
                    path.to_string()
                ));
            }
            let is_id = |id: &str| {
                matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
            };
            if base.as_ref().is_some_and(|base| !is_id(&base.id)) {
                return Err(format!(
                    "the base of {:?} is not a git object",
                    path.to_string()
                ));
            }
        }
        if manifest
            .contents()
            .any(|saved| saved.mode == Mode::Submodule)
        {
            return Err("it holds a submodule".into());
        }
        if manifest
            .contents()
            .fold(0, |sum: u64, saved| sum.saturating_add(saved.size))
            > MAX_BYTES
        {
            return Err("it holds over 1 GiB".into());
        }
        Ok(manifest)
    }

    /// Every dirty path, saved or not.
    pub fn paths(&self) -> Vec<String> {
        let paths = self
            .files
            .iter()
            .map(|file| &file.path)
            .chain(self.skipped.iter().map(|file| &file.path));
        BTreeSet::from_iter(paths)
            .into_iter()
            .map(Name::to_string)
            .collect()
    }

    pub fn contents(&self) -> impl Iterator<Item = &Saved> {
        self.files
            .iter()
            .flat_map(|file| file.work.iter().chain(&file.staged))
    }
}
