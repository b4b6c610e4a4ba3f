//! Features: what someone wants, before and after it is planned.

use gate_domain::features;
use gate_schema::{
    FeatureId, Result, Text,
    events::{FeatureCreated, FeatureStatus},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    catalogue::{Access, Both, Call, Method, Operation, Reply},
    views::{Cursor, FeatureView, Page, Paging, View},
};

pub(crate) fn operations() -> Vec<Operation> {
    const ALL: &str = "/projects/{projectId}/features";
    const ONE: &str = "/projects/{projectId}/features/{featureId}";
    vec![
        Operation::read("feature_list", "List the features, last changed first.", list)
            .tool_for(Access::Run)
            .route(Method::Get, ALL, 200)
            .data_is("items"),
        Operation::read("feature_get", "Read a feature.", get).tool_for(Access::Run).route(
            Method::Get,
            ONE,
            200,
        ),
        Operation::write(
            "feature_create",
            "Record a feature as an idea. feature_plan then plans it.",
            create,
        )
        .tool_for(Access::Agent)
        .route(Method::Post, ALL, 201),
        Operation::write(
            "feature_update",
            "Move a feature to another status. This accepts no plan, and approves no work.",
            update,
        )
        .tool_for(Access::Agent)
        .route(Method::Patch, ONE, 200),
    ]
}

fn list(call: &Call, paging: Paging<1000>) -> Result<Page<FeatureView>> {
    let limit = paging.limit_or(1000);
    call.view(|view| {
        let mut found = view.state.planning().features(paging.place(0), limit + 1)?;
        let next = Cursor::cut(&mut found, limit, |feature| feature.sequence);
        let items = found.into_iter().map(|feature| view.feature(feature)).collect();
        Ok(Page { items, next_cursor: Cursor::at(&[next]) })
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OfFeature {
    pub feature_id: FeatureId,
}

fn get(call: &Call, of: OfFeature) -> Result<FeatureView> {
    call.view(|view| show(view, of.feature_id))
}

#[derive(Deserialize, JsonSchema)]
struct NewFeature {
    title: Text<1, 500>,
    /// What it should do, and why. Plans are made from this.
    intent: Text<1, 20_000>,
}

fn create(call: &Call, new: NewFeature) -> Result<Reply<FeatureView>> {
    let feature_id = FeatureId(call.engine.world().new_id());
    let created = FeatureCreated {
        feature_id,
        title: new.title.into_string(),
        intent: new.intent.into_string(),
    };
    call.decide(|_, _| Ok(vec![created.into()]), |view| show(view, feature_id))
}

#[derive(Deserialize, JsonSchema)]
struct NewStatus {
    status: FeatureStatus,
}

fn update(call: &Call, Both(of, new): Both<OfFeature, NewStatus>) -> Result<Reply<FeatureView>> {
    call.decide(
        |state, _| features::transition(state, of.feature_id, new.status),
        |view| show(view, of.feature_id),
    )
}

fn show(view: View, id: FeatureId) -> Result<FeatureView> {
    Ok(view.feature(view.state.feature(id)?))
}
