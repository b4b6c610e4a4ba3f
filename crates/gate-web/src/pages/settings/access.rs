//! Tokens and logged-in browsers. They hold for every project.

use gate_app::ops::{
    sessions::{OpenSessions, SessionView},
    tokens::{TokenView, Tokens},
};
use gate_schema::{Result, Role};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Visit,
    ui::{self, Icon, Tone},
};

pub fn render(visit: &Visit) -> Result<Markup> {
    let tokens: Tokens = visit.call("token_list", json!({}))?;
    let sessions: OpenSessions = visit.call("session_list", json!({}))?;
    let add = html! { button.button.small type="button" data-open="new-token" { (Icon::Plus) "New token" } };
    Ok(html! {
        p.muted { "These hold for every project on this machine." }
        div #new-secret .stack.tight data-keep hidden {
            (ui::notice(Tone::Good, "Copy the token now. Gate keeps only its hash, and cannot show it again.", html! {}))
            div.command { code {} (ui::copy_button("", "the token")) }
        }
        (ui::card("Tokens", add, html! {
            ul.rows {
                @for each in &tokens.items { (token(visit, each)) }
                @if tokens.items.is_empty() { li.pad.muted { "None yet. A script, or an agent that comes over HTTP, needs one." } }
            }
        }))
        (ui::dialog("new-token", "New token", html! {
            form.stack data-op="token_create" {
                (ui::field("Name", "", html! { input name="name" maxlength="80" data-empty="omit" autofocus placeholder="ci" autocomplete="off"; }))
                (ui::choice("Agent", "May plan and start work, but not approve it.", html! { input type="radio" name="role" value=(Role::Agent) checked; }))
                (ui::choice("Reviewer", "May approve work and change any policy. Never give it to an agent.", html! { input type="radio" name="role" value=(Role::Reviewer); }))
                div.form-actions { button.button.primary { "Make the token" } }
            }
        }))
        (ui::card("Browsers", html! {}, html! {
            ul.rows {
                @for each in &sessions.items { (session(visit, each)) }
                @if sessions.items.is_empty() { li.pad.muted { (ui::prose("None. `gate open` logs one in.")) } }
            }
        }))
    })
}

fn token(visit: &Visit, token: &TokenView) -> Markup {
    html! {
        li.item id={ "token-" (token.id) } {
            span.muted { (Icon::Key) } b.truncate { (token.name) }
            (ui::badge(if token.role == Role::Reviewer { Tone::Accent } else { Tone::Neutral }, ui::capitalized(token.role.as_str())))
            span.grow {}
            @if let Some(time) = token.revoked_at {
                span.count { "Revoked " (ui::ago(time, visit.now)) }
            } @else {
                span.count.wide-only { "Made " (ui::ago(token.created_at, visit.now)) }
                button.button.small.danger type="button" data-op="token_revoke" data-input=(json!({ "tokenId": token.id }))
                    aria-label={ "Revoke " (token.name) }
                    data-confirm="The token stops working at once, and so does every browser that it logged in." { "Revoke" }
            }
        }
    }
}

fn session(visit: &Visit, session: &SessionView) -> Markup {
    let is_this = visit.request.session == Some(session.id);
    html! {
        li.item id={ "session-" (session.id) } {
            span.muted { (Icon::Overview) } b.truncate { (session.reviewer) }
            @if is_this { (ui::badge(Tone::Good, "This browser")) }
            span.grow {}
            span.count.wide-only { "Logged in " (ui::ago(session.created_at, visit.now)) }
            button.button.small type="button" data-op="session_close" data-input=(json!({ "sessionId": session.id }))
                data-then=[is_this.then_some("/login")] { "Log out" }
        }
    }
}
