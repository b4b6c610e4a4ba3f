//! What Gate offers an agent, and what it keeps for a person.

mod coverage;
mod sets;

use std::{collections::BTreeMap, sync::LazyLock};

pub use coverage::{Approval, Kind};
use gate_schema::Hash;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Serialize;
use serde_json::{Value, json};
pub use sets::ToolSets;

use crate::catalogue::{self, Access, Area, Effect, Method, NoInput, Operation, Scope};

/// The date of the last release that added or changed a tool.
const CONTRACT: &str = "gate-mcp-contract/2026-12-30";
const NAME: &str = "gate_capabilities";

pub(crate) fn operations() -> Vec<Operation> {
    let summary = "Test the connection, and list what an agent may do and what a person decides.";
    vec![
        Operation::read(NAME, summary, |_, _: NoInput| Ok(describe()))
            .scope(Scope::Installation)
            .tool_for(Access::Run)
            .route(Method::Get, "/capabilities", 200),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    pub contract_version: &'static str,
    /// Covers every tool's name, and the schemas of its input and output.
    pub schema_hash: Hash,
    /// The tools of the set `core`. Each area that has tools is a set too.
    pub core: Vec<&'static str>,
    pub areas: Vec<AreaCoverage>,
}

#[derive(Serialize, JsonSchema)]
pub struct AreaCoverage {
    pub name: Area,
    pub purpose: &'static str,
    /// The agent does these.
    pub tools: Vec<ToolCoverage>,
    /// Those that are not tools. An agent reaches its own through `gate call` or HTTP.
    pub operations: BTreeMap<&'static str, Kind>,
    /// The sections of the web workstation.
    pub pages: BTreeMap<&'static str, Kind>,
}

#[derive(Serialize, JsonSchema)]
pub struct ToolCoverage {
    pub name: &'static str,
    pub access: Access,
    pub effect: Effect,
    pub approval: Approval,
}

pub fn describe() -> &'static Capabilities {
    static DESCRIBED: LazyLock<Capabilities> = LazyLock::new(|| Capabilities {
        contract_version: CONTRACT,
        schema_hash: schema_hash(),
        core: sets::CORE.to_vec(),
        areas: Area::ALL.iter().copied().map(coverage::of).collect(),
    });
    &DESCRIBED
}

fn schema_hash() -> Hash {
    let mut outputs = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let tools = catalogue::operations().iter().filter(|operation| operation.tool);
    let tools: Value = tools
        .map(|tool| (tool.name, json!([tool.input_schema(), tool.output_schema(&mut outputs)])))
        .collect();
    let mut schemas = json!([tools, outputs.take_definitions(true)]);
    schemas.sort_all_objects();
    Hash::of(schemas.to_string().as_bytes())
}
