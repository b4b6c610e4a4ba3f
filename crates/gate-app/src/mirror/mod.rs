//! `.gate/`: a project's plan, issues and notes as files in its checkout, for people and tools to read.
//!
//! Nothing is ever taken from those files.

mod folder;
mod gitignore;
mod json;
mod markdown;

use std::{collections::BTreeMap, fs, io, path::PathBuf};

use gate_git::Repository;
use gate_projection_mirror::{Part, Revision};
use gate_runner::Lease;
use gate_schema::{Error, ErrorCode, ProjectId, Result};
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Explain, catch_up, data_dir::private_folder, engine::registration, errors::At,
    views::View,
};
use folder::{Fingerprint, Folder};

pub const FOLDER: &str = ".gate";

struct Document {
    name: &'static str,
    shows: &'static [Part],
    draw: fn(View) -> Result<String>,
}

const DOCUMENTS: &[Document] = &[
    Document { name: "project.json", shows: &[Part::Project], draw: json::project },
    Document { name: "timeline.json", shows: &[Part::Timeline], draw: json::timeline },
    Document { name: "issues.json", shows: &[Part::Issues], draw: json::issues },
    Document { name: "notes.json", shows: &[Part::Notes], draw: json::notes },
    Document { name: "features.json", shows: &[Part::Features], draw: json::features },
    Document { name: "MILESTONES.md", shows: &[Part::Timeline], draw: markdown::milestones },
    Document { name: "ISSUES.md", shows: &[Part::Issues, Part::Notes], draw: markdown::issues },
];

/// What a file was drawn from, and how it was left. While both hold, it is not drawn again.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    revision: Revision,
    file: Option<Fingerprint>,
}

type Stamps = BTreeMap<String, Stamp>;

impl Engine {
    /// Brings every project's mirror up to date, and gives the failures. A later call tries again.
    pub fn write_mirrors(&self) -> Vec<(ProjectId, Error)> {
        let projects = self.projects().unwrap_or_default().into_iter().map(|each| each.project_id);
        projects.filter_map(|project| Some((project, self.write_mirror(project).err()?))).collect()
    }

    /// Costs a few reads if nothing has changed.
    pub fn write_mirror(&self, project: ProjectId) -> Result<()> {
        let registered = self.snapshot(|snapshot| registration(snapshot, project))?;
        // An import names its own path, which nobody here has agreed to yet.
        let root = registered.repo_path.as_path();
        if !registered.confirmed || !root.join(".git").exists() {
            return Ok(());
        }
        let failed = |error: io::Error| {
            Error::new(ErrorCode::InvalidRepository, format!("Cannot write {}: {error}.", root.join(FOLDER).display()))
                .hint("It must be a folder that you can write, and not a link. Gate tries again by itself.")
        };
        let folder = Folder::open(root).map_err(failed)?;
        let path = self.mirror_stamps()?.join(format!("{project}.json"));
        let read = || -> Stamps {
            serde_json::from_slice(&fs::read(&path).unwrap_or_default()).unwrap_or_default()
        };
        if self.view(project, |view| Ok(outdated(view, &folder, &read())?.is_empty()))? {
            return Ok(());
        }
        // Whoever writes reads the log under this lock, so an older state never replaces a newer one.
        let lock = path.with_extension("lock");
        let (_turn, mut stamps) = (Lease::acquire(&lock).at(&lock)?, read());
        let mut outcome = Ok(());
        self.view(project, |view| {
            for (document, revision) in outdated(view, &folder, &stamps)? {
                match folder.write(document.name, (document.draw)(view)?.as_bytes()) {
                    Ok(()) => {
                        _ = stamps.insert(
                            document.name.to_owned(),
                            Stamp { revision, file: folder.fingerprint(document.name) },
                        )
                    }
                    Err(error) => outcome = Err(failed(error)),
                }
            }
            Ok(())
        })?;
        fs::write(&path, serde_json::to_vec(&stamps).map_err(Error::internal)?).at(&path)?;
        outcome
    }

    /// Draws every file again, for when history reads differently with no new event in it.
    pub fn redraw_mirrors(&self) -> Result<Vec<(ProjectId, Error)>> {
        let folder = self.mirror_stamps()?;
        for entry in fs::read_dir(&folder).at(&folder)?.flatten().map(|entry| entry.path()) {
            if entry.extension().is_some_and(|extension| extension == "json") {
                fs::remove_file(&entry).at(&entry)?;
            }
        }
        Ok(self.write_mirrors())
    }

    /// Has git ignore the mirror. Only a project's first connection does this, so a person can undo it.
    pub(crate) fn ignore_mirror(&self, repository: &Repository) {
        if let Err(error) =
            repository.ignores(&format!("{FOLDER}/")).explain().and_then(|ignored| match ignored {
                true => Ok(()),
                false => gitignore::add_entry(repository.root()).at(repository.root()),
            })
        {
            tracing::warn!("{FOLDER}/ was not added to .gitignore: {error}");
        }
    }

    fn mirror_stamps(&self) -> Result<PathBuf> {
        let folder = catch_up::live_folder(self.log()).join("mirror");
        private_folder(&folder).map(|()| folder)
    }
}

/// The paths whose changes do not make a checkout dirty.
pub(crate) fn written_by_gate(repository: &Repository) -> Vec<PathBuf> {
    let gitignore = gitignore::has_only_our_change(repository).then_some(gitignore::NAME);
    [FOLDER].into_iter().chain(gitignore).map(|name| repository.root().join(name)).collect()
}

fn outdated(
    view: View,
    folder: &Folder,
    stamps: &Stamps,
) -> Result<Vec<(&'static Document, Revision)>> {
    let mut outdated = Vec::new();
    for document in DOCUMENTS {
        let mut revision = Revision::default();
        for part in document.shows {
            revision = revision.max(part.revision(view.state.0)?);
        }
        let now = Stamp { revision, file: folder.fingerprint(document.name) };
        if now.file.is_none() || stamps.get(document.name) != Some(&now) {
            outdated.push((document, revision));
        }
    }
    Ok(outdated)
}
