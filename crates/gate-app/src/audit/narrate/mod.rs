//! Events in plain words.

mod checkpoints;
mod comments;
mod commits;
mod issues;
mod keys;
mod knowledge;
mod planning;
mod redaction;
mod remote;
mod scans;
mod sessions;
mod steps;

use gate_domain::State;
use gate_log::StoredEvent;
use gate_log_core::{Attribution, Rows};
use gate_schema::{
    Actor, ActorKind, ChangeSize, Event, GateId, Graph, NodeId, NodeKind, Policy, ProjectId, RunId,
    Timestamp, some_of,
};
use serde::Serialize;

use super::subject::Subject;
use crate::count;

/// Of a goal, a note or a message. The event itself has the rest.
const QUOTED_CHARACTERS: usize = 200;

/// One event, told. Its text quotes people and agents, so escape it like any of theirs.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Told {
    /// None in the installation's chain.
    pub project_id: Option<ProjectId>,
    pub sequence: u64,
    pub time: Timestamp,
    /// The key of the node that it is about, if it is about one.
    pub step: Option<String>,
    pub run_id: Option<RunId>,
    pub weight: Weight,
    pub tone: Tone,
    /// A sentence or two, on one line.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    /// Part of the history of runs and decisions.
    Story,
    /// Bookkeeping, or what another event already tells.
    Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

/// `rows` are those of the event's chain, at the event or later. They only supply names: where
/// they have none, an id stands in.
pub fn narrate(stored: &StoredEvent<Event>, rows: &dyn Rows) -> Told {
    let narrator = Narrator { state: State(rows), actor: &stored.stamp.actor };
    let subject = Subject::of(&stored.event, narrator.state);
    let Words(weight, tone, text) = narrator.tell(&stored.event);
    Told {
        project_id: ProjectId::of(stored.chain),
        sequence: stored.sequence,
        time: stored.stamp.time,
        step: match subject.nodes.as_slice() {
            [node] => Some(narrator.key(node)),
            _ => None,
        },
        run_id: subject.run,
        weight,
        tone,
        text: text.split_whitespace().collect::<Vec<_>>().join(" "),
    }
}

struct Words(Weight, Tone, String);

fn story(tone: Tone, text: String) -> Words {
    Words(Weight::Story, tone, text)
}

fn detail(text: String) -> Words {
    Words(Weight::Detail, Tone::Plain, text)
}

struct Narrator<'a> {
    state: State<'a>,
    actor: &'a Attribution,
}

