//! `AGENTS.md` and `CLAUDE.md` in the project's checkout.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use gate_files::{Draft, Mode};
use gate_log::Blob;
use gate_projection_context::Context;
use gate_schema::{
    Error, ErrorCode, Hash, ProjectId, Result, Verbatim,
    events::{InstructionFile, InstructionStatus, InstructionsUpdated},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::markers::{self, Layout, MANAGED_RULES};
use crate::{
    Engine,
    catalogue::{Call, Method, NoInput, Operation, Reply},
    errors::At,
};

const MAX_FILE_BYTES: u64 = 1_000_000;

pub(super) fn operations() -> Vec<Operation> {
    const ONE: &str = "/projects/{projectId}/instructions/{fileName}";
    vec![
        Operation::read("instruction_list", "Read AGENTS.md and CLAUDE.md.", list)
            .route(Method::Get, "/projects/{projectId}/instructions", 200)
            .data_is("items"),
        Operation::read("instruction_get", "Read one instruction file.", get).route(
            Method::Get,
            ONE,
            200,
        ),
        Operation::write(
            "instruction_update",
            "Save your section of an instruction file, and renew Gate's.",
            update,
        )
        .slow()
        .exact()
        .route(Method::Put, ONE, 200),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Instruction {
    pub project_id: ProjectId,
    pub file_name: InstructionFile,
    pub exists: bool,
    pub status: InstructionStatus,
    /// All of a file that has no markers.
    pub user_content: String,
    pub managed_content: String,
    pub content: String,
}

impl Instruction {
    fn new(project_id: ProjectId, file_name: InstructionFile, content: Option<String>) -> Self {
        let Layout { status, user, managed, .. } = Layout::parse(content.as_deref());
        Self {
            project_id,
            file_name,
            exists: content.is_some(),
            status,
            user_content: user,
            managed_content: managed,
            content: content.unwrap_or_default(),
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Instructions {
    pub items: Vec<Instruction>,
}

fn list(call: &Call, _: NoInput) -> Result<Instructions> {
    let items = InstructionFile::ALL.iter().map(|&file_name| get(call, OfFile { file_name }));
    Ok(Instructions { items: items.collect::<Result<_>>()? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfFile {
    file_name: InstructionFile,
}

fn get(call: &Call, OfFile { file_name }: OfFile) -> Result<Instruction> {
    let project = call.project()?;
    Ok(Instruction::new(project, file_name, read(call.engine, project, file_name)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Update {
    file_name: InstructionFile,
    /// Left out, the text stays as it is: that adopts a file, or repairs its markers.
    user_content: Option<Verbatim<100_000>>,
}

fn update(call: &Call, Update { file_name, user_content }: Update) -> Result<Reply<Instruction>> {
    let project = call.project()?;
    let path = locate(&checkout(call.engine, project)?, file_name)?;
    let previous = read_text(&path)?;
    let layout = Layout::parse(previous.as_deref());
    let user = user_content.as_ref().map_or(&layout.user, |given| &given.0);
    if markers::has_marker(user) {
        return Err(Error::invalid("userContent", "has a line that is one of Gate's markers")
            .hint("Send only the text between the markers."));
    }
    let content = layout.render(user);
    let draft = Draft::of(&path, &content, Mode::KeptOr(0o644)).at(&path)?;
    let previous = previous.map(|text| Blob::new(gate_secrets::redact_prose(&text).as_bytes()));
    let updated = InstructionsUpdated {
        file_name,
        previous_status: layout.status,
        managed_contract_hash: Hash(Sha256::digest(MANAGED_RULES).into()),
        written: Hash::of(content.as_bytes()),
        previous: previous.as_ref().map(Blob::hash),
    };
    // The reply is stored, and text that did not come with the request may hold a secret.
    let shown = gate_secrets::redact_prose(&content).into_owned();
    let reply = call.commit(|writer| {
        previous.iter().try_for_each(|blob| writer.put_blob(blob))?;
        writer.append(project.chain(), &[updated.into()])?;
        Ok(Instruction::new(project, file_name, Some(shown)))
    })?;
    // Only now, so that a refusal leaves the file as it was.
    draft.replace().at(&path)?;
    Ok(reply)
}

/// `None` if there is no such file.
pub(super) fn read(
    engine: &Engine,
    project: ProjectId,
    file: InstructionFile,
) -> Result<Option<String>> {
    read_text(&locate(&checkout(engine, project)?, file)?)
}

/// The files that are still as Gate wrote them, and so do not make the checkout dirty.
pub(crate) fn written_by_gate(engine: &Engine, project: ProjectId) -> Result<Vec<PathBuf>> {
    let (root, mut paths) = (checkout(engine, project)?, Vec::new());
    for &file in InstructionFile::ALL {
        let written =
            engine.snapshot(|now| Ok(Context(&now.rows(project.chain())).written(file)?))?;
        let Some((written, path)) = written.zip(locate(&root, file).ok()) else { continue };
        if read_text(&path).ok().flatten().is_some_and(|text| Hash::of(text.as_bytes()) == written)
        {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn checkout(engine: &Engine, project: ProjectId) -> Result<PathBuf> {
    let root = engine.root_of(project)?;
    root.as_path().canonicalize().map_err(|error| unusable(root.as_path(), error))
}

/// One file is often a link to the other. A repository must not make Gate read or write any other
/// kind of file that way.
fn locate(root: &Path, file: InstructionFile) -> Result<PathBuf> {
    let path = root.join(file.as_str());
    if !path.is_symlink() {
        return Ok(path);
    }
    let is_own_markdown = |target: &PathBuf| {
        target.starts_with(root)
            && !target.starts_with(root.join(".git"))
            && target.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    };
    let target = path.canonicalize().ok().filter(is_own_markdown);
    target.ok_or_else(|| unusable(&path, "it is a link, and not to Markdown in the repository"))
}

fn read_text(path: &Path) -> Result<Option<String>> {
    let problem = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => error.to_string(),
        Ok(found) if !found.is_file() => "it is not a file".to_owned(),
        Ok(found) if found.len() > MAX_FILE_BYTES => format!("it has over {MAX_FILE_BYTES} bytes"),
        Ok(_) => return fs::read_to_string(path).map(Some).map_err(|error| unusable(path, error)),
    };
    Err(unusable(path, problem))
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidRepository, format!("Cannot use {}: {cause}.", path.display()))
        .hint("An instruction file must be UTF-8 text in a checkout that Gate can read and write.")
}
