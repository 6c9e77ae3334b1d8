//! Who may read and write what is synced.
//!
//! The store pins the newest membership chain that it has seen, and only a continuation replaces that.
//! The pin is for the whole project, so that naming another remote or branch is no way back to plain text.

use anyhow::Result;

use super::{ATTEMPTS, Outcome, back_off, never_won, receive};
use crate::model::error::{conflict, invalid, not_found};
use crate::store::Fact;
use crate::sync::chains::{self, Outgoing};
use crate::sync::identity::{Identity, PublicKey};
use crate::sync::members::Chain;
use crate::sync::remote::{Remote, Tips};
use crate::sync::seal::Keyring;
use crate::work::{App, Reader, config};

/// The fingerprint of a record that the chain must include.
const SETTING: &str = "sync.access";
/// No remote has this name, so forgetting one leaves the pin.
const EVERY_REMOTE: &str = "";
const PIN: &str = "chain";

pub fn pinned(r: &Reader) -> Result<Option<Chain>> {
    let damaged = |why| invalid(format!("the store's member list is unusable: {why}"), "restore a backup");
    let text = r.store.fact(EVERY_REMOTE, Fact::Access, PIN)?;
    text.map(|text| Chain::parse(text.as_bytes()).map_err(damaged)).transpose()
}

fn pin(app: &App, chain: &Chain) -> Result<()> {
    // Another sync of this store may have pinned a newer one meanwhile.
    app.write(|w| match pinned(w)? {
        Some(old) if !chain.includes(old.fingerprint()) => Ok(()),
        _ => w.store.set_fact(EVERY_REMOTE, Fact::Access, PIN, Some(&chain.text())),
    })
}

/// The id of the key that batches are now sealed with.
pub(super) fn key_id(r: &Reader) -> Result<Option<String>> {
    Ok(pinned(r)?.map(|chain| chain.key_id().into()))
}

/// `None` in a project that is not encrypted, and an error for one who is not a member.
pub(super) fn keyring(r: &Reader) -> Result<Option<Keyring>> {
    let Some(chain) = pinned(r)? else { return Ok(None) };
    Identity::load()?.and_then(|me| chain.keyring(&me)).map(Some).ok_or_else(|| {
        invalid(
            "this project's sync is encrypted, and you are not a member",
            "give the output of `td access key` to a member, for `td access add KEY`",
        )
    })
}

/// The remote's refs, and how its member list stands.
pub(super) struct Fetched {
    pub tips: Tips,
    list_tip: Option<String>,
    /// The pinned chain, when the remote has only the beginning of it or none.
    lacking: Option<Chain>,
}

/// Fetches, and brings the pin up to date with the remote's chain if that can be trusted.
pub(super) fn fetch(app: &App, remote: &Remote) -> Result<Fetched> {
    // Read before the fetch, so that another sync of this store cannot make the chain seem rolled back.
    let ours = app.read(pinned)?;
    let (tips, list_tip) = remote.fetch_replicas()?;
    let refused = |why: &str| {
        conflict(
            format!("the member list on {} is refused: {why}", remote.name),
            format!(
                "nothing was exchanged; find out who changed it, run `git push {} :{}`, and have an up-to-date member sync",
                remote.name,
                remote.access_ref()
            ),
        )
    };
    let mut theirs = None;
    chains::read(remote.repo, list_tip.as_slice(), |_, bytes| {
        theirs = Some(bytes.and_then(|bytes| Chain::parse(&bytes)).map_err(|why| refused(&why))?);
        Ok(())
    })?;
    let (newest, is_lacking) = match (&ours, &theirs) {
        (Some(ours), Some(theirs)) if theirs.includes(ours.fingerprint()) => (Some(theirs), false),
        (Some(ours), Some(theirs)) if !ours.includes(theirs.fingerprint()) => {
            return Err(refused("it does not continue the one that this replica knows"));
        }
        (Some(ours), _) => (Some(ours), true),
        (None, theirs) => (theirs.as_ref(), false),
    };
    let wanted = app.config()?.text(SETTING);
    if !wanted.is_empty() && !newest.is_some_and(|chain| chain.includes(&wanted)) {
        return Err(match theirs {
            Some(_) => refused("it lacks the record that sync.access names in .td/config.toml"),
            None => conflict(
                format!(
                    "sync.access says that this project is encrypted, but {} has no member list",
                    remote.name
                ),
                "nothing was exchanged; have an up-to-date member sync with it first",
            ),
        });
    }
    if let Some(chain) = newest.filter(|new| Some(new.fingerprint()) != ours.as_ref().map(Chain::fingerprint))
    {
        pin(app, chain)?;
    }
    if is_lacking {
        app.notice(format!(
            "{}'s member list is missing or rolled back; this replica keeps its own",
            remote.name
        ));
    }
    Ok(Fetched { tips, list_tip, lacking: newest.filter(|_| is_lacking).cloned() })
}

