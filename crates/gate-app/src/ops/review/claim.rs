//! What an agent says of its work.

use gate_domain::evidence::{self, Attached, Claim};
use gate_log::Blob;
use gate_projection_review::Entry;
use gate_schema::{Actor, EvidenceId, EvidenceState, Result};

use crate::{
    Explain,
    catalogue::{Call, Reply},
    views::EvidenceView,
};

pub(super) fn submit(call: &Call, claim: Claim) -> Result<Reply<EvidenceView>> {
    let project = call.project()?;
    let tree = match call.caller.actor {
        Actor::Run(id) => {
            let run = call.view(|view| view.state.run(id))?;
            let repository = call.engine.repository(project)?;
            let worktree =
                repository.worktree(run.started.worktree_path.as_path(), &run.started.branch);
            Some(
                worktree
                    .and_then(|worktree| worktree.snapshot_tree(&run.private_files))
                    .explain()?,
            )
        }
        _ => None,
    };
    let output = gate_secrets::redact(&claim.output.0).into_owned();
    let blob = (!output.is_empty()).then(|| Blob::new(output.as_bytes()));
    let id = EvidenceId(call.engine.world().new_id());
    let attached = Attached { id, output: blob.as_ref().map(Blob::hash), tree };
    call.commit(|writer| {
        let event = writer
            .view(project, |view| evidence::submit(view.state, writer.actor, &claim, attached))?;
        blob.iter().try_for_each(|blob| writer.put_blob(blob))?;
        writer.decide(project, |_, _| Ok(vec![event.clone().into()]))?;
        let gate_log_core::Stamp { actor, time, .. } = writer.stamp.clone();
        let entry = Entry { sequence: 0, time, actor_id: actor.id, proof: actor.proof, event };
        Ok(EvidenceView::new(project, entry, output, EvidenceState::Fresh))
    })
}
