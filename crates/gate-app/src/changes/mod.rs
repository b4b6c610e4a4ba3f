//! A run's change, as a reviewer reads it.

mod artifacts;
mod discussion;
mod file;
mod flags;
mod hunks;
mod list;
mod listing;

use artifacts::image_kind;
pub use artifacts::{ArtifactContent, ArtifactView};
pub(crate) use artifacts::{Gathered, gather};
pub use discussion::{Discussion, DraftedComment};
pub use file::{FileDiff, Side};
pub use flags::Flag;
pub use hunks::{Gap, Hunk, Line, LineKind};
pub use list::{ChangeList, ChangedFile, FileMode, FileVersion, Fold};
pub(crate) use listing::Listing;

use crate::catalogue::{Access, Method, Operation, Scope};

pub(crate) fn operations() -> Vec<Operation> {
    let all = [
        Operation::read(
            "change_list",
            "List the files that a run changed, with sizes and flags.",
            list::get,
        )
        .open_to(Access::Run)
        .route(Method::Get, "/runs/{runId}/files", 200),
        Operation::read(
            "change_file",
            "Read one changed file's diff, as hunks and lines.",
            file::get,
        )
        .open_to(Access::Run)
        .route(Method::Get, "/runs/{runId}/diff", 200),
        Operation::read("artifact_get", "Read an artifact of a run's evidence.", artifacts::get)
            .open_to(Access::Run)
            .route(Method::Get, "/runs/{runId}/artifacts/{artifactId}", 200),
        Operation::read(
            "comment_list",
            "List a run's drafted comments, and the decisions that led to it.",
            discussion::get,
        )
        .route(Method::Get, "/runs/{runId}/comments", 200),
        Operation::write(
            "comment_draft",
            "Draft a line comment, or rewrite a draft. A decision sends it.",
            discussion::draft,
        )
        .route(Method::Post, "/runs/{runId}/comments", 201),
        Operation::write("comment_discard", "Discard a drafted comment.", discussion::discard)
            .route(Method::Post, "/runs/{runId}/comments/{commentId}/discard", 200),
    ];
    all.map(|operation| operation.scope(Scope::Run)).into()
}
