//! The calls that only a build with SQLCipher can make. Other builds never get hold of a key for a file.

pub(super) use calls::{decrypt_page, unlock};

/// What SQLCipher keeps at the end of each page: the initialisation vector, then the HMAC.
pub(super) const RESERVED: usize = 80;

#[cfg(feature = "encryption")]
mod calls {
    use aes::cipher::block_padding::NoPadding;
    use aes::cipher::{BlockDecryptMut, KeyIvInit};
    use rusqlite::{Connection, ffi};

    use crate::store::keys::Key;

    /// Not a `PRAGMA key`, whose text would reach traces and error messages.
    pub fn unlock(conn: &Connection, key: &Key) -> rusqlite::Result<()> {
        conn.execute_batch("PRAGMA cipher_log_level = NONE")?;
        let spec = key.spec();
        // SAFETY: the handle is open, and SQLCipher copies the bytes during the call.
        match unsafe { ffi::sqlite3_key(conn.handle(), spec.as_ptr().cast(), spec.len() as i32) } {
            ffi::SQLITE_OK => conn.execute_batch("PRAGMA temp_store = MEMORY"),
            code => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)),
        }
    }

    /// For recovery. The HMAC is not checked, so that the sound rows of a damaged page are saved too.
    pub fn decrypt_page(key: &Key, mut page: Vec<u8>) -> Option<Vec<u8>> {
        let tail = page.split_off(page.len() - super::RESERVED);
        let cipher = cbc::Decryptor::<aes::Aes256>::new_from_slices(&key.0, &tail[..16]).ok()?;
        cipher.decrypt_padded_mut::<NoPadding>(&mut page).ok()?;
        Some(page)
    }
}

#[cfg(not(feature = "encryption"))]
mod calls {
    use crate::store::keys::Key;

    pub fn unlock(_: &rusqlite::Connection, _: &Key) -> rusqlite::Result<()> {
        Err(rusqlite::Error::InvalidQuery)
    }

    pub fn decrypt_page(_: &Key, _: Vec<u8>) -> Option<Vec<u8>> {
        None
    }
}
