//! Enrolling and revoking passkeys, and requiring signatures.

use gate_app::keys::{KeyList, KeyView};
use gate_schema::{Result, events::KeyKind};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Visit,
    ui::{self, Icon, Tone},
};

pub fn render(visit: &Visit) -> Result<Markup> {
    let listed: KeyList = visit.call("key_list", json!({}))?;
    let active = || listed.keys.iter().filter(|each| each.revoked_at.is_none());
    let deciding: Vec<_> = active().filter(|each| each.key.kind != KeyKind::Recovery).collect();
    let add = html! {
        div.row {
            @if active().count() > deciding.len() { button.button.small.quiet type="button" data-open="recover" { "Lost a key?" } }
            button.button.small type="button" data-open="new-passkey" { (Icon::Plus) "Add a passkey" }
        }
    };
    let name = ui::field(
        "Name",
        "",
        html! { input name="name" maxlength="80" data-empty="omit" placeholder="Laptop" autocomplete="off" autofocus; },
    );
    Ok(html! {
        p.muted { "Another program of yours could pass for you here. It cannot sign with your passkey, and anyone can check a signature later." }
        div #recovery-key .stack.tight data-keep hidden {
            (ui::notice(Tone::Warning, "Keep this recovery key away from this machine. It replaces a lost key, and Gate cannot show it again.", html! {}))
            div.command { code {} (ui::copy_button("", "the recovery key")) }
        }
        (requirement(listed.require_signature, !deciding.is_empty()))
        (ui::card("Keys", add, html! {
            ul.rows {
                @for each in &listed.keys { (key(visit, each)) }
                @if listed.keys.is_empty() { li.pad.muted { (ui::prose("None yet. Add a passkey, or an SSH key with `gate key add`.")) } }
            }
        }))
        (ui::dialog("new-passkey", "Add a passkey", html! {
            form.stack data-op="enrol_passkey" data-done="The passkey is enrolled" {
                p.muted { "Your browser asks twice: to make the passkey, and to show that it can sign. It works at this address and port only." }
                (name)
                div.form-actions { button.button.primary { "Make the passkey" } }
            }
        }))
        (ui::dialog("recover", "Replace a lost key", html! {
            form.stack data-op="enrol_passkey" data-done="The new passkey is enrolled" {
                (ui::field("Recovery key", "It works once. You get a new one.", html! { input.mono type="password" name="secret" required autocomplete="off"; }))
                (ui::field("The lost key", "", html! {
                    select name="lost" { @for each in &deciding { option value=(each.key.fingerprint) { (each.key.name) } } }
                }))
                (name)
                div.form-actions { button.button.primary { "Make a passkey in its place" } }
            }
        }))
    })
}

fn requirement(is_required: bool, has_key: bool) -> Markup {
    let switch = |label: &str| {
        html! {
            button.button.small type="button" data-op="project_update_policy" data-input=(json!({ "requireSignature": !is_required })) { (label) }
        }
    };
    match (is_required, has_key) {
        (true, _) => ui::notice(
            Tone::Good,
            "Each decision needs a signature, and so does any change that would weaken one.",
            switch("Stop requiring"),
        ),
        (false, true) => {
            ui::notice(Tone::Neutral, "Decisions are not signed yet.", switch("Require signatures"))
        }
        (false, false) => html! {},
    }
}

fn key(visit: &Visit, each: &KeyView) -> Markup {
    let key = &each.key;
    html! {
        li.pad.stack.tight id={ "key-" (key.fingerprint) } {
            div.row {
                span.muted { (Icon::Key) } b.truncate { (key.name) } (ui::badge(Tone::Neutral, ui::capitalized(key.kind.as_str())))
                span.grow {}
                @if let Some(time) = each.revoked_at {
                    span.count { "Revoked " (ui::ago(time, visit.now)) }
                } @else {
                    button.button.small.danger type="button" data-op="key_revoke" data-input=(json!({ "fingerprint": key.fingerprint }))
                        aria-label={ "Revoke " (key.name) } data-confirm="It signs nothing more. What it has signed stays valid." { "Revoke" }
                }
            }
            p.muted.small {
                code { (key.fingerprint) } ", enrolled by " (ui::records::author(&each.enrolled_by)) " " (ui::ago(each.enrolled_at, visit.now))
                @if let Some(origin) = &key.origin { ", for " (origin) }
            }
        }
    }
}
