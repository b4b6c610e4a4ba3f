//! Whether the log's hashes matched when they were last checked.

use gate_app::ops::history::Verification;
use gate_schema::Result;
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Visit,
    ui::{self, Icon, Tone},
};

/// It only reads the last result. The page's script asks for the first check.
pub fn panel(visit: &Visit) -> Result<Markup> {
    let state: Verification = visit.call("history_verification", json!({}))?;
    let (tone, icon, title) = match &state.verified {
        None => (Tone::Neutral, Icon::Shield, "Not verified yet"),
        Some(check) if check.faults.is_empty() => (Tone::Good, Icon::Shield, "Every hash matched"),
        Some(_) => (Tone::Bad, Icon::Alert, "The log fails verification"),
    };
    let head = state.head_hash.to_string();
    Ok(html! {
        section #verification .card.pad.stack.tight aria-label="Verification" {
            div.verdict {
                span class={ "tile " (tone) } { (icon) }
                div.grow {
                    h2 { (title) }
                    p.muted.small {
                        @if let Some(check) = &state.verified {
                            "Checked " (ui::count(check.events, "event")) " and " (ui::count(check.blobs, "blob"))
                            " in the store " (ui::ago(check.time, visit.now)) "."
                            @if let later @ 1.. = state.head_sequence.saturating_sub(check.through) {
                                " Not yet checked: " (ui::count(later, "newer event")) "."
                            }
                        } @else {
                            "Each event's hash covers the one before it. Verifying works them all out again."
                        }
                    }
                }
                span.row.muted.small.wide-only {
                    "Head #" (state.head_sequence) code title=(head) { (format!("{head:.12}")) }
                    (ui::copy_button(&head, "the head's hash"))
                }
                button.button.small type="button" data-op="history_verification" data-input=(json!({ "refresh": true }))
                    data-first[state.verified.is_none()] data-command="Verify the log" { (Icon::Retry) "Verify" }
            }
            @if let Some(check) = state.verified.as_ref().filter(|check| !check.faults.is_empty()) {
                pre.output { (check.faults.join("\n")) }
                p { (ui::prose("Trust nothing after the first fault. Restore a backup, and run `gate verify` on it.")) }
            }
        }
    })
}
