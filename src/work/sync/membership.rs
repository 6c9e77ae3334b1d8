//! Beginning the member list, and adding and removing members.

use anyhow::Result;

use super::{ATTEMPTS, Outcome, access, back_off, never_won, receive};
use crate::engine::key_files::check_outside;
use crate::engine::{App, settings};
use crate::model::error::{invalid, not_found};
use crate::model::values::check_size;
use crate::transport::identity::{Identity, PublicKey};
use crate::transport::members::{Chain, Names};

pub enum Change<'a> {
    Init {
        name: &'a str,
    },
    Add {
        key: &'a str,
        name: &'a str,
    },
    /// By key or by name.
    Remove(&'a str),
}

/// The members as this user sees them.
pub struct Roll {
    pub members: Names,
    pub you: Option<String>,
    pub fingerprint: String,
}

impl Roll {
    pub fn of(chain: &Chain) -> Result<Roll> {
        let me = Identity::load()?;
        let members = chain.members(me.as_ref());
        let you = me.map(|me| me.public());
        Ok(Roll {
            members,
            you,
            fingerprint: chain.fingerprint().into(),
        })
    }
}

/// As of the last sync.
pub fn list(app: &App) -> Result<Roll> {
    Roll::of(&app.read(access::pinned)?.ok_or_else(not_encrypted)?)
}

fn not_encrypted() -> anyhow::Error {
    invalid(
        "this replica knows of no members",
        "run `td sync` to learn them, or `td access init` to encrypt",
    )
}

/// This user's keys, made if need be.
pub fn own_identity(app: &App) -> Result<Identity> {
    check_outside(app, &Identity::path()?, "TD_IDENTITY_FILE")?;
    Identity::load_or_create()
}

/// Makes the change on the remote, and says whether there was one to make.
/// One that loses a race is made again on top of the winner's.
pub fn change(app: &App, named: Option<&str>, change: &Change) -> Result<(Roll, bool)> {
    let remote = super::remote(app, named)?;
    if let Change::Init { name } | Change::Add { name, .. } = change {
        check_size("name", name)?;
    }
    if let Change::Add { key, .. } = change
        && PublicKey::parse(key).is_none()
    {
        let hint = "give the whole line that `td access key` prints";
        return Err(invalid(
            "that is not a member's key, or it is mistyped",
            hint,
        ));
    }
    for attempt in 0..ATTEMPTS {
        let fetched = receive::receive_all(app, &remote, &mut Outcome::default())?;
        let me = own_identity(app)?;
        // The batches up to these commits stay valid under the key, or the plain text, that a new key retires.
        let last_commits = || -> Result<Vec<String>> {
            Ok(fetched
                .tips
                .values()
                .cloned()
                .chain(remote.fetch_claims()?.into_values())
                .collect())
        };
        let chain = match (app.read(access::pinned)?, change) {
            (None, Change::Init { name }) => Chain::begin(&me, name, last_commits()?)?,
            (None, _) => return Err(not_encrypted()),
            (Some(_), Change::Init { .. }) => {
                return Err(invalid(
                    "this project's sync is already encrypted",
                    "see `td access list`",
                ));
            }
            (Some(chain), Change::Add { key, name }) => {
                let mut members = chain.members(Some(&me));
                let old = members.insert((*key).into(), (*name).into());
                if old.is_some_and(|old| old == *name || name.is_empty()) {
                    return Ok((Roll::of(&chain)?, false));
                }
                chain.then(&me, members, None)?
            }
            (Some(chain), Change::Remove(typed)) => {
                let members = without(chain.members(Some(&me)), typed, &me)?;
                chain.then(&me, members, Some(last_commits()?))?
            }
        };
        if !fetched.publish(&remote, &chain)? {
            back_off(attempt);
            continue;
        }
        access::pin(app, &chain)?;
        // After a removal the setting must name the new record, since the removed member could sign
        // another continuation of any earlier one.
        if !matches!(change, Change::Add { .. }) {
            settings::set(app.root(), access::SETTING, Some(chain.fingerprint()))?;
        }
        return Ok((Roll::of(&chain)?, true));
    }
    Err(never_won(&remote))
}

/// A name stands for all its keys, since one person may have several machines.
fn without(mut members: Names, typed: &str, me: &Identity) -> Result<Names> {
    let count = members.len();
    members.retain(|key, name| key != typed && (name != typed || name.is_empty()));
    if members.len() == count {
        return Err(not_found(
            "no member has that key or name",
            "see `td access list`",
        ));
    }
    if !members.contains_key(&me.public()) {
        let message = "you cannot remove yourself, since you would know the new key";
        return Err(invalid(message, "ask another member to"));
    }
    Ok(members)
}
