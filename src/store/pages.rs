//! Reading rows straight from the pages of a file that SQLite refuses (<https://sqlite.org/fileformat2.html>).
//!
//! No header, schema or parent page is needed, and no byte is trusted: what does not parse is `None`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use rusqlite::types::Value;

use super::cipher;
use super::keys::{Header, Key};

/// SQLite's default, which td never changes.
const PAGE: usize = 4096;
const TABLE_LEAF: u8 = 13;
const INDEX_LEAF: u8 = 10;
const LOG_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

pub struct Pages<'a> {
    file: Option<&'a File>,
    log: Option<&'a File>,
    /// Where the log has the last committed version of a page.
    logged: HashMap<u32, u64>,
    in_file: u32,
    pub key: Option<Key>,
}

pub struct Row {
    /// `None` for an entry of an index.
    pub rowid: Option<i64>,
    pub values: Vec<Value>,
}

impl<'a> Pages<'a> {
    pub fn of(file: Option<&'a File>, log: Option<&'a File>) -> io::Result<Self> {
        let length = file
            .map(File::metadata)
            .transpose()?
            .map_or(0, |file| file.len());
        let logged = log.and_then(committed_frames).unwrap_or_default();
        Ok(Pages {
            file,
            log,
            logged,
            in_file: length.div_ceil(PAGE as u64) as u32,
            key: None,
        })
    }

    pub fn header(&self) -> Header {
        let bytes = self
            .file
            .and_then(|file| read_at(file, 0, size_of::<Header>()));
        bytes
            .and_then(|bytes| bytes.try_into().ok())
            .unwrap_or_default()
    }

    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        (1..=self.in_file).chain(
            self.logged
                .keys()
                .copied()
                .filter(|number| *number > self.in_file),
        )
    }

    fn page(&self, number: u32) -> Option<Vec<u8>> {
        let page = match self.logged.get(&number) {
            Some(offset) => read_at(self.log?, *offset, PAGE),
            None => read_at(
                self.file?,
                u64::from(number.checked_sub(1)?) * PAGE as u64,
                PAGE,
            ),
        }?;
        match &self.key {
            Some(key) => cipher::decrypt_page(key, page),
            None => Some(page),
        }
    }

    /// The readable rows of a page. Only leaves have any.
    pub fn rows(&self, number: u32) -> Vec<Row> {
        let Some(page) = self
            .page(number)
            .filter(|page| [TABLE_LEAF, INDEX_LEAF].contains(&page[0]))
        else {
            return Vec::new();
        };
        let pointers = page[8..]
            .chunks_exact(2)
            .take(big_endian(&page[3..5]) as usize);
        pointers
            .filter_map(|at| self.row(page.get(big_endian(at) as usize..)?, page[0]))
            .collect()
    }

    fn row(&self, mut cell: &[u8], kind: u8) -> Option<Row> {
        let size = usize::try_from(varint(&mut cell)?).ok()?;
        if kind == INDEX_LEAF {
            return Some(Row {
                rowid: None,
                values: record(cell.get(..size)?)?,
            });
        }
        let rowid = varint(&mut cell)? as i64;
        let local = self.bytes_on_leaf(size);
        if size / PAGE > self.in_file as usize + self.logged.len() {
            return None;
        }
        let mut payload = cell.split_off(..local)?.to_vec();
        let mut next = cell.get(..4).map_or(0, big_endian);
        while payload.len() < size {
            let page = self.page(next as u32)?;
            payload.extend(page[4..].iter().take(size - payload.len()));
            next = big_endian(&page[..4]);
        }
        Some(Row {
            rowid: Some(rowid),
            values: record(&payload)?,
        })
    }

    /// How much of a row of this size is on its leaf, by the file format's formula. The rest is on overflow pages.
    fn bytes_on_leaf(&self, size: usize) -> usize {
        let usable = if self.key.is_some() {
            PAGE - cipher::RESERVED
        } else {
            PAGE
        };
        let most = usable - 35;
        if size <= most {
            return size;
        }
        let least = (usable - 12) * 32 / 255 - 23;
        let filling_overflow_pages = least + (size - least) % (usable - 4);
        if filling_overflow_pages <= most {
            filling_overflow_pages
        } else {
            least
        }
    }
}

/// Unlike SQLite, this goes on past a damaged frame: each is checked against the sum stored in the one before.
fn committed_frames(log: &File) -> Option<HashMap<u32, u64>> {
    let header = read_at(log, 0, LOG_HEADER)?;
    let word = if header[3] & 1 == 1 {
        u32::from_be_bytes
    } else {
        u32::from_le_bytes
    };
    let stored = |bytes: &[u8]| {
        (
            big_endian(&bytes[..4]) as u32,
            big_endian(&bytes[4..8]) as u32,
        )
    };
    let mut committed = HashMap::new();
    let mut pending = Vec::new();
    let mut before = stored(&header[24..]);
    for offset in (LOG_HEADER as u64..log.metadata().ok()?.len()).step_by(FRAME_HEADER + PAGE) {
        let Some(frame) = read_at(log, offset, FRAME_HEADER + PAGE) else {
            continue;
        };
        let words = [&frame[..8], &frame[FRAME_HEADER..]].concat();
        let sum = words
            .as_chunks::<4>()
            .0
            .chunks_exact(2)
            .fold(before, |(a, b), pair| {
                let a = a.wrapping_add(word(pair[0])).wrapping_add(b);
                (a, b.wrapping_add(word(pair[1])).wrapping_add(a))
            });
        before = stored(&frame[16..]);
        if sum == before && frame[8..16] == header[16..24] {
            pending.push((big_endian(&frame[..4]) as u32, offset + FRAME_HEADER as u64));
            if big_endian(&frame[4..8]) != 0 {
                committed.extend(pending.drain(..));
            }
        }
    }
    Some(committed)
}

/// What lies past the end of the file reads as zeros.
fn read_at(mut file: &File, offset: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.take(length as u64)
        .read_to_end(&mut bytes)
        .ok()
        .filter(|read| *read > 0)?;
    bytes.resize(length, 0);
    Some(bytes)
}

fn record(payload: &[u8]) -> Option<Vec<Value>> {
    let mut rest = payload;
    let header_size = usize::try_from(varint(&mut rest)?).ok()?;
    let mut types = payload.get(payload.len() - rest.len()..header_size)?;
    let mut body = &payload[header_size..];
    let mut values = Vec::new();
    while !types.is_empty() {
        values.push(match usize::try_from(varint(&mut types)?).ok()? {
            0 => Value::Null,
            code @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][code - 1])?;
                let spare = 64 - 8 * bytes.len();
                Value::Integer((big_endian(bytes) << spare) as i64 >> spare)
            }
            7 => Value::Real(f64::from_bits(big_endian(body.split_off(..8)?))),
            code @ (8 | 9) => Value::Integer(code as i64 - 8),
            10 | 11 => return None,
            code if code % 2 == 0 => Value::Blob(body.split_off(..(code - 12) / 2)?.into()),
            code => Value::Text(
                str::from_utf8(body.split_off(..(code - 13) / 2)?)
                    .ok()?
                    .into(),
            ),
        });
    }
    body.is_empty().then_some(values)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7F);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |value, byte| value << 8 | u64::from(*byte))
}
