//! The membership chain. Each record names the one before it, and is signed by a member of that one.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::identity::{Identity, PublicKey, decode, encode, random};
use super::seal::Keyring;
use crate::repo::status::is_commit_id;

const HEADER: &str = r#"{"td_sync":2,"access":1}"#;
/// Put before what is signed, so that a signature means nothing elsewhere.
const PURPOSE: &str = "td access record 1\n";

/// A field that this version does not know could be a restriction, so it is refused and not ignored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    previous: Option<String>,
    by: String,
    members: BTreeSet<String>,
    /// The id of the key that batches are sealed with from here on.
    key: String,
    /// `Secrets`, as JSON in an age file for the members.
    wrapped: String,
    /// When the key is new: the remote's commits at that moment, with which the key before it ends.
    closes: Vec<String>,
}

/// What only members read.
#[derive(Default, Serialize, Deserialize)]
struct Secrets {
    /// The present key and all earlier ones.
    keys: Vec<String>,
    /// What members are called, by public key.
    names: Names,
}

pub type Names = BTreeMap<String, String>;

/// An id is its key's digest, so that no member can be given another key under it.
fn key_id(key: &[u8]) -> String {
    encode(
        &Sha256::new()
            .chain_update("td access key 1\n")
            .chain_update(key)
            .finalize()[..18],
    )
}

#[derive(Clone)]
struct Link {
    record: Record,
    fingerprint: String,
    /// The signature, a space, and the JSON that was signed.
    line: String,
}

/// Never empty, and every link has been verified.
#[derive(Clone)]
pub struct Chain(Vec<Link>);

impl Link {
    fn verified(line: &str, before: Option<&Link>) -> Result<Link, &'static str> {
        let (signature, json) = line.split_once(' ').ok_or("is damaged")?;
        let record: Record =
            serde_json::from_str(json).map_err(|_| "is damaged, or a newer td wrote it")?;
        if record.previous.as_ref() != before.map(|link| &link.fingerprint) {
            return Err("does not follow the one before it");
        }
        let entitled = &before.map_or(&record, |link| &link.record).members;
        let message = format!("{PURPOSE}{json}");
        let is_signed = PublicKey::parse(&record.by)
            .is_some_and(|key| key.has_signed(message.as_bytes(), signature));
        if !entitled.contains(&record.by) || !is_signed {
            return Err("is not signed by a member");
        }
        if !record
            .members
            .iter()
            .all(|member| PublicKey::parse(member).is_some())
            || !record.closes.iter().all(|commit| is_commit_id(commit))
        {
            return Err("is damaged");
        }
        if before.is_some_and(|link| link.record.key == record.key)
            && !entitled.is_subset(&record.members)
        {
            return Err("removes a member and keeps the key");
        }
        let fingerprint = hex::encode(Sha256::digest(json));
        Ok(Link {
            record,
            fingerprint,
            line: line.into(),
        })
    }

    /// With `closes`, it adds a new key to `keys` and changes to that.
    fn signed(
        me: &Identity,
        before: Option<&Link>,
        names: Names,
        mut keys: Vec<String>,
        closes: Option<Vec<String>>,
    ) -> Result<Link> {
        let key = match before {
            Some(link) if closes.is_none() => link.record.key.clone(),
            _ => {
                let key = random::<32>()?;
                keys.push(encode(&key));
                key_id(&key)
            }
        };
        let members: BTreeSet<_> = names.keys().cloned().collect();
        let public: Vec<_> = members
            .iter()
            .filter_map(|member| PublicKey::parse(member))
            .collect();
        let mut writer =
            age::Encryptor::with_recipients(public.iter().map(|key| &key.recipient as _))?
                .wrap_output(Vec::new())?;
        writer.write_all(&serde_json::to_vec(&Secrets { keys, names })?)?;
        let json = serde_json::to_string(&Record {
            previous: before.map(|link| link.fingerprint.clone()),
            by: me.public(),
            members,
            key,
            wrapped: encode(&writer.finish()?),
            closes: closes.unwrap_or_default(),
        })?;
        let line = format!("{} {json}", me.sign(format!("{PURPOSE}{json}").as_bytes()));
        Link::verified(&line, before)
            .map_err(|why| anyhow::anyhow!("the new membership record {why}"))
    }
}

impl Chain {
    /// `closes` are the commits with which plain text ends.
    pub fn begin(me: &Identity, name: &str, closes: Vec<String>) -> Result<Chain> {
        let names = Names::from([(me.public(), name.into())]);
        Ok(Chain(vec![Link::signed(
            me,
            None,
            names,
            Vec::new(),
            Some(closes),
        )?]))
    }

    /// This chain and one more record, which has a new key if it `closes` the present one.
    pub fn then(
        &self,
        me: &Identity,
        members: Names,
        closes: Option<Vec<String>>,
    ) -> Result<Chain> {
        let secrets = self
            .secrets(me)
            .context("the project key is not wrapped for you")?;
        let link = Link::signed(me, Some(self.newest()), members, secrets.keys, closes)?;
        Ok(Chain(self.0.iter().cloned().chain([link]).collect()))
    }

