//! Who may read and write an encrypted sync.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::data::Done;
use crate::api::{Call, Operation};
use crate::work::sync::access;
use crate::work::sync::membership::{self, Change, Roll};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowKey {}

#[derive(Serialize, JsonSchema)]
pub struct PublicKey {
    pub key: String,
}

impl Operation for ShowKey {
    type Response = PublicKey;

    fn run(self, call: &Call) -> Result<PublicKey> {
        Ok(PublicKey {
            key: membership::own_identity(call.app)?.public(),
        })
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListMembers {}

#[derive(Serialize, JsonSchema)]
pub struct Members {
    pub members: Vec<Member>,
    /// The caller's key.
    pub you: Option<String>,
    pub fingerprint: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    pub key: String,
    pub name: String,
}

impl From<Roll> for Members {
    fn from(
        Roll {
            members,
            you,
            fingerprint,
        }: Roll,
    ) -> Members {
        Members {
            members: members
                .into_iter()
                .map(|(key, name)| Member { key, name })
                .collect(),
            you,
            fingerprint,
        }
    }
}

impl Operation for ListMembers {
    type Response = Members;

    fn run(self, call: &Call) -> Result<Members> {
        membership::list(call.app).map(Members::from)
    }
}

/// Accepts the remote's member list.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trust {
    pub remote: Option<String>,
    pub fingerprint: String,
}

impl Operation for Trust {
    type Response = Done<Members>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let chain = access::trust(call.app, self.remote.as_deref(), self.fingerprint.trim())?;
        Ok(Done {
            action: "trusted",
            what: Roll::of(&chain)?.into(),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ChangeMembers {
    pub remote: Option<String>,
    pub change: MemberChange,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemberChange {
    /// Encrypt from now on, with the caller as the first member.
    Init {
        name: String,
    },
    Add {
        key: String,
        name: String,
    },
    /// By key or by name.
    Remove {
        member: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct ChangedMembers {
    action: &'static str,
    pub changed: bool,
    #[serde(flatten)]
    members: Members,
    #[serde(skip)]
    pub change: MemberChange,
}

impl Operation for ChangeMembers {
    type Response = ChangedMembers;

    fn run(self, call: &Call) -> Result<ChangedMembers> {
        let (action, change) = match &self.change {
            MemberChange::Init { name } => ("encrypted", Change::Init { name }),
            MemberChange::Add { key, name } => (
                "added",
                Change::Add {
                    key: key.trim(),
                    name,
                },
            ),
            MemberChange::Remove { member } => ("removed", Change::Remove(member.trim())),
        };
        let (roll, changed) = membership::change(call.app, self.remote.as_deref(), &change)?;
        Ok(ChangedMembers {
            action,
            changed,
            members: roll.into(),
            change: self.change,
        })
    }
}
