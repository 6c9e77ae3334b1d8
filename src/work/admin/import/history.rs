//! The entries and the audit trail of an incoming record.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Importer, Stamp};
use crate::formats::item::Happening;
use crate::model::event::{Marked, kind};
use crate::model::time::Time;
use crate::model::{entry, ids};

impl Importer<'_, '_> {
    /// Writes those that `subject` lacks, and returns the approval that stands among them.
    pub(super) fn history(
        &mut self,
        subject: Uuid,
        exists: bool,
        created_at: Time,
        mut history: Vec<Happening>,
    ) -> Result<Option<Value>> {
        // Entries that were made in td and come back in an export have ids that cannot be derived.
        let events = if exists { self.w.store.events_of(subject)? } else { Vec::new() };
        let known: HashMap<_, _> = events
            .iter()
            .filter_map(|event| Some(((event.body["alias"].as_str()?, event.at), event.id)))
            .collect();
        let marks = events.iter().filter_map(|event| event.body_of::<Marked>(kind::MARKED));
        let marked: HashSet<_> = marks.map(|mark| (mark.entry, mark.part)).collect();
        history.sort_by_key(|happening| happening.at);
        let (mut approval, mut last, mut keys) = (None, i64::MIN, HashMap::new());
        for mut happening in history {
            let at = happening.at.unwrap_or(created_at);
            let mut stamp = Stamp::new(at, self.person(&happening.by, at)?);
            if happening.kind != kind::IMPORTED {
                // Entries of one instant keep the source's order.
                last = stamp.lamport.max(last + 1);
                stamp.lamport = last;
            }
            // Two entries that the source does not tell apart are still two.
            let nth =
                keys.entry((happening.kind, happening.key.clone())).and_modify(|nth| *nth += 1).or_insert(0);
            let derived =
                ids::derived(&format!("import {subject} {} {} {nth}", happening.kind, happening.key));
            let found = known.get(&(happening.body.alias.as_str(), at)).copied();
            let (id, marks) = (found.unwrap_or(derived), std::mem::take(&mut happening.marks));
            if happening.stands {
                approval = Some(json!({ "review": id, "session": stamp.session }));
            }
            if found.is_none() {
                self.happening(id, subject, stamp, happening)?;
            }
            for (part, state, text) in marks.into_iter().filter(|(part, ..)| !marked.contains(&(id, *part))) {
                let after = Stamp { lamport: stamp.lamport + 1, ..stamp };
                self.state(subject, kind::MARKED, after, Marked { entry: id, part, state, text })?;
            }
        }
        Ok(approval)
    }

    pub(super) fn stray(&mut self, happening: Happening) -> Result<()> {
        let at = happening.at.unwrap_or_default();
        let session = self.person(&happening.by, at)?;
        let id = ids::derived(&format!("import stray {}", happening.key));
        self.happening(id, session, Stamp::new(at, session), happening)
    }

    fn happening(&mut self, id: Uuid, subject: Uuid, stamp: Stamp, happening: Happening) -> Result<()> {
        let Happening { kind, mut body, people, .. } = happening;
        for (detail, who) in people {
            let session = Some(self.person(&who, stamp.at)?).filter(|id| !id.is_nil());
            body = body.with(detail, json!(session));
        }
        let (body, counted) = match entry::prefix(kind) {
            Some(prefix) if body.alias.is_empty() => {
                (json!(entry::Body { alias: ids::entry_alias(prefix, id), ..body }), kind)
            }
            Some(_) => (json!(body), kind),
            None => (body.detail.into(), "history_row"),
        };
        if self.write(id, subject, kind, stamp, body)? {
            self.count(counted);
        }
        Ok(())
    }
}
