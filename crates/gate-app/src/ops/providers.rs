//! Which providers can be used, and with which models.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use gate_providers::{Availability, Model, Probe, Provider, ProviderConfig};
use gate_schema::{Error, ErrorCode, JsonObject, Result, Text, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    catalogue::{Access, Call, Method, Operation, Scope},
    runs::Machine,
};

const PROBES_LAST: Duration = Duration::from_secs(30);

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("provider_list", "List the providers, and whether each is ready.", list)
            .scope(Scope::Installation)
            .open_to(Access::Agent)
            .route(Method::Get, "/providers", 200),
        Operation::read("provider_models", "List a provider's models.", models)
            .scope(Scope::Installation)
            .open_to(Access::Agent)
            .route(Method::Get, "/providers/{kind}/models", 200),
    ]
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Providers {
    pub providers: Vec<ProviderView>,
    pub checked_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderView {
    pub kind: String,
    pub streaming: bool,
    pub structured_drafts: bool,
    /// Every provider can.
    pub can_draft: bool,
    pub availability: Availability,
    pub version: Option<String>,
    /// How many it lists.
    pub models: usize,
    pub models_complete: bool,
    pub remedy: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Freshness {
    /// Ask the programs again, rather than use answers up to 30 seconds old.
    #[serde(default)]
    refresh: bool,
}

fn list(call: &Call, input: Freshness) -> Result<Providers> {
    static LAST: Mutex<Option<(Instant, Providers)>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, providers)) =
        last.as_ref().filter(|(at, _)| !input.refresh && at.elapsed() < PROBES_LAST)
    {
        return Ok(providers.clone());
    }
    let providers = Providers {
        providers: probe_all(&ProviderConfig::default()),
        checked_at: call.engine.world().now(),
    };
    *last = Some((Instant::now(), providers.clone()));
    Ok(providers)
}

/// Asks every provider's program at once. It needs no store.
pub fn probe_all(config: &ProviderConfig) -> Vec<ProviderView> {
    std::thread::scope(|threads| {
        let all = gate_providers::all().iter();
        let probes: Vec<_> =
            all.map(|provider| threads.spawn(|| view(*provider, config))).collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()).collect()
    })
}

fn view(provider: &dyn Provider, config: &ProviderConfig) -> ProviderView {
    let (capabilities, probe) = (provider.capabilities(), probe(provider, config));
    ProviderView {
        kind: provider.kind().to_owned(),
        streaming: capabilities.streaming,
        structured_drafts: capabilities.structured_drafts,
        can_draft: true,
        availability: probe.availability,
        version: probe.version,
        models: probe.models.len(),
        models_complete: probe.complete,
        remedy: probe.remedy,
    }
}

#[derive(Deserialize, JsonSchema)]
struct OfKind {
    kind: Text<1, 80>,
}

#[derive(Serialize, JsonSchema)]
pub struct Models {
    pub kind: String,
    pub authenticated: Option<bool>,
    pub models: Vec<ModelView>,
    /// False if these are only suggestions.
    pub complete: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ModelView {
    pub id: String,
    pub label: String,
}

fn models(_: &Call, input: OfKind) -> Result<Models> {
    let probe = probe(find(&input.kind, ErrorCode::UnknownProvider)?, &ProviderConfig::default());
    Ok(Models {
        kind: input.kind.into_string(),
        authenticated: probe.authenticated,
        models: probe
            .models
            .into_iter()
            .map(|Model { id, label }| ModelView { id, label })
            .collect(),
        complete: probe.complete,
    })
}

/// `code` is what the caller's contract says of an unknown kind.
pub(crate) fn find(kind: &str, code: ErrorCode) -> Result<&'static dyn Provider> {
    gate_providers::find(kind).ok_or_else(|| {
        let kinds: Vec<_> = gate_providers::all().iter().map(|provider| provider.kind()).collect();
        Error::new(code, format!("There is no provider {kind}. Gate knows {}.", kinds.join(", ")))
    })
}

pub fn config(stored: &JsonObject) -> Result<ProviderConfig> {
    ProviderConfig::from_json(&json!(stored).to_string())
        .map_err(|error| Error::invalid("providerConfig", error))
}

pub(super) fn installed() -> Vec<String> {
    let (machine, config) = (Machine::current(), ProviderConfig::default());
    let found = gate_providers::all()
        .iter()
        .filter(|each| each.installed(machine.host(), &config).is_some());
    found.map(|provider| provider.kind().to_owned()).collect()
}

pub(super) fn refuse_unknown_model(kind: &str, config: &ProviderConfig) -> Result<()> {
    let (Some(provider), Some(model)) = (gate_providers::find(kind), &config.model) else {
        return Ok(());
    };
    let probe = probe(provider, config);
    let available: Vec<_> = probe.models.iter().map(|each| &each.id).collect();
    if !probe.complete || available.is_empty() || available.contains(&model) {
        return Ok(());
    }
    let message =
        format!("{kind} has no model {model}. It lists {}.", gate_schema::some_of(&available));
    Err(Error::new(ErrorCode::UnknownModel, message)
        .details(json!({ "model": model, "available": available })))
}

fn probe(provider: &dyn Provider, config: &ProviderConfig) -> Probe {
    provider.probe(Machine::current().host(), config)
}
