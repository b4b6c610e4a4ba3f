//! Publishing knowledge, and reading what others publish.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{
    knowledge::workspaces::{Choice, PublicationView, WorkspaceView, Workspaces, name_from},
    views::ProjectView,
};
use gate_schema::{
    Error, Result,
    events::{MemoryKind, WorkspaceKind, WorkspaceRemoved},
};
use serde_json::json;

use super::print;
use crate::{
    commands::input,
    context::Context,
    out::{self, Line, bold, cyan, dim, say, spans},
    report,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("chosen").required(true).multiple(true))]
// Clap would put the group before the folder, which is not the order in which they are read.
#[command(
    override_usage = "gate knowledge publish [OPTIONS] <FOLDER> <IDS|--kind <KIND>|--pinned|--all>..."
)]
pub struct Publish {
    /// A shared folder, or one in a git repository that you then commit
    folder: PathBuf,
    /// Memories and docs to publish: `m:…` and `d:…`
    #[arg(group = "chosen")]
    ids: Vec<String>,
    /// Every active memory of this kind; repeat it for several
    #[arg(long, group = "chosen", value_parser = input::one_of(MemoryKind::ALL, MemoryKind::as_str))]
    kind: Vec<MemoryKind>,
    /// The pinned memories
    #[arg(long, group = "chosen")]
    pinned: bool,
    /// Every doc, and every active memory but the states
    #[arg(long, group = "chosen")]
    all: bool,
    /// Of the file, which it replaces [default: the project's]
    #[arg(long)]
    name: Option<String>,
}

impl Publish {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, project) = (context.engine()?, context.project()?);
        let mut choice = Choice {
            kinds: self.kind,
            pinned: self.pinned,
            all_docs: self.all,
            ..Choice::default()
        };
        choice
            .kinds
            .extend(MemoryKind::ALL.iter().filter(|kind| self.all && **kind != MemoryKind::State));
        for id in &self.ids {
            let malformed = |problem| Error::invalid("", format!("{id} {problem}."));
            match super::is_doc(id) {
                true => choice.docs.push(id.parse().map_err(malformed)?),
                false => choice.memories.push(id.parse().map_err(malformed)?),
            }
        }
        let name = match self.name {
            Some(name) => name,
            None => name_from(&context.call::<ProjectView>("project_get", json!({}))?.name),
        };
        let publication = engine.choose_knowledge(project, &name, &choice)?;
        let memories =
            publication.memories.iter().map(|it| spans![cyan(it.r#ref), "  ", &it.claim.text]);
        let shown: Vec<_> = memories
            .chain(publication.docs.iter().map(|it| spans![cyan(it.id), "  ", &it.title]))
            .collect();
        if shown.is_empty() {
            return Err(Error::invalid("", "Nothing fits that choice.")
                .hint("To withdraw what you published, delete its file."));
        }
        let question = format!(
            "Let whoever can read {} have these, with their reasons?",
            self.folder.display()
        );
        let published = engine.publish_knowledge(
            &context.reviewer(&shown, &question)?,
            project,
            publication,
            &self.folder,
        )?;
        context.show(&published, |it| {
            let size = print::size(it.memories, it.docs);
            say![format!("Published {size} as {}.", it.path.display())];
            say![
                "Readers should see the key ",
                bold(&it.key),
                ". In a repository, commit and push the file."
            ];
            out::next("gate knowledge workspace add LOCATION", "on each reader's machine");
        });
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Workspace {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the workspaces, and verify their files [default]
    List,
    /// Read a location from now on, and trust those who have published there so far
    Add {
        /// A folder, or a git URL
        location: String,
        /// [default: the location's last part]
        #[arg(long)]
        name: Option<String>,
    },
    /// Fetch the git workspaces again
    Sync,
    /// Stop reading one
    Remove { name: String },
}

impl Workspace {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let listed = || context.call::<Workspaces>("workspace_list", json!({}));
        let items = match self.action.unwrap_or(Action::List) {
            Action::List => listed()?.items,
            Action::Add { location, name } => vec![add(context, &location, name)?],
            Action::Sync => {
                listed()?.items.into_iter().map(|it| synced(context, it)).collect::<Result<_>>()?
            }
            Action::Remove { name } => {
                let removed: WorkspaceRemoved =
                    context.call("workspace_remove", json!({ "name": name }))?;
                context
                    .show(&removed, |it| say!["Removed ", &it.name, ". Its files are untouched."]);
                return Ok(ExitCode::SUCCESS);
            }
        };
        let is_sound = items.iter().all(|it| it.problems.is_empty());
        context.show(&Workspaces { items }, |all| {
            for it in &all.items {
                say![bold(&it.name), dim(format!("  {}, {}", it.kind, it.location))];
                out::print(&contents(&it.publications, &it.problems));
            }
            match all.items.is_empty() {
                true => out::next("gate knowledge workspace add LOCATION", "there is none yet"),
                false => {
                    out::next("gate knowledge recall --scope workspaces QUESTION", "search them")
                }
            }
        });
        Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn add(context: &Context, location: &str, name: Option<String>) -> Result<WorkspaceView> {
    context.require_person()?;
    let engine = context.engine()?;
    let offer = engine.inspect_workspace(location)?;
    let last = Path::new(&offer.location).file_stem().unwrap_or_default().to_string_lossy();
    let name = name.unwrap_or_else(|| name_from(&last));
    let shown = contents(&offer.publications, &offer.problems);
    engine.add_workspace(
        &context.reviewer(&shown, "Let your agents read what these keys sign here?")?,
        &name,
        offer,
    )
}

/// One that cannot be reached does not keep the others from being fetched.
fn synced(context: &Context, mut workspace: WorkspaceView) -> Result<WorkspaceView> {
    let _spinner =
        (workspace.kind == WorkspaceKind::Git).then(|| out::Activity::spinner("Fetching"));
    Ok(context.engine()?.sync_workspace(&workspace.name).unwrap_or_else(|error| {
        workspace.problems.push(format!("It is as it was at the last sync. {}", error.message));
        workspace
    }))
}

fn contents(publications: &[PublicationView], problems: &[String]) -> Vec<Line> {
    let rows = publications.iter().map(|it| {
        let size = print::size(it.memories, it.docs);
        let signed =
            format!("{:.10} by {}, key {}", it.published_at.to_string(), it.publisher, it.key);
        vec![it.name.as_str().into(), size.into(), dim(signed)]
    });
    out::table("  ", rows)
        .into_iter()
        .chain(problems.iter().map(|problem| report::warning(problem)))
        .collect()
}
