//! Screenshots and reports that a check or an agent left, stored with their evidence.

use std::path::Path;

use gate_git::diff::{Allowance, Leaving, leavings};
use gate_log::Blob;
use gate_projection_comments::Artifact;
use gate_schema::{
    BlobHash, BytePath, Error, Event, ProjectId, Result, RunId,
    events::{ArtifactSource, ArtifactStored, EvidenceSubmitted, Media},
};
use gate_secrets::Redactor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Writer,
    catalogue::Call,
    views::{View, text},
};

/// For one claim or check.
const ALLOWANCE: Allowance = Allowance { files: 50, bytes_each: 8 << 20, bytes: 32 << 20 };

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactView {
    pub id: u64,
    pub run_id: RunId,
    pub path: BytePath,
    pub media: Media,
    pub bytes: u64,
    pub content: BlobHash,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArtifactContent {
    #[serde(flatten)]
    pub artifact: ArtifactView,
    /// Null for an image.
    pub text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OfArtifact {
    artifact_id: u64,
}

pub(super) fn get(call: &Call, of: OfArtifact) -> Result<ArtifactContent> {
    call.view(|view| {
        let found = view.state.comments().artifact(call.run()?, of.artifact_id)?;
        let artifact: ArtifactView =
            found.ok_or_else(|| Error::not_found("artifact", of.artifact_id))?.into();
        let is_text = artifact.media == Media::Text;
        let text = is_text.then(|| text(view.snapshot, Some(artifact.content))).transpose()?;
        Ok(ArtifactContent { artifact, text })
    })
}

impl View<'_> {
    pub(crate) fn artifacts(self, evidence: &EvidenceSubmitted) -> Result<Vec<ArtifactView>> {
        let source = match (&evidence.check, &evidence.artifact_path) {
            (Some(check), _) => ArtifactSource::Check(check.name.clone()),
            (None, Some(_)) => ArtifactSource::Claim(evidence.id),
            (None, None) => return Ok(Vec::new()),
        };
        let all = evidence.run_id.map(|run| self.state.comments().artifacts(run)).transpose()?;
        let own = all.into_iter().flatten().filter(|artifact| artifact.stored.source == source);
        Ok(own.map(Into::into).collect())
    }
}

impl From<Artifact> for ArtifactView {
    fn from(Artifact { sequence, stored }: Artifact) -> Self {
        let ArtifactStored { run_id, path, media, bytes, content, .. } = stored;
        Self { id: sequence, run_id, path, media, bytes, content }
    }
}

/// Files that have been read, and are ready to store.
#[derive(Default)]
pub(crate) struct Gathered {
    pub files: Vec<GatheredFile>,
    /// Each a file's name and what is wrong with it.
    pub left_out: Vec<String>,
}

pub(crate) struct GatheredFile {
    path: BytePath,
    media: Media,
    bytes: u64,
    blob: Blob,
}

pub(crate) fn gather(root: &Path, relative: &Path, redactor: &Redactor) -> Gathered {
    let mut gathered = Gathered::default();
    for Leaving { path, content } in leavings(root, relative, ALLOWANCE) {
        let name = redactor.redact(&path.to_string_lossy()).into_owned();
        let content = content.map_err(|refusal| refusal.to_string());
        let (media, bytes) = match content.map(|bytes| (image_kind(&bytes), bytes)) {
            Ok((Some(image), bytes)) => (image, bytes),
            // A secret could not be found in it.
            Ok((None, bytes)) if bytes.contains(&0) => {
                gathered.left_out.push(format!("{name:?} is neither an image nor text"));
                continue;
            }
            Ok((None, bytes)) => {
                let text = String::from_utf8_lossy(&bytes);
                (
                    Media::Text,
                    redactor.redact(text.trim_start_matches('\u{feff}')).as_bytes().into(),
                )
            }
            Err(refusal) => {
                gathered.left_out.push(format!("{name:?} {refusal}"));
                continue;
            }
        };
        let (blob, bytes) = (Blob::new(&bytes), bytes.len() as u64);
        gathered.files.push(GatheredFile { path: name.as_str().into(), media, bytes, blob });
    }
    gathered
}

impl Gathered {
    pub const LIMITS: &str = "Gate keeps PNG, JPEG, GIF, WebP and text: up to 50 plain files of \
        8 MiB each, and 32 MiB in all.";

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.left_out.is_empty()
    }

    pub fn store(
        &self,
        writer: &mut Writer,
        project: ProjectId,
        run_id: RunId,
        source: &ArtifactSource,
    ) -> Result<()> {
        self.files.iter().try_for_each(|file| writer.put_blob(&file.blob))?;
        let events = self.files.iter().map(|file| {
            Event::from(ArtifactStored {
                run_id,
                source: source.clone(),
                path: file.path.clone(),
                media: file.media,
                bytes: file.bytes,
                content: file.blob.hash(),
            })
        });
        writer.decide(project, |_, _| Ok(events.collect())).map(drop)
    }
}

/// The formats that a browser shows and that can hold no script.
pub(super) fn image_kind(bytes: &[u8]) -> Option<Media> {
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some(Media::Png),
        [0xff, 0xd8, 0xff, ..] => Some(Media::Jpeg),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(Media::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Media::Webp),
        _ => None,
    }
}
