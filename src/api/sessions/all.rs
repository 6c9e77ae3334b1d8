//! Everyone's sessions.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::{Call, Operation};
use crate::engine::session;
use crate::model::session::Session;
use crate::model::time::{Span, Time};
use crate::work::sessions::succession;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSessions {}

#[derive(Serialize, JsonSchema)]
pub struct ListedSession {
    pub session: String,
    name: String,
    pub agent: String,
    pub branch: String,
    /// Whether it is the caller's.
    pub current: bool,
    started_at: Time,
    ended_at: Option<Time>,
    last_activity: Time,
    /// Since its last activity.
    pub age_seconds: i64,
    #[serde(skip)]
    pub record: Session,
}

impl Operation for ListSessions {
    type Response = Vec<ListedSession>;

    fn run(self, call: &Call) -> Result<Vec<ListedSession>> {
        call.app.read(|r| {
            let own = session::own(r)?.id;
            let listed = |(record, last_activity): (Session, Time)| ListedSession {
                session: record.name.clone(),
                name: record.text(Session::NAME).into(),
                agent: record.text(Session::AGENT).into(),
                branch: record.text(Session::BRANCH).into(),
                current: record.id == own,
                started_at: record.created_at,
                ended_at: record.get(Session::ENDED_AT),
                last_activity,
                age_seconds: r.now.time.seconds_since(last_activity),
                record,
            };
            Ok(succession::all(r)?.into_iter().map(listed).collect())
        })
    }
}

/// Ends the idle sessions that hold nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CleanUpSessions {
    /// 30m, 2h, 7d
    pub older_than: String,
    /// Without it, they are only listed
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CleanedUp {
    action: &'static str,
    older_than: String,
    pub forced: bool,
    pub count: usize,
    sessions: Vec<String>,
    pub held_count: usize,
    /// Those that are kept for their claims.
    held: Vec<String>,
}

impl Operation for CleanUpSessions {
    type Response = CleanedUp;

    fn run(self, call: &Call) -> Result<CleanedUp> {
        let Span(seconds) = self.older_than.parse()?;
        let (free, holding) = if self.force {
            call.app.write(|w| succession::clean_up(w, seconds))?
        } else {
            call.app.read(|r| succession::idle(r, seconds))?
        };
        let names =
            |sessions: Vec<Session>| sessions.into_iter().map(|session| session.name).collect();
        Ok(CleanedUp {
            action: if self.force {
                "cleaned_sessions"
            } else {
                "would_cleanup_sessions"
            },
            older_than: self.older_than,
            forced: self.force,
            count: free.len(),
            sessions: names(free),
            held_count: holding.len(),
            held: names(holding),
        })
    }
}
