//! Small parts that the pages of records share. `assets/records.css` has their styles.

use gate_app::views::Cursor;
use maud::{Markup, Render, html};
use serde_json::json;

use crate::{
    Visit,
    ui::{self, Icon},
};

/// Links to a list's first and next pages, whose cursor is the query's `parameter`.
pub fn pager(visit: &Visit, parameter: &str, next: Option<&Cursor>) -> Markup {
    let (is_later, next) = (visit.query(parameter).is_some(), json!(next));
    let page = |cursor| visit.href_with(&[(parameter, cursor)]);
    html! {
        @if is_later || next.is_string() {
            div.form-actions {
                @if is_later { a.button.small href=(page("")) { "First page" } }
                @if let Some(next) = next.as_str() { a.button.small href=(page(next)) { "Next page" (Icon::ArrowRight) } }
            }
        }
    }
}

/// A card's rows, or `otherwise` if there are none.
pub fn rows(rows: impl IntoIterator<Item = Markup>, otherwise: &str) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    html! {
        @if rows.is_empty() {
            p.pad.muted { (ui::prose(otherwise)) }
        } @else {
            div.rows.listing { @for row in rows { (row) } }
        }
    }
}

/// Ends a list that was cut.
pub fn left_out(total: usize, shown: usize) -> Markup {
    html! { @if total > shown { p.left-out { "And " (ui::number((total - shown) as u64)) " more." } } }
}

/// For the right of a card's heading.
pub fn see_all(href: &str, what: &str) -> Markup {
    html! { a.button.quiet.small href=(href) aria-label={ "See all " (what) } { "See all" } }
}

pub fn stat(value: impl Render, label: &str) -> Markup {
    html! { div.stat { b { (value) } span { (label) } } }
}

/// A link to another site. The address is someone else's, so any other scheme gives nothing.
pub fn outside(url: &str, label: &str) -> Markup {
    const OUTSIDE: Icon = Icon(
        "M7 3.5H4a1 1 0 0 0-1 1V12a1 1 0 0 0 1 1h7.5a1 1 0 0 0 1-1V9M10 2.5h3.5V6M13.5 2.5l-6 6",
    );
    html! {
        @if url.starts_with("https://") || url.starts_with("http://") {
            a.button.quiet.small href=(url) target="_blank" rel="noreferrer" { (label) (OUTSIDE) }
        }
    }
}

/// Who an actor's id stands for.
pub fn author(id: &str) -> &str {
    id.strip_prefix("reviewer:").unwrap_or("an agent")
}
