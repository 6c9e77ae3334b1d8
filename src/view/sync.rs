//! What a sync did, and who its members are.

use super::AsText;
use super::text::{counted, line, say, when};
use crate::api::data::Done;
use crate::api::sync::access::{ChangedMembers, Member, MemberChange, Members, PublicKey};
use crate::api::sync::exchange::{Outcome, SetAside, Status};

impl AsText for Outcome {
    fn text(&self) -> String {
        let code = if self.received == 0 && self.has_received_code {
            " and the code of checkpoints"
        } else {
            ""
        };
        let mut out = format!(
            "{} {}: received {}{code}, sent {}",
            if self.not_sent.is_some() {
                "NOT SENT to"
            } else {
                "SYNCED"
            },
            line(&self.remote),
            counted(self.received, "event"),
            self.sent
        );
        if self.checkpoints_sent > 0 {
            out += &format!(" and {}", counted(self.checkpoints_sent, "checkpoint"));
        }
        out.push('\n');
        if let Some(why) = &self.not_sent {
            say!(
                out,
                "Could not send, so your events stay here: {}",
                line(why)
            );
        }
        if self.conflicts > 0 {
            say!(
                out,
                "{} to look at: `td conflicts`",
                counted(self.conflicts, "conflict")
            );
        }
        out + &set_aside(&self.set_aside)
    }
}

fn set_aside(batches: &[SetAside]) -> String {
    batches
        .iter()
        .map(|SetAside { batch, reason }| format!("Batch {batch} is set aside: {}\n", line(reason)))
        .collect()
}

impl AsText for Done<Outcome> {
    fn text(&self) -> String {
        self.what.text()
    }
}

impl AsText for Status {
    fn text(&self) -> String {
        let events = counted(self.unsent as usize, "event");
        let checkpoints = counted(self.unsent_checkpoints, "checkpoint");
        let last = self.last_sync.map_or("never synced".into(), |time| {
            format!("last synced {}", when(time))
        });
        format!(
            "{}: {events} and {checkpoints} unsent; {last}\n{}",
            line(&self.remote),
            set_aside(&self.set_aside)
        )
    }
}

impl AsText for PublicKey {
    fn text(&self) -> String {
        self.key.clone()
    }
}

impl AsText for Members {
    fn text(&self) -> String {
        let mut out = String::new();
        for Member { key, name } in &self.members {
            let named = format!("{key} {}", line(name));
            say!(
                out,
                "{}{}",
                named.trim_end(),
                if self.you.as_ref() == Some(key) {
                    " (you)"
                } else {
                    ""
                }
            );
        }
        out + "Fingerprint: " + &self.fingerprint
    }
}

impl AsText for Done<Members> {
    fn text(&self) -> String {
        format!("TRUSTED this list; now run `td sync`\n{}", self.what.text())
    }
}

impl AsText for ChangedMembers {
    fn text(&self) -> String {
        let text = match self.change {
            _ if !self.changed => "UNCHANGED: that key is a member's already",
            MemberChange::Init { .. } => {
                "ENCRYPTED from now on. Commit .td/config.toml, and add members with `td access add KEY NAME`.\n\
                 What was synced before stays readable until `td sync --rewrite`."
            }
            MemberChange::Add { .. } => {
                "ADDED a member, who can read all that was and will be synced"
            }
            MemberChange::Remove { .. } => {
                "REMOVED a member, who keeps what was synced until now. The key is new.\n\
                 Commit .td/config.toml, and take away their right to push on the host."
            }
        };
        text.into()
    }
}
