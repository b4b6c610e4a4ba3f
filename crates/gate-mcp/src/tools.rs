//! The catalogue's operations, described as tools.

use gate_app::catalogue::{self, Access, Effect, Operation};
use rmcp::model::{Tool, ToolAnnotations};

use crate::{budget, plain_schema};

/// The tools of an agent, or with [`Access::Run`] the fewer tools of an agent inside a run.
pub fn tools(access: Access) -> Vec<Tool> {
    let listed = |operation: &&Operation| {
        operation.tool && (access != Access::Run || operation.access == Access::Run)
    };
    catalogue::operations().iter().filter(listed).map(describe).collect()
}

fn describe(operation: &Operation) -> Tool {
    let mut schema = operation.input_schema();
    schema["properties"][budget::MAX_BYTES] = budget::schema();
    let annotations = ToolAnnotations::new().open_world(false);
    let annotations = match operation.effect {
        Effect::Read => annotations.read_only(true),
        effect => {
            annotations.read_only(false).idempotent(true).destructive(effect == Effect::Destructive)
        }
    };
    Tool::new(operation.name, operation.summary, plain_schema(&schema)).annotate(annotations)
}
