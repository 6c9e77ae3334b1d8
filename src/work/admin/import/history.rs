//! The entries and the audit trail of an incoming record.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use uuid::Uuid;

use super::{Importer, Stamp};
use crate::formats::item::Happening;
use crate::model::event::Marked;
use crate::model::ids::{self, EntryId};
use crate::model::task::Approval;
use crate::model::time::Time;

impl Importer<'_, '_> {
    /// Writes those that `subject` lacks, and returns the approval that stands among them.
    pub(super) fn history(
        &mut self,
        subject: Uuid,
        exists: bool,
        created_at: Time,
        mut history: Vec<Happening>,
    ) -> Result<Option<Approval>> {
        // Entries that were made in td and come back in an export have ids that cannot be derived.
        let events = if exists {
            self.w.store.events_of(subject)?
        } else {
            Vec::new()
        };
        let known: HashMap<_, _> = events
            .iter()
            .filter_map(|event| Some(((event.entry()?.alias, event.at), event.id)))
            .collect();
        let marks = events.iter().filter_map(|event| event.body_as::<Marked>());
        let marked: HashSet<_> = marks.map(|mark| (mark.entry, mark.part)).collect();
        history.sort_by_key(|happening| happening.at);
        let mut approval = None;
        let mut last = i64::MIN;
        let mut keys = HashMap::new();
        for mut happening in history {
            let at = happening.at.unwrap_or(created_at);
            let mut stamp = Stamp::new(at, self.person(&happening.by, at)?);
            if happening.kind.is_some() {
                // Entries of one instant keep the source's order.
                last = stamp.lamport.max(last + 1);
                stamp.lamport = last;
            }
            // Two entries that the source does not tell apart are still two.
            let nth = keys
                .entry((happening.event_kind().to_owned(), happening.key.clone()))
                .and_modify(|nth| *nth += 1)
                .or_insert(0);
            let derived = ids::derived(&format!(
                "import {subject} {} {} {nth}",
                happening.event_kind(),
                happening.key
            ));
            let found = known.get(&(happening.body.alias.clone(), at)).copied();
            let id = found.unwrap_or(derived);
            let marks = std::mem::take(&mut happening.marks);
            if happening.stands {
                approval = Some(Approval {
                    review: EntryId(id),
                    session: stamp.session,
                });
            }
            if found.is_none() {
                self.happening(id, subject, stamp, happening)?;
            }
            for (part, state, text) in marks
                .into_iter()
                .filter(|(part, ..)| !marked.contains(&(EntryId(id), *part)))
            {
                let after = Stamp {
                    lamport: stamp.lamport + 1,
                    ..stamp
                };
                self.state(
                    subject,
                    after,
                    Marked {
                        entry: EntryId(id),
                        part,
                        state,
                        text,
                    },
                )?;
            }
        }
        Ok(approval)
    }

    pub(super) fn stray(&mut self, happening: Happening) -> Result<()> {
        let at = happening.at.unwrap_or_default();
        let session = self.person(&happening.by, at)?;
        let id = ids::derived(&format!("import stray {}", happening.key));
        self.happening(id, session.0, Stamp::new(at, session), happening)
    }

    fn happening(
        &mut self,
        id: Uuid,
        subject: Uuid,
        stamp: Stamp,
        happening: Happening,
    ) -> Result<()> {
        let event_kind = happening.event_kind().to_owned();
        let Happening {
            kind,
            mut body,
            people,
            ..
        } = happening;
        for (detail, who) in people {
            body = body.with(
                detail,
                self.somebody(&who, stamp.at)?
                    .map(|session| session.to_string()),
            );
        }
        let (body, counted) = match kind.and_then(|kind| kind.prefix()) {
            Some(prefix) => {
                if body.alias.is_empty() {
                    body.alias = ids::entry_alias(prefix, id);
                }
                (serde_json::to_value(body)?, event_kind.as_str())
            }
            None => (body.details.into(), "history_row"),
        };
        if self.write(id, subject, &event_kind, stamp, body)? {
            self.count(counted);
        }
        Ok(())
    }
}
