//! The components that pages share. `assets/components.css` has their styles, and plain classes too.

mod format;
mod icon;
mod markdown;
mod patch;
mod provider;
pub mod records;
mod status;

use gate_schema::Problem;
use maud::{Markup, Render, html};

pub use format::{
    ago, capitalized, change, commit, cost, count, duration, elapsed, is_hidden, number, plain,
    prose,
};
pub use icon::Icon;
pub use markdown::{markdown, markdown_in_full};
pub use patch::patch;
pub use provider::{model_input, provider_name, provider_options};
pub use status::{Shape, Status, Tone, status, status_icon};

pub fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span class={ "badge " (tone) } { (label) } }
}

/// What a page or a list shows when it has nothing: why, and what to do next.
pub fn empty(icon: Icon, title: &str, text: &str, action: Markup) -> Markup {
    html! { div.empty { div.mark { (icon) } h2 { (title) } p { (prose(text)) } (action) } }
}

/// A remark that stands out, with any buttons at its end.
pub fn notice(tone: Tone, text: impl Render, actions: Markup) -> Markup {
    let icon = match tone {
        Tone::Warning | Tone::Bad => Icon::Alert,
        Tone::Good => Icon::Check,
        Tone::Neutral | Tone::Accent | Tone::Active => Icon::Info,
    };
    html! { div class={ "notice " (tone) } { (icon) div.notice-text { (text) } (actions) } }
}

pub fn problem(problem: &Problem) -> Markup {
    let text = html! { p.keep-lines { (problem.message) } p.muted { (prose(&problem.hint)) } };
    notice(Tone::Bad, text, html! {})
}

/// A box with a heading. `aside` goes at the heading's right.
pub fn card(title: &str, aside: Markup, body: Markup) -> Markup {
    html! { section.card { header.card-head { h2 { (title) } (aside) } (body) } }
}

/// A control with its label. `help` may be empty.
pub fn field(label: &str, help: &str, control: Markup) -> Markup {
    html! {
        label.field {
            span.field-label { (label) }
            (control)
            @if !help.is_empty() { span.field-help { (prose(help)) } }
        }
    }
}

/// A checkbox or a radio button, with its label.
pub fn choice(label: &str, help: &str, control: Markup) -> Markup {
    html! {
        label.choice {
            (control)
            span {
                span.field-label { (label) }
                @if !help.is_empty() { span.field-help { (prose(help)) } }
            }
        }
    }
}

/// Opened by any `data-open="ID"`. While it is open, live updates leave it alone.
pub fn dialog(id: &str, title: &str, body: Markup) -> Markup {
    html! {
        dialog.dialog id=(id) aria-label=(title) {
            div.dialog-head {
                h2 { (title) }
                button.button.quiet.icon-only type="button" data-close aria-label="Close" { (Icon::Close) }
            }
            div.dialog-body { (body) }
        }
    }
}

/// Links between the views of one page: each label, address, and whether it is the current one.
pub fn tabs<'a>(name: &str, tabs: impl IntoIterator<Item = (&'a str, String, bool)>) -> Markup {
    html! {
        nav.tabs aria-label=(name) {
            @for (label, href, current) in tabs {
                a href=(href) data-swap aria-current=[current.then_some("true")] { (label) }
            }
        }
    }
}

pub fn copy_button(text: &str, what: &str) -> Markup {
    html! {
        button.button.quiet.icon-only.small type="button" data-copy=(text)
            aria-label={ "Copy " (what) } title={ "Copy " (what) } { (Icon::Copy) }
    }
}

/// A shell line to copy.
pub fn command(line: &str) -> Markup {
    html! { div.command { code { (line) } (copy_button(line, "the command")) } }
}
