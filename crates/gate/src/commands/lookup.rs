//! Finding a record by the start of its id.

use gate_app::views::Page;
use gate_schema::{Error, ErrorCode, Result, some_of};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::context::Context;

#[derive(serde::Serialize)]
pub struct Listed<T> {
    pub items: Vec<T>,
}

/// Every page of a list.
pub fn all<T: DeserializeOwned>(
    context: &Context,
    operation: &str,
    mut input: Value,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    input["limit"] = 1000.into();
    loop {
        let page: Page<T> = context.call(operation, input.clone())?;
        items.extend(page.items);
        let Some(next) = page.next_cursor else { return Ok(items) };
        input["cursor"] = json!(next);
    }
}

/// The one whose id starts with `name`, or whose title is `name`. `names` gives an item's two.
pub fn named<T>(
    items: Vec<T>,
    what: &str,
    name: &str,
    names: impl Fn(&T) -> (String, &str),
) -> Result<T> {
    let wanted = name.to_lowercase();
    let is_named = |item: &T| {
        let (id, title) = names(item);
        !wanted.is_empty() && (id.starts_with(&wanted) || title.to_lowercase() == wanted)
    };
    let mut found: Vec<_> = items.into_iter().filter(is_named).collect();
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().map(|item| format!("{:.8}", names(item).0)).collect();
        return Err(Error::new(
            ErrorCode::ValidationFailed,
            format!("{name} names more than one {what}."),
        )
        .hint(format!("Give one of these ids: {}.", some_of(&ids))));
    }
    found.pop().ok_or_else(|| Error::not_found(what, name))
}

/// Points from a record that was not found to the command that lists them.
pub fn listed_by(command: &str, error: Error) -> Error {
    if error.code == ErrorCode::NotFound {
        error.hint(format!("`{command}` lists them."))
    } else {
        error
    }
}
