//! One request for a page, and its way to the catalogue.

use std::str::FromStr;

use gate_app::{
    Caller, Engine,
    catalogue::{self, Effect, PROJECT_ID, Scope},
    ops::projects::Projects,
    views::ProjectView,
};
use gate_schema::{Error, ErrorCode, ProjectId, Result, SessionId, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::href;

/// What the server found in a request. Parameters are decoded.
pub struct Request {
    pub caller: Caller,
    /// None if a token proved the caller.
    pub session: Option<SessionId>,
    pub path: String,
    pub parameters: Vec<(String, String)>,
    pub query: Vec<(String, String)>,
}

pub struct Visit<'a> {
    engine: &'a Engine,
    pub request: Request,
    /// Newest first. They are read before the page is, so live updates miss nothing after them.
    pub projects: Vec<ProjectView>,
    pub now: Timestamp,
    project: Option<usize>,
}

impl<'a> Visit<'a> {
    pub(crate) fn new(engine: &'a Engine, request: Request) -> Result<Self> {
        if !request.caller.actor.is_reviewer() {
            return Err(Error::new(ErrorCode::HumanReviewRequired, "The pages are for reviewers."));
        }
        let now = engine.world().now();
        let mut visit = Self { engine, request, projects: Vec::new(), now, project: None };
        visit.projects = visit.call::<Projects>("project_list", json!({}))?.projects;
        if let Some(named) = find(&visit.request.parameters, PROJECT_ID) {
            let found = visit.projects.iter().position(|each| each.id.to_string() == named);
            let unknown =
                || Error::not_found("project", named).hint("Choose one on the home page.");
            visit.project = Some(found.ok_or_else(unknown)?);
        }
        Ok(visit)
    }

    /// Calls a read as the reviewer. `projectId` is the visit's, unless the input has one.
    pub fn call<O: DeserializeOwned>(&self, operation: &str, mut input: Value) -> Result<O> {
        let declared = catalogue::find(operation)?;
        if declared.effect != Effect::Read {
            // The cookie is all that a page's request shows.
            return Err(Error::internal(format!("A page may not call {operation}.")));
        }
        if matches!(declared.scope, Scope::Project | Scope::Checkout) && input[PROJECT_ID].is_null()
        {
            input[PROJECT_ID] = json!(self.project_id()?);
        }
        let output = self.engine.call(&self.request.caller, operation, input)?;
        serde_json::from_value(output).map_err(Error::internal)
    }

    /// For what the catalogue does not offer, such as the bytes of a file.
    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    pub fn project_if_any(&self) -> Option<&ProjectView> {
        self.projects.get(self.project?)
    }

    pub fn project(&self) -> Result<&ProjectView> {
        self.project_if_any().ok_or_else(|| Error::internal("This route names no project."))
    }

    pub fn project_id(&self) -> Result<ProjectId> {
        Ok(self.project()?.id)
    }

    /// A `{name}` of the route's path.
    pub fn parameter<T: FromStr>(&self, name: &str) -> Result<T> {
        let text = find(&self.request.parameters, name).unwrap_or_default();
        text.parse().map_err(|_| Error::not_found(name.trim_end_matches("Id"), text))
    }

    /// None if it is missing or empty.
    pub fn query(&self, name: &str) -> Option<&str> {
        find(&self.request.query, name).filter(|text| !text.is_empty())
    }

    /// None also if it is not a `T`.
    pub fn query_as<T: FromStr>(&self, name: &str) -> Option<T> {
        self.query(name)?.parse().ok()
    }

    /// This page's address with some of its query changed. An empty value removes its parameter.
    pub fn href_with(&self, changes: &[(&str, &str)]) -> String {
        let given = self.request.query.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let kept = given.filter(|(name, _)| changes.iter().all(|change| change.0 != *name));
        let pairs = kept.chain(changes.iter().copied()).filter(|(_, value)| !value.is_empty());
        let pairs = pairs.map(|(name, value)| href::encode(name) + "=" + &href::encode(value));
        let query = pairs.collect::<Vec<_>>().join("&");
        format!("{}{}{query}", self.request.path, if query.is_empty() { "" } else { "?" })
    }
}

fn find<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str())
}
