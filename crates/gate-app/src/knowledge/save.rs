//! What agents write as they work: memories, progress and notes for one another.

use gate_domain::knowledge::{
    Declined, NewClaim, Occasion,
    memories::{self, Fate, Remembered, Saving},
    progress::{self, NewHandoff, NewProgress},
    unknown_memory,
};
use gate_log_core::ChainId;
use gate_schema::{Actor, List, ProposalId, Result, Text, events::*, some_of};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::{
    chains::{self, Used},
    checkout::Checkout,
    citation,
    views::{Citation, HitMarks, MemoryHit, MemoryView, clipped},
};
use crate::{
    Explain, Writer,
    catalogue::{Both, Call, Input, Method, Operation, Reply},
};

const NEIGHBOURS: usize = 3;
const MANY_FIGURES: usize = 3;
/// Where progress goes while HEAD is on no branch.
pub(super) const DETACHED: &str = "HEAD";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write(
            "remember",
            "Save what a later agent should know and the code does not say: a decision with its reason and the \
             options rejected, a preference, a fact or a lesson. A duplicate reinforces the memory that is there. \
             To correct one, name it in `replaces`.",
            remember,
        )
        .knowledge_tool(Method::Post, "/projects/{projectId}/knowledge/memories", 200),
        Operation::write(
            "log_mission_progress",
            "Call once, before your last reply: what you did, the branch's goal and what is left. The next agent \
             on the branch gets it as its brief.",
            log_progress,
        )
        .knowledge_tool(Method::Post, "/projects/{projectId}/knowledge/progress", 201),
        Operation::write(
            "handoff",
            "Leave a note for the next agent, or for one client. `recall` shows it once to each, within 7 days.",
            hand_off,
        )
        .knowledge_tool(Method::Post, "/projects/{projectId}/knowledge/handoffs", 201),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Placing {
    /// Refs that this corrects.
    #[serde(default, deserialize_with = "one_or_more")]
    replaces: Option<List<MemoryRef, 20>>,
    /// Refs that influenced your work.
    used: Used,
    /// For every project, such as a preference of the user's.
    global: Option<bool>,
}

