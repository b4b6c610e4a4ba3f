//! What is compared, and how it is shown.

use maud::{Markup, html};

use super::step::Review;
use crate::ui::{self, Icon};

pub fn render(review: &Review) -> Markup {
    let (changes, drafts) = (&review.changes, review.discussion.drafts.len());
    let hides_whitespace = review.visit.query("w").is_some();
    html! {
        div.toolbar {
            h2 { (ui::count(changes.size.files, "file")) } (ui::change(changes.size))
            (ranges(review))
            span.grow {}
            @if drafts > 0 {
                a.button.quiet.small href="#pending" data-pending { (Icon::Comment) (drafts) " pending" }
            }
            @if !changes.files.is_empty() {
                span #progress .row.muted.wide-only data-keep { progress aria-label="Files viewed" {} span {} }
                a.button.quiet.small.wide-only href=(review.href(&[("w", if hides_whitespace { "" } else { "1" })])) data-swap data-key="w" {
                    @if hides_whitespace { "Show white space" } @else { "Hide white space" }
                }
                div #layouts .tabs.wide-only role="group" aria-label="Layout" data-keep {
                    button type="button" data-layout="unified" { "Unified" }
                    button type="button" data-layout="split" { "Split" }
                }
            }
        }
    }
}

fn ranges(review: &Review) -> Markup {
    let (from, last) = (review.changes.from, review.discussion.last_reviewed);
    let rival = review.attempts.iter().position(|attempt| attempt.run.head_sha == from);
    let against = match rival {
        Some(index) => format!("Against attempt {}", index + 1),
        None => format!("Since {}", from.short()),
    };
    let tab = |label, commit: gate_schema::ObjectId| {
        let given = if commit == review.run.base_sha { String::new() } else { commit.to_string() };
        (label, review.href(&[("from", &given), ("page", "")]), commit == from)
    };
    let last = last.filter(|last| *last != review.run.base_sha);
    let mut tabs = vec![tab("All changes", review.run.base_sha)];
    tabs.extend(last.map(|last| tab("Since last review", last)));
    if !review.is_whole() && last != Some(from) {
        tabs.push(tab(&against, from));
    }
    html! { @if tabs.len() > 1 { (ui::tabs("What to compare", tabs)) } }
}