impl Narrator<'_> {
    fn tell(&self, event: &Event) -> Words {
        use Tone::*;
        let who = self.who();
        let (did, noted) = (|what| self.did(what), |what| self.noted(what));
        match event {
            Event::TokenCreated(e) => did(format!("made the {} token {}", e.role, quote(&e.name))),
            Event::TokenRevoked(e) => {
                let token =
                    gate_projection_installation::Installation(self.state.0).token(e.token_id);
                let name = token.ok().flatten().map_or(e.token_id.to_string(), |token| token.name);
                did(format!("revoked the token {}", quote(&name)))
            }
            Event::ProjectRegistered(e) => match e.imported_through {
                Some(events) => did(format!(
                    "imported project {} with {}, at {}",
                    e.project_id,
                    count(events, "event"),
                    e.repo_path
                )),
                None => noted(format!("registered project {} at {}", e.project_id, e.repo_path)),
            },
            Event::PolicyConfirmed(e) => {
                did(format!("confirmed the policy of project {}", e.project_id))
            }

            Event::CommandClaimed(e) => noted(format!("began {}", e.operation)),
            Event::CommandAnswered(e) => noted(format!("got an answer to {}", e.operation)),
            Event::CommandFailed(e) => Words(
                Weight::Detail,
                Bad,
                format!("{who} tried {}, which failed: {}.", e.operation, e.code),
            ),

            Event::ProjectCreated(e) => did(format!(
                "connected {} with provider {}: {}",
                quote(&e.name),
                e.provider_kind,
                policy(&e.policy())
            )),
            Event::PolicyUpdated(e) => did(format!("changed the policy: {}", policy(&e.policy))),
            Event::ProviderUpdated(e) => did(format!("set up the provider {}", e.provider_kind)),
            Event::StageUpdated(e) => {
                did(format!("changed the stage from {} to {}", e.previous_stage, e.stage))
            }

            Event::DraftProposed(e) => did(format!(
                "had {} draft {} for {}",
                e.provider_kind,
                plan(&e.graph),
                quote(&e.goal)
            )),
            Event::DraftFailed(e) => did(format!(
                "got no draft from {} for {}: {}",
                e.provider_kind,
                quote(&e.goal),
                e.problem.code
            )),
            Event::TimelineReplaced(e) => {
                let verb =
                    if e.draft_id.is_some() { "accepted a draft" } else { "replaced the timeline" };
                did(format!("{verb}: {}", plan(&e.graph)))
            }
            Event::NodeTransitioned(e) => self.transition(e),
            Event::NodeLocked(_) => did("locked it".into()),
            Event::NodeUnlocked(_) => did("unlocked it".into()),
            Event::NodeHeld(e) => {
                story(Warning, format!("It could not start. {}", clip(&e.problem.message)))
            }
            Event::EditsAccepted(e) => {
                let keys: Vec<_> = e.node_ids.iter().map(|id| self.key(id)).collect();
                did(format!("accepted agents' edits to {}", some_of(&keys)))
            }

            Event::RunStarted(e) => did(self.start(e)),
            Event::RunLaunched(e) if e.confinement.files => {
                detail("The agent began, confined.".into())
            }
            Event::RunLaunched(_) => story(Warning, "The agent began, unconfined.".into()),
            Event::RunOutput(_) => detail("The run printed output.".into()),
            Event::RunProgressed(e) => {
                detail(format!("The run has used {}.", count(e.usage.tokens(), "token")))
            }
            Event::RunWarned(e) => story(Warning, clip(&e.warning.message)),
            Event::RunCommitted(e) => match e.change {
                ChangeSize { files: 0, .. } => story(Warning, "The run changed nothing.".into()),
                ChangeSize { files, additions, deletions } => story(
                    Plain,
                    format!(
                        "The work is commit {}: {}, +{additions} -{deletions}.",
                        e.head_sha.short(),
                        count(files, "file")
                    ),
                ),
            },
            Event::RunCancelRequested(e) => did(format!("asked to cancel run {}", short(e.run_id))),
            Event::RunReachedReview(e) => {
                story(Plain, format!("Run {} ended, and went to review.", short(e.run_id)))
            }
            Event::RunFailed(e) => {
                story(Bad, format!("Run {} failed. {}", short(e.run_id), clip(&e.problem.message)))
            }
            Event::RunCancelled(e) => {
                story(Warning, format!("Run {} was cancelled.", short(e.run_id)))
            }
            Event::RunInterrupted(e) => story(
                Warning,
                format!("Run {} was interrupted: its supervisor was gone.", short(e.run_id)),
            ),
            Event::WorktreeRemoved(e) => {
                noted(format!("freed the worktree of run {}", short(e.run_id)))
            }

            Event::EvidenceSubmitted(e) => self.evidence(e),
            Event::GateDecided(e) => self.decision(e),

            Event::GateSessionOpened(e) => self.gate_session_opened(e),
            Event::ReviewRegistered(e) => self.review_registered(e),
            Event::GateSessionClosed(e) => self.gate_session_closed(e),
            Event::CommitJudged(e) => self.commit_judged(e),
            Event::CommitRecorded(e) => self.commit_recorded(e),

            Event::IssueCreated(e) => self.issue_created(e),
            Event::IssueStatusUpdated(e) => self.issue_status_updated(e),
            Event::NoteCreated(e) => self.note_created(e),
            Event::InboxDismissed(e) => self.inbox_dismissed(e),

            Event::MemorySaved(e) => self.memory_saved(e),
            Event::MemoryRestated(e) => self.memory_restated(e),
            Event::MemoriesCited(e) => self.memories_cited(e),
            Event::MemoriesRetired(e) => self.memories_retired(e),
            Event::MemoryPinned(e) => self.memory_pinned(e),
            Event::MemoryChangeProposed(e) => self.memory_change_proposed(e),
            Event::MemoryChangeDecided(e) => self.memory_change_decided(e),
            Event::ProgressLogged(e) => self.progress_logged(e),
            Event::DocWritten(e) => self.doc_written(e),
            Event::DocAppended(e) => self.doc_appended(e),
            Event::DocArchived(e) => self.doc_archived(e),
            Event::HandoffLeft(e) => self.handoff_left(e),
            Event::HandoffsShown(e) => self.handoffs_shown(e),
            Event::KnowledgePublished(e) => self.knowledge_published(e),
            Event::WorkspaceAdded(e) => self.workspace_added(e),
            Event::WorkspaceRemoved(e) => self.workspace_removed(e),

            Event::FeatureCreated(e) => self.feature_created(e),
            Event::FeatureStatusUpdated(e) => self.feature_status_updated(e),
            Event::PlanProposed(e) => self.plan_proposed(e),
            Event::ExpansionProposed(e) => self.expansion_proposed(e),
            Event::PlanAccepted(e) => self.plan_accepted(e),
            Event::PlanDeclined(e) => self.plan_declined(e),
            Event::PlanRegrounded(e) => self.plan_regrounded(e),
            Event::StalenessWarned(e) => self.staleness_warned(e),
            Event::GitHistoryObserved(e) => self.git_history_observed(e),
            Event::PullRequestsObserved(e) => self.pull_requests_observed(e),
            Event::RemoteIssuesObserved(e) => self.remote_issues_observed(e),
            Event::CommentDrafted(e) => self.comment_drafted(e),
            Event::CommentDiscarded(e) => self.comment_discarded(e),
            Event::ArtifactStored(e) => self.artifact_stored(e),
            Event::LoginLinkIssued(e) => self.login_link_issued(e),
            Event::SessionOpened(e) => self.session_opened(e),
            Event::SessionClosed(e) => self.session_closed(e),
            Event::SignerEnrolled(e) => self.signer_enrolled(e),
            Event::CheckpointSigned(e) => self.checkpoint_signed(e),
            Event::RestoreRecorded(e) => self.restore_recorded(e),

            Event::KeyEnrolled(e) => self.key_enrolled(e),
            Event::KeyRevoked(e) => self.key_revoked(e),
            Event::ActionSigned(e) => self.action_signed(e),
            Event::ContentRedacted(e) => self.content_redacted(e),
            Event::ScanRecorded(e) => self.scan_recorded(e),

            Event::IndexStarted(e) => noted(format!("began to index {}", e.repository_sha.short())),
            Event::FilesRecorded(e) => {
                noted(format!("recorded {}", count(e.changes().count(), "file")))
            }
            Event::IndexCompleted(e) => did(format!(
                "indexed {}: {}, {} changed",
                e.repository_sha.short(),
                count(e.counts.files, "file"),
                e.counts.changed_paths
            )),
            Event::IndexFailed(e) => Words(
                Weight::Story,
                Bad,
                format!(
                    "Indexing {} failed: {}.",
                    e.repository_sha.short(),
                    quote(&e.problem.message)
                ),
            ),
            Event::ContextCompiled(e) => {
                noted(format!("compiled {} of context", count(e.estimated_tokens, "token")))
            }
            Event::InstructionsUpdated(e) => {
                did(format!("saved the instructions in {}", e.file_name))
            }
        }
    }

    fn who(&self) -> String {
        let id = &self.actor.id;
        match ActorKind::of(self.actor) {
            Some(ActorKind::Human) => {
                format!("Reviewer {}", Actor::name_in(id))
            }
            Some(ActorKind::Mcp) => format!("An agent ({})", self.actor.client),
            Some(ActorKind::Provider) => "The run's agent".to_owned(),
            Some(ActorKind::System) => "Gate".to_owned(),
            None => format!("{} {id}", self.actor.kind),
        }
    }

    /// `what` follows the actor's name.
    fn did(&self, what: String) -> Words {
        story(Tone::Plain, format!("{} {what}.", self.who()))
    }

    /// As [`Self::did`], for bookkeeping.
    fn noted(&self, what: String) -> Words {
        detail(format!("{} {what}.", self.who()))
    }

    fn key(&self, id: &NodeId) -> String {
        self.state.node(id).map_or_else(|_| id.to_string(), |linked| linked.node.key)
    }

    fn gate(&self, id: &GateId) -> String {
        format!(
            "the gate {}",
            quote(&self.state.gate(id).map_or_else(|_| id.to_string(), |gate| gate.title))
        )
    }
}

fn policy(policy: &Policy) -> String {
    let checks: Vec<_> = policy.settings.checks.keys().map(|name| &**name).collect();
    let checks = if checks.is_empty() {
        "no checks".to_owned()
    } else {
        format!("checks {}", some_of(&checks))
    };
    format!("base {}, level {}, {checks}", policy.base_branch, policy.interaction_level)
}

fn plan(graph: &Graph) -> String {
    let steps = graph.nodes.iter().filter(|node| node.kind == NodeKind::Step).count();
    format!("{} and {}", count(steps, "step"), count(graph.gates.len(), "gate"))
}

fn short(run: RunId) -> String {
    format!("{:.8}", run.to_string())
}

fn quote(text: &str) -> String {
    format!("\"{}\"", clip(text))
}

fn clip(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
