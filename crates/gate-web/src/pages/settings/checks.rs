//! The commands that Gate runs itself.

use gate_schema::{Check, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{lines, policy_card, shell_line};
use crate::{
    Visit, href,
    ui::{self, Icon},
};

pub fn render(visit: &Visit) -> Result<Markup> {
    let settings = &visit.project()?.settings;
    let add = html! { button.button.small type="button" data-open="new-check" { (Icon::Plus) "Add a check" } };
    Ok(html! {
        (ui::card("Checks", add, html! {
            div.rows {
                p.pad.muted {
                    "Gate runs these at a step's commit, in a checkout that the agent never wrote to. "
                    "A gate uses the check that it names, or else the one named like its type."
                }
                @for (name, check) in &settings.checks { (row(name, check)) }
                @if settings.checks.is_empty() { p.item { "There are none, so nothing is verified but by you." } }
            }
        }))
        (ui::dialog("new-check", "Add a check", form("", None)))
        (policy_card("Readying a worktree", html! {
            (shell_line("setup", settings.setup.as_deref(), "Set-up command", "Runs in each new worktree and check checkout, such as `npm ci`."))
            (lines("copyFiles", &settings.copy_files.to_strings(), "Files to copy", "Ignored files such as `.env`, one on each line. They are never committed."))
        }))
    })
}

fn row(name: &str, check: &Check) -> Markup {
    let dialog = format!("check-{}", href::encode(name));
    html! {
        div.item id={ "row-" (dialog) } {
            span.muted { (Icon::Shield) } b.truncate { (name) }
            code.grow.truncate title=(&*check.command) { (&*check.command) }
            span.count.wide-only { "up to " (ui::duration(check.timeout().as_secs() * 1000)) }
            button.button.quiet.icon-only.small type="button" data-open=(dialog) aria-label={ "Edit " (name) } { (Icon::Edit) }
            button.button.quiet.icon-only.small type="button" data-op="delete_check" aria-label={ "Delete " (name) }
                data-input=(json!({ "name": name })) data-confirm="Gate will no longer verify the gates that use this check." {
                (Icon::Trash)
            }
            (ui::dialog(&dialog, "Edit a check", form(name, Some(check))))
        }
    }
}

fn form(name: &str, check: Option<&Check>) -> Markup {
    html! {
        form.stack data-op="save_check" data-input=(json!({ "isNew": check.is_none() })) data-done="Saved" {
            div.columns {
                (ui::field("Name", "", html! {
                    input name="name" value=(name) required maxlength="80" readonly[check.is_some()]
                        autofocus[check.is_none()] placeholder="test" autocomplete="off";
                }))
                (ui::field("Time limit in seconds", "", html! {
                    input type="number" name="check.timeoutSeconds" min="1" placeholder=(Check::DEFAULT_TIMEOUT_SECONDS)
                        value=[check.and_then(|check| check.timeout_seconds).map(|it| it.get())];
                }))
            }
            (ui::field("Command", "A shell line. It passes if it exits with 0.", html! {
                textarea.mono name="check.command" rows="3" required spellcheck="false" { (check.map_or("", |it| &*it.command)) }
            }))
            div.form-actions {
                button.button.quiet type="button" data-close { "Cancel" }
                button.button.primary { "Save" }
            }
        }
    }
}
