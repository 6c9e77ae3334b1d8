use anyhow::Result;

use crate::api::data::Done;
use crate::api::sync::access::{
    ChangeMembers, ChangedMembers, ListMembers, MemberChange, Members, PublicKey, ShowKey, Trust,
};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

/// Encrypt what is synced, and choose who can read it
#[derive(clap::Args)]
#[command(after_help = "Example: td access init")]
pub struct Access {
    #[command(subcommand)]
    action: Action,
    /// By default the one that `td sync` uses
    #[arg(long, global = true)]
    remote: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Encrypt all that is synced from now on, with you as the first member
    Init {
        /// What the list calls you
        #[arg(default_value = "", hide_default_value = true)]
        name: String,
    },
    /// Print your public key, making one if you have none
    Key,
    /// Let someone read all that was and will be synced
    Add {
        /// What `td access key` prints for them
        key: String,
        /// What the list calls them; only members see it
        #[arg(default_value = "", hide_default_value = true)]
        name: String,
    },
    /// Remove a member, and change the key for what follows
    Remove {
        /// Their key, or their name for all keys under it
        member: String,
    },
    /// List the members as of the last sync
    List,
    /// Accept the remote's member list in place of the one that this clone knows
    Trust {
        /// From a member's `td access list`, sent by a way you trust
        fingerprint: String,
    },
}

pub fn run(ctx: &Ctx, Access { action, remote }: Access) -> Result<Reply> {
    let change = match action {
        Action::Key => return ctx.answer(ShowKey {}),
        Action::List => return ctx.answer(ListMembers {}),
        Action::Trust { fingerprint } => {
            return ctx.answer(Trust {
                remote,
                fingerprint,
            });
        }
        Action::Init { name } => MemberChange::Init { name },
        Action::Add { key, name } => MemberChange::Add { key, name },
        Action::Remove { member } => MemberChange::Remove { member },
    };
    ctx.answer(ChangeMembers { remote, change })
}

answers!(Access { "key" => PublicKey, "list" => Members, "trust" => Done<Members>, "init" | "add" | "remove" => ChangedMembers });
