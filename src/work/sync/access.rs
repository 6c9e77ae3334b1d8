//! Which member list to trust.
//!
//! The store pins the newest membership chain that it has seen, and only a continuation replaces that.
//! The pin is for the whole project, so that naming another remote or branch is no way back to plain text.

use anyhow::Result;

use crate::engine::{App, Reader, settings};
use crate::model::error::{Reason, invalid, refuse};
use crate::model::shell;
use crate::store::Fact;
use crate::transport::chains::{self, Outgoing};
use crate::transport::identity::Identity;
use crate::transport::members::Chain;
use crate::transport::remote::{Remote, Tips};
use crate::transport::seal::Keyring;

/// The fingerprint of a record that the chain must include.
pub(super) const SETTING: &str = "sync.access";

pub fn pinned(r: &Reader) -> Result<Option<Chain>> {
    let damaged = |why| {
        invalid(
            format!("the store's member list is unusable: {why}"),
            "restore a backup",
        )
    };
    let text = r.store.member_list()?;
    text.map(|text| Chain::parse(text.as_bytes()).map_err(damaged))
        .transpose()
}

pub(super) fn pin(app: &App, chain: &Chain) -> Result<()> {
    // Another sync of this store may have pinned a newer one meanwhile.
    app.write(|w| match pinned(w)? {
        Some(old) if !chain.includes(old.fingerprint()) => Ok(()),
        _ => w.store.pin_member_list(&chain.text()),
    })
}

/// The id of the key that batches are now sealed with.
pub(super) fn key_id(r: &Reader) -> Result<Option<String>> {
    Ok(pinned(r)?.map(|chain| chain.key_id().into()))
}

/// `None` in a project that is not encrypted, and an error for one who is not a member.
pub(super) fn keyring(r: &Reader) -> Result<Option<Keyring>> {
    let Some(chain) = pinned(r)? else {
        return Ok(None);
    };
    let problem = match Identity::load()? {
        Some(me) => match chain.keyring(&me) {
            Some(keyring) => return Ok(Some(keyring)),
            None => String::new(),
        },
        None => format!(" (there is no key in {})", Identity::path()?.display()),
    };
    Err(invalid(
        format!("this project's sync is encrypted, and you are not a member{problem}"),
        "give the output of `td access key` to a member, for `td access add KEY`",
    ))
}

/// The remote's refs, and how its member list stands.
pub(super) struct Fetched {
    pub tips: Tips,
    list_tip: Option<String>,
    /// The pinned chain, when the remote has only the beginning of it or none.
    lacking: Option<Chain>,
}

fn refused(remote: &Remote, why: &str) -> anyhow::Error {
    refuse(
        Reason::UntrustedMembers,
        format!("the member list on {} is refused: {why}", remote.name),
        format!(
            "nothing was exchanged. If a member vouches for it, run `td access trust FINGERPRINT` with theirs \
             from `td access list`; if not, run `git push {} :{}` and have them sync",
            shell::word(&remote.name),
            shell::word(&remote.access_ref())
        ),
    )
}

fn read_list(remote: &Remote, tip: Option<&String>) -> Result<Option<Chain>> {
    let mut chain = None;
    chains::read(remote.repo, tip.cloned().as_slice(), |_, bytes| {
        chain = Some(
            bytes
                .and_then(|bytes| Chain::parse(&bytes))
                .map_err(|why| refused(remote, &why))?,
        );
        Ok(())
    })?;
    Ok(chain)
}

/// Fetches, and brings the pin up to date with the remote's chain if that can be trusted.
pub(super) fn fetch(app: &App, remote: &Remote) -> Result<Fetched> {
    // Read before the fetch, so that another sync of this store cannot make the chain seem rolled back.
    let ours = app.read(pinned)?;
    let (tips, list_tip) = remote.fetch_replicas()?;
    let theirs = read_list(remote, list_tip.as_ref())?;
    let wanted = &app.config()?.sync_access;
    let newest = newest_trusted(remote, ours.as_ref(), theirs.as_ref(), wanted)?;
    check_includes(remote, newest, theirs.is_some(), wanted)?;
    let Some(newest) = newest else {
        return Ok(Fetched {
            tips,
            list_tip,
            lacking: None,
        });
    };

    let is_newest = |chain: &Chain| chain.fingerprint() == newest.fingerprint();
    if !ours.as_ref().is_some_and(is_newest) {
        pin(app, newest)?;
        announce(app, ours.as_ref(), newest)?;
    }
    if theirs.as_ref().is_some_and(is_newest) {
        return Ok(Fetched {
            tips,
            list_tip,
            lacking: None,
        });
    }
    let has_synced_before = app
        .read(|r| r.store.fact(&remote.key(), Fact::Progress, "synced_at"))?
        .is_some();
    if has_synced_before {
        app.notice(format!(
            "{}'s member list is missing or rolled back; this replica keeps its own",
            remote.name
        ));
    }
    Ok(Fetched {
        tips,
        list_tip,
        lacking: Some(newest.clone()),
    })
}

