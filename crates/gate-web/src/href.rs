//! The addresses that pages link to. Ids are chosen by people and agents, so each is encoded.

use std::fmt::Display;

use gate_schema::{DraftId, NodeId, ObjectId, ProjectId, RunId};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// As one segment of a path, or one value in a query.
pub fn encode(text: impl Display) -> String {
    utf8_percent_encode(&text.to_string(), RESERVED).to_string()
}

/// The first page of a project's section, such as `timeline`.
pub fn section(project: ProjectId, name: &str) -> String {
    format!("/projects/{project}/{name}")
}

/// The timeline, with this step or milestone selected.
pub fn node(project: ProjectId, node: &NodeId) -> String {
    format!("/projects/{project}/timeline?node={}", encode(node))
}

pub fn draft(project: ProjectId, draft: DraftId) -> String {
    format!("/projects/{project}/drafts/{draft}")
}

pub fn review(project: ProjectId, step: &NodeId) -> String {
    format!("/projects/{project}/steps/{}/review", encode(step))
}

pub fn run(project: ProjectId, run: RunId) -> String {
    format!("/projects/{project}/runs/{run}")
}

pub fn why(project: ProjectId, commit: ObjectId) -> String {
    format!("/projects/{project}/provenance?of={commit}")
}
