//! The one error that every front end shows: programs match the code, people act on the hint.

use std::fmt;

use gate_log_core::RowError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{AsJson, ErrorCode, macros::record};

pub type Result<T, E = Error> = std::result::Result<T, E>;

record! {
    /// What went wrong, and what to do about it.
    pub struct Problem {
        pub code: ErrorCode,
        pub message: String,
        pub hint: String,
        pub details: Option<AsJson<Value>>,
    }
}

/// A [`Problem`], boxed to keep results small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Problem>);

impl Error {
    /// Starts with the code's general hint.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Problem { code, message: message.into(), hint: code.hint().to_owned(), details: None }
            .into()
    }

    /// An input field, named by its dotted path, breaks a rule.
    pub fn invalid(path: &str, message: impl fmt::Display) -> Self {
        let text = if path.is_empty() { message.to_string() } else { format!("{path}: {message}") };
        Self::new(ErrorCode::ValidationFailed, text)
            .details(json!([{ "path": path, "message": message.to_string() }]))
    }

    pub fn not_found(what: &str, id: impl fmt::Display) -> Self {
        Self::new(ErrorCode::NotFound, format!("There is no {what} {id}."))
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InternalError, cause.to_string())
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = hint.into();
        self
    }

    #[must_use]
    pub fn details(mut self, details: Value) -> Self {
        self.0.details = Some(AsJson(details));
        self
    }

    pub fn into_problem(self) -> Problem {
        *self.0
    }
}

impl std::ops::Deref for Error {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.0
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem))
    }
}

impl From<RowError> for Error {
    fn from(error: RowError) -> Self {
        Self::new(ErrorCode::StoreDamaged, error.to_string())
            .hint("Run `gate verify`, then `gate rebuild-projections`.")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

/// Names the first few of many things in a sentence.
pub fn some_of<T: fmt::Display>(items: &[T]) -> String {
    const NAMED: usize = 10;
    let named: Vec<_> = items.iter().take(NAMED).map(T::to_string).collect();
    match items.len().saturating_sub(NAMED) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
