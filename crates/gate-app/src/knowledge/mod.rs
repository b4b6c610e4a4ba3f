//! What the code does not say: decisions, conventions, docs, and where a branch stands.
//!
//! The tools' fields are in snake case, as other memory servers' are. Camel case is read too.

pub mod brief;
mod chains;
mod checkout;
mod citation;
pub mod curate;
pub mod docs;
pub mod markdown;
pub mod model;
pub mod read;
pub mod recall;
pub mod relevant;
pub mod save;
mod vector_files;
mod vectors;
pub mod views;
pub mod workspaces;

pub use gate_projection_knowledge::{Author, Origin};

use crate::catalogue::{Access, Method, Operation, Scope};

pub(crate) fn operations() -> Vec<Operation> {
    let subjects = [
        recall::operations,
        save::operations,
        read::operations,
        docs::operations,
        curate::operations,
    ];
    let of_a_project = subjects.iter().flat_map(|declare| declare());
    let of_a_project = of_a_project.map(|it| it.scope(Scope::Checkout));
    of_a_project.chain(workspaces::operations()).chain(model::operations()).collect()
}

impl Operation {
    /// A tool that every agent has, inside a run too.
    fn knowledge_tool(self, method: Method, path: &'static str, status: u16) -> Self {
        self.tool_for(Access::Run).route(method, path, status)
    }
}

/// With a fence longer than any inside, so that the text cannot end it.
pub(crate) fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
