//! What happens around every operation: access, redaction, retries and reactions.

use std::cell::Cell;

use gate_log_core::ChainId;
use gate_runner::Lease;
use gate_schema::{Actor, Error, ErrorCode, Hash, ProjectId, Result, RunId};
use serde_json::Value;

use super::{
    Access, Call, Effect, IDEMPOTENCY_KEY, Input, Operation, Scope,
    call::Request,
    operation::{InProject, InRun, Keyed},
};
use crate::{Caller, Engine, errors::At};

impl Engine {
    /// Runs an operation of the catalogue. It blocks, for minutes if a provider drafts.
    pub fn call(&self, caller: &Caller, name: &str, mut input: Value) -> Result<Value> {
        let operation = super::find(name)?;
        operation.admit(&caller.actor)?;
        if !input.is_object() {
            return Err(Error::invalid("", "The input must be a JSON object."));
        }
        let run = (operation.scope == Scope::Run).then(|| InRun::parse(&input)).transpose()?;
        let run = run.map(|named| named.run_id);
        let project = self.project_for(operation, &caller.actor, &input, run)?;
        let request = match operation.effect {
            Effect::Read => None,
            Effect::Write | Effect::Destructive => Some(request(operation, &mut input)?),
        };
        let mut caller = caller.clone();
        if let (None, Some(request)) = (&caller.correlation, &request) {
            caller.correlation = Some(format!("mcp:{}", request.key));
        }
        let call = Call {
            engine: self,
            caller,
            operation,
            project,
            run,
            request,
            unblocked: Cell::new(false),
        };
        if let Some(project) = project
            && operation.effect != Effect::Write
            && !matches!(call.caller.actor, Actor::Run(_))
        {
            self.recover(project);
        }
        let reply = call.answer(&input)?;
        if let Some(project) = project.filter(|_| call.unblocked.get()) {
            self.advance(project);
        }
        Ok(reply)
    }

    fn project_for(
        &self,
        operation: &Operation,
        actor: &Actor,
        input: &Value,
        run: Option<RunId>,
    ) -> Result<Option<ProjectId>> {
        let project = match run {
            None if operation.scope == Scope::Installation => return Ok(None),
            None => InProject::parse(input)?.project_id,
            Some(run) => self.project_of_run(run)?.ok_or_else(|| match operation.effect {
                Effect::Read => Error::not_found("run", run),
                _ => Error::new(ErrorCode::RunNotActive, format!("There is no run {run}.")),
            })?,
        };
        match actor {
            Actor::Run(own) if self.project_of_run(*own)? != Some(project) => Err(Error::new(
                ErrorCode::Forbidden,
                format!("Project {project} is not this run's."),
            )),
            _ => Ok(Some(project)),
        }
    }
}

impl Operation {
    /// Refuses an actor that may not call this.
    pub fn admit(&self, actor: &Actor) -> Result<()> {
        let name = self.name;
        match (actor, self.access) {
            (Actor::Reviewer { .. }, _)
            | (Actor::Agent { .. }, Access::Agent)
            | (_, Access::Run) => Ok(()),
            (_, Access::Agent) => {
                Err(Error::new(ErrorCode::Forbidden, format!("A run may not call {name}.")))
            }
            (_, Access::Reviewer) => gate_domain::require_reviewer(actor, &format!("call {name}")),
        }
    }
}

impl Call<'_> {
    fn answer(&self, input: &Value) -> Result<Value> {
        let run = || (self.operation.handler)(self, input);
        let Some(request) = &self.request else { return run() };
        if !self.operation.slow {
            // Most tries are first tries, so the receipt is sought only inside the commit, or
            // once the command has failed, as a retry well may.
            return run().or_else(|refusal| self.first_reply()?.ok_or(refusal));
        }
        let chain = self.project.map_or(ChainId::INSTALLATION, ProjectId::chain);
        let key = format!("{chain}\n{}\n{}", self.caller.actor.id(), request.key);
        let path = self.engine.data().command_lease(Hash::of(key.as_bytes()));
        let lease = Lease::acquire(&path).at(&path)?;
        let reply = self.first_reply().transpose().unwrap_or_else(run);
        // The reply is durable, and a file left behind does no harm.
        let _ = lease.remove();
        reply
    }
}

/// Takes the key out of the input, and the secrets, so that nothing later can store one.
fn request(operation: &Operation, input: &mut Value) -> Result<Request> {
    let mut key = Keyed::parse(input)?.idempotency_key.into_string();
    if gate_secrets::redact_prose(&key) != key {
        key = Hash::of(key.as_bytes()).to_string();
    }
    input.as_object_mut().map(|fields| fields.remove(IDEMPOTENCY_KEY));
    if let Some(path) = redact(input).filter(|_| operation.exact) {
        return Err(Error::invalid(&path, "holds a secret, and Gate stores none")
            .hint("Put it in an environment variable, and name that in policy `allowEnv`."));
    }
    let mut canonical = input.clone();
    // The receipt's chain already says which project, and the number changes with an import.
    canonical.as_object_mut().map(|fields| fields.remove(super::PROJECT_ID));
    canonical.sort_all_objects();
    Ok(Request { key, hash: Hash::of(format!("{}\n{canonical}", operation.name).as_bytes()) })
}

/// Removes the secrets from every text. Gives the path of one that held a secret, if any did.
pub(crate) fn redact(value: &mut Value) -> Option<String> {
    let below = |name: &dyn std::fmt::Display, value: &mut Value| {
        redact(value).map(|rest| format!("{name}.{rest}").trim_end_matches('.').to_owned())
    };
    // Every member is visited, since each is redacted in passing.
    match value {
        Value::String(text) => {
            let clean = gate_secrets::redact_prose(text);
            (clean != *text).then(|| clean.into_owned()).map(|clean| *text = clean)?;
            Some(String::new())
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().filter_map(|(i, item)| below(&i, item)).min()
        }
        Value::Object(fields) => {
            let clean = |name: &String| gate_secrets::redact_prose(name).into_owned();
            let named = fields.keys().find(|name| gate_secrets::redact_prose(name) != **name);
            let named = named.map(clean);
            if named.is_some() {
                let renamed = std::mem::take(fields).into_iter();
                *fields = renamed.map(|(name, field)| (clean(&name), field)).collect();
            }
            fields.iter_mut().filter_map(|(name, field)| below(name, field)).min().or(named)
        }
        _ => None,
    }
}
