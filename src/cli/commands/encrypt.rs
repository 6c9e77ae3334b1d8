use anyhow::Result;

use crate::api::admin::secrets::{Convert, Converted};
use crate::cli::answers::answers;
use crate::cli::{Ctx, Reply};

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
    ctx.answer(if args.rotate {
        Convert::Rotate
    } else {
        Convert::Encrypt
    })
}

pub fn decrypt(ctx: &Ctx, _: Decrypt) -> Result<Reply> {
    ctx.answer(Convert::Decrypt)
}

answers!(Decrypt: Converted);

answers!(Encrypt: Converted);
