//! Issues, notes and features. The first two are rows in snake_case, as clients have always had them.

use gate_projection_issues::{Issue, Note, Tag};
use gate_projection_planning::Feature;
use gate_schema::{
    FeatureId, IssueId, NodeId, NoteId, ProjectId, TagId, Timestamp,
    events::{FeatureStatus, IssueKind, IssueStatus},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::View;

const TAG_COLOR: &str = "#888888";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IssueView {
    pub id: IssueId,
    pub project_id: ProjectId,
    pub title: String,
    pub body: String,
    pub status: IssueStatus,
    pub branch: Option<String>,
    pub kind: Option<IssueKind>,
    /// Its kind, as a tag.
    pub tags: Vec<TagView>,
    /// The remote issue that it was copied from.
    pub remote_url: Option<String>,
    pub author: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoteView {
    pub id: NoteId,
    pub project_id: ProjectId,
    /// Always null.
    pub milestone_id: Option<NodeId>,
    pub body: String,
    /// By name.
    pub tags: Vec<TagView>,
    pub author: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TagView {
    pub id: TagId,
    pub name: String,
    pub color: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FeatureView {
    pub id: FeatureId,
    pub project_id: ProjectId,
    pub title: String,
    pub intent: String,
    pub status: FeatureStatus,
    /// The statuses that it can move to.
    pub moves: Vec<FeatureStatus>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl From<Tag> for TagView {
    fn from(Tag { id, name }: Tag) -> Self {
        Self { id, name, color: TAG_COLOR.to_owned() }
    }
}

impl View<'_> {
    pub fn issue(
        self,
        Issue { created, status, tag, author, created_at, updated_at }: Issue,
    ) -> IssueView {
        IssueView {
            id: created.issue_id,
            project_id: self.project,
            title: created.title,
            body: created.body,
            status,
            branch: created.branch,
            kind: created.kind,
            tags: Vec::from_iter(tag.map(Into::into)),
            remote_url: created.remote_url,
            author,
            created_at,
            updated_at,
        }
    }

    pub fn note(self, Note { id, body, tags, author, created_at }: Note) -> NoteView {
        let tags = tags.into_iter().map(Into::into).collect();
        NoteView {
            id,
            project_id: self.project,
            milestone_id: None,
            body,
            tags,
            author,
            created_at,
        }
    }

    pub fn feature(
        self,
        Feature { created, status, created_at, updated_at, .. }: Feature,
    ) -> FeatureView {
        FeatureView {
            id: created.feature_id,
            project_id: self.project,
            title: created.title,
            intent: created.intent,
            status,
            moves: gate_domain::features::moves(status).to_vec(),
            created_at,
            updated_at,
        }
    }
}
