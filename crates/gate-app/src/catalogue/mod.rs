//! Each operation is declared once. Routes, tools, `gate call` and the reference come from here.

mod area;
mod call;
mod dispatch;
mod input;
mod operation;

use std::sync::LazyLock;

pub use area::Area;
pub use call::{Call, Reply};
pub(crate) use dispatch::redact;
use gate_schema::{Error, ErrorCode, Result};
pub use input::{Both, Input, NoInput, parse_json};
pub use operation::{Access, Effect, Method, Operation, Route, Scope};

/// The input fields that the catalogue reads itself, beside an operation's own.
pub const PROJECT_ID: &str = "projectId";
pub const IDEMPOTENCY_KEY: &str = "idempotencyKey";
pub const SIGNATURE: &str = "signature";

static ALL: LazyLock<(Vec<Area>, Vec<Operation>)> =
    LazyLock::new(|| crate::ops::all().into_iter().unzip());

pub fn operations() -> &'static [Operation] {
    &ALL.1
}

/// Each operation, with the area of the subject that declares it.
pub fn with_areas() -> impl Iterator<Item = (Area, &'static Operation)> {
    ALL.0.iter().copied().zip(operations())
}

pub fn find(name: &str) -> Result<&'static Operation> {
    let found = operations().iter().find(|operation| operation.name == name);
    found.ok_or_else(|| {
        Error::new(ErrorCode::RouteNotFound, format!("There is no operation {name}."))
    })
}
