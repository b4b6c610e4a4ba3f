//! `docs/errors.md`.

use gate_schema::ErrorCode;

use super::{cell, heading};

const INTRODUCTION: &str = "\
Every failure has a `code` for programs, a `message` that names the cause, and a `hint` that says
what to do next. Some add `details`. The codes are the same over [HTTP](http.md), in [MCP](mcp.md)
and on the command line. An error's own hint may be more specific than the remedy below.

| Code | HTTP | Cause | Remedy |
|---|---|---|---|
";

pub fn page() -> String {
    let rows = ErrorCode::ALL.iter().map(|code| {
        let (status, cause, hint) = (code.http_status(), cell(code.cause()), cell(code.hint()));
        format!("| `{code}` | {status} | {cause} | {hint} |\n")
    });
    heading("Errors") + INTRODUCTION + &rows.collect::<String>()
}
