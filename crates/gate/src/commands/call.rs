//! `gate call`: any operation, as an agent.

use std::process::ExitCode;

use gate_app::{
    catalogue::{self, Access, Effect, IDEMPOTENCY_KEY, Operation, PROJECT_ID, Scope},
    runs::socket,
};
use gate_schema::{Error, Result};
use serde_json::{Value, json};

use super::input;
use crate::{
    context::{self, CLIENT, Context},
    out::{self, bold, dim, table},
};

/// Set by a run's supervisor.
const PROJECT_VARIABLE: &str = "GATE_PROJECT_ID";

#[derive(clap::Args)]
pub struct Call {
    /// The operation, such as timeline_get
    #[arg(required_unless_present = "list")]
    tool: Option<String>,
    /// Its input. A missing projectId or idempotencyKey is filled in
    #[arg(value_name = "JSON|-|@FILE")]
    input: Option<String>,
    /// List the operations that an agent may call
    #[arg(long, conflicts_with_all = ["tool", "schema"])]
    list: bool,
    /// Print the JSON Schema of the operation's input
    #[arg(long, conflicts_with = "input")]
    schema: bool,
}

impl Call {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let Some(tool) = &self.tool else { return Ok(list(context)) };
        Ok(match self.reply(context, tool) {
            Ok(reply) => {
                out::json(&reply);
                ExitCode::SUCCESS
            }
            Err(error) => out::fail(&error, true),
        })
    }

    fn reply(&self, context: &Context, tool: &str) -> Result<Value> {
        let operation = catalogue::find(tool)?;
        if self.schema {
            return Ok(operation.input_schema());
        }
        let agent = context::agent();
        operation.admit(&agent.actor)?;
        let mut input = self.read_input()?;
        fill_in(context, operation, &mut input)?;
        match socket::of_this_run() {
            Some(path) => socket::call(&path, CLIENT, tool, input),
            None => context.engine()?.call(&agent.here(), tool, input),
        }
    }

    fn read_input(&self) -> Result<Value> {
        let given = self.input.as_deref().unwrap_or_default();
        let text = match given.strip_prefix('@').or((given == "-").then_some(given)) {
            Some(path) => input::text(path.as_ref())?,
            None => given.to_owned(),
        };
        catalogue::parse_json(text.as_bytes())
    }
}

fn fill_in(context: &Context, operation: &Operation, input: &mut Value) -> Result<()> {
    let fields = input
        .as_object_mut()
        .ok_or_else(|| Error::invalid("", "The input must be a JSON object."))?;
    if operation.scope == Scope::Project && !fields.contains_key(PROJECT_ID) {
        let project = match socket::of_this_run() {
            Some(_) => {
                context.named_project.or_else(|| std::env::var(PROJECT_VARIABLE).ok()?.parse().ok())
            }
            None => context.project_if_any()?,
        };
        fields.extend(project.map(|id| (PROJECT_ID.to_owned(), json!(id))));
    }
    if let (Scope::Checkout, Some(named)) = (operation.scope, context.named_project) {
        fields.entry(PROJECT_ID).or_insert_with(|| json!(named));
    }
    if operation.effect != Effect::Read {
        fields.entry(IDEMPOTENCY_KEY).or_insert_with(|| json!(uuid::Uuid::new_v4()));
    }
    Ok(())
}

fn list(context: &Context) -> ExitCode {
    let most = if socket::of_this_run().is_some() { Access::Run } else { Access::Agent };
    let open = || catalogue::operations().iter().filter(|operation| operation.access <= most);
    let described = open().map(|it| json!({ "name": it.name, "summary": it.summary, "effect": it.effect, "tool": it.tool }));
    context.show(&json!({ "operations": described.collect::<Value>() }), |_| {
        out::print(&table(
            "",
            open().map(|it| vec![bold(it.name), dim(it.effect), it.summary.into()]),
        ));
        out::next("gate call TOOL --schema", "see what one takes");
    });
    ExitCode::SUCCESS
}
