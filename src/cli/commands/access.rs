use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::{Ctx, Reply};
use crate::view::json::merged;
use crate::view::text::{line, say};
use crate::work::sync::access;
use crate::work::sync::membership::{self, Change, Roll};

/// Encrypt what is synced, and choose who can read it
#[derive(clap::Args)]
#[command(after_help = "Example: td access init")]
pub struct Access {
    #[command(subcommand)]
    action: Action,
    /// By default origin, or the only remote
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

pub fn run(ctx: &Ctx, args: Access) -> Result<Reply> {
    let remote = args.remote.as_deref();
    let (change, action, text) = match &args.action {
        Action::Key => {
            let key = membership::own_identity(&ctx.app)?.public();
            return Ok(ctx.reply(|| json!({ "key": key }), || format!("{key}\n")));
        }
        Action::List => {
            let roll = membership::list(&ctx.app)?;
            return Ok(ctx.reply(|| roll_json(&roll), || roll_text(&roll)));
        }
        Action::Trust { fingerprint } => {
            let roll = Roll::of(&access::trust(&ctx.app, remote, fingerprint.trim())?)?;
            return Ok(ctx.reply(
                || merged(json!({ "action": "trusted" }), roll_json(&roll)),
                || format!("TRUSTED this list; now run `td sync`\n{}", roll_text(&roll)),
            ));
        }
        Action::Init { name } => (
            Change::Init { name },
            "encrypted",
            "ENCRYPTED from now on. Commit .td/config.toml, and add members with `td access add KEY NAME`.\n\
             What was synced before stays readable until `td sync --rewrite`.",
        ),
        Action::Add { key, name } => (
            Change::Add { key: key.trim(), name },
            "added",
            "ADDED a member, who can read all that was and will be synced",
        ),
        Action::Remove { member } => (
            Change::Remove(member.trim()),
            "removed",
            "REMOVED a member, who keeps what was synced until now. The key is new.\n\
             Commit .td/config.toml, and take away their right to push on the host.",
        ),
    };
    let (roll, changed) = membership::change(&ctx.app, remote, &change)?;
    Ok(ctx.reply(
        || merged(json!({ "action": action, "changed": changed }), roll_json(&roll)),
        || if changed { text } else { "UNCHANGED: that key is a member's already" }.into(),
    ))
}

fn roll_json(roll: &Roll) -> Value {
    let members = roll.members.iter().map(|(key, name)| json!({ "key": key, "name": name }));
    json!({ "members": Value::from_iter(members), "you": roll.you, "fingerprint": roll.fingerprint })
}

fn roll_text(roll: &Roll) -> String {
    let mut out = String::new();
    for (key, name) in &roll.members {
        let named = format!("{key} {}", line(name));
        say!(out, "{}{}", named.trim_end(), if roll.you.as_ref() == Some(key) { " (you)" } else { "" });
    }
    out + "Fingerprint: " + &roll.fingerprint
}
