//! `gate checkpoint`, and reading what it prints.

use std::{path::Path, process::ExitCode};

use gate_app::checkpoints::{InstallationKeyView, SignedHeads};
use gate_schema::{Error, Result, events::InstallationKey};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::input;
use crate::{
    context::Context,
    out::{self, count, dim, spans},
};

#[derive(clap::Args)]
pub struct Checkpoint {
    /// Sign nothing, and print the key that others need to check checkpoints and attestations
    #[arg(long)]
    public_key: bool,
}

impl Checkpoint {
    /// What it prints is meant for a file, so its words go to stderr.
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        if self.public_key {
            context.show(
                &context.call("checkpoint_key", json!({}))?,
                |key: &InstallationKeyView| {
                    out::raw(key.pem.as_bytes());
                    out::note(&[dim(format!("This is key {}.", key.key_id))]);
                },
            );
            return Ok(ExitCode::SUCCESS);
        }
        context.show(&context.call("checkpoint_sign", json!({}))?, |signed: &SignedHeads| {
            signed.checkpoints.iter().for_each(out::json_line);
            let chains = count(signed.checkpoints.len(), "chain");
            out::note(&[spans![
                format!("Signed {chains}. "),
                out::prose(
                    "Keep this output off this machine, for `gate verify --checkpoint FILE`."
                )
            ]]);
        });
        Ok(ExitCode::SUCCESS)
    }
}

pub fn read_checkpoints(file: &Path) -> Result<Vec<gate_attest::Checkpoint>> {
    let text = input::text(file)?;
    match serde_json::from_str::<SignedHeads>(&text) {
        Ok(signed) if !signed.checkpoints.is_empty() => Ok(signed.checkpoints),
        _ => json_values(file, &text, "checkpoint", "gate checkpoint"),
    }
}

/// Refuses a file that holds none. `maker` is the command that prints them.
pub(super) fn json_values<T: DeserializeOwned>(
    file: &Path,
    text: &str,
    noun: &str,
    maker: &str,
) -> Result<Vec<T>> {
    let values = serde_json::Deserializer::from_str(text).into_iter();
    let cause = match values.collect::<Result<Vec<T>, _>>() {
        Ok(values) if !values.is_empty() => return Ok(values),
        Ok(_) => "it is empty".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::invalid("", format!("{} is not a file of {noun}s: {cause}.", file.display()))
        .hint(format!("`{maker}` makes one.")))
}

pub fn read_keys(file: &Path) -> Result<Vec<InstallationKey>> {
    keys_in(file, input::text(file)?.as_bytes())
}

pub(super) fn keys_in(file: &Path, content: &[u8]) -> Result<Vec<InstallationKey>> {
    gate_attest::public_keys(content).map_err(|cause| {
        Error::invalid("", format!("{} is not a file of public keys: {cause}.", file.display()))
            .hint("`gate checkpoint --public-key` prints one.")
    })
}
