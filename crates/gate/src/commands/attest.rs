//! `gate attest`.

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{
    Explain,
    provenance::{Assurance, Attested},
};
use gate_files::{Draft, Mode};
use gate_git::provenance::NOTES_REF;
use gate_schema::{Error, ErrorCode, Result};
use serde_json::json;

use crate::{
    context::Context,
    out::{self, bold, dim, green, say},
};

#[derive(clap::Args)]
pub struct Attest {
    /// A step's key, a commit, or a range such as origin/main..HEAD, for its approved commits
    #[arg(value_name = "STEP|COMMIT|RANGE", default_value = "HEAD")]
    target: String,
    /// Write to this new file, one attestation a line [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write to git notes, under refs/notes/gate
    #[arg(long)]
    notes: bool,
}

impl Attest {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let attested: Attested =
            context.call_slowly("Attesting", "commit_attest", json!({ "target": self.target }))?;
        let lines = attested.attestations.iter().map(|each| json!(each.envelope).to_string());
        let lines: Vec<_> = lines.collect();
        let text = lines.join("\n") + "\n";
        if let Some(file) = &self.output {
            create(file, &text)?;
        }
        if self.notes {
            let repository = context.engine()?.repository(context.project()?)?;
            for (each, line) in attested.attestations.iter().zip(&lines) {
                repository.add_note(each.commit, line).explain()?;
            }
        }
        context.show(&attested, |attested| match (&self.output, self.notes) {
            (None, false) => out::raw(text.as_bytes()),
            _ => self.report(attested),
        });
        Ok(ExitCode::SUCCESS)
    }

    fn report(&self, attested: &Attested) {
        for each in &attested.attestations {
            let copy = (each.approved_commit != each.commit).then(|| {
                format!(", the same change as the approved {}", each.approved_commit.short())
            });
            let whose = match (each.step_key.as_str(), each.assurance) {
                ("", Assurance::Verified) => ", which a reviewer passed".to_owned(),
                ("", Assurance::SelfReported) => " as self-reported".to_owned(),
                (step, _) => format!(" of {step}"),
            };
            let of = format!("{whose}{}.", copy.unwrap_or_default());
            say![green("Attested "), bold(each.commit.short()), of];
        }
        say![dim("  key    "), attested.key_id.to_string()];
        self.output.iter().for_each(|file| say![dim("  file   "), file.display().to_string()]);
        if self.notes {
            say![dim("  notes  "), NOTES_REF];
            out::next(&format!("git push origin {NOTES_REF}"), "publish them, for `gate audit`");
        } else {
            out::next("gate checkpoint --public-key", "print the key that `gate audit` needs");
        }
    }
}

/// The file appears whole or not at all, and never in place of another.
fn create(file: &Path, text: &str) -> Result<()> {
    let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    Draft::of(file, text, Mode::Usual).and_then(Draft::create).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::new(ErrorCode::AlreadyExists, format!("{} already exists.", file.display()))
                .hint("Gate never overwrites: choose another name.")
        }
        io::ErrorKind::NotFound => {
            Error::not_found("folder", folder.display()).hint("Make it first.")
        }
        _ => Error::invalid("output", format!("{} cannot be written: {error}", file.display())),
    })
}