/// The longer of the pinned chain and the remote's, one of which must continue the other.
/// With none pinned, the remote's counts only if `sync.access` is set: `wanted` is its value.
fn newest_trusted<'a>(
    remote: &Remote,
    ours: Option<&'a Chain>,
    theirs: Option<&'a Chain>,
    wanted: &str,
) -> Result<Option<&'a Chain>> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) if theirs.includes(ours.fingerprint()) => Ok(Some(theirs)),
        (Some(ours), Some(theirs)) if !ours.includes(theirs.fingerprint()) => Err(refused(
            remote,
            "it does not continue the one that this replica knows",
        )),
        (Some(ours), _) => Ok(Some(ours)),
        (None, Some(_)) if wanted.is_empty() => Err(refuse(
            Reason::UntrustedMembers,
            format!(
                "{} has a member list, but .td/config.toml does not name it",
                remote.name
            ),
            "nothing was exchanged; pull the commit that sets sync.access, \
             or run `td access trust FINGERPRINT` with a member's from `td access list`",
        )),
        (None, theirs) => Ok(theirs),
    }
}

/// Refuses a chain without the record that `sync.access` names, if that is set.
fn check_includes(
    remote: &Remote,
    chain: Option<&Chain>,
    remote_has_list: bool,
    wanted: &str,
) -> Result<()> {
    if wanted.is_empty() || chain.is_some_and(|chain| chain.includes(wanted)) {
        return Ok(());
    }
    if remote_has_list {
        return Err(refused(
            remote,
            "it lacks the record that sync.access names in .td/config.toml",
        ));
    }
    Err(refuse(
        Reason::UntrustedMembers,
        format!(
            "sync.access says that this project is encrypted, but {} has no member list",
            remote.name
        ),
        "nothing was exchanged; have an up-to-date member sync with it first",
    ))
}

/// Says who came and went, since a change that nobody expected is the sign of a stolen key.
fn announce(app: &App, old: Option<&Chain>, new: &Chain) -> Result<()> {
    let me = Identity::load()?;
    let old = old.map(|old| old.members(me.as_ref())).unwrap_or_default();
    let new = new.members(me.as_ref());
    for (verb, these, others) in [("added", &new, &old), ("removed", &old, &new)] {
        let only = these.iter().filter(|(key, _)| !others.contains_key(*key));
        let shown: Vec<_> = only
            .map(|(key, name)| format!("{key:.12}… {name}").trim_end().to_owned())
            .collect();
        if !shown.is_empty() {
            app.notice(format!("members {verb}: {}", shown.join(", ")));
        }
    }
    Ok(())
}

/// Pins the remote's chain in place of any other, on the user's word that a member vouches for `fingerprint`.
pub fn trust(app: &App, named: Option<&str>, fingerprint: &str) -> Result<Chain> {
    let remote = super::remote(app, named)?;
    let (_, list_tip) = remote.fetch_replicas()?;
    let chain = read_list(&remote, list_tip.as_ref())?;
    let chain = chain
        .filter(|chain| chain.includes(fingerprint))
        .ok_or_else(|| {
            invalid(
                format!("no member list on {} has that fingerprint", remote.name),
                "have the member sync, and give you the whole fingerprint from `td access list`",
            )
        })?;
    app.write(|w| w.store.pin_member_list(&chain.text()))?;
    if !chain.includes(&app.config()?.sync_access) {
        settings::set(app.root(), SETTING, Some(fingerprint))?;
    }
    Ok(chain)
}

impl Fetched {
    /// False when someone else changed the remote's list first.
    pub(super) fn publish(&self, remote: &Remote, chain: &Chain) -> Result<bool> {
        let mut outgoing = Outgoing::after(self.list_tip.as_deref())?;
        outgoing.add(chain.text().as_bytes())?;
        remote.push(&outgoing.finish(remote.repo)?, &remote.access_ref())
    }

    /// Gives the remote the records that it lacks. False when that lost a race.
    pub(super) fn restore_list(&self, remote: &Remote) -> Result<bool> {
        self.lacking
            .as_ref()
            .map_or(Ok(true), |chain| self.publish(remote, chain))
    }
}
