//! Plots of what each step cost, in money, time and tokens.

use gate_app::views::{ProviderUsage, StatusView, StepStatus};
use gate_schema::{Result, Usd};
use maud::{Markup, html};
use serde_json::json;

use super::{SECTION, tabs};
use crate::{
    Page, Reply, Visit, href,
    ui::{
        self, Icon, Tone,
        records::{left_out, stat},
    },
};

const PLOTTED_STEPS: usize = 40;
/// For the providers, in turn.
const SERIES: [Tone; 5] = [Tone::Accent, Tone::Good, Tone::Warning, Tone::Active, Tone::Neutral];

struct Measure {
    title: &'static str,
    of: fn(&ProviderUsage) -> u64,
    words: fn(u64) -> String,
    /// Why there may be nothing to plot.
    absent: &'static str,
}

const MEASURES: [Measure; 3] = [
    Measure {
        title: "Cost per step",
        of: |spent| spent.usage.cost_micros.unwrap_or(0),
        words: |micros| Usd { micros }.to_string(),
        absent: "No agent has reported a cost.",
    },
    Measure {
        title: "Time per step",
        of: |spent| spent.millis,
        words: ui::duration,
        absent: "No run has ended yet.",
    },
    Measure {
        title: "Tokens per step",
        of: |spent| spent.usage.tokens(),
        words: ui::number,
        absent: "No agent has reported its tokens.",
    },
];

pub fn show(visit: &Visit) -> Result<Reply> {
    let status: StatusView = visit.call("project_status", json!({}))?;
    let project = status.project.id;
    let worked = status.steps.iter().filter(|step| !step.providers.is_empty()).count();
    let body = html! {
        div.stack {
            div.filters {
                (tabs(project, "history/costs"))
                div.row.wrap.legend {
                    @for (spent, tone) in status.providers.iter().zip(SERIES.iter().cycle()) {
                        span.row { span class={ "swatch " (tone) } {} (ui::provider_name(&spent.provider_kind)) }
                    }
                }
            }
            @if worked == 0 {
                (ui::empty(Icon::Clock, "Nothing has run yet", "Start a step. What each costs, and how long it takes, is plotted here.", html! {
                    a.button.primary href=(href::section(project, "timeline")) { "Go to the timeline" }
                }))
            } @else {
                div.card.stats {
                    (stat(ui::cost(status.usage).unwrap_or_else(|| "Unknown".to_owned()), "Cost of runs and drafts"))
                    (stat(ui::duration(status.providers.iter().map(|spent| spent.millis).sum()), "Time of ended runs"))
                    (stat(ui::number(status.usage.tokens()), "Tokens"))
                    (stat(ui::number(worked as u64), "Steps that have run"))
                }
                @for measure in &MEASURES { (plot(&status, measure)) }
            }
        }
    };
    Ok(Page::new(SECTION.label, body).into())
}

/// The largest first, each over all of its step's runs.
fn plot(status: &StatusView, measure: &Measure) -> Markup {
    let total =
        |step: &StepStatus| step.providers.iter().map(measure.of).fold(0, u64::saturating_add);
    let mut steps: Vec<_> = status.steps.iter().filter(|step| total(step) > 0).collect();
    steps.sort_by_key(|step| std::cmp::Reverse(total(step)));
    let Some(largest) = steps.first().map(|step| total(step)) else {
        return ui::card(measure.title, html! {}, html! { p.pad.muted { (measure.absent) } });
    };
    let body = html! {
        div.plot {
            @for step in steps.iter().take(PLOTTED_STEPS) {
                @let node = &step.step.node;
                a href=(href::node(status.project.id, &node.id)) {
                    span.row { span.key { (node.key) } span.truncate { (node.title) } }
                    (bar(status, step, measure, largest))
                    span.amount { ((measure.words)(total(step))) }
                }
            }
        }
        (left_out(steps.len(), PLOTTED_STEPS))
    };
    let median = (measure.words)(total(steps[steps.len() / 2]));
    ui::card(measure.title, html! { span.muted.small { "Median " (median) } }, body)
}

fn bar(status: &StatusView, step: &StepStatus, measure: &Measure, largest: u64) -> Markup {
    let percent = |amount: u64| format!("{:.2}%", 100.0 * amount as f64 / largest as f64);
    let mut before: u64 = 0;
    let parts = status.providers.iter().zip(SERIES.iter().cycle()).filter_map(|(all, tone)| {
        let spent = step.providers.iter().find(|it| it.provider_kind == all.provider_kind)?;
        let (start, amount) = (before, (measure.of)(spent));
        before = before.saturating_add(amount);
        Some((ui::provider_name(&spent.provider_kind), tone, start, amount))
    });
    html! {
        svg.shares aria-hidden="true" {
            @for (provider, tone, start, amount) in parts {
                rect class=(tone) x=(percent(start)) width=(percent(amount)) height="100%" {
                    title { (provider) ": " ((measure.words)(amount)) }
                }
            }
        }
    }
}
