use anyhow::Result;
use serde_json::json;

use crate::cli::{Ctx, Reply};
use crate::store::Conversion;
use crate::view::text::counted;
use crate::work::admin::encryption;

/// Encrypt the store and the backups beside it
#[derive(clap::Args)]
#[command(after_help = "Needs a td built with `--features encryption`.\n\nExample: td encrypt")]
pub struct Encrypt {
    /// Move an encrypted store to a new key
    #[arg(long)]
    rotate: bool,
}

/// Turn an encrypted store back into a plain one
#[derive(clap::Args)]
#[command(after_help = "Needs a td built with `--features encryption`.\n\nExample: td decrypt")]
pub struct Decrypt {}

pub fn encrypt(ctx: &Ctx, args: Encrypt) -> Result<Reply> {
    match args.rotate {
        true => convert(ctx, Conversion::Rotate, "rotated"),
        false => convert(ctx, Conversion::Encrypt, "encrypted"),
    }
}

pub fn decrypt(ctx: &Ctx, _: Decrypt) -> Result<Reply> {
    convert(ctx, Conversion::Decrypt, "decrypted")
}

fn convert(ctx: &Ctx, conversion: Conversion, action: &str) -> Result<Reply> {
    let (done, key_file) = encryption::convert(&ctx.app, conversion)?;
    let key_file = key_file.map(|file| file.display().to_string());
    let backups: Vec<_> = done.backups.iter().map(|file| file.display().to_string()).collect();
    let text = || {
        let mut text = match done.changed {
            true => format!("{} the store", action.to_uppercase()),
            false => format!("The store is already {action}"),
        };
        if !backups.is_empty() {
            text += &format!("; converted {}", counted(backups.len(), "backup"));
        }
        if let Some(id) = &done.key_id {
            let place = key_file.as_deref().unwrap_or("TD_KEY");
            text += &format!("\nKey {id} is in {place}. Keep a copy: without it the store cannot be read.");
        }
        if done.changed {
            text += "\nBackups in other folders are as they were.";
        }
        text
    };
    let json = || {
        json!({
            "action": action, "changed": done.changed,
            "key_id": done.key_id, "key_file": key_file, "backups": backups,
        })
    };
    Ok(ctx.reply(json, text))
}
