//! `gate key`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{
    catalogue::SIGNATURE,
    keys::{KeyList, Prepared},
};
use gate_schema::{
    Error, ErrorCode, Result, Text,
    events::{KeyKind, ReviewerKey},
};
use gate_signature::RecoveryKey;
use serde::Serialize;
use serde_json::json;

use super::input;
use crate::{
    context::{
        Context,
        signing::{KEY_VARIABLE, Signer},
    },
    out::{self, Line, bold, dim, green, prose, red, say, spans, table},
    terminal,
};

#[derive(clap::Args)]
pub struct Key {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the project's keys with their fingerprints, as `gate key` alone does
    List,
    /// Enrol an SSH key. A passkey is enrolled in `gate open`
    Add(NewKey),
    /// Revoke a key. What it has signed stays valid
    Revoke {
        /// Its name, or the start of its fingerprint
        key: String,
    },
    /// Replace a lost key with an SSH key, using the recovery key from the terminal or stdin
    Recover {
        #[command(flatten)]
        new: NewKey,
        /// The key that is lost, if the project has several. Repeat it for more
        #[arg(long, value_name = "KEY")]
        lost: Vec<String>,
    },
}

#[derive(clap::Args)]
struct NewKey {
    /// Its private or public file [default: git's user.signingkey, else one in your agent or ~/.ssh]
    file: Option<PathBuf>,
    /// What to call it [default: its comment]
    #[arg(long)]
    name: Option<String>,
}

