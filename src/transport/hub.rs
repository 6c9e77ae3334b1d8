//! Downloading a model's files from the Hugging Face hub, or from the mirror that `HF_ENDPOINT` names.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ureq::tls::{RootCerts, TlsConfig};

use crate::model::error::{Reason, refuse};
use crate::os;

const HUB: &str = "https://huggingface.co";
const MOST_BYTES: u64 = 2 << 30;

/// Whether it has the form `owner/name`, and so is safe in an address and in a path.
pub fn is_model_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/')
        .is_some_and(|(owner, name)| is_word(owner) && is_word(name))
}

/// Fetches those of the files that `folder` lacks. Each appears whole or not at all.
pub fn download(model: &str, files: &[&str], folder: &Path) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or(HUB.into());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(300)))
        .timeout_recv_body(Some(Duration::from_secs(3600)))
        .build()
        .into();
    for file in files.iter().filter(|file| !folder.join(file).exists()) {
        let address = format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/'));
        let fetch = || -> Result<()> {
            let body = agent.get(&address).call()?.into_body();
            os::create_private_folder(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            let mut reader = body.into_with_config().limit(MOST_BYTES).reader();
            std::io::copy(&mut reader, &mut draft)?;
            draft.as_file().sync_all()?;
            draft.persist(folder.join(file))?;
            Ok(())
        };
        fetch().map_err(|error| {
            refuse(
                Reason::IoFailed,
                format!("cannot download {file} of {model}: {error:#}"),
                "check the name and the network, or give --model a folder that has the model",
            )
        })?;
    }
    Ok(())
}