impl Fetched {
    /// False when someone else changed the remote's list first.
    fn publish(&self, remote: &Remote, chain: &Chain) -> Result<bool> {
        let mut outgoing = Outgoing::after(self.list_tip.as_deref())?;
        outgoing.add(chain.text().as_bytes())?;
        remote.push(&outgoing.finish(remote.repo)?, &remote.access_ref())
    }

    /// Gives the remote the records that it lacks. False when that lost a race.
    pub(super) fn restore_list(&self, remote: &Remote) -> Result<bool> {
        self.lacking.as_ref().map_or(Ok(true), |chain| self.publish(remote, chain))
    }
}

pub enum Change<'a> {
    Init,
    Add(&'a str),
    Remove(&'a str),
}

fn member(typed: &str) -> Result<String> {
    PublicKey::parse(typed.trim()).map(|key| key.text()).ok_or_else(|| {
        invalid("that is not a member's key", "give the whole line that `td access key` prints")
    })
}

pub fn not_encrypted() -> anyhow::Error {
    invalid("this replica knows of no members", "run `td sync` to learn them, or `td access init` to encrypt")
}

/// Makes the change on the remote. One that loses a race is made again on top of the winner's.
pub fn change(app: &App, named: Option<&str>, change: &Change) -> Result<Chain> {
    let remote = super::remote(app, named)?;
    if let Change::Add(typed) | Change::Remove(typed) = change {
        member(typed)?;
    }
    for attempt in 0..ATTEMPTS {
        let fetched = receive::receive_all(app, &remote, &mut Outcome::default(), &|| {})?;
        let me = Identity::load_or_create()?;
        let closes = || {
            Ok::<_, anyhow::Error>(
                fetched.tips.values().cloned().chain(remote.fetch_claims()?.into_values()).collect(),
            )
        };
        let chain = match (app.read(pinned)?, change) {
            (None, Change::Init) => Chain::begin(&me, closes()?)?,
            (None, _) => return Err(not_encrypted()),
            (Some(_), Change::Init) => {
                return Err(invalid("this project's sync is already encrypted", "see `td access list`"));
            }
            (Some(chain), Change::Add(typed)) => {
                let mut members = chain.members().clone();
                if !members.insert(member(typed)?) {
                    return Ok(chain);
                }
                chain.then(&me, members, None)?
            }
            (Some(chain), Change::Remove(typed)) => {
                let (mut members, key) = (chain.members().clone(), member(typed)?);
                if key == me.public() {
                    let message = "you cannot remove yourself, since you would know the new key";
                    return Err(invalid(message, "ask another member to"));
                }
                if !members.remove(&key) {
                    return Err(not_found("no member has that key", "see `td access list`"));
                }
                chain.then(&me, members, Some(closes()?))?
            }
        };
        if !fetched.publish(&remote, &chain)? {
            back_off(attempt);
            continue;
        }
        pin(app, &chain)?;
        // After a removal the root alone would not do: the removed member could sign another continuation of it.
        if !matches!(change, Change::Add(_)) {
            config::set(app.root(), SETTING, Some(chain.fingerprint()))?;
        }
        return Ok(chain);
    }
    Err(never_won(&remote))
}

/// This user's public key, made if need be.
pub fn own_key() -> Result<String> {
    Ok(Identity::load_or_create()?.public())
}

pub fn own_key_if_any() -> Result<Option<String>> {
    Ok(Identity::load()?.map(|me| me.public()))
}
