//! Asking a provider for a timeline.

use std::time::Duration;

use gate_domain::{
    graph::{self, Addition, GraphInput},
    start::refuse_past_limits,
};
use gate_log::Blob;
use gate_projection_projects::Project;
use gate_providers::{DraftError, Provider, Session, Task};
use gate_schema::{
    BytePath, DraftId, Error, ErrorCode, Graph, NodeId, ObjectId, ProjectId, Result,
    TranscriptEntry, Usage,
    events::{DraftFailed, DraftProposed},
};
use serde::Serialize;
use serde_json::Value;

use super::{agent::Agent, confine::Confiner, draft_progress::Reporter, prompt};
use crate::{
    Engine, Explain, Writer,
    catalogue::{Call, Input, Reply, redact},
    errors::sentence,
    memory::capsule::payload::CapsulePayload,
    ops::providers,
    views::DraftProgress,
    world::Git,
};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// A draft that has passed preflight. Nothing has been spent yet.
pub struct Drafting<'a> {
    engine: &'a Engine,
    id: ProjectId,
    project: Project,
    provider: &'static dyn Provider,
    confiner: Confiner,
    git: Box<dyn Git>,
    goal: String,
    model: Option<String>,
    base_sha: ObjectId,
    paths: Vec<BytePath>,
    /// What the provider has been asked so far, and has used.
    prompts: Vec<Blob>,
    usage: Usage,
    reported_model: Option<String>,
    reporter: Reporter<'a>,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// A whole timeline, from the repository's digest.
    Timeline,
    /// A plan's own nodes, from what Memory found for its goal.
    Addition(&'a Addition, &'a CapsulePayload),
}

pub struct Drafted {
    outcome: Result<DraftProposed, DraftFailed>,
    /// The nodes that a plan adds.
    added: Vec<NodeId>,
    /// Empty if the provider could not even be started.
    prompts: Vec<Blob>,
}

impl Drafted {
    /// Ends a claimed call: with what `record` makes of the draft, or with the record of its failure.
    pub fn commit<O: Serialize>(
        self,
        call: &Call,
        record: impl FnOnce(&mut Writer, DraftProposed, Vec<NodeId>) -> Result<O>,
    ) -> Result<Reply<O>> {
        let project = call.project()?;
        let store_prompts = |writer: &mut Writer| {
            self.prompts.iter().try_for_each(|prompt| writer.put_blob(prompt))
        };
        match self.outcome {
            Ok(proposed) => call.commit_claimed(|writer| {
                store_prompts(writer)?;
                record(writer, proposed, self.added)
            }),
            Err(failed) if self.prompts.is_empty() => Err(failed.problem.into()),
            Err(failed) => {
                let error = failed.problem.clone().into();
                call.engine.write(&call.caller, |writer| {
                    store_prompts(writer)?;
                    writer.decide(project, |_, _| Ok(vec![failed.into()]))
                })?;
                Err(error)
            }
        }
    }
}

impl<'a> Drafting<'a> {
    pub fn prepare(
        engine: &'a Engine,
        id: ProjectId,
        goal: String,
        model: Option<String>,
    ) -> Result<Self> {
        let (project, spent) =
            engine.view(id, |view| Ok((view.state.project()?, view.state.runs().spent()?)))?;
        let (provider, policy) = (
            providers::find(&project.provider_kind, ErrorCode::DraftingUnsupported)?,
            &project.policy,
        );
        refuse_past_limits(
            "projectLimits",
            &policy.settings.project_limits,
            spent.usage,
            spent.millis,
        )?;
        let (confiner, git) = (Confiner::new(engine, id, &policy.settings)?, engine.git(id)?);
        let base_sha = git.require_branch(&policy.base_branch).explain()?;
        let paths = git.paths(base_sha).explain()?;
        let progress = DraftProgress {
            id: DraftId(engine.world().new_id()),
            goal: goal.clone(),
            provider_kind: project.provider_kind.clone(),
            started_at: engine.world().now(),
            tool_calls: 0,
            recent: Vec::new(),
        };
        Ok(Self {
            reporter: Reporter::begin(engine.data(), id, progress)?,
            engine,
            id,
            project,
            provider,
            confiner,
            git,
            goal,
            model,
            base_sha,
            paths,
            prompts: Vec::new(),
            usage: Usage::default(),
            reported_model: None,
        })
    }

