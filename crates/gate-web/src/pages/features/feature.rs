//! One feature, and its plans.

use gate_app::views::FeatureView;
use gate_schema::{
    FeatureId, Result,
    events::{FeatureStatus, SourceType},
};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{SECTION, plans};
use crate::{
    Page, Reply, Visit, href,
    pages::memory,
    ui::{self, Status},
};

pub fn show(visit: &Visit) -> Result<Reply> {
    let id: FeatureId = visit.parameter("featureId")?;
    let feature: FeatureView = visit.call("feature_get", json!({ "featureId": id }))?;
    let possible = feature.moves.iter().map(|&to| {
        let is_final = matches!(to, FeatureStatus::Complete | FeatureStatus::Cancelled);
        let warning = is_final.then_some("This ends the feature, and it cannot be moved again.");
        (Status::from(to), json!({ "featureId": id, "status": to }), warning)
    });
    let body = html! {
        div.split {
            div.stack.loose {
                div.stack { h2.headline { (feature.title) } (ui::markdown(&feature.intent)) }
                (plans::card(visit, SourceType::Feature, &id.to_string(), feature.moves.is_empty())?)
            }
            div #facts .stack {
                dl.facts {
                    dt { "Status" } dd { (ui::status(feature.status)) }
                    dt { "Added" } dd { (ui::ago(feature.created_at, visit.now)) }
                    dt { "Changed" } dd { (ui::ago(feature.updated_at, visit.now)) }
                    dt { "Code" } dd { a href=(memory::impact_href(feature.project_id, &feature.title)) { "See its impact" } }
                }
                @if !feature.moves.is_empty() { (moves("feature_update", possible)) }
            }
        }
    };
    let features = href::section(feature.project_id, SECTION.name);
    Ok(Page::new("Feature", body).under(SECTION.label, features).into())
}

/// A button for each status that a record can move to, with its input and any warning.
pub fn moves(
    operation: &str,
    possible: impl Iterator<Item = (Status, Value, Option<&'static str>)>,
) -> Markup {
    html! {
        div.stack.tight {
            h2.section-title { "Move to" }
            div.row.wrap {
                @for (to, input, warning) in possible {
                    @let label = format!("Move to {}", to.label);
                    button.button.small type="button" data-op=(operation) data-input=(input) data-confirm=[warning]
                        aria-label=(label) data-command=(label) { (ui::status_icon(to)) (to.label) }
                }
            }
        }
    }
}
