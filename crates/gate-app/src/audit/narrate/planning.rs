//! Features and their plans, in words.

use gate_domain::planning::Source;
use gate_schema::{PlanId, events::*};

use super::{Narrator, Tone, Words, clip, count, quote, story};

impl Narrator<'_> {
    pub(super) fn feature_created(&self, feature: &FeatureCreated) -> Words {
        self.did(format!("added the feature {}", quote(&feature.title)))
    }

    pub(super) fn feature_status_updated(&self, moved: &FeatureStatusUpdated) -> Words {
        let feature = self.source(&Source::Feature(moved.feature_id));
        self.did(format!("moved {feature} from {} to {}", moved.from, moved.to))
    }

    pub(super) fn plan_proposed(&self, PlanProposed(plan): &PlanProposed) -> Words {
        self.proposal(plan)
    }

    pub(super) fn expansion_proposed(&self, ExpansionProposed(plan): &ExpansionProposed) -> Words {
        self.proposal(plan)
    }

    pub(super) fn plan_accepted(&self, plan: &PlanAccepted) -> Words {
        let nodes = count(plan.produced_node_ids.len(), "node");
        self.did(format!("accepted {}, which adds {nodes}", named(plan.planning_request_id)))
    }

    pub(super) fn plan_declined(&self, plan: &PlanDeclined) -> Words {
        let why = if plan.reason.is_empty() {
            String::new()
        } else {
            format!(": {}", quote(&plan.reason))
        };
        self.did(format!("declined {}{why}", named(plan.planning_request_id)))
    }

    pub(super) fn plan_regrounded(&self, plan: &PlanRegrounded) -> Words {
        let (old, new) = (named(plan.supersedes_id), named(plan.planning_request_id));
        self.did(format!("regrounded {old}, which was {}, as {new}", plan.staleness))
    }

    pub(super) fn staleness_warned(&self, warned: &StalenessWarned) -> Words {
        let plan = named(warned.planning_request_id);
        story(
            Tone::Warning,
            format!("It started from {plan}, which is {}. {}", warned.status, clip(&warned.reason)),
        )
    }

    fn proposal(&self, plan: &Proposal) -> Words {
        let source =
            Source::of(plan).map_or_else(|_| plan.source_id.clone(), |source| self.source(&source));
        let (files, commit) =
            (count(plan.grounding_files.len(), "file"), plan.repository_sha.short());
        self.did(format!(
            "proposed {} for {source}, from {files} at {commit}",
            named(plan.planning_request_id)
        ))
    }

    fn source(&self, source: &Source) -> String {
        let goal = source.goal(self.state).unwrap_or_else(|_| source.id());
        format!("the {} {}", source.kind(), quote(goal.lines().next().unwrap_or_default()))
    }
}

fn named(plan: PlanId) -> String {
    format!("plan {:.8}", plan.to_string())
}
