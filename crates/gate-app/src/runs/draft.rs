//! Asking a provider for a timeline.

use std::time::{Duration, Instant};

use gate_domain::{
    graph::{self, GraphInput},
    start::refuse_past_limits,
};
use gate_git::Repository;
use gate_log::Blob;
use gate_projection_projects::Project;
use gate_providers::{DraftError, Provider, Session, Task};
use gate_schema::{
    DraftId, Error, ErrorCode, Graph, ObjectId, ProjectId, Result, Usage,
    events::{DraftFailed, DraftProposed},
};
use serde_json::Value;

use super::{agent::Agent, confine::Confiner, process::Listener, prompt};
use crate::{
    Engine, Explain,
    catalogue::{Input, redact},
    errors::sentence,
    ops::providers,
};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// A draft that has passed preflight. Nothing has been spent yet.
pub struct Drafting<'a> {
    engine: &'a Engine,
    id: ProjectId,
    project: Project,
    provider: &'static dyn Provider,
    confiner: Confiner,
    repository: Repository,
    goal: String,
    model: Option<String>,
    base_sha: ObjectId,
    first_prompt: String,
    /// What the provider has been asked so far, and has used.
    prompts: Vec<Blob>,
    usage: Usage,
    reported_model: Option<String>,
}

pub struct Drafted {
    pub outcome: Result<DraftProposed, DraftFailed>,
    /// Empty if the provider could not even be started.
    pub prompts: Vec<Blob>,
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
        if !provider.capabilities().can_draft {
            return Err(Error::new(
                ErrorCode::DraftingUnsupported,
                format!("{} cannot draft.", provider.kind()),
            ));
        }
        refuse_past_limits(
            "projectLimits",
            &policy.settings.project_limits,
            spent.usage,
            spent.millis,
        )?;
        let (confiner, repository) =
            (Confiner::new(engine, id, &policy.settings)?, engine.repository(id)?);
        let base_sha = repository.require_branch(&policy.base_branch).explain()?;
        let files = repository.files(base_sha).explain()?;
        let paths: Vec<_> = files.into_iter().map(|file| file.path).collect();
        let first_prompt = engine.view(id, |view| prompt::for_draft(view.state, &goal, &paths))?;
        Ok(Self {
            engine,
            id,
            project,
            provider,
            confiner,
            repository,
            goal,
            model,
            base_sha,
            first_prompt,
            prompts: Vec::new(),
            usage: Usage::default(),
            reported_model: None,
        })
    }

    /// Asks the provider, and once more if its graph is refused.
    pub fn run(mut self) -> Drafted {
        let began = Instant::now();
        let graph = self.ask_for_graph();
        let millis = began.elapsed().as_millis() as u64;
        let Self { goal, prompts: blobs, usage, base_sha, .. } = self;
        let model = self.reported_model.or(self.model);
        let (provider_kind, prompts) =
            (self.project.provider_kind, blobs.iter().map(Blob::hash).collect());
        let outcome = match graph {
            Ok(graph) => {
                let draft_id = DraftId(self.engine.world().new_id());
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
        Drafted { outcome, prompts: blobs }
    }

    fn ask_for_graph(&mut self) -> Result<Graph> {
        let first = std::mem::take(&mut self.first_prompt);
        let answer = self.ask(&first)?;
        let refusal = match self.read(&answer) {
            Ok(graph) => return Ok(graph),
            Err(refusal) => refusal,
        };
        let repaired = self.ask(&prompt::for_draft_repair(&first, &answer, &refusal))?;
        self.read(&repaired).map_err(|refusal| {
            refusal
                .hint("The provider's draft was refused twice. Draft again, or try another model.")
        })
    }

    fn read(&self, answer: &Value) -> Result<Graph> {
        let (input, new_id) = (GraphInput::parse(answer)?, &mut || self.engine.world().new_id());
        self.engine.view(self.id, |view| graph::draft_graph(view.state, &input, new_id))
    }

    fn ask(&mut self, prompt: &str) -> Result<Value> {
        let (data, session) = (self.engine.data(), self.engine.world().new_id());
        let scratch = data.scratch(session);
        let agent = Agent {
            confiner: &self.confiner,
            provider: self.provider,
            config: providers::config(&self.project.provider_config)?,
            model: self.model.as_deref(),
            title: "gate:draft",
            gate_program: self.engine.program(),
            cwd: self.repository.root(),
            state: scratch.join("state"),
            scratch: &scratch,
            cache: data.agent_cache(self.id),
            run: None,
        };
        let (schema, began) = (graph::draft_schema().to_string(), Instant::now());
        let ended = agent
            .begin(Task::Draft { schema: &schema }, prompt, Session::New(session))
            .map(|turn| {
                turn.follow(&mut Listener(drop), |_, reader| {
                    if began.elapsed() > TIMEOUT {
                        let message = format!(
                            "The provider gave no draft in {} minutes.",
                            TIMEOUT.as_secs() / 60
                        );
                        return Err(
                            Error::new(ErrorCode::ProviderFailed, message).hint("Draft again.")
                        );
                    }
                    let millis = began.elapsed().as_millis() as u64;
                    refuse_past_limits(
                        "runLimits",
                        &self.project.policy.settings.run_limits,
                        reader.usage(),
                        millis,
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
