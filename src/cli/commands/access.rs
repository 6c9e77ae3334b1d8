use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::work::sync::access::{self, Change};

/// Encrypt what is synced, and choose who can read it
#[derive(clap::Args)]
#[command(after_help = "Example: td access init")]
pub struct Access {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Encrypt all that is synced from now on, with you as the first member
    Init(Place),
    /// Print your public key, making one if you have none
    Key,
    /// Let someone read all that was and will be synced
    Add(Member),
    /// Remove a member, and change the key for what follows
    Remove(Member),
    /// List the members as of the last sync
    List,
}

#[derive(clap::Args)]
struct Place {
    /// By default origin, or the only remote
    #[arg(long)]
    remote: Option<String>,
}

#[derive(clap::Args)]
struct Member {
    /// What `td access key` prints for them
    key: String,
    #[command(flatten)]
    place: Place,
}

pub fn run(ctx: &Ctx, args: Access) -> Result<Reply> {
    let (place, change, action, text) = match &args.action {
        Action::Key => {
            let key = access::own_key()?;
            return Ok(ctx.reply(|| json!({ "key": key }), || format!("{key}\n")));
        }
        Action::List => return list(ctx),
        Action::Init(place) => (
            place,
            Change::Init,
            "encrypted",
            "ENCRYPTED from now on. Commit .td/config.toml, and add members with `td access add KEY`.\n\
             What was synced before stays readable until `td sync --rewrite`.\n",
        ),
        Action::Add(Member { key, place }) => (
            place,
            Change::Add(key),
            "added",
            "ADDED a member, who can read all that was and will be synced\n",
        ),
        Action::Remove(Member { key, place }) => (
            place,
            Change::Remove(key),
            "removed",
            "REMOVED a member, who keeps what was synced until now. The key is new; commit .td/config.toml.\n",
        ),
    };
    let chain = access::change(&ctx.app, place.remote.as_deref(), &change)?;
    Ok(ctx.reply(
        || json!({ "action": action, "members": chain.members(), "fingerprint": chain.fingerprint() }),
        || text.to_owned(),
    ))
}

fn list(ctx: &Ctx) -> Result<Reply> {
    let chain = ctx.app.read(access::pinned)?.ok_or_else(access::not_encrypted)?;
    let you = access::own_key_if_any()?;
    let line = |key: &String| format!("{key}{}\n", if you.as_ref() == Some(key) { " (you)" } else { "" });
    Ok(ctx.reply(
        || json!({ "members": chain.members(), "you": you, "fingerprint": chain.fingerprint() }),
        || chain.members().iter().map(line).collect::<String>(),
    ))
}
