//! What must hold of any history, judged from its events alone and not by the rules under test.

use std::collections::BTreeMap;

use gate_log::StoredEvent;
use gate_schema::{
    ActorKind, Decision, Event, Gate, GateId, NodeStatus, ObjectId, RunId, Settings,
    events::{EvidenceSubmitted, GateDecided},
};

#[derive(Default)]
struct Known<'a> {
    settings: Settings,
    gates: &'a [Gate],
    /// The blocking gates that a person last wrote.
    demanded: Vec<&'a Gate>,
    commits: BTreeMap<RunId, ObjectId>,
    verified: BTreeMap<(&'a GateId, Option<RunId>), &'a EvidenceSubmitted>,
    decisions: BTreeMap<(&'a GateId, Option<RunId>), Decision>,
}

/// Gives the number of approvals that had to rest on a check.
pub fn judge(history: &[StoredEvent<Event>]) -> usize {
    let (mut known, mut checked) = (Known::default(), 0);
    for stored in history {
        let author = ActorKind::of(&stored.stamp.actor).unwrap();
        let require = |holds: bool, what: &str| assert!(holds, "{what}: {stored:#?}");
        match &stored.event {
            Event::ProjectCreated(created) => known.settings = created.settings.0.clone(),
            Event::PolicyUpdated(updated) => {
                require(author == ActorKind::Human, "only a person sets the policy");
                known.settings = updated.policy.settings.0.clone();
            }
            Event::TimelineReplaced(replaced) => {
                known.gates = &replaced.graph.gates;
                let blocking = known.gates.iter().filter(|gate| gate.blocking && !gate.implicit);
                if author == ActorKind::Human {
                    known.demanded = blocking.clone().collect();
                }
                let stays = |old: &&Gate| blocking.clone().any(|gate| gate.id == old.id);
                require(known.demanded.iter().all(stays), "an agent keeps a person's gates");
            }
            Event::RunCommitted(made) => _ = known.commits.insert(made.run_id, made.head_sha),
            Event::EvidenceSubmitted(evidence) if evidence.check.is_some() => {
                require(author == ActorKind::System, "only Gate verifies");
                known.verified.insert((&evidence.gate_id, evidence.run_id), evidence);
            }
            Event::GateDecided(decided) => {
                require(author == ActorKind::Human, "only a person decides");
                if let Some(passed) = known.check_passed(decided) {
                    require(passed, "an approval needs its check to have passed at that commit");
                    checked += 1;
                }
                known.decisions.insert((&decided.gate_id, decided.run_id), decided.decision);
            }
            Event::NodeTransitioned(moved) if moved.to == NodeStatus::Approved => {
                let run = moved.work.as_ref().map(|work| work.run_id);
                let own =
                    known.gates.iter().filter(|it| it.node_id == moved.node_id && it.blocking);
                let decisions: Vec<_> = own.map(|it| known.decisions.get(&(&it.id, run))).collect();
                let passes = |it: Option<&Decision>| {
                    matches!(it, Some(Decision::Approved | Decision::Waived))
                };
                let all_pass = !decisions.is_empty() && decisions.into_iter().all(passes);
                require(all_pass, "a step is approved once all its blocking gates pass");
            }
            _ => {}
        }
    }
    checked
}

impl Known<'_> {
    /// None unless this approves a gate that has a check.
    fn check_passed(&self, decided: &GateDecided) -> Option<bool> {
        let gate = self.gates.iter().find(|gate| gate.id == decided.gate_id).unwrap();
        let (_, check) =
            self.settings.checks.iter().find(|(name, _)| ***name == *gate.check_name())?;
        let commit = decided.run_id.and_then(|run| self.commits.get(&run).copied());
        let passed = self.verified.get(&(&gate.id, decided.run_id)).is_some_and(|evidence| {
            evidence.exit_code == Some(0)
                && evidence.command.as_deref() == Some(&*check.command)
                && evidence.head_sha.parse().ok() == commit
                && decided.head_sha == commit
        });
        (decided.decision == Decision::Approved).then_some(passed)
    }
}