    /// Asks the provider, and once more if its graph is refused.
    pub fn run(mut self, wanted: Wanted) -> Drafted {
        let began = self.engine.world().instant();
        let mut added = Vec::new();
        let graph = self.ask_for_graph(wanted).map(|(graph, own)| {
            added = own;
            graph
        });
        let millis = (self.engine.world().instant() - began).as_millis() as u64;
        let Self { goal, prompts: blobs, usage, base_sha, .. } = self;
        let model = self.reported_model.or(self.model);
        let (provider_kind, prompts) =
            (self.project.provider_kind, blobs.iter().map(Blob::hash).collect());
        let outcome = match graph {
            Ok(graph) => {
                let draft_id = self.reporter.id();
                Ok(DraftProposed {
                    draft_id,
                    goal,
                    graph,
                    provider_kind,
                    model,
                    prompts,
                    usage,
                    millis,
                    base_sha,
                })
            }
            Err(error) => {
                let problem = error.into_problem();
                Err(DraftFailed { goal, provider_kind, prompts, usage, millis, problem })
            }
        };
        Drafted { outcome, added, prompts: blobs }
    }

    fn ask_for_graph(&mut self, wanted: Wanted) -> Result<(Graph, Vec<NodeId>)> {
        let first = self
            .engine
            .view(self.id, |view| prompt::for_draft(view.state, &self.goal, &self.paths, wanted))?;
        let answer = self.ask(&first)?;
        let refusal = match self.read(&answer, wanted) {
            Ok(graph) => return Ok(graph),
            Err(refusal) => refusal,
        };
        self.reporter.note(TranscriptEntry::notice(format!(
            "Its draft was refused, so it tries again. {}",
            refusal.message
        )));
        let repaired = self.ask(&prompt::for_draft_repair(&first, &answer, &refusal))?;
        self.read(&repaired, wanted).map_err(|refusal| {
            refusal
                .hint("The provider's draft was refused twice. Draft again, or try another model.")
        })
    }

    fn read(&self, answer: &Value, wanted: Wanted) -> Result<(Graph, Vec<NodeId>)> {
        let (input, new_id) = (GraphInput::parse(answer)?, &mut || self.engine.world().new_id());
        self.engine.view(self.id, |view| match wanted {
            Wanted::Timeline => Ok((graph::draft_graph(view.state, &input, new_id)?, Vec::new())),
            Wanted::Addition(addition, _) => addition.draft(view.state, &input, new_id),
        })
    }

    fn ask(&mut self, prompt: &str) -> Result<Value> {
        let (data, session) = (self.engine.data(), self.engine.world().new_id());
        let scratch = data.scratch(self.reporter.id().0);
        let agent = Agent {
            confiner: &self.confiner,
            provider: self.provider,
            config: providers::config(&self.project.provider_config)?,
            model: self.model.as_deref(),
            title: "gate:draft",
            gate_program: self.engine.program(),
            cwd: self.git.root(),
            state: scratch.join("state"),
            scratch: &scratch,
            cache: data.agent_cache(self.id),
            run: None,
        };
        let (schema, began) = (graph::draft_schema().to_string(), self.engine.world().instant());
        let ended = agent
            .begin(Task::Draft { schema: &schema }, prompt, Session::New(session))
            .map(|turn| {
                turn.follow(&mut self.reporter, |_, reader| {
                    let taken = self.engine.world().instant() - began;
                    if taken > TIMEOUT {
                        let message = format!(
                            "The provider gave no draft in {} minutes.",
                            TIMEOUT.as_secs() / 60
                        );
                        return Err(
                            Error::new(ErrorCode::ProviderFailed, message).hint("Draft again.")
                        );
                    }
                    refuse_past_limits(
                        "runLimits",
                        &self.project.policy.settings.run_limits,
                        reader.usage(),
                        taken.as_millis() as u64,
                    )
                })
            });
        let _ = gate_git::remove_tree(&scratch);
        let ended = ended?;
        self.prompts.push(Blob::new(prompt.as_bytes()));
        self.usage = self.usage.plus(ended.outcome.usage);
        ended.result?;
        let mut answer =
            gate_providers::draft_answer(&ended.outcome).map_err(|error| match error {
                DraftError::Invalid(_) => {
                    Error::new(ErrorCode::ProviderOutputInvalid, sentence(&error))
                }
                DraftError::Incomplete => {
                    Error::new(ErrorCode::ProviderOutputIncomplete, sentence(&error))
                }
            })?;
        redact(&mut answer);
        self.reported_model = ended.outcome.model;
        Ok(answer)
    }
}
