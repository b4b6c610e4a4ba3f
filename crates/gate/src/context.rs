//! What every command works with: the store, the project and the caller.

pub mod signing;

use std::cell::OnceCell;

use gate_app::{
    Caller, DataDir, Engine,
    catalogue::{self, Effect, Scope},
    runs::socket,
};
use gate_schema::{Actor, Error, ErrorCode, ProjectId, Proof, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    out::{self, Line},
    terminal,
};

/// How the log names this front end.
pub const CLIENT: &str = "cli";

pub struct Context {
    pub json: bool,
    /// `--project`, if given.
    pub named_project: Option<ProjectId>,
    engine: OnceCell<Engine>,
    project: OnceCell<ProjectId>,
    /// The key of the step that the command is about, once that is known.
    pub step: OnceCell<String>,
}

impl Context {
    /// Opens nothing yet.
    pub fn new(json: bool, named_project: Option<ProjectId>) -> Self {
        let (engine, project, step) = Default::default();
        Self { json, named_project, engine, project, step }
    }

    /// Where the store is, or would be.
    pub fn data(&self) -> Result<DataDir> {
        if socket::of_this_run().is_some() {
            return Err(Error::new(
                ErrorCode::Forbidden,
                "This command does not work inside a run.",
            )
            .hint(
                "Use Gate's MCP tools, or `gate call`. `gate call --list` names the operations.",
            ));
        }
        DataDir::from_env()
    }

    /// None if there is no store, which this does not make.
    pub fn engine_if_any(&self) -> Result<Option<&Engine>> {
        // A store that cannot be looked at is opened, for the sake of the error.
        match self.data()?.database().try_exists() {
            Ok(false) => Ok(None),
            _ => self.engine_or_create().map(Some),
        }
    }

    /// Refuses if there is no store.
    pub fn engine(&self) -> Result<&Engine> {
        self.engine_if_any()?.ok_or_else(|| {
            Error::new(ErrorCode::NotFound, "No repository is connected to Gate yet.")
                .hint("Run `gate init` in a git repository, or see Gate at work with `gate demo`.")
        })
    }

