//! Keeping knowledge in order. Agents propose, and a person decides, pins, retires and imports.

use gate_domain::knowledge::{
    Declined, NewClaim, line,
    memories::{self, Fate, Saving},
    proposals::{self, NewProposal},
    unknown_memory,
};
use gate_log::Snapshot;
use gate_projection_knowledge::{FiledProposal, Knowledge};
use gate_schema::{Error, Event, List, ProjectId, ProposalId, Result, Text, Timestamp, events::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    chains,
    checkout::Checkout,
    citation,
    views::{HitMarks, MemoryHit, MemoryProposal, MemoryView},
};
use crate::{
    Writer,
    catalogue::{Access, Both, Call, Method, NoInput, Operation, Reply},
    views::View,
};

pub const IMPORT_BATCH: usize = 200;

pub(super) fn operations() -> Vec<Operation> {
    const PROPOSALS: &str = "/projects/{projectId}/knowledge/proposals";
    vec![
        Operation::write(
            "propose_memory_change",
            "Propose to merge or retire memories, or to draw a lesson or a skill from them. Nothing changes until a \
             person accepts.",
            propose,
        )
        .knowledge_tool(Method::Post, PROPOSALS, 201),
        Operation::read("knowledge_proposal_list", "List the changes to knowledge that wait for a person.", list)
            .open_to(Access::Agent)
            .route(Method::Get, PROPOSALS, 200)
            .data_is("items"),
        Operation::write("knowledge_proposal_decide", "Accept or decline a change to knowledge.", decide)
            .route(Method::Post, "/projects/{projectId}/knowledge/proposals/{id}/decision", 200),
        Operation::write("knowledge_pin", "Pin a memory, so that every brief has it, or unpin it.", pin)
            .route(Method::Post, "/projects/{projectId}/knowledge/memories/{ref}/pin", 200),
        Operation::write("knowledge_retire", "Take a memory out of recall. Its history stays.", retire)
            .route(Method::Post, "/projects/{projectId}/knowledge/memories/{ref}/retire", 200),
        Operation::write("knowledge_import", "Save memories as your own, with their refs and dates.", import)
            .route(Method::Post, "/projects/{projectId}/knowledge/import", 200),
    ]
}

fn propose(call: &Call, new: NewProposal) -> Result<Reply<MemoryProposal>> {
    let (project, occasion) = (call.project()?, call.occasion(None));
    call.commit(|writer| {
        let chain =
            writer.chain_of(project, new.refs.as_ref().and_then(|refs| refs.first().copied()))?;
        let (id, events) =
            writer.knowledge(chain, |knowledge| proposals::propose(knowledge, &occasion, new))?;
        writer.learn(chain, &events)?;
        proposal(writer.transaction, project, id)
    })
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MemoryProposals {
    /// Oldest first.
    pub items: Vec<MemoryProposal>,
}

fn list(call: &Call, _: NoInput) -> Result<MemoryProposals> {
    Ok(MemoryProposals { items: call.view(waiting)? })
}

/// A change to what is for every project waits in each of them.
pub(crate) fn waiting(view: View) -> Result<Vec<MemoryProposal>> {
    let mut all = Vec::new();
    for chain in chains::seen_from(view.project) {
        let rows = view.snapshot.rows(chain);
        for proposal in Knowledge(&rows).waiting()? {
            all.push(shown(Knowledge(&rows), proposal, &HitMarks::of(chain, view.project))?);
        }
    }
    Ok(all)
}

fn proposal(
    snapshot: &Snapshot<Event>,
    project: ProjectId,
    id: ProposalId,
) -> Result<MemoryProposal> {
    let found = chains::find(snapshot, project, |knowledge| knowledge.proposal(id))?;
    let (chain, proposal) = found.ok_or_else(|| Error::not_found("proposal", id))?;
    shown(Knowledge(&snapshot.rows(chain)), proposal, &HitMarks::of(chain, project))
}

fn shown(
    knowledge: Knowledge,
    proposal: FiledProposal,
    marks: &HitMarks,
) -> Result<MemoryProposal> {
    let mut memories = Vec::new();
    for named in &proposal.proposed.refs {
        memories.extend(
            knowledge.memory(*named)?.map(|memory| MemoryHit::of(memory, None, marks.clone())),
        );
    }
    Ok(MemoryProposal::of(proposal, memories))
}

#[derive(Deserialize, JsonSchema)]
struct Verdict {
    id: ProposalId,
    outcome: ProposalOutcome,
}

fn decide(call: &Call, Verdict { id, outcome }: Verdict) -> Result<Reply<MemoryProposal>> {
    let (project, occasion) = (call.project()?, call.occasion(None));
    call.commit(|writer| {
        let found = chains::find(writer.transaction, project, |knowledge| knowledge.proposal(id))?;
        let chain = found.map_or(project.chain(), |(chain, _)| chain);
        let events = writer.knowledge(chain, |knowledge| {
            writer.knowledge(project.chain(), |own| {
                proposals::decide(knowledge, own, &occasion, id, outcome)
            })
        })?;
        // Docs are a project's, also a skill that is drawn from what is for every project.
        let (docs, others): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|it| matches!(it, Event::DocWritten(_)));
        writer.learn(chain, &others)?;
        writer.learn(project.chain(), &docs)?;
        proposal(writer.transaction, project, id)
    })
}

