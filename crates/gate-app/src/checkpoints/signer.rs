//! The file that holds the installation's key.

use std::{fs, io};

use gate_attest::Signer;
use gate_files::{Draft, Mode};
use gate_schema::{Error, ErrorCode, Result};

use crate::{DataDir, Engine, errors::At};

pub(super) fn load(data: &DataDir) -> Result<Option<Signer>> {
    let path = data.signing_key();
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.at(&path)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    Signer::from_pem(text.trim_start_matches('\u{feff}').trim()).map(Some).map_err(|_| {
        let message = format!("{} is not an Ed25519 private key.", path.display());
        Error::new(ErrorCode::StoreDamaged, message)
            .hint("Put back a copy of it, or move it away and Gate will make a new key.")
    })
}

fn load_or_make(data: &DataDir) -> Result<Signer> {
    if let Some(signer) = load(data)? {
        return Ok(signer);
    }
    let (path, mut seed) = (data.signing_key(), [0; 32]);
    getrandom::fill(&mut seed).map_err(Error::internal)?;
    let made = Signer::from_seed(&seed);
    let pem = made.to_pem().map_err(Error::internal)?;
    match Draft::of(&path, &pem, Mode::PRIVATE).and_then(Draft::create) {
        // Another process made one first.
        Err(refusal) if refusal.kind() == io::ErrorKind::AlreadyExists => {}
        named => named.at(&path)?,
    }
    fs::File::open(data.store()).and_then(|folder| folder.sync_all()).at(&path)?;
    load(data)?.ok_or_else(|| io::ErrorKind::NotFound.into()).at(&path)
}

impl Engine {
    /// Reads the key, which is made the first time that it is needed.
    pub(crate) fn signer(&self) -> Result<Signer> {
        load_or_make(self.data())
    }
}
