//! The sessions and authors of a source. An export gives only a session's id, so that alone identifies it.

use anyhow::Result;
use uuid::Uuid;

use super::links::Unlinked;
use super::{Importer, Stamp};
use crate::formats::item::{Explicit, Incoming, Who};
use crate::model::fields::Values;
use crate::model::ids::{self, Kind, SessionId};
use crate::model::record::Record;
use crate::model::session::{Caller, Session};
use crate::model::time::Time;

impl Importer<'_, '_> {
    fn session_id(&self, alias: &str) -> Result<Uuid> {
        Ok(
            match self.w.store.records_named(Kind::Session, alias)?[..] {
                [only] => only,
                _ => ids::derived(&format!("import session {alias}")),
            },
        )
    }

    pub(super) fn session(
        &mut self,
        mut session: Incoming,
        explicit: Option<Explicit>,
    ) -> Result<()> {
        let id = self.session_id(&session.alias)?;
        let existing: Option<Record> = self.w.store.record(id)?;
        let continues = explicit.as_ref().is_some_and(|explicit| explicit.continues);
        let caller = explicit
            .map(|named| Caller::new(named.agent, "", named.context.as_deref(), None, false));
        let actor = caller
            .as_ref()
            .map(|caller| caller.actor.clone())
            .unwrap_or_default();
        session.fields.insert(Session::ACTOR, &actor);
        let stamp = Stamp::new(session.created_at.unwrap_or_default(), SessionId(id));
        match &existing {
            None => self.create(
                id,
                Kind::Session,
                &session.alias,
                session.fields,
                stamp,
                None,
            )?,
            Some(record) => {
                for (field, value) in session.fields.without_unset().iter() {
                    self.fill(record, &field, value.clone(), stamp)?;
                }
            }
        }
        if continues && let Some(caller) = caller {
            let is_news =
                existing.is_none_or(|record| record.fields.text(Session::ACTOR).is_empty());
            // A caller who already has work in hand here keeps the session that holds it.
            let is_free = match self.w.store.session_of_caller(&caller.key)? {
                Some(current) => is_news && self.w.store.claims(current)?.is_empty(),
                None => true,
            };
            if is_free {
                self.w.store.bind_caller(&caller.key, SessionId(id), None)?;
            }
        }
        self.people
            .insert(Who::Session(session.alias.clone()), (SessionId(id), actor));
        self.seen
            .insert((Kind::Session, session.alias.clone()), (id, 0));
        self.unlinked.push(Unlinked {
            id,
            alias: session.alias,
            stamp,
            links: session.links,
        });
        Ok(())
    }

    /// The session that stands for `who`, made as of `at` if there is none.
    pub(super) fn person(&mut self, who: &Who, at: Time) -> Result<SessionId> {
        if let Some((id, _)) = self.people.get(who) {
            return Ok(*id);
        }
        let (id, alias, name) = match who {
            Who::Nobody => return Ok(SessionId::NOBODY),
            Who::Session(alias) => (self.session_id(alias)?, alias.clone(), ""),
            Who::Author(name) => {
                let id = ids::derived(&format!("import author {name}"));
                (id, Kind::Session.alias(id), name.as_str())
            }
        };
        let existing: Option<Record> = self.w.store.record(id)?;
        if existing.is_none() {
            let fields = Values::new().with(Session::NAME, name);
            self.create(
                id,
                Kind::Session,
                &alias,
                fields,
                Stamp::new(at, SessionId(id)),
                None,
            )?;
        }
        let actor = existing
            .map(|record| record.fields.text(Session::ACTOR).into())
            .unwrap_or_default();
        self.people.insert(who.clone(), (SessionId(id), actor));
        Ok(SessionId(id))
    }

    /// As `person`, for a field that is left unset when there is nobody.
    pub(super) fn somebody(&mut self, who: &Who, at: Time) -> Result<Option<SessionId>> {
        Ok(Some(self.person(who, at)?).filter(|session| *session != SessionId::NOBODY))
    }
}
