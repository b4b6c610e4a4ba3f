//! Notes, and their tags.

use gate_app::views::{self, NoteView};
use gate_schema::Result;
use maud::{Markup, html};
use serde_json::json;

use super::tabs;
use crate::{
    Page, Reply, Visit, href,
    ui::{
        self, Icon,
        records::{author, pager},
    },
};

pub fn show(visit: &Visit) -> Result<Reply> {
    let tag = visit.query("tag");
    let asked = json!({ "tag": tag, "cursor": visit.query("cursor"), "limit": 50 });
    let notes: views::Page<NoteView> = visit.call("note_list", asked)?;
    let tagged = |tag: &str| visit.href_with(&[("tag", tag), ("cursor", "")]);
    let body = html! {
        div.stack {
            div.filters {
                (tabs(visit.project_id()?, "notes"))
                @if let Some(tag) = tag {
                    a.button href=(tagged("")) data-swap { span.truncate { "Tagged " (tag) } (Icon::Close) }
                }
            }
            form #new-note .card.pad.stack.tight data-op="note" {
                textarea name="body" rows="3" required maxlength="10000" aria-label="Note" data-draft="note" data-key="c"
                    data-command="Write a note" placeholder="A decision, a warning, or something that the next agent should know" {}
                div.form-actions {
                    input.grow name="tags" aria-label="Tags" placeholder="Tags, with commas between" autocomplete="off";
                    button.button.primary { "Add the note" }
                }
            }
            @for note in &notes.items {
                article.card.pad.stack.tight.note id={ "note-" (note.id) } {
                    (ui::markdown(&note.body))
                    div.row.wrap.small {
                        span.muted { (ui::ago(note.created_at, visit.now)) " by " (author(&note.author)) }
                        @for tag in &note.tags { a.badge href=(tagged(&tag.name)) data-swap { span.truncate { (tag.name) } } }
                    }
                }
            }
            @if notes.items.is_empty() {
                (ui::empty(Icon::Comment, if tag.is_some() { "No note has this tag" } else { "No notes yet" },
                    "Write one above. Agents can read notes, and leave their own.", html! {}))
            }
            (pager(visit, "cursor", notes.next_cursor.as_ref()))
        }
    };
    Ok(Page::new("Notes", body).into())
}

pub fn row(visit: &Visit, note: &NoteView) -> Markup {
    html! {
        a.item href={ (href::section(note.project_id, "notes")) "#note-" (note.id) } {
            span.muted { (Icon::Comment) }
            span.grow.truncate { (note.body.trim_start().lines().next().unwrap_or_default()) }
            span.count { (ui::ago(note.created_at, visit.now)) }
        }
    }
}
