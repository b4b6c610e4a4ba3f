//! Asking for a plan.

use gate_app::views::{ProjectView, TimelineView};
use gate_schema::{NodeKind, Result};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::plan_href;
use crate::{
    Page, Reply, Visit, href,
    pages::timeline::progress,
    ui::{self, Icon},
};

/// It calls `operation` with `input` and the `fields`, and goes to the plan that comes of it.
pub fn form(
    project: &ProjectView,
    operation: &str,
    input: &Value,
    label: &str,
    fields: Markup,
) -> Markup {
    let provider = ui::provider_name(&project.provider_kind);
    html! {
        form #planner .stack data-op=(operation) data-input=(input) data-then=(plan_href(project.id, "{id}")) {
            (fields)
            (progress::awaited(html! { (provider) " is planning. This can take minutes. If you leave, the plan will wait in the inbox." }))
            div.form-actions {
                label.row.muted.small {
                    "Context"
                    select name="tokenBudget" data-type="json" data-empty="omit" {
                        option value="" { "Usual" }
                        option value="12000" { "12,000 tokens" }
                        option value="32000" { "32,000 tokens" }
                    }
                }
                div.model { (ui::model_input("model", &project.provider_kind, None, "omit")) }
                button.button.primary { (Icon::Spark) (label) }
            }
        }
    }
}

/// `?milestone=ID` chooses one.
pub fn expand(visit: &Visit) -> Result<Reply> {
    let project = visit.project()?;
    let graph: TimelineView = visit.call("timeline_get", json!({}))?;
    let nodes = graph.nodes.iter().map(|view| &view.node);
    let milestones: Vec<_> = nodes.filter(|node| node.kind == NodeKind::Milestone).collect();
    let help = "The agent proposes more steps for it, from its title and description and from \
                what Memory knows of the code. Nothing changes until you accept them.";
    let choice = html! {
        select name="milestoneId" {
            @for node in &milestones {
                option value=(node.id) selected[visit.query("milestone") == Some(node.id.0.as_str())] {
                    (node.key) " " (node.title)
                }
            }
        }
    };
    let body = html! {
        @if milestones.is_empty() {
            (ui::empty(Icon::Milestone, "No milestones yet", "Draft a timeline or add a milestone first. An agent can then fill it with steps.", html! {
                a.button.primary href=(href::section(project.id, "timeline")) { "Go to the timeline" }
            }))
        } @else {
            div.narrow.card.pad {
                (form(project, "milestone_expand", &json!({}), "Expand", ui::field("Milestone", help, choice)))
            }
        }
    };
    Ok(Page::new("Expand a milestone", body)
        .under("Plans", href::section(project.id, "plans"))
        .into())
}
