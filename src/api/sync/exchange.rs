//! Syncing with a remote.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::data::Done;
use crate::api::{Call, Operation};
use crate::work::code::recording;
use crate::work::sync;

pub use crate::work::sync::{Outcome, SetAside, Status};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sync {
    pub remote: Option<String>,
    /// Send uncommitted work too
    pub checkpoints: bool,
    /// Send it even if it holds a likely secret
    pub allow_secrets: bool,
    /// First replace the remote's refs, so that erased texts leave them
    pub rewrite: bool,
}

impl Operation for Sync {
    type Response = Done<Outcome>;

    fn run(self, call: &Call) -> Result<Self::Response> {
        let remote = self.remote.as_deref();
        if self.rewrite {
            sync::rewrite(call.app, remote)?;
            call.app.notice(
                "the remote's refs were replaced; \
                 the old objects stay on the host and in each clone until git prunes them",
            );
        }
        recording::before_sync(call.app);
        let options = sync::Options {
            remote,
            checkpoints: self.checkpoints || self.allow_secrets,
            allow_secrets: self.allow_secrets,
            may_only_receive: true,
        };
        Ok(Done {
            action: "synced",
            what: sync::sync(call.app, options)?,
        })
    }
}

/// It uses no network.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowStatus {
    pub remote: Option<String>,
}

impl Operation for ShowStatus {
    type Response = Status;

    fn run(self, call: &Call) -> Result<Status> {
        sync::status(call.app, self.remote.as_deref())
    }
}
