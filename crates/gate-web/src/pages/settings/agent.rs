//! The provider, and the instructions that agents read.

use gate_app::{
    memory::instructions::{Instruction, Instructions},
    ops::providers::{ProviderView, Providers},
};
use gate_providers::Availability;
use gate_schema::{Result, events::InstructionStatus};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::saved_by;
use crate::{
    Visit,
    ui::{self, Icon, Tone},
};

/// These run whatever the project names, so there is nothing on this machine to probe.
const CONFIGURED_KINDS: [&str; 2] = ["command", "acp"];

pub fn provider(visit: &Visit) -> Result<Markup> {
    let project = visit.project()?;
    let providers: Providers = visit.call("provider_list", json!({}))?;
    let config = &project.provider_config;
    let text = |key: &str| config.get(key).and_then(Value::as_str);
    let argv = |key: &str, label: &str, help: &str| arguments(key, config.get(key), label, help);
    let refresh = html! {
        button.button.small type="button" data-op="provider_list" data-input=(json!({ "refresh": true })) {
            (Icon::Retry) "Check again"
        }
    };
    let programs =
        providers.providers.iter().filter(|it| !CONFIGURED_KINDS.contains(&it.kind.as_str()));
    Ok(html! {
        (saved_by("project_update_provider", "Agent", html! {
            div.columns {
                (ui::field("Provider", "", html! { select name="providerKind" { (ui::provider_options(Some(&project.provider_kind))) } }))
                (ui::field("Model", "", ui::model_input("providerConfig.model", "", text("model"), "null")))
                (ui::field("Permission mode", "", html! {
                    input name="providerConfig.permissionMode" value=[text("permissionMode")] placeholder="Default" data-empty="null";
                }))
            }
            div.stack.for-command {
                (argv("argv", "Command", "The program and its arguments, one on each line. It gets the prompt on its standard input."))
                (argv("draftArgv", "Command for drafts", "It prints the timeline as JSON. By default, the command above."))
            }
            div.for-acp { (argv("acpArgv", "ACP command", "The program and its arguments, one on each line.")) }
        }))
        (ui::card("On this machine", refresh, html! { ul.rows { @for each in programs { (availability(each)) } } }))
    })
}

/// Arguments that lines would alter are edited as JSON.
fn arguments(key: &str, stored: Option<&Value>, label: &str, help: &str) -> Markup {
    let words: Vec<_> =
        stored.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect();
    let is_plain = words
        .iter()
        .all(|word| !word.is_empty() && word.trim() == *word && !word.contains(['\n', '\r']));
    let (kind, text, help) = match is_plain {
        true => ("lines", words.join("\n"), help),
        false => {
            ("json", json!(words).to_string(), "The program and its arguments, as a JSON list.")
        }
    };
    ui::field(
        label,
        help,
        html! {
            textarea.mono name={ "providerConfig." (key) } data-type=(kind) data-empty="null" rows="3" spellcheck="false" { (text) }
        },
    )
}

fn availability(provider: &ProviderView) -> Markup {
    let (tone, word) = match provider.availability {
        Availability::Ready => (Tone::Good, "Ready"),
        Availability::Unreachable => (Tone::Neutral, "Unavailable"),
        Availability::Unknown => (Tone::Warning, "Unknown"),
    };
    html! {
        li.item {
            div.grow {
                b { (ui::provider_name(&provider.kind)) }
                @if let Some(version) = &provider.version { " " span.count { (version) } }
                @if let Some(remedy) = &provider.remedy { p.field-help { (ui::prose(remedy)) } }
            }
            (ui::badge(tone, word))
        }
    }
}

pub fn instructions(visit: &Visit) -> Result<Markup> {
    let files: Instructions = visit.call("instruction_list", json!({}))?;
    Ok(html! {
        p.muted { "Agents read these files at the repository's root. Saving writes the file in your checkout, with Gate's rules after your text. Commit it yourself." }
        @for file in &files.items { (instruction(file)) }
    })
}

fn instruction(file: &Instruction) -> Markup {
    let name = file.file_name.as_str();
    let (tone, state, verb) = match file.status {
        InstructionStatus::Missing => (Tone::Neutral, "Missing", "Create"),
        InstructionStatus::Untracked => (Tone::Neutral, "Without Gate's rules", "Save"),
        InstructionStatus::Valid => (Tone::Good, "In order", "Save"),
        InstructionStatus::Corrupt => (Tone::Bad, "Its markers are damaged", "Repair and save"),
    };
    let form = html! {
        form data-op="instruction_update" data-input=(json!({ "fileName": name })) data-done="Saved" aria-label=(name) {
            div.pad.stack {
                textarea.mono name="userContent" rows="8" aria-label={ "Your part of " (name) } data-draft=(name)
                    placeholder="Conventions, commands and pitfalls that an agent should know." {
                    // A browser drops a first line end.
                    "\n" (file.user_content)
                }
                @if !file.managed_content.is_empty() {
                    details.fold { summary { (Icon::ChevronRight) "Gate's rules" } pre.output { (file.managed_content) } }
                }
            }
            div.card-foot { span.unsaved.muted.small { "Not saved yet" } button.button { (verb) } }
        }
    };
    ui::card(name, ui::badge(tone, state), form)
}