fn one_or_more<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<List<MemoryRef, 20>>, D::Error> {
    let given = Value::deserialize(from)?;
    let list = if given.is_string() { json!([given]) } else { given };
    serde_json::from_value(list).map_err(serde::de::Error::custom)
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RememberReply {
    pub saved: bool,
    /// `memory` was there already.
    pub reinforced: bool,
    pub memory: Option<MemoryView>,
    /// The memories that are most like it.
    pub neighbours: Vec<MemoryHit>,
    pub warning: Option<String>,
    /// Why it was not saved, and what to do.
    #[serde(flatten)]
    pub declined: Option<Declined>,
    /// Given if it waits for a person.
    pub proposal_id: Option<ProposalId>,
}

fn remember(
    call: &Call,
    Both(new, placing): Both<NewClaim, Placing>,
) -> Result<Reply<RememberReply>> {
    let (project, checkout) = (call.project()?, Checkout::of(call)?);
    let (branch, replaces) = (checkout.branch(), placing.replaces.unwrap_or_default().0);
    let claim = new.check(&call.author(), citation::take(&checkout, new.source_ref.as_deref()));
    let mut reply = RememberReply::default();
    call.commit(|writer| {
        writer.cite(project, &chains::refs(&placing.used))?;
        let claim = match claim {
            Ok(claim) => claim,
            Err(declined) => return Ok(RememberReply { declined: Some(declined), ..reply }),
        };
        let chain = match (replaces.first(), placing.global) {
            (Some(named), _) => writer.chain_of(project, Some(*named))?,
            (None, Some(true)) => ChainId::INSTALLATION,
            (None, _) => project.chain(),
        };
        // A correction stays where the old memory is, which must be where the agent meant it to go.
        if chain == ChainId::INSTALLATION && placing.global != Some(true) && !call.author().is_person() {
            let declined = Declined::new(
                "It replaces a memory that every project recalls.",
                "Give `global: true` if it holds for every project, or else leave out `replaces`.",
            );
            return Ok(RememberReply { declined: Some(declined), ..reply });
        }
        let (branch, warnings) = (branch.filter(|_| chain == project.chain()), warnings(&claim));
        let (reason, rejected) = (claim.reason.clone(), claim.rejected.clone());
        let Remembered { fate, neighbours, conflicts, .. } =
            writer.remember(call, chain, branch, Saving { claim, replaces, since: None })?;
        let conflict = (!conflicts.is_empty()).then(|| {
            format!("It differs from {} in a negation or a number. If it corrects that, send it again with `replaces`.", some_of(&conflicts))
        });
        let near = neighbours.into_iter().take(NEIGHBOURS);
        reply.neighbours = near.map(|it| MemoryHit::of(it, None, HitMarks::of(chain, project))).collect();
        match fate {
            Fate::Saved(named) | Fate::Reinforced(named) => {
                let memory = writer.knowledge(chain, |it| it.memory(named)?.ok_or_else(|| unknown_memory(named)))?;
                let is_dropped = reason.is_some() && reason != memory.claim.reason
                    || rejected.iter().any(|option| !memory.claim.rejected.contains(option));
                let dropped = is_dropped.then(|| {
                    format!("{named} keeps its own reason and rejected options. To change them, name it in `replaces`.")
                });
                let mut memory = MemoryView::of(memory, chain, None);
                if warnings.is_sourced {
                    memory.citation = Citation::Same;
                }
                let said: Vec<_> = conflict.into_iter().chain(dropped).chain(warnings.said).collect();
                reply.warning = Some(said.join(" ")).filter(|it| !it.is_empty());
                (reply.saved, reply.reinforced, reply.memory) = (true, fate == Fate::Reinforced(named), Some(memory));
            }
            Fate::Proposed(id) => (reply.proposal_id, reply.declined) = (Some(id), Some(waits())),
            Fate::Declined(declined) => reply.declined = Some(declined),
        }
        Ok(reply)
    })
}

struct Warnings {
    said: Vec<String>,
    /// Its code was read just now.
    is_sourced: bool,
}

fn warnings(claim: &MemoryClaim) -> Warnings {
    let is_sourced = claim.source.as_ref().is_some_and(|cited| cited.print.is_some());
    let has_secret =
        claim.reason.iter().chain([&claim.text]).any(|it| it.contains(gate_secrets::REDACTED));
    let all = [
        (has_secret, "A secret was taken out of it."),
        (
            claim.source.is_some() && !is_sourced,
            "`source_ref` names no lines of this checkout, so it stays unchecked.",
        ),
        (
            gate_recall::numbers_in(&claim.text) >= MANY_FIGURES,
            "Figures soon go out of date, and are better kept in `reason`.",
        ),
    ];
    Warnings { said: all.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect(), is_sourced }
}

fn waits() -> Declined {
    Declined::new(
        "It goes against a memory that a person stands behind, so it waits in the inbox.",
        "Tell the user, and do not send it again.",
    )
}

impl Writer<'_, '_> {
    fn remember(
        &mut self,
        call: &Call,
        chain: ChainId,
        branch: Option<String>,
        saving: Saving,
    ) -> Result<Remembered> {
        let occasion = call.occasion(branch);
        // A run is refused below, and must not reach another project's inbox either.
        let is_free_agent = !occasion.by.is_person() && !matches!(self.actor, Actor::Run(_));
        if chain == ChainId::INSTALLATION
            && is_free_agent
            && let Some(disputed) = self.dispute_in_a_project(call, &occasion, &saving.claim)?
        {
            return Ok(disputed);
        }
        let remembered =
            self.knowledge(chain, |knowledge| memories::remember(knowledge, &occasion, saving))?;
        self.learn(chain, &remembered.events)?;
        Ok(remembered)
    }

    /// Every project would recall a global claim. So one that goes against a person's word in any
    /// of them waits in that project's inbox, as a claim about that project.
    fn dispute_in_a_project(
        &mut self,
        call: &Call,
        occasion: &Occasion,
        claim: &MemoryClaim,
    ) -> Result<Option<Remembered>> {
        let (own, all) = (call.project()?.chain(), self.transaction.chains().explain()?);
        let others = all.into_iter().map(|chain| chain.id);
        let others = others.filter(|chain| ![own, ChainId::INSTALLATION].contains(chain));
        for chain in [own].into_iter().chain(others) {
            let saving = Saving { claim: claim.clone(), replaces: Vec::new(), since: None };
            let tried = self.knowledge(chain, |it| memories::remember(it, occasion, saving))?;
            if matches!(tried.fate, Fate::Proposed(_)) {
                self.learn(chain, &tried.events)?;
                // The reply shows neighbours as global, and must show nothing of another project.
                return Ok(Some(Remembered { neighbours: Vec::new(), ..tried }));
            }
        }
        Ok(None)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Closing {
    /// By default, the checkout's.
    branch: Option<Text<1, 250>>,
    /// Each becomes a memory.
    #[schemars(with = "Option<List<ShortDecision, 20>>")]
    decisions: Option<List<Value, 20>>,
    /// Refs that influenced your work.
    used: Used,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it describes the input, which is read as a whole claim")]
struct ShortDecision {
    text: Text<1, 1000>,
    reason: Text<1, 4000>,
    rejected: Option<List<Text<1, 500>, 20>>,
}

#[derive(Serialize, JsonSchema)]
struct ProgressReply {
    branch: String,
    goal: Option<String>,
    open_items: Vec<String>,
    /// The memories that say the decisions.
    saved: Vec<MemoryRef>,
    refused: Vec<RefusedDecision>,
}

#[derive(Serialize, JsonSchema)]
struct RefusedDecision {
    text: String,
    #[serde(flatten)]
    declined: Declined,
}

fn log_progress(
    call: &Call,
    Both(new, closing): Both<NewProgress, Closing>,
) -> Result<Reply<ProgressReply>> {
    let (project, checkout) = (call.project()?, Checkout::of(call)?);
    let branch = checkout.named_branch(closing.branch);
    let decisions: Vec<_> = closing
        .decisions
        .unwrap_or_default()
        .0
        .into_iter()
        .map(|given| decision(call, &checkout, given))
        .collect();
    call.commit(|writer| {
        writer.cite(project, &chains::refs(&closing.used))?;
        let name = branch.clone().unwrap_or_else(|| DETACHED.to_owned());
        writer.decide(project, |state, _| {
            Ok(vec![progress::log(state, name.clone(), new)?.into()])
        })?;
        let (mut saved, mut refused) = (Vec::new(), Vec::new());
        for (text, claim) in decisions {
            let saving = claim.map(|claim| Saving { claim, replaces: Vec::new(), since: None });
            let fate = match saving {
                Ok(saving) => writer.remember(call, project.chain(), branch.clone(), saving)?.fate,
                Err(declined) => Fate::Declined(declined),
            };
            match fate {
                Fate::Saved(named) | Fate::Reinforced(named) => saved.push(named),
                Fate::Proposed(_) => refused.push(RefusedDecision { text, declined: waits() }),
                Fate::Declined(declined) => refused.push(RefusedDecision { text, declined }),
            }
        }
        let stands =
            writer.knowledge(project.chain(), |it| Ok(it.branch(&name)?.unwrap_or_default()))?;
        Ok(ProgressReply {
            branch: name,
            goal: stands.goal,
            open_items: stands.open_items,
            saved,
            refused,
        })
    })
}

/// A malformed one is refused by itself, so that the report is kept.
fn decision(
    call: &Call,
    checkout: &Checkout,
    given: Value,
) -> (String, Result<MemoryClaim, Declined>) {
    let given = if given.is_object() { given } else { json!({ "text": given }) };
    let text =
        clipped(&gate_domain::knowledge::line(given["text"].as_str().unwrap_or_default()), 200);
    let new = NewClaim::parse(&given)
        .map_err(|error| Declined::new(error.into_problem().message, "Give `text` and `reason`."));
    let claim = new.and_then(|new| {
        let source = citation::take(checkout, new.source_ref.as_deref());
        NewClaim { kind: Some(MemoryKind::Decision), ..new }.check(&call.author(), source)
    });
    (text, claim)
}

fn hand_off(call: &Call, new: NewHandoff) -> Result<Reply<HandoffLeft>> {
    let (chain, occasion) = (call.project()?.chain(), call.occasion(Checkout::of(call)?.branch()));
    call.commit(|writer| {
        let left =
            writer.knowledge(chain, |knowledge| progress::hand_off(knowledge, &occasion, new))?;
        writer.learn(chain, &[left.clone().into()])?;
        Ok(left)
    })
}
