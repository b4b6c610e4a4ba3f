//! Asking a provider for a timeline.

use std::time::Duration;

use gate_domain::{
    graph::{self, GraphInput},
    start::refuse_past_limits,
};
use gate_git::Repository;
use gate_log::Blob;
use gate_projection_projects::Project;
use gate_providers::{DraftError, Provider, Session, Task};
use gate_schema::{DraftId, Error, ErrorCode, ProjectId, Result, Usage, events::DraftProposed};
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
    prompt: String,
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
        let files = repository
            .files(repository.require_branch(&policy.base_branch).explain()?)
            .explain()?;
        let paths: Vec<_> = files.into_iter().map(|file| file.path).collect();
        let prompt = engine.view(id, |view| prompt::for_draft(view.state, &goal, &paths))?;
        Ok(Self { engine, id, project, provider, confiner, repository, goal, model, prompt })
    }

    /// Gives the event and the prompts that it names.
    pub fn run(self) -> Result<(DraftProposed, Vec<Blob>)> {
        let draft_id = DraftId(self.engine.world().new_id());
        let (mut prompt, mut prompts, mut usage) =
            (self.prompt.clone(), Vec::new(), Usage::default());
        loop {
            prompts.push(Blob::new(prompt.as_bytes()));
            let (answer, model, used) = self.ask(&prompt)?;
            usage = usage.plus(used);
            let new_id = &mut || self.engine.world().new_id();
            let graph = GraphInput::parse(&answer).and_then(|input| {
                self.engine.view(self.id, |view| graph::draft_graph(view.state, &input, new_id))
            });
            match graph {
                Ok(graph) => {
                    let (goal, provider_kind) = (self.goal, self.project.provider_kind);
                    let hashes = prompts.iter().map(Blob::hash).collect();
                    return Ok((
                        DraftProposed {
                            draft_id,
                            goal,
                            graph,
                            provider_kind,
                            model,
                            prompts: hashes,
                            usage,
                        },
                        prompts,
                    ));
                }
                Err(refusal) if prompts.len() == 1 => {
                    prompt = prompt::for_draft_repair(&self.prompt, &answer, &refusal)
                }
                Err(refusal) => return Err(refusal.hint(
                    "The provider's draft was refused twice. Draft again, or try another model.",
                )),
            }
        }
    }

    fn ask(&self, prompt: &str) -> Result<(Value, Option<String>, Usage)> {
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
        let (schema, began) = (graph::draft_schema().to_string(), std::time::Instant::now());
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
        Ok((answer, ended.outcome.model.or_else(|| self.model.clone()), ended.outcome.usage))
    }
}