#[derive(Deserialize, JsonSchema)]
struct OfMemory {
    r#ref: MemoryRef,
}

#[derive(Deserialize, JsonSchema)]
struct Pinning {
    /// True by default.
    pinned: Option<bool>,
}

fn pin(call: &Call, Both(of, pinning): Both<OfMemory, Pinning>) -> Result<Reply<MemoryView>> {
    change(call, of.r#ref, |knowledge| {
        memories::pin(knowledge, of.r#ref, pinning.pinned.unwrap_or(true))
    })
}

#[derive(Deserialize, JsonSchema)]
struct Retiring {
    reason: Option<Text<0, 1000>>,
}

fn retire(call: &Call, Both(of, retiring): Both<OfMemory, Retiring>) -> Result<Reply<MemoryView>> {
    let reason = retiring.reason.as_deref().map(line).filter(|reason| !reason.is_empty());
    change(call, of.r#ref, |knowledge| memories::retire(knowledge, of.r#ref, reason))
}

fn change(
    call: &Call,
    named: MemoryRef,
    rule: impl FnOnce(Knowledge) -> Result<Vec<Event>>,
) -> Result<Reply<MemoryView>> {
    let project = call.project()?;
    call.commit(|writer| {
        let chain = writer.chain_of(project, Some(named))?;
        let events = writer.knowledge(chain, rule)?;
        writer.learn(chain, &events)?;
        let memory = writer.knowledge(chain, |knowledge| Ok(knowledge.memory(named)?))?;
        Ok(MemoryView::of(memory.ok_or_else(|| unknown_memory(named))?, chain, None))
    })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arriving {
    #[serde(flatten)]
    pub claim: NewClaim,
    /// If this project has it, and it reads otherwise, it is corrected.
    r#ref: Option<MemoryRef>,
    since: Option<Timestamp>,
    replaces: Option<List<MemoryRef, 20>>,
    pinned: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    memories: List<Arriving, IMPORT_BATCH>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MemoriesImported {
    pub added: usize,
    pub corrected: usize,
    /// Already here, or replaced or retired here since.
    pub known: usize,
}

fn import(call: &Call, batch: Batch) -> Result<Reply<MemoriesImported>> {
    let checkout = Checkout::of(call)?;
    let mut claims = Vec::new();
    for (at, each) in batch.memories.iter().enumerate() {
        let source = citation::take(&checkout, each.claim.source_ref.as_deref());
        let refuse =
            |it: Declined| Error::invalid(&format!("memories.{at}"), it.cause).hint(it.fix);
        claims.push(each.claim.check(&call.author(), source).map_err(refuse)?);
    }
    call.commit(|writer| {
        let mut imported = MemoriesImported::default();
        for (arriving, claim) in batch.memories.iter().zip(claims) {
            admit(call, writer, arriving, claim, &mut imported)?;
        }
        Ok(imported)
    })
}

fn admit(
    call: &Call,
    writer: &mut Writer,
    arriving: &Arriving,
    claim: MemoryClaim,
    tally: &mut MemoriesImported,
) -> Result<()> {
    let (chain, mut occasion) = (call.project()?.chain(), call.occasion(None));
    let held = |named: MemoryRef| writer.knowledge(chain, |knowledge| Ok(knowledge.memory(named)?));
    let earlier = arriving.r#ref.map(held).transpose()?.flatten();
    let (replaces, since) = match &earlier {
        Some(earlier) if !earlier.is_active() || reads_alike(&earlier.claim, &claim) => {
            tally.known += 1;
            return Ok(());
        }
        Some(earlier) => (vec![earlier.r#ref], None),
        None => {
            occasion.seed =
                arriving.r#ref.map_or(occasion.seed, |it| Uuid::from_fields(it.0, 0, 0, &[0; 8]));
            let mut replaces = Vec::new();
            for named in arriving.replaces.iter().flat_map(|refs| refs.iter()) {
                replaces.extend(held(*named)?.filter(|it| it.is_active()).map(|it| it.r#ref));
            }
            (replaces, arriving.since)
        }
    };
    let saving = Saving { claim, replaces, since };
    let remembered =
        writer.knowledge(chain, |knowledge| memories::remember(knowledge, &occasion, saving))?;
    writer.learn(chain, &remembered.events)?;
    match (&remembered.fate, earlier) {
        (_, Some(_)) => tally.corrected += 1,
        (Fate::Saved(_), None) => tally.added += 1,
        (_, None) => tally.known += 1,
    }
    if let (Fate::Saved(named), Some(true)) = (remembered.fate, arriving.pinned) {
        let events = writer.knowledge(chain, |knowledge| memories::pin(knowledge, named, true))?;
        writer.learn(chain, &events)?;
    }
    Ok(())
}

/// Whatever has become of their code, and however their keywords are divided.
fn reads_alike(one: &MemoryClaim, other: &MemoryClaim) -> bool {
    let [one, other] = [one, other].map(|claim| MemoryClaim {
        source: claim.source.clone().map(|cited| CitedCode { print: None, ..cited }),
        keywords: vec![claim.keywords.concat().replace([',', ' '], "")],
        ..claim.clone()
    });
    one == other
}
