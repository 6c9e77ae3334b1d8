//! What the words of a filter mean in this store, for this caller, now.

use anyhow::Result;
use chrono::{Local, NaiveDate, NaiveTime};
use uuid::Uuid;

use super::search;
use crate::engine::{Reader, session};
use crate::model::ids::{Kind, SessionId, TaskId};
use crate::model::time::{Now, Time};
use crate::query::{Expr, Scope};
use crate::work::tasks::listing;

impl Scope for Reader<'_> {
    fn now(&self) -> Now {
        self.now
    }

    fn midnight(&self, day: NaiveDate) -> Time {
        // Where summer time skips midnight, the day begins an hour later.
        let at = |hour| {
            day.and_time(NaiveTime::from_hms_opt(hour, 0, 0)?)
                .and_local_timezone(Local)
                .earliest()
        };
        let beyond = if day > self.now.today {
            i64::MAX
        } else {
            i64::MIN
        };
        Time(
            at(0)
                .or_else(|| at(1))
                .and_then(|start| start.timestamp_nanos_opt())
                .unwrap_or(beyond),
        )
    }

    fn resolve(&self, kind: Kind, typed: &str) -> Result<Uuid> {
        self.find_of_kind(kind, typed)
    }

    fn me(&self) -> Result<Vec<SessionId>> {
        session::lineage(self)
    }

    fn landed(&self) -> Result<Vec<TaskId>> {
        self.ask_git("what has landed".into(), search::landed)
    }

    fn touching(&self, path: &str) -> Result<Vec<TaskId>> {
        let path = path.to_owned();
        self.ask_git(format!("what touches {path}"), move |r| {
            search::touching(r, &path)
        })
    }

    fn ready(&self) -> Result<Expr> {
        Ok(Expr::any(listing::ready_parts(self)?))
    }
}
