//! What the catalogue knows of one operation.

use gate_schema::{Error, ProjectId, Result, RunId, Text, words};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Call, Input, Reply};
use crate::keys::Presented;

words! {
    /// The least trusted actor that may call an operation.
    pub enum Access {
        /// Also an agent inside a run, for its own project.
        Run = "run",
        Agent = "agent",
        Reviewer = "reviewer",
    }

    pub enum Effect {
        Read = "read",
        /// Needs an idempotency key.
        Write = "write",
        /// A write that replaces a plan, or starts or stops processes.
        Destructive = "destructive",
    }

    pub enum Method {
        Get = "GET",
        Post = "POST",
        Put = "PUT",
        Patch = "PATCH",
    }
}

/// How an operation finds the chain that it works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Installation,
    /// By `projectId`.
    Project,
    /// By `runId`.
    Run,
    /// By `projectId`, else by `cwd`, else by the caller's own folder. A change needs no key.
    Checkout,
}

#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub method: Method,
    /// Under `/api/v1`. Each `{name}` is an input field.
    pub path: &'static str,
    pub status: u16,
    /// The input field that the whole body is, if it is not the input itself.
    pub body_field: Option<&'static str>,
    /// The output field that `data` is, if it is not the output itself. The others go in `meta`.
    pub data_field: Option<&'static str>,
    /// The input fields whose query parameters have other names, each with that name.
    pub renames: &'static [(&'static str, &'static str)],
}

impl Route {
    pub fn parameter_of<'a>(&self, field: &'a str) -> &'a str {
        self.renames.iter().find(|rename| rename.0 == field).map_or(field, |rename| rename.1)
    }

    pub fn field_of<'a>(&self, parameter: &'a str) -> &'a str {
        self.renames
            .iter()
            .find(|rename| rename.1 == parameter)
            .map_or(parameter, |rename| rename.0)
    }
}

type Handler = Box<dyn Fn(&Call, &Value) -> Result<Value> + Send + Sync>;

pub struct Operation {
    pub name: &'static str,
    pub summary: &'static str,
    pub access: Access,
    pub effect: Effect,
    pub scope: Scope,
    /// Whether MCP lists it.
    pub tool: bool,
    pub route: Option<Route>,
    /// It acts before it replies, so only one try with a key may be under way.
    pub(super) slow: bool,
    /// Its input is run as commands, so a secret in it is refused rather than redacted.
    pub(super) exact: bool,
    /// Its schema lists `signature`. Every change takes one, since any may come to need it.
    signed: bool,
    pub(super) handler: Handler,
    describe_input: fn(&mut Map<String, Value>, &mut Vec<Value>),
    describe_output: fn(&mut SchemaGenerator) -> Schema,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct InProject {
    pub project_id: ProjectId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct InRun {
    pub run_id: RunId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct InCheckout {
    /// Any folder in the repository. By default, the one that Gate was started in.
    pub cwd: Option<Text<1, 4096>>,
    pub project_id: Option<ProjectId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Keyed {
    /// New for each change. A retry with the same key returns the first reply.
    pub idempotency_key: Text<1, 200>,
}

impl Operation {
    /// A read of a project, for reviewers only until it is opened to others.
    pub(crate) fn read<I: Input + 'static, O: Serialize + JsonSchema + 'static>(
        name: &'static str,
        summary: &'static str,
        read: fn(&Call, I) -> Result<O>,
    ) -> Self {
        let handler = move |call: &Call, input: &Value| {
            serde_json::to_value(read(call, I::parse(input)?)?).map_err(Error::internal)
        };
        Self::new::<I, O>(name, summary, Effect::Read, Box::new(handler))
    }

    /// A change to a project. Only [`Call::commit`] makes a [`Reply`], so none lacks a receipt.
    pub(crate) fn write<I: Input + 'static, O: JsonSchema + 'static>(
        name: &'static str,
        summary: &'static str,
        write: fn(&Call, I) -> Result<Reply<O>>,
    ) -> Self {
        let handler = move |call: &Call, input: &Value| Ok(write(call, I::parse(input)?)?.json);
        Self::new::<I, O>(name, summary, Effect::Write, Box::new(handler))
    }

    fn new<I: Input, O: JsonSchema>(
        name: &'static str,
        summary: &'static str,
        effect: Effect,
        handler: Handler,
    ) -> Self {
        Self {
            name,
            summary,
            access: Access::Reviewer,
            effect,
            scope: Scope::Project,
            tool: false,
            route: None,
            slow: false,
            exact: false,
            signed: false,
            handler,
            describe_input: I::describe,
            describe_output: SchemaGenerator::subschema_for::<O>,
        }
    }

    pub(crate) fn open_to(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub(crate) fn tool_for(self, access: Access) -> Self {
        Self { tool: true, access, ..self }
    }

    pub(crate) fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub(crate) fn destructive(self) -> Self {
        Self { effect: Effect::Destructive, ..self }
    }

    pub(crate) fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    pub(crate) fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    pub(crate) fn signed(self) -> Self {
        Self { signed: true, ..self }
    }

    pub(crate) fn route(self, method: Method, path: &'static str, status: u16) -> Self {
        Self {
            route: Some(Route {
                method,
                path,
                status,
                body_field: None,
                data_field: None,
                renames: &[],
            }),
            ..self
        }
    }

    pub(crate) fn body_is(self, field: &'static str) -> Self {
        Self { route: self.route.map(|route| Route { body_field: Some(field), ..route }), ..self }
    }

    pub(crate) fn parameters_are(self, renames: &'static [(&'static str, &'static str)]) -> Self {
        Self { route: self.route.map(|route| Route { renames, ..route }), ..self }
    }

    pub(crate) fn data_is(self, field: &'static str) -> Self {
        Self { route: self.route.map(|route| Route { data_field: Some(field), ..route }), ..self }
    }

    /// The JSON Schema of its whole input, with no references.
    pub fn input_schema(&self) -> Value {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        match self.scope {
            Scope::Installation => {}
            Scope::Project => InProject::describe(&mut properties, &mut required),
            Scope::Run => InRun::describe(&mut properties, &mut required),
            Scope::Checkout => InCheckout::describe(&mut properties, &mut required),
        }
        (self.describe_input)(&mut properties, &mut required);
        if self.signed {
            Presented::describe(&mut properties, &mut required);
        }
        match (self.effect, self.scope) {
            (Effect::Read, _) => {}
            (_, Scope::Checkout) => Keyed::describe(&mut properties, &mut Vec::new()),
            _ => Keyed::describe(&mut properties, &mut required),
        }
        json!({ "type": "object", "properties": properties, "required": required })
    }

    /// Its output is always an object.
    pub fn output_schema(&self, generator: &mut SchemaGenerator) -> Schema {
        (self.describe_output)(generator)
    }
}
