//! A feature's way from an idea to its end.

use gate_schema::{
    Error, ErrorCode, Event, FeatureId, Result,
    events::{FeatureStatus, FeatureStatusUpdated},
};
use serde_json::json;

use crate::State;

pub fn moves(from: FeatureStatus) -> &'static [FeatureStatus] {
    use FeatureStatus::*;
    match from {
        Idea => &[Planning, Cancelled],
        Planning => &[Approved, Blocked, Cancelled],
        Approved => &[InProgress, Blocked, Cancelled],
        InProgress => &[Blocked, Review, Cancelled],
        Blocked => &[Planning, InProgress, Cancelled],
        Review => &[InProgress, Blocked, Complete],
        Complete | Cancelled => &[],
    }
}

pub fn transition(state: State, feature_id: FeatureId, to: FeatureStatus) -> Result<Vec<Event>> {
    let from = state.feature(feature_id)?.status;
    let allowed = moves(from);
    if allowed.contains(&to) {
        return Ok(vec![FeatureStatusUpdated { feature_id, from, to }.into()]);
    }
    let hint = match allowed {
        [] => "It has ended. Add a new feature.".to_owned(),
        _ => format!("It can move to: {}.", gate_schema::some_of(allowed)),
    };
    Err(Error::new(
        ErrorCode::InvalidFeatureTransition,
        format!("A feature cannot move from {from} to {to}."),
    )
    .hint(hint)
    .details(json!({ "from": from, "to": to, "allowed": allowed })))
}