    pub fn engine_or_create(&self) -> Result<&Engine> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let mut bar = None;
        let engine = Engine::open(&self.data()?, |progress| {
            bar.get_or_insert_with(|| out::Activity::bar("Rebuilding read models"))
                .advance(progress);
        })?;
        Ok(self.engine.get_or_init(|| engine))
    }

    /// The project that `--project` names, else the one that holds the working directory.
    pub fn project_if_any(&self) -> Result<Option<ProjectId>> {
        if let Some(known) = self.named_project.or(self.project.get().copied()) {
            return Ok(Some(known));
        }
        let Some(engine) = self.engine_if_any()? else { return Ok(None) };
        let found = engine.project_at(&working_directory()?)?;
        Ok(found.map(|id| *self.project.get_or_init(|| id)))
    }

    pub fn project(&self) -> Result<ProjectId> {
        self.engine()?;
        self.project_if_any()?.ok_or_else(|| {
            Error::new(ErrorCode::NotFound, "This folder is in no project of Gate's.").hint(
                "Run `gate init` in a git repository, or give `--project ID`. \
                 `gate call project_list` lists the ids.",
            )
        })
    }

    /// Lets a store in which no reviewer has acted take `GATE_REVIEWER_TOKEN`.
    pub fn enrol(&self) -> Result<()> {
        reviewer_token()
            .map_or(Ok(()), |token| self.engine_or_create()?.enrol_first_reviewer(&token, CLIENT))
    }

    /// The holder of `GATE_REVIEWER_TOKEN` if that is set, else an agent.
    pub fn caller(&self) -> Result<Caller> {
        let Some(token) = reviewer_token() else { return Ok(agent()) };
        self.enrol()?;
        let actor = self.engine()?.authenticate(&token).map_err(|error| match error.code {
            ErrorCode::Unauthenticated => error.hint(
                "Unset GATE_REVIEWER_TOKEN to confirm on a terminal, or set it to a token from \
                 `gate token create reviewer`.",
            ),
            _ => error,
        })?;
        Ok(Caller::new(actor, CLIENT))
    }

    /// Whether [`Self::reviewer`] would ask a person.
    pub fn asks(&self) -> bool {
        reviewer_token().is_none() && terminal::is_present()
    }

    /// Refuses early if nobody could confirm.
    pub fn require_person(&self) -> Result<()> {
        self.data()?;
        if reviewer_token().is_some() || terminal::is_present() {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::Unauthenticated,
            "Only a reviewer may do this, and there is no terminal to ask on.",
        )
        .hint("Run it on a terminal, or set GATE_REVIEWER_TOKEN to a reviewer's token."))
    }

    /// Proves a reviewer: by the token, or by showing `what` and asking `question` on the terminal.
    pub fn reviewer(&self, what: &[Line], question: &str) -> Result<Caller> {
        self.require_person()?;
        if !self.asks() {
            return self.caller();
        }
        terminal::show(what);
        confirmed(terminal::confirm(question, false)?)
    }

    /// As [`Self::reviewer`], but None if the person wants to edit `what` first.
    pub fn reviewer_or_edit(&self, what: &[Line], question: &str) -> Result<Option<Caller>> {
        if !self.asks() {
            return self.reviewer(what, question).map(Some);
        }
        terminal::show(what);
        match terminal::choose(question, &["yes", "edit", "no"], "yes")? {
            "edit" => Ok(None),
            answer => confirmed(answer == "yes").map(Some),
        }
    }

    /// Calls an operation as [`Self::caller`]. If only a person may, one who is there is asked.
    pub fn call<O: DeserializeOwned>(&self, operation: &str, input: Value) -> Result<O> {
        self.escalating(|caller| self.call_as(caller, operation, input.clone()))
    }

    /// As [`Self::call`], with a spinner that says what it is `doing`.
    pub fn call_slowly<O: DeserializeOwned>(
        &self,
        doing: &str,
        operation: &str,
        input: Value,
    ) -> Result<O> {
        self.escalating(|caller| {
            let _spinner = out::Activity::spinner(doing);
            self.call_as(caller, operation, input.clone())
        })
    }

    fn escalating<O>(&self, call: impl Fn(&Caller) -> Result<O>) -> Result<O> {
        self.engine()?;
        match call(&self.caller()?) {
            Err(refusal) if refusal.code == ErrorCode::HumanReviewRequired && self.asks() => {
                call(&self.reviewer(&[refusal.message.as_str().into()], "Do it as the reviewer?")?)
            }
            reply => reply,
        }
    }

    /// Adds the project and a fresh idempotency key, where the operation takes them. If Gate asks
    /// for a signature, it has the person's SSH key make one.
    pub fn call_as<O: DeserializeOwned>(
        &self,
        caller: &Caller,
        operation: &str,
        mut input: Value,
    ) -> Result<O> {
        let declared = catalogue::find(operation)?;
        if matches!(declared.scope, Scope::Project | Scope::Checkout) {
            input[catalogue::PROJECT_ID] = self.project()?.0.get().into();
        }
        let mut caller = caller.clone().here();
        if declared.effect != Effect::Read {
            let key = uuid::Uuid::new_v4().to_string();
            caller = caller.correlated(format!("{CLIENT}:{key}"));
            input[catalogue::IDEMPOTENCY_KEY] = key.into();
        }
        let reply = match self.engine()?.call(&caller, operation, input.clone()) {
            Err(refusal) if refusal.code == ErrorCode::SignatureRequired => {
                input[catalogue::SIGNATURE] = signing::answer(&refusal, self.asks())?;
                self.engine()?.call(&caller, operation, input)
            }
            reply => reply,
        };
        serde_json::from_value(reply?).map_err(Error::internal)
    }

    /// Ends a command that opened the store. It warns only of the project that the command was about.
    pub fn write_mirrors(&self) {
        let own = self.named_project.or(self.project.get().copied());
        for (project, error) in self.engine.get().map(Engine::write_mirrors).unwrap_or_default() {
            if own == Some(project) {
                out::note(&[crate::report::warning(&format!("{} {}", error.message, error.hint))]);
            }
        }
    }

    /// Prints `value` as JSON under `--json`, and through `for_people` otherwise.
    pub fn show<T: Serialize>(&self, value: &T, for_people: impl FnOnce(&T)) {
        if self.json { out::json(value) } else { for_people(value) }
    }
}

fn confirmed(answer: bool) -> Result<Caller> {
    if !answer {
        return Err(Error::new(
            ErrorCode::HumanReviewRequired,
            "Not confirmed, so nothing was changed.",
        )
        .hint("Run it again, and answer `y`."));
    }
    Ok(Caller::new(Actor::Reviewer { name: terminal::login(), proof: Proof::Terminal }, CLIENT))
}

pub fn agent() -> Caller {
    Caller::new(Actor::Agent { proof: Proof::Local }, CLIENT)
}

pub fn working_directory() -> Result<std::path::PathBuf> {
    std::env::current_dir().map_err(|error| {
        Error::new(ErrorCode::NotFound, format!("The working directory cannot be read: {error}."))
            .hint("Change to a folder that exists.")
    })
}

fn reviewer_token() -> Option<String> {
    std::env::var(Engine::REVIEWER_TOKEN_VARIABLE).ok().filter(|token| !token.trim().is_empty())
}
