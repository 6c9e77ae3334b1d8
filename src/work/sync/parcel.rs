//! Lines on their way into batches, sealed if the project is encrypted.

use anyhow::Result;
use uuid::Uuid;

use super::access;
use crate::engine::Reader;
use crate::transport::batch::{self, Line};
use crate::transport::chains::Outgoing;
use crate::transport::remote::Remote;
use crate::transport::seal::Keyring;

pub(super) struct Parcel {
    outgoing: Outgoing,
    sender: Uuid,
    batch: Option<Vec<u8>>,
    keyring: Option<Keyring>,
}

impl Parcel {
    pub(super) fn after(r: &Reader, parent: Option<&String>) -> Result<Parcel> {
        Ok(Parcel {
            outgoing: Outgoing::after(parent.map(String::as_str))?,
            sender: r.store.clock()?.replica,
            batch: None,
            keyring: access::keyring(r)?,
        })
    }

    pub(super) fn add(&mut self, line: &Line) -> Result<()> {
        let batch = self.batch.get_or_insert_with(|| batch::begin(self.sender));
        batch.extend(line.encode().as_bytes());
        batch.push(b'\n');
        if batch.len() > batch::FULL_BYTES {
            self.close()
        } else {
            Ok(())
        }
    }

    fn close(&mut self) -> Result<()> {
        match (self.batch.take(), &self.keyring) {
            (None, _) => Ok(()),
            (Some(batch), None) => self.outgoing.add(&batch),
            (Some(batch), Some(keyring)) => self.outgoing.add(&keyring.seal(&batch)?),
        }
    }

    /// The commit to push; `None` when nothing was added.
    pub(super) fn seal(mut self, remote: &Remote) -> Result<Option<String>> {
        self.close()?;
        if self.outgoing.batches == 0 {
            return Ok(None);
        }
        self.outgoing.finish(remote.repo).map(Some)
    }
}
