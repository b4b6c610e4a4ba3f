//! Naming and choosing providers and their models.

use maud::{Markup, html};

pub fn provider_name(kind: &str) -> &str {
    match kind {
        "acp" => "ACP agent",
        "claude" => "Claude Code",
        "codex" => "Codex",
        "command" => "Custom command",
        "copilot" => "Copilot",
        "cursor" => "Cursor",
        "gemini" => "Gemini",
        "opencode" => "OpenCode",
        other => other,
    }
}

/// A stored kind that Gate does not know is offered too, so that saving a form keeps it.
pub fn provider_options(chosen: Option<&str>) -> Markup {
    let known = gate_providers::all().iter().map(|provider| provider.kind());
    let unknown = chosen.filter(|kind| gate_providers::find(kind).is_none());
    let option = |kind: &str| {
        html! { option value=(kind) selected[chosen == Some(kind)] { (provider_name(kind)) } }
    };
    html! { @for kind in known { (option(kind)) } @if let Some(kind) = unknown { (option(kind)) } }
}

/// It suggests the models of its form's `providerKind`, else of `kind`. `empty` is its `data-empty`.
pub fn model_input(name: &str, kind: &str, value: Option<&str>, empty: &str) -> Markup {
    html! {
        input name=(name) value=[value] list="models" data-models-of=(kind) data-empty=(empty)
            aria-label="Model" placeholder="Default model" maxlength="200" autocomplete="off";
    }
}
