//! Competing attempts, side by side.

use gate_app::ops::review::AttemptReview;
use maud::{Markup, html};

use super::{evidence, href_of, provider, step::Review};
use crate::ui::{self, Tone};

pub fn render(review: &Review) -> Markup {
    html! {
        @if review.attempts.len() > 1 {
            section.attempts aria-label="Competing attempts" {
                @for (index, attempt) in review.attempts.iter().enumerate() { (card(review, index + 1, attempt)) }
            }
        }
    }
}

fn card(review: &Review, number: usize, attempt: &AttemptReview) -> Markup {
    let run = &attempt.run;
    let is_shown = run.id == review.run.id;
    html! {
        article.card.attempt aria-current=[is_shown.then_some("true")] {
            header.card-head { h2 { "Attempt " (number) " " span.muted { (provider(run)) } } (ui::status(run.status)) }
            dl.facts {
                dt { "Checks" }
                dd {
                    @let checks = evidence::checks(attempt);
                    @for check in &checks {
                        @let (tone, verdict) = evidence::verdict(check);
                        (ui::badge(tone, format!("{} {verdict}", check.kind))) " "
                    }
                    @if checks.is_empty() { "None ran" }
                }
                dt { "Change" }
                dd { @match run.change {
                    Some(change) => { (ui::count(change.files, "file")) " " (ui::change(change)) },
                    None => "Nothing is committed",
                } }
                dt { "Spent" }
                dd {
                    (ui::elapsed(run.started_at, run.finished_at, review.visit.now))
                    @if let Some(cost) = ui::cost(run.usage) { " · " (cost) }
                    @if run.usage.tokens() > 0 { " · " (ui::count(run.usage.tokens(), "token")) }
                }
            }
            footer {
                @if is_shown {
                    (ui::badge(Tone::Accent, "On screen"))
                } @else {
                    a.button.small href=(href_of(run)) { "Review attempt " (number) }
                    @if run.change.is_some() {
                        a.button.small.quiet href={ (href_of(review.run)) "&from=" (run.head_sha) "#changes" } {
                            "Diff against it"
                        }
                    }
                }
            }
        }
    }
}
