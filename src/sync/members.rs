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

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    previous: Option<String>,
    by: String,
    members: BTreeSet<String>,
    /// The id of the key that batches are sealed with from here on.
    key: String,
    /// That key and all earlier ones by id, as JSON in an age file for the members.
    wrapped: String,
    /// When the key is new: the remote's commits at that moment, with which the key before it ends.
    closes: Vec<String>,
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
        let record: Record = serde_json::from_str(json).map_err(|_| "is damaged")?;
        if record.previous.as_ref() != before.map(|link| &link.fingerprint) {
            return Err("does not follow the one before it");
        }
        let entitled = &before.map_or(&record, |link| &link.record).members;
        let signer = PublicKey::parse(&record.by).filter(|_| entitled.contains(&record.by));
        if !signer.is_some_and(|key| key.has_signed(format!("{PURPOSE}{json}").as_bytes(), signature)) {
            return Err("is not signed by a member");
        }
        if !record.members.iter().all(|member| PublicKey::parse(member).is_some())
            || !record.closes.iter().all(|commit| is_commit_id(commit))
        {
            return Err("is damaged");
        }
        if before.is_some_and(|link| link.record.key == record.key) && !entitled.is_subset(&record.members) {
            return Err("removes a member and keeps the key");
        }
        let fingerprint = Sha256::digest(json).iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Link { record, fingerprint, line: line.into() })
    }

    /// With `closes`, it adds a new key to `keys` and changes to that.
    fn signed(
        me: &Identity,
        before: Option<&Link>,
        members: BTreeSet<String>,
        mut keys: BTreeMap<String, [u8; 32]>,
        closes: Option<Vec<String>>,
    ) -> Result<Link> {
        let key = match before.filter(|_| closes.is_none()) {
            Some(link) => link.record.key.clone(),
            None => {
                let id = encode(&random::<12>()?);
                keys.insert(id.clone(), random()?);
                id
            }
        };
        let keys: BTreeMap<_, _> = keys.iter().map(|(id, key)| (id, encode(key))).collect();
        let public: Vec<_> = members.iter().filter_map(|member| PublicKey::parse(member)).collect();
        let mut writer = age::Encryptor::with_recipients(public.iter().map(|key| &key.recipient as _))?
            .wrap_output(Vec::new())?;
        writer.write_all(&serde_json::to_vec(&keys)?)?;
        let json = serde_json::to_string(&Record {
            previous: before.map(|link| link.fingerprint.clone()),
            by: me.public(),
            members,
            key,
            wrapped: encode(&writer.finish()?),
            closes: closes.unwrap_or_default(),
        })?;
        let line = format!("{} {json}", me.sign(format!("{PURPOSE}{json}").as_bytes()));
        Link::verified(&line, before).map_err(|why| anyhow::anyhow!("the new membership record {why}"))
    }
}

impl Chain {
    /// `closes` are the commits with which plain text ends.
    pub fn begin(me: &Identity, closes: Vec<String>) -> Result<Chain> {
        Ok(Chain(vec![Link::signed(me, None, [me.public()].into(), BTreeMap::new(), Some(closes))?]))
    }

    /// This chain and one more record, which has a new key if it `closes` the present one.
    pub fn then(
        &self,
        me: &Identity,
        members: BTreeSet<String>,
        closes: Option<Vec<String>>,
    ) -> Result<Chain> {
        let keys = self.keys(me).context("the project key is not wrapped for you")?;
        let link = Link::signed(me, Some(self.newest()), members, keys, closes)?;
        Ok(Chain(self.0.iter().cloned().chain([link]).collect()))
    }

    pub fn parse(bytes: &[u8]) -> Result<Chain, String> {
        let text = String::from_utf8_lossy(bytes);
        let (mut lines, mut links) = (text.lines(), Vec::new());
        if lines.next() != Some(HEADER) {
            return Err("it is damaged, or a newer td wrote it".into());
        }
        for (number, line) in lines.enumerate() {
            let link = Link::verified(line, links.last());
            links.push(link.map_err(|why| format!("record {} {why}", number + 1))?);
        }
        if links.is_empty() { Err("it is empty".into()) } else { Ok(Chain(links)) }
    }

    pub fn text(&self) -> String {
        self.0.iter().fold(format!("{HEADER}\n"), |text, link| text + &link.line + "\n")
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

    pub fn members(&self) -> &BTreeSet<String> {
        &self.newest().record.members
    }

    pub fn key_id(&self) -> &str {
        &self.newest().record.key
    }

    fn keys(&self, me: &Identity) -> Option<BTreeMap<String, [u8; 32]>> {
        let json = me.decrypt(&decode::<Vec<u8>>(&self.newest().record.wrapped)?)?;
        let keys: BTreeMap<String, String> = serde_json::from_slice(&json).ok()?;
        keys.into_iter().map(|(id, key)| Some((id, decode(&key)?))).collect()
    }

    /// `None` for anyone who is not a member.
    pub fn keyring(&self, me: &Identity) -> Option<Keyring> {
        let records = || self.0.iter().map(|link| &link.record);
        let earlier = std::iter::once(None).chain(records().map(|record| Some(record.key.clone())));
        let ends = earlier
            .zip(records())
            .filter(|(before, record)| before.as_ref() != Some(&record.key))
            .map(|(before, record)| (before, record.closes.clone()));
        Keyring::new(self.key_id(), self.keys(me)?, ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_needs_a_signer_from_the_one_before_and_a_removal_needs_a_new_key() {
        let [alice, bob] = [(); 2].map(|()| Identity::generate().unwrap());
        let both = BTreeSet::from([alice.public(), bob.public()]);
        let root = Chain::begin(&alice, Vec::new()).unwrap();
        let uninvited =
            Link::signed(&bob, Some(root.newest()), both.clone(), BTreeMap::new(), Some(Vec::new()));
        assert!(uninvited.err().unwrap().to_string().contains("is not signed by a member"));

        let joined = root.then(&alice, both, None).unwrap();
        let careless = joined.then(&alice, root.members().clone(), None);
        assert!(careless.err().unwrap().to_string().contains("keeps the key"));
        let left = joined.then(&alice, root.members().clone(), Some(Vec::new())).unwrap();
        assert_eq!((joined.keys(&bob).unwrap().len(), left.keys(&bob)), (1, None));
        assert_eq!(left.keys(&alice).unwrap().len(), 2);

        let gapped = Chain(vec![left.0[0].clone(), left.0[2].clone()]).text();
        assert_eq!(
            Chain::parse(gapped.as_bytes()).err().unwrap(),
            "record 2 does not follow the one before it"
        );
    }
}
