//! Whether the work that a run builds on still stands, however far back it lies.

use std::collections::BTreeSet;

use gate_projection_timeline::Linked;
use gate_schema::{Error, ErrorCode, Node, NodeStatus, Result, Work};

use crate::{State, gates};

/// The steps behind `builds_on` that are not approved now. Refuses if one's commit has changed.
pub fn unapproved(
    state: State,
    step: &Linked,
    builds_on: &[Work],
) -> Result<Vec<(Node, NodeStatus)>> {
    let mut pending: Vec<_> =
        builds_on.iter().map(|work| (step.node.key.clone(), work.clone())).collect();
    let (mut seen, mut unapproved) = (BTreeSet::new(), Vec::new());
    while let Some((dependent, work)) = pending.pop() {
        if !seen.insert(work.run_id) {
            continue;
        }
        let (earlier, status) = (state.node(&work.node_id)?, state.step_status(&work.node_id)?);
        let key = earlier.node.key.clone();
        if gates::shown_run(state, &earlier)?.is_none_or(|now| now.head_sha != work.commit) {
            let message = format!("{dependent} was built on work of {key} that has since changed.");
            return Err(Error::new(ErrorCode::StaleEvidence, message)
                .hint(format!("Start it over with `gate run {dependent} --fresh`.")));
        }
        // What the base holds is settled, whatever it was built on.
        if status != NodeStatus::Complete {
            let further = state.run(work.run_id)?.started.builds_on.into_iter();
            pending.extend(further.map(|work| (key.clone(), work)));
        }
        unapproved.extend((!status.is_done()).then_some((earlier.node, status)));
    }
    Ok(unapproved)
}