impl Key {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let present: KeyList = context.call("key_list", json!({}))?;
        match self.action.unwrap_or(Action::List) {
            Action::List => context.show(&present, list),
            Action::Add(new) => new.enrol(context, &present, None)?,
            Action::Revoke { key } => revoke(context, find(&present, &key)?)?,
            Action::Recover { new, lost } => {
                new.enrol(context, &present, Some(lost_keys(&present, &lost)?))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Added {
    key: ReviewerKey,
    recovery_secret: Option<String>,
}

impl NewKey {
    fn signer(&self, present: &KeyList) -> Result<Signer> {
        if let Some(file) = &self.file {
            return Signer::of_file(file);
        }
        let is_new =
            |it: &Signer| present.keys.iter().all(|old| old.key.fingerprint != it.key.fingerprint);
        Signer::all()?.into_iter().find(is_new).ok_or_else(|| {
            Error::new(ErrorCode::NotFound, "No new SSH key was found.")
                .hint("Name its file, or make one with `ssh-keygen -t ed25519`.")
        })
    }

    /// With `lost`, the recovery key signs for it.
    fn enrol(
        self,
        context: &Context,
        present: &KeyList,
        lost: Option<Vec<&ReviewerKey>>,
    ) -> Result<()> {
        context.require_person()?;
        let signer = self.signer(present)?;
        let name = self.name.unwrap_or_else(|| match Text::<1, 80>::new(&signer.key.name) {
            Ok(comment) => comment.into_string(),
            Err(_) => terminal::login(),
        });
        let mut shown = vec![spans![
            green("+ "),
            describe(&ReviewerKey { name: name.clone(), ..signer.key.clone() })
        ]];
        shown.extend(lost.iter().flatten().map(|key| spans![red("- "), describe(key)]));
        let reviewer = context.reviewer(&shown, "Let this key sign decisions?")?;
        let mut input =
            json!({ "kind": KeyKind::Ssh, "name": name, "publicKey": signer.key.public_key });
        if let Some(lost) = &lost {
            input["recover"] = true.into();
            input["replaces"] = lost.iter().map(|key| json!(key.fingerprint)).collect();
            input[SIGNATURE] = json!({ "kind": KeyKind::Recovery, "secret": recovery_secret()? });
        }
        let prepared: Prepared = context.call_as(&reviewer, "key_prepare", input.clone())?;
        input["proof"] = signer.sign(&prepared.signable)?;
        input["recoveryPublicKey"] = json!(prepared.recovery_public_key);
        let now =
            context.call_as::<KeyList>(&reviewer, "key_enrol", input).map_err(|error| {
                match (error.code, &lost) {
                    (ErrorCode::SignatureInvalid, Some(_)) => {
                        error.hint("Give this project's newest recovery key. Each works only once.")
                    }
                    _ => error,
                }
            })?;
        let added = Added { key: prepared.key, recovery_secret: prepared.recovery_secret };
        context.show(&added, |added| {
            report(added, &lost.unwrap_or_default());
            say_next(&now);
        });
        Ok(())
    }
}

fn report(added: &Added, lost: &[&ReviewerKey]) {
    say![green("Enrolled").bold(), " ", describe(&added.key)];
    lost.iter().for_each(|key| say![red("Revoked").bold(), " ", describe(key)]);
    let found = Signer::all().unwrap_or_default();
    if found.iter().all(|it| it.key.fingerprint != added.key.fingerprint) {
        say![prose(&format!(
            "To sign with it, `ssh-add` it, or name its file in `{KEY_VARIABLE}`."
        ))];
    }
    if let Some(secret) = &added.recovery_secret {
        say![];
        say![
            "This recovery key replaces a lost key. It is shown only once; keep it off this machine:"
        ];
        say!["  ", bold(secret)];
    }
}

fn recovery_secret() -> Result<String> {
    let text = match terminal::is_present() {
        true => terminal::ask("Recovery key", "gate_rec_...")?,
        false => input::text(Path::new("-"))?,
    };
    let key: RecoveryKey = text.parse().map_err(|why| {
        Error::invalid("", format!("That cannot be read: {why}."))
            .hint("Type it, or pipe it in. It was shown when the first key was enrolled.")
    })?;
    Ok(key.secret())
}

fn lost_keys<'a>(present: &'a KeyList, named: &[String]) -> Result<Vec<&'a ReviewerKey>> {
    let (recovery, others): (Vec<_>, Vec<_>) =
        active(present).partition(|key| key.kind == KeyKind::Recovery);
    match named {
        _ if recovery.is_empty() => {
            Err(Error::new(ErrorCode::NotFound, "The project has no recovery key.")
                .hint("`gate key add` makes one, with the key that it enrols."))
        }
        [] if others.len() > 1 => Err(Error::invalid("--lost", "the project has several keys")
            .hint("Name the one that is lost. `gate key list` shows them.")),
        [] => Ok(others),
        _ => named.iter().map(|name| find(present, name)).collect(),
    }
}

fn revoke(context: &Context, key: &ReviewerKey) -> Result<()> {
    let reviewer = context.reviewer(&[describe(key)], "Revoke this key?")?;
    let now: KeyList =
        context.call_as(&reviewer, "key_revoke", json!({ "fingerprint": key.fingerprint }))?;
    context.show(&now, |now| {
        say![green("Revoked").bold(), " ", describe(key)];
        say_next(now);
    });
    Ok(())
}

fn list(present: &KeyList) {
    let rows = present.keys.iter().map(|view| {
        let (key, state) = (&view.key, view.revoked_at.map_or(green("active"), |_| red("revoked")));
        let origin = dim(key.origin.as_deref().unwrap_or_default());
        vec![
            bold(&key.name),
            key.kind.as_str().into(),
            (&key.fingerprint.text).into(),
            state,
            origin,
        ]
    });
    out::print(&table("", rows));
    say![match present.require_signature {
        true => "Decisions need a signature.",
        false if present.keys.is_empty() => "No key is enrolled.",
        false => "Decisions need no signature.",
    }];
    say_next(present);
}

fn say_next(now: &KeyList) {
    if now.require_signature {
        out::next("gate replay", "check every signature");
    } else if active(now).any(|key| key.kind != KeyKind::Recovery) {
        out::next("gate policy set requireSignature true", "make every decision need one");
    } else {
        out::next("gate key add", "enrol an SSH key");
    }
}

fn active(present: &KeyList) -> impl Iterator<Item = &ReviewerKey> {
    present.keys.iter().filter(|view| view.revoked_at.is_none()).map(|view| &view.key)
}

fn find<'a>(present: &'a KeyList, name: &str) -> Result<&'a ReviewerKey> {
    let start = name.trim_start_matches("SHA256:");
    let named = active(present).filter(|key| {
        let hash = key.fingerprint.text.trim_start_matches("SHA256:");
        key.name == name || start.len() >= 4 && hash.starts_with(start)
    });
    match named.collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Error::not_found("active key", name).hint("`gate key list` shows them.")),
        _ => Err(Error::invalid("", format!("{name} names several keys."))
            .hint("Give its fingerprint, from `gate key list`.")),
    }
}

fn describe(key: &ReviewerKey) -> Line {
    spans![key.kind.noun(), " ", bold(&key.name), " ", dim(&key.fingerprint)]
}
