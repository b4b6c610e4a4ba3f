//! The three ways in which a gate gets a result: an agent's word, a check, and a reviewer's decision.

use gate_domain::commits::{GateName, GateState, Tie, same_gate, sessions};
use gate_log::Blob;
use gate_schema::{
    Actor, BytePath, Error, ErrorCode, Int, JsonObject, List, ObjectId, ProjectId, Result, Text,
    events::{
        CheckOutcome, FindingSeverity, GateSessionId, ReviewFinding, ReviewRegistered,
        ReviewResult, ReviewSource, ReviewedContent,
    },
    some_of, words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    checkout::Checkout,
    overview::Identified,
    sessions::{OfSession, not_in_force, progress},
    views::{self, SessionView},
};
use crate::{
    Engine, Explain, Writer,
    catalogue::{Both, Call, Reply},
    provenance::Assurance,
};

pub(super) const MAX_FINDINGS: usize = 200;
pub(super) const MAX_METADATA_BYTES: usize = 64 << 10;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Report {
    /// One of the session's required_gates, in any case.
    gate_name: GateName,
    /// Only a pass satisfies the gate. The latest result counts.
    result: ReviewResult,
    /// Who reviewed. By default, the gate's name.
    agent: Option<Text<0, 200>>,
    findings: Option<List<Finding, MAX_FINDINGS>>,
    /// Anything else to keep, up to 64 KiB.
    metadata: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
struct Finding {
    severity: FindingSeverity,
    description: Text<0, 10_000>,
    file: Option<Text<0, 4096>>,
    line: Option<Int<0, 1_000_000_000>>,
}

words! {
    #[schemars(inline)]
    pub enum Registration {
        Registered = "registered",
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GateReviewRegistered")]
pub(super) struct Registered {
    status: Registration,
    gate: String,
    /// For a gate that is tied to a check, the check's own.
    result: ReviewResult,
    assurance: Assurance,
    findings_count: usize,
    progress: String,
    /// The gates that are missing or stale.
    remaining: Vec<String>,
    failed_gates: Vec<String>,
    stale_paths: Vec<BytePath>,
    commit_allowed: bool,
    /// The end of a check's output.
    output: Option<String>,
    warning: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Ruling {
    gate: GateName,
    result: ReviewResult,
    note: Option<Text<0, 10_000>>,
    /// The tree that was seen, and the commit that it was compared with, from `gate_session_get`.
    tree: ObjectId,
    base: Option<ObjectId>,
}

/// A review that is yet to be stored.
pub(super) struct Review {
    pub event: ReviewRegistered,
    /// A check's.
    pub output: String,
}

impl Review {
    pub fn store(&self, writer: &mut Writer, project: ProjectId, at: &Checkout) -> Result<()> {
        if !self.output.is_empty() {
            writer.put_blob(&Blob::new(self.output.as_bytes()))?;
        }
        let event = self.event.clone();
        writer
            .decide(project, |state, actor| sessions::register(state, actor, &at.rules, event))?;
        Ok(())
    }
}

impl Checkout {
    /// A self-reported pass of exactly `tree`, for its caller to fill in.
    fn review(&self, session: &GateSessionId, gate: &str, tree: ObjectId) -> ReviewRegistered {
        ReviewRegistered {
            session_id: session.clone(),
            gate: gate.to_owned(),
            result: ReviewResult::Pass,
            source: ReviewSource::SelfReported,
            agent: gate.to_owned(),
            note: String::new(),
            findings: Vec::new(),
            metadata: None,
            branch: self.site.branch.clone(),
            content: Some(ReviewedContent { base: self.base(), staged: tree, working: tree }),
            imported_time: None,
        }
    }

    /// Runs one of the policy's checks on a tree, confined, in a checkout of Gate's own.
    pub(super) fn check(
        &self,
        (engine, project): (&Engine, ProjectId),
        (session, gate): (&GateSessionId, &str),
        name: &str,
        tree: ObjectId,
    ) -> Result<Review> {
        let commit = self.copy.scratch_commit(tree, self.base()).explain()?;
        let checked = engine.check_commit(project, name, commit, &mut |_| {})?;
        let has_passed = checked.exit_code == Some(0);
        let (note, output) = (checked.verdict(), checked.output);
        let outcome = CheckOutcome {
            run: checked.run,
            command: checked.command,
            exit_code: checked.exit_code,
            output: (!output.is_empty()).then(|| Blob::new(output.as_bytes()).hash()),
        };
        let event = ReviewRegistered {
            result: if has_passed { ReviewResult::Pass } else { ReviewResult::Fail },
            source: ReviewSource::Check(outcome),
            agent: name.to_owned(),
            note,
            ..self.review(session, gate, tree)
        };
        Ok(Review { event, output })
    }

    fn reported(&self, session: &GateSessionId, report: Report) -> Result<Review> {
        let size = serde_json::to_vec(&report.metadata).map_err(Error::internal)?.len();
        if size > MAX_METADATA_BYTES {
            let why = format!("has {size} bytes, and the limit is {MAX_METADATA_BYTES}");
            return Err(Error::invalid("metadata", why));
        }
        let findings = report.findings.unwrap_or_default().0.into_iter().map(|it| ReviewFinding {
            severity: it.severity,
            description: it.description.into_string(),
            file: it.file.and_then(Text::non_empty),
            line: it.line.map(Int::get),
        });
        let content = self.content()?;
        let blank = self.review(session, &report.gate_name, content.staged);
        let event = ReviewRegistered {
            result: report.result,
            agent: report.agent.and_then(Text::non_empty).unwrap_or(blank.agent.clone()),
            findings: findings.collect(),
            metadata: report.metadata,
            content: Some(content),
            ..blank
        };
        Ok(Review { event, output: String::new() })
    }
}

pub(super) fn register(
    call: &Call,
    Both(of, report): Both<OfSession, Report>,
) -> Result<Reply<Registered>> {
    let (project, session) = (call.project()?, of.find(call)?);
    sessions::require_open(&session)?;
    let checkout = Checkout::of_session(call, &session)?;
    let gate = report.gate_name.to_string();
    let review = match checkout.rules.demand(&gate).tie {
        Some(Tie::Check(name)) => {
            let tree = checkout.next_tree()?;
            checkout.check((call.engine, project), (session.id(), &gate), &name, tree)?
        }
        _ => checkout.reported(session.id(), report)?,
    };
    // Git is asked before the write, which no other writer should wait on.
    let after = of.find(call)?.with_review(&review.event);
    let (standing, commit_allowed) = checkout.standing(call, &after, checkout.next_tree()?)?;
    let required = standing.named(GateState::ALL);
    let unknown = (!required.iter().any(|name| same_gate(name, &gate))).then(|| {
        format!("{gate} does not count: this session's gates are {}.", some_of(&required))
    });
    let registered = Registered {
        status: Registration::Registered,
        gate,
        result: review.event.result,
        assurance: views::assurance(&review.event.source),
        findings_count: review.event.findings.len(),
        progress: format!("{} gates passed", progress(&standing)),
        remaining: standing.named(&[GateState::Missing, GateState::Stale]),
        failed_gates: standing.named(&[GateState::Failed]),
        stale_paths: views::stale_paths(&standing),
        commit_allowed,
        output: Some(views::output_tail(&review.output)).filter(|output| !output.is_empty()),
        warning: unknown.or_else(|| not_in_force(&checkout.rules)),
    };
    call.commit(|writer| review.store(writer, project, &checkout).map(|()| registered))
}

pub(super) fn decide(
    call: &Call,
    Both(of, ruling): Both<Identified, Ruling>,
) -> Result<Reply<SessionView>> {
    let (project, session) = (call.project()?, of.find(call)?);
    sessions::require_open(&session)?;
    let checkout = Checkout::of_session(call, &session)?;
    if (checkout.base(), checkout.next_tree()?) != (ruling.base, ruling.tree) {
        return Err(Error::new(ErrorCode::StaleEvidence, "The change is no longer the one shown.")
            .hint("Look at it again, and then decide."));
    }
    let required = checkout.rules.gates_for(&session.opened.event.required_gates);
    let gate = required.iter().find(|name| same_gate(name, &ruling.gate)).ok_or_else(|| {
        Error::not_found("gate", &*ruling.gate)
            .hint(format!("This session's gates are {}.", some_of(&required)))
    })?;
    let reviewer = call.caller.actor.id();
    let event = ReviewRegistered {
        result: ruling.result,
        source: ReviewSource::Reviewer,
        agent: Actor::name_in(&reviewer).to_owned(),
        note: ruling.note.unwrap_or_default().into_string(),
        ..checkout.review(session.id(), gate, ruling.tree)
    };
    let after = session.with_review(&event);
    let (standing, allows) = checkout.standing(call, &after, ruling.tree)?;
    call.commit(|writer| {
        Review { event, output: String::new() }.store(writer, project, &checkout)?;
        Ok(SessionView::of(&after, &standing, allows))
    })
}
