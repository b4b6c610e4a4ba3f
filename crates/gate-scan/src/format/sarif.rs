//! SARIF 2.1.0. It has no snippets, since a config's lines hold its secrets.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{
    report::{Finding, Report, Severity},
    rules::Rule,
};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(report: &Report) -> Value {
    let results = report.findings.iter().chain(&report.suppressed).map(result);
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Gate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(Rule::ALL.iter().copied().map(rule)),
            } },
            "originalUriBaseIds": {
                "PROJECT": { "description": { "text": "The folder that was scanned." } },
                "HOME": { "description": { "text": "The home folder that was scanned." } },
            },
            "invocations": [{ "executionSuccessful": report.summary.complete }],
            "results": Value::from_iter(results),
        }],
    })
}

fn rule(rule: Rule) -> Value {
    // GitHub ranks a security alert by this score.
    let score = match rule.severity() {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        Severity::Info => "0.1",
    };
    json!({
        "id": rule,
        "name": format!("{rule:?}"),
        "shortDescription": { "text": rule.title() },
        "defaultConfiguration": { "level": level(rule.severity()) },
        "properties": { "tags": ["security"], "security-severity": score },
    })
}

fn result(finding: &Finding) -> Value {
    let uri = |path| utf8_percent_encode(path, NOT_IN_PATHS).to_string();
    let artifact = match finding.file.strip_prefix("~/") {
        Some(path) => json!({ "uri": uri(path), "uriBaseId": "HOME" }),
        None if finding.file.starts_with('/') => {
            json!({ "uri": format!("file://{}", uri(&finding.file)) })
        }
        None => json!({ "uri": uri(&finding.file), "uriBaseId": "PROJECT" }),
    };
    let server = finding.server.as_ref().map(|name| format!("Server {name}: ")).unwrap_or_default();
    // In a message, square brackets would make a link.
    let text = format!("{server}{} {}", finding.message, finding.fix)
        .replace('[', "\\[")
        .replace(']', "\\]");
    let suppressions =
        finding.reason.iter().map(|it| json!({ "kind": "external", "justification": it }));
    json!({
        "ruleId": finding.rule,
        "ruleIndex": finding.rule as usize,
        "level": level(finding.severity),
        "message": { "text": text },
        "locations": [{
            "physicalLocation": { "artifactLocation": artifact, "region": { "startLine": finding.line } },
        }],
        "suppressions": Value::from_iter(suppressions),
        "properties": { "severity": finding.severity, "server": finding.server },
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}
