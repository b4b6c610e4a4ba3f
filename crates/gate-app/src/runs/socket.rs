//! How an agent inside a run, which cannot open the store, calls Gate.

use std::{any::Any, path::Path};

use gate_runner::RunSocket;
use gate_schema::{Actor, Error, ErrorCode, Result, RunId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Caller, Engine, errors::At};

/// Set inside a run, to the path of its supervisor's socket.
pub const VARIABLE: &str = "GATE_RUN_SOCKET";

/// The supervisor's socket, if this process is inside a run.
pub fn of_this_run() -> Option<std::path::PathBuf> {
    std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(Into::into)
}

#[derive(Serialize, Deserialize)]
struct Request {
    client: String,
    operation: String,
    input: Value,
}

pub fn call(path: &Path, client: &str, operation: &str, input: Value) -> Result<Value> {
    let request = Request { client: client.to_owned(), operation: operation.to_owned(), input };
    let reply = RunSocket::call(path, &serde_json::to_vec(&request).map_err(Error::internal)?);
    let reply = reply.map_err(|error| {
        Error::new(
            ErrorCode::RunNotActive,
            format!("This run's supervisor does not answer: {error}."),
        )
        .hint(format!("{VARIABLE} works only inside its run, and only while that is active."))
    })?;
    serde_json::from_slice(&reply).map_err(Error::internal)?
}

/// Whoever can reach the socket acts as the run.
pub(super) fn listen(engine: &Engine, run: RunId, path: &Path) -> Result<Box<dyn Any>> {
    let (world, engine) = (engine.world(), engine.clone());
    let answer = move |request: Vec<u8>| {
        let reply = serde_json::from_slice(&request)
            .map_err(|error| Error::new(ErrorCode::InvalidJson, error.to_string()))
            .and_then(|Request { client, operation, input }| {
                engine.call(&Caller::new(Actor::Run(run), &client), &operation, input)
            });
        serde_json::to_vec(&reply).unwrap_or_default()
    };
    world.listen(path, Box::new(answer)).at(path)
}
