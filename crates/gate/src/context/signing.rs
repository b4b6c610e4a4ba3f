//! Signing with the person's own SSH key. Only `ssh-keygen` ever reads the private half.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use gate_app::keys::{Demand, Signable};
use gate_schema::{
    Error, ErrorCode, Result,
    events::{KeyKind, ReviewerKey},
};
use gate_signature::ssh;
use serde_json::{Value, json};

use crate::{
    out::{self, Line, bold, dim, escaped, spans},
    terminal,
};

pub const KEY_VARIABLE: &str = "GATE_SIGNING_KEY";
const MAX_KEY_FILE_BYTES: u64 = 64 << 10;

/// An SSH key that this user can sign with.
pub struct Signer {
    pub key: ReviewerKey,
    /// None if only the SSH agent has it.
    file: Option<PathBuf>,
}

impl Signer {
    /// The keys in order of preference: the variable's, git's, the agent's and those in `~/.ssh`.
    pub fn all() -> Result<Vec<Self>> {
        if let Some(named) = env::var_os(KEY_VARIABLE).filter(|named| !named.is_empty()) {
            return Ok(vec![Self::of_file(named.as_ref())?]);
        }
        let of_git = printed(Command::new("git").args(["config", "--path", "user.signingkey"]));
        let of_git = Self::of_line(of_git.trim_start_matches("key::"))
            .or_else(|| Self::of_file(of_git.trim().as_ref()).ok());
        let of_agent = printed(Command::new("ssh-add").arg("-L"));
        let folder = env::home_dir().and_then(|home| fs::read_dir(home.join(".ssh")).ok());
        let mut files: Vec<_> =
            folder.into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it == "pub"));
        files.sort();
        let in_home = files.iter().filter_map(|file| Self::of_file(file).ok());
        let of_agent = of_agent.lines().filter_map(Self::of_line);
        Ok(of_git
            .into_iter()
            .chain(of_agent)
            .chain(in_home.filter(|it| it.file.is_some()))
            .collect())
    }

    /// `file` is either half of the key.
    pub fn of_file(file: &Path) -> Result<Self> {
        let is_public = file.extension().is_some_and(|it| it == "pub");
        let (public, private) = match is_public {
            true => (file.to_owned(), file.with_extension("")),
            false => (file.with_added_extension("pub"), file.to_owned()),
        };
        let refuse = |why: &dyn std::fmt::Display| {
            Error::invalid("", format!("{} is no key to sign with: {why}.", file.display()))
                .hint("Name an SSH key's file. `ssh-keygen -t ed25519` makes one.")
        };
        fs::metadata(file).map_err(|error| refuse(&error))?;
        let line = match fs::metadata(&public) {
            Ok(found) if found.is_file() && found.len() <= MAX_KEY_FILE_BYTES => {
                fs::read_to_string(&public).map_err(|error| refuse(&error))?
            }
            _ => printed(Command::new("ssh-keygen").arg("-yf").arg(&private)),
        };
        let key = ssh::key(&line).map_err(|why| refuse(&why))?;
        Ok(Self { key, file: private.is_file().then_some(private) })
    }

    fn of_line(line: &str) -> Option<Self> {
        ssh::key(line).ok().map(|key| Self { key, file: None })
    }

    /// Gives a request's `signature`. `ssh-keygen` may ask for a passphrase or a touch.
    pub fn sign(&self, signable: &Signable) -> Result<Value> {
        let folder = tempfile::TempDir::with_prefix("gate-").map_err(Error::internal)?;
        let [statement, public] = ["statement", "key.pub"].map(|name| folder.path().join(name));
        fs::write(&statement, &signable.statement).map_err(Error::internal)?;
        fs::write(&public, &self.key.public_key).map_err(Error::internal)?;
        let mut command = Command::new("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", &signable.namespace, "-f"]);
        command.arg(self.file.as_ref().unwrap_or(&public)).arg(&statement).stdout(Stdio::null());
        let unsigned = |message: String| Error::new(ErrorCode::SignatureRequired, message);
        let status = command.status().map_err(|error| {
            unsigned(format!("ssh-keygen cannot be run: {error}."))
                .hint("Install OpenSSH 8.2 or later, or use a passkey in `gate open`.")
        })?;
        match fs::read_to_string(statement.with_extension("sig")) {
            Ok(signature) if status.success() => {
                Ok(json!({ "kind": "ssh", "signature": signature }))
            }
            _ => Err(unsigned("ssh-keygen did not sign, so nothing was changed.".to_owned())
                .hint("Check the passphrase, or add the key to your agent with `ssh-add`.")),
        }
    }
}

/// Shows what a `SIGNATURE_REQUIRED` asks for, and signs it.
pub fn answer(refusal: &Error, asks: bool) -> Result<Value> {
    let details = refusal.details.as_ref().map(|details| details.0.clone()).unwrap_or_default();
    let Demand { signable, keys } = serde_json::from_value(details).map_err(Error::internal)?;
    let has = |kind| keys.iter().any(|key| key.kind == kind);
    if !has(KeyKind::Ssh) {
        return Err(refusal.clone().hint("Only a passkey is enrolled, so do this in `gate open`."));
    }
    let is_enrolled = |it: &Signer| keys.iter().any(|key| key.fingerprint == it.key.fingerprint);
    let signer = Signer::all()?.into_iter().find(is_enrolled).ok_or_else(|| {
        let browser = if has(KeyKind::Passkey) { ", or use a passkey in `gate open`" } else { "" };
        refusal.clone().hint(format!(
            "No enrolled SSH key was found. Add one to your agent, or name its file in \
             {KEY_VARIABLE}{browser}. `gate key recover` replaces a lost one."
        ))
    })?;
    let mut shown = vec![spans![bold("To sign"), " with ", dim(&signer.key.fingerprint), ":"]];
    shown.extend(signable.statement.lines().map(|line| spans![dim("  | "), escaped(line)]));
    confirm(&shown, asks)?;
    signer.sign(&signable)
}

fn confirm(shown: &[Line], asks: bool) -> Result<()> {
    if !asks {
        out::note(shown);
        return Ok(());
    }
    terminal::show(shown);
    super::confirmed(terminal::confirm("Sign it?", true)?).map(drop)
}

/// Empty if the program fails: each place where a key may be is optional.
fn printed(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output().ok().filter(|it| it.status.success());
    output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default()
}
