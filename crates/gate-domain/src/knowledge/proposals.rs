//! Changes to knowledge that wait for a person.

use gate_projection_knowledge::{Knowledge, Memory};
use gate_schema::{Error, ErrorCode, Event, List, ProposalId, Result, Text, events::*, words};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Occasion, claim::distinct, docs, line, memories, prose, unknown_memory};

pub const MAX_WAITING: usize = 200;
const MAX_CLAIM_CHARACTERS: usize = 1000;

words! {
    pub enum ProposalAction {
        Merge = "merge",
        Retire = "retire",
        Lesson = "lesson",
        Skill = "skill",
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NewProposal {
    #[serde(alias = "kind", alias = "change")]
    pub action: ProposalAction,
    /// What to merge or retire, or what a lesson or skill is drawn from.
    pub refs: Option<List<MemoryRef, 50>>,
    /// The merged claim, the lesson, or the skill in Markdown.
    pub text: Option<Text<0, 20_000>>,
    /// Of a skill.
    pub title: Option<Text<0, 200>>,
    pub reason: Option<Text<0, 4000>>,
}

pub fn propose(
    knowledge: Knowledge,
    occasion: &Occasion,
    new: NewProposal,
) -> Result<(ProposalId, Vec<Event>)> {
    let mut named = Vec::<Memory>::new();
    for each in new.refs.unwrap_or_default().0 {
        let memory = knowledge.memory(each)?.ok_or_else(|| unknown_memory(each))?;
        match memory {
            Memory { pinned: true, .. } => {
                return Err(refused(format!("A person has pinned {each}.")));
            }
            Memory { ended: Some(_), .. } => {
                return Err(refused(format!("{each} is no longer active.")));
            }
            _ if named.iter().any(|earlier| earlier.r#ref == each) => {}
            _ => named.push(memory),
        }
    }
    let given =
        |text: Option<&str>, clean: fn(&str) -> String| text.map(clean).filter(|it| !it.is_empty());
    let (change, least) = match new.action {
        ProposalAction::Merge => (ProposedChange::Merge, 2),
        ProposalAction::Retire => (ProposedChange::Retire, 1),
        ProposalAction::Lesson => (ProposedChange::Lesson, 0),
        ProposalAction::Skill => (ProposedChange::Skill, 0),
    };
    if named.len() < least {
        return Err(Error::invalid("refs", format!("must name at least {least} to {change}")));
    }
    let (reason, is_skill) = (given(new.reason.as_deref(), line), change == ProposedChange::Skill);
    let claim = match given(new.text.as_deref(), if is_skill { prose } else { line }) {
        _ if change == ProposedChange::Retire => None,
        None => return Err(Error::invalid("text", "is required")),
        Some(text) if !is_skill && text.chars().count() > MAX_CLAIM_CHARACTERS => {
            return Err(Error::invalid(
                "text",
                format!("is over {MAX_CLAIM_CHARACTERS} characters"),
            ));
        }
        Some(text) if change == ProposedChange::Merge => Some(merged(text, &named)),
        Some(text) => {
            Some(MemoryClaim { reason: reason.clone(), ..plain(MemoryKind::Lesson, text) })
        }
    };
    let title = given(new.title.as_deref(), line).filter(|_| is_skill);
    if is_skill && title.is_none() {
        return Err(Error::invalid("title", "is required for a skill"));
    }
    let refs = named.iter().map(|memory| memory.r#ref).collect();
    let id = ProposalId(occasion.seed);
    file(knowledge, MemoryChangeProposed { id, change, refs, claim, title, reason })
}

fn plain(kind: MemoryKind, text: String) -> MemoryClaim {
    let (reason, rejected, keywords, subject, source) = Default::default();
    MemoryClaim {
        kind,
        text,
        reason,
        rejected,
        keywords,
        subject,
        confidence: ClaimConfidence::High,
        source,
    }
}

/// It keeps what its parts were found by, and their reasons.
fn merged(text: String, parts: &[Memory]) -> MemoryClaim {
    const KEPT: usize = super::claim::MAX_KEYWORDS;
    let claims = || parts.iter().map(|memory| &memory.claim);
    let gather = |of: fn(&MemoryClaim) -> Vec<String>| {
        distinct(claims().flat_map(of)).into_iter().take(KEPT).collect::<Vec<_>>()
    };
    let reasons = gather(|claim| Vec::from_iter(claim.reason.clone())).join(" ");
    MemoryClaim {
        reason: Some(reasons.chars().take(4000).collect::<String>()).filter(|it| !it.is_empty()),
        rejected: gather(|claim| claim.rejected.clone()),
        keywords: gather(|claim| claim.keywords.clone()),
        subject: claims().find_map(|claim| claim.subject.clone()),
        source: claims().find_map(|claim| claim.source.clone()),
        ..plain(claims().map(|claim| claim.kind).min().unwrap_or(MemoryKind::Fact), text)
    }
}

/// An agent's claim that would end or contradict memories that a person stands behind.
pub(super) fn dispute(
    knowledge: Knowledge,
    occasion: &Occasion,
    refs: Vec<MemoryRef>,
    claim: MemoryClaim,
) -> Result<(ProposalId, Vec<Event>)> {
    let (id, change, reason) =
        (ProposalId(occasion.seed), ProposedChange::Replace, claim.reason.clone());
    file(
        knowledge,
        MemoryChangeProposed { id, change, refs, claim: Some(claim), title: None, reason },
    )
}

/// One that is waiting already is not filed again.
fn file(knowledge: Knowledge, new: MemoryChangeProposed) -> Result<(ProposalId, Vec<Event>)> {
    let waiting = knowledge.waiting()?;
    let gist = |it: &MemoryChangeProposed| {
        (it.change, it.refs.clone(), it.claim.as_ref().map(|claim| claim.text.clone()))
    };
    if let Some(earlier) = waiting.iter().find(|each| gist(&each.proposed) == gist(&new)) {
        return Ok((earlier.proposed.id, Vec::new()));
    }
    if waiting.len() >= MAX_WAITING {
        let message = format!("{MAX_WAITING} proposals wait for a person, which is the limit.");
        return Err(Error::new(ErrorCode::LimitReached, message)
            .hint("A reviewer decides them with `gate knowledge proposals`."));
    }
    Ok((new.id, vec![new.into()]))
}

/// `knowledge` has the proposal. A skill becomes a doc of `project`, which may be another chain.
pub fn decide(
    knowledge: Knowledge,
    project: Knowledge,
    occasion: &Occasion,
    id: ProposalId,
    outcome: ProposalOutcome,
) -> Result<Vec<Event>> {
    let missing =
        || Error::not_found("proposal", id).hint("`gate knowledge proposals` lists them.");
    let proposal = knowledge.proposal(id)?.ok_or_else(missing)?;
    if let Some(earlier) = proposal.outcome {
        return Err(refused(format!("It was decided before: {earlier}.")));
    }
    let MemoryChangeProposed { change, refs, claim, title, reason, .. } = proposal.proposed;
    let mut events = vec![MemoryChangeDecided { id, outcome }.into()];
    let ends =
        matches!(change, ProposedChange::Merge | ProposedChange::Retire | ProposedChange::Replace);
    let mut ending = Vec::new();
    match outcome {
        ProposalOutcome::Declined => return Ok(events),
        ProposalOutcome::KeptBoth if change != ProposedChange::Replace => {
            return Err(Error::invalid("outcome", "may be kept_both only for a replacement"));
        }
        ProposalOutcome::Accepted if ends => {
            for each in &refs {
                let memory = knowledge.memory(*each)?.filter(Memory::is_active);
                let gone = || {
                    refused(format!("{each} has been replaced or retired since."))
                        .hint("Decline the proposal.")
                };
                ending.push(memory.ok_or_else(gone)?);
            }
        }
        ProposalOutcome::Accepted | ProposalOutcome::KeptBoth => {}
    }
    match (claim, title) {
        (None, _) => events.push(MemoriesRetired { refs, reason, replaced_by: None }.into()),
        (Some(claim), Some(title)) => {
            events.push(docs::skill(project, occasion, title, claim.text)?.into())
        }
        (Some(mut claim), None) => {
            // A slot holds one memory, and the person has seen only those that are named.
            let holder =
                claim.subject.as_ref().map(|subject| knowledge.about(subject)).transpose()?;
            if holder
                .flatten()
                .is_some_and(|holder| ending.iter().all(|old| old.r#ref != holder.r#ref))
            {
                claim.subject = None;
            }
            events.extend(memories::save(knowledge, occasion, claim, &ending, Some(id), None)?.1);
        }
    }
    Ok(events)
}

fn refused(message: String) -> Error {
    Error::new(ErrorCode::ProposalRefused, message)
}