    pub fn parse(bytes: &[u8]) -> Result<Chain, String> {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = text.lines();
        let mut links = Vec::<Link>::new();
        if lines.next() != Some(HEADER) {
            return Err("it is damaged, or a newer td wrote it".into());
        }
        for (number, line) in lines.enumerate() {
            let link = Link::verified(line, links.last()).and_then(|link| {
                let has_key = |other: &Link| other.record.key == link.record.key;
                let returns = links
                    .iter()
                    .rev()
                    .skip_while(|other| has_key(other))
                    .any(has_key);
                if returns {
                    Err("returns to a retired key")
                } else {
                    Ok(link)
                }
            });
            links.push(link.map_err(|why| format!("record {} {why}", number + 1))?);
        }
        if links.is_empty() {
            Err("it is empty".into())
        } else {
            Ok(Chain(links))
        }
    }

    pub fn text(&self) -> String {
        self.0
            .iter()
            .fold(format!("{HEADER}\n"), |text, link| text + &link.line + "\n")
    }

    fn newest(&self) -> &Link {
        self.0.last().expect("a chain is never empty")
    }

    /// The newest record's SHA-256, which vouches for all before it.
    pub fn fingerprint(&self) -> &str {
        &self.newest().fingerprint
    }

    pub fn includes(&self, fingerprint: &str) -> bool {
        self.0.iter().any(|link| link.fingerprint == fingerprint)
    }

    /// With the names that they were given, if `me` is one of them.
    pub fn members(&self, me: Option<&Identity>) -> Names {
        let mut names = me.and_then(|me| self.secrets(me)).unwrap_or_default().names;
        let named = |key: &String| (key.clone(), names.remove(key).unwrap_or_default());
        self.newest().record.members.iter().map(named).collect()
    }

    pub fn key_id(&self) -> &str {
        &self.newest().record.key
    }

    fn secrets(&self, me: &Identity) -> Option<Secrets> {
        serde_json::from_slice(&me.decrypt(&decode::<Vec<u8>>(&self.newest().record.wrapped)?)?)
            .ok()
    }

    fn keys(&self, me: &Identity) -> Option<BTreeMap<String, [u8; 32]>> {
        let by_id = |key: &String| decode(key).map(|key: [u8; 32]| (key_id(&key), key));
        self.secrets(me)?.keys.iter().map(by_id).collect()
    }

    /// `None` for anyone who is not a member.
    pub fn keyring(&self, me: &Identity) -> Option<Keyring> {
        // Each record that changes the key says where the use of the one before ended. `None` is plain text.
        let mut ends = Vec::new();
        let mut key_before = None;
        for Link { record, .. } in &self.0 {
            if key_before != Some(&record.key) {
                ends.push((key_before.cloned(), record.closes.clone()));
            }
            key_before = Some(&record.key);
        }
        Keyring::new(self.key_id(), self.keys(me)?, ends.into_iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_needs_a_signer_from_the_one_before_and_a_removal_needs_a_new_key() {
        let [alice, bob] = [(); 2].map(|()| Identity::generate().unwrap());
        let both = Names::from([(alice.public(), "a".into()), (bob.public(), "b".into())]);
        let root = Chain::begin(&alice, "a", Vec::new()).unwrap();
        let uninvited = Link::signed(
            &bob,
            Some(root.newest()),
            both.clone(),
            Vec::new(),
            Some(Vec::new()),
        );
        assert!(
            uninvited
                .err()
                .unwrap()
                .to_string()
                .contains("is not signed by a member")
        );

        let joined = root.then(&alice, both, None).unwrap();
        let careless = joined.then(&alice, root.members(None), None);
        assert!(
            careless
                .err()
                .unwrap()
                .to_string()
                .contains("keeps the key")
        );
        let left = joined
            .then(&alice, root.members(None), Some(Vec::new()))
            .unwrap();
        assert_eq!(
            (joined.keys(&bob).unwrap().len(), left.keys(&bob)),
            (1, None)
        );
        assert_eq!(left.keys(&alice).unwrap().len(), 2);

        let mut revived = left.newest().record.clone();
        revived.previous = Some(left.fingerprint().into());
        revived.key = root.key_id().into();
        let json = serde_json::to_string(&revived).unwrap();
        let text = format!(
            "{}{} {json}\n",
            left.text(),
            alice.sign(format!("{PURPOSE}{json}").as_bytes())
        );
        assert_eq!(
            Chain::parse(text.as_bytes()).err().unwrap(),
            "record 4 returns to a retired key"
        );

        let gapped = Chain(vec![left.0[0].clone(), left.0[2].clone()]).text();
        assert_eq!(
            Chain::parse(gapped.as_bytes()).err().unwrap(),
            "record 2 does not follow the one before it"
        );
    }
}
