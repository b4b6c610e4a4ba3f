//! `docs/reference.md`.

use gate_app::catalogue::{self, Access, Effect, IDEMPOTENCY_KEY, Operation, Route};
use gate_http::API_PREFIX;
use serde_json::Value;

use super::{cell, heading};

const INTRODUCTION: &str = "\
Each operation is declared once, and has the same input over [HTTP](http.md), as an
[MCP tool](mcp.md) and in `gate call`. Unknown fields are ignored. A change also takes an
idempotency key of 1 to 200 characters. [openapi.json](../schema/generated/openapi.json) describes
the outputs, and [Errors](errors.md) the failures. A run may call only within its own project.

| Operation | Purpose | Callers | MCP tool |
|---|---|---|---|
";

const FIELDS: &str = "\n| Field | Type | Required | Notes |\n|---|---|---|---|\n";

pub fn page() -> String {
    let mut page = heading("Operations") + INTRODUCTION;
    for operation in catalogue::operations() {
        let (name, summary) = (operation.name, cell(operation.summary));
        let (callers, tool) = (callers(operation.access), yes_or_no(operation.tool));
        page += &format!("| [`{name}`](#{name}) | {summary} | {callers} | {tool} |\n");
    }
    page.extend(catalogue::operations().iter().map(section));
    page
}

fn callers(access: Access) -> &'static str {
    match access {
        Access::Run => "reviewer, agent, run",
        Access::Agent => "reviewer, agent",
        Access::Reviewer => "reviewer",
    }
}

fn yes_or_no(fact: bool) -> &'static str {
    if fact { "yes" } else { "no" }
}

fn section(operation: &Operation) -> String {
    let mut text = format!("\n## {}\n\n{}\n\n", operation.name, operation.summary);
    text.extend(operation.route.map(route));
    text += &format!("- Callers: {}.\n", callers(operation.access));
    text += &format!("- MCP tool: {}.\n", yes_or_no(operation.tool));
    if operation.effect != Effect::Read {
        text += "- Needs an idempotency key.\n";
    }
    let rows = rows("", &gate_mcp::plain_schema(&operation.input_schema()).into());
    if rows.is_empty() { text } else { text + FIELDS + &rows }
}

fn route(Route { method, path, status, body_field, data_field, renames }: Route) -> String {
    let mut line = format!("- `{method} {API_PREFIX}{path}` answers {status}.");
    line.extend(body_field.map(|field| format!(" The body is `{field}`.")));
    line.extend(data_field.map(|field| format!(" `data` is the output's `{field}`.")));
    line.extend(
        renames.iter().map(|(field, name)| format!(" `{field}` is the parameter `{name}`.")),
    );
    line + "\n"
}

fn rows(prefix: &str, object: &Value) -> String {
    let fields = object["properties"].as_object().into_iter().flatten();
    let rows = fields.filter(|(name, _)| *name != IDEMPOTENCY_KEY).map(|(name, field)| {
        let required =
            object["required"].as_array().is_some_and(|all| all.contains(&(**name).into()));
        let mut notes: Vec<_> = field["description"].as_str().map(cell).into_iter().collect();
        notes.extend(field.get("default").map(|default| format!("Default `{default}`.")));
        let (kind, required, notes) = (kind(field), yes_or_no(required), notes.join(" "));
        format!("| `{prefix}{name}` | {kind} | {required} | {notes} |\n")
            + &rows(&format!("{prefix}{name}."), field)
            + &rows(&format!("{prefix}{name}.NAME."), &field["additionalProperties"])
            + &rows(&format!("{prefix}{name}[]."), &field["items"])
    });
    rows.collect()
}

fn kind(field: &Value) -> String {
    if let Some(words) = field["enum"].as_array() {
        let words = words.iter().map(|word| format!("`{}`", word.as_str().unwrap()));
        return words.collect::<Vec<_>>().join(", ");
    }
    let range = |least: &str, most: &str, unit: &str| match (field.get(least), field.get(most)) {
        (Some(least), Some(most)) => format!(", {least} to {most}{unit}"),
        (None, Some(most)) => format!(", up to {most}{unit}"),
        (Some(least), None) => format!(", from {least}{unit}"),
        (None, None) => String::new(),
    };
    match field["type"].as_str().unwrap_or("any") {
        "string" => format!("string{}", range("minLength", "maxLength", " characters")),
        "array" => {
            format!("list{}: {}", range("minItems", "maxItems", " items"), kind(&field["items"]))
        }
        other => format!("{other}{}", range("minimum", "maximum", "")),
    }
}
