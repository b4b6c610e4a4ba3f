//! The optional model with which recall compares meanings. It belongs to the installation.
//!
//! Adding one takes a local folder or the network, and so is no operation of the catalogue.

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

pub use gate_embed::DEFAULT_MODEL;
use gate_embed::{EmbedError, Hub, Installed, Model, Source};
use gate_log::Progress;
use gate_schema::{Error, ErrorCode, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Engine, Explain,
    catalogue::{Access, Call, Method, NoInput, Operation, Reply, Scope},
    errors::{At, sentence},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "knowledge_model_status",
            "Say which model recall compares meanings with, and check its files.",
            |call, _: NoInput| call.engine.model_status(),
        )
        .scope(Scope::Installation)
        .open_to(Access::Agent)
        .route(Method::Get, "/knowledge/model", 200),
        Operation::write(
            "knowledge_model_remove",
            "Delete that model and its vectors, so that recall matches words alone.",
            remove,
        )
        .scope(Scope::Installation)
        .route(Method::Post, "/knowledge/model/remove", 200),
    ]
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ModelStatus {
    /// Its name on the hub, or the folder that it came from. Null if there is none.
    pub model: Option<String>,
    /// It is the one that recall's thresholds were set for.
    pub is_default: bool,
    /// How many memories it has yet to read.
    pub unread: usize,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

pub(super) struct Loaded {
    pub installed: Installed,
    pub model: Model,
}

impl<T> Explain<T> for Result<T, EmbedError> {
    fn explain(self) -> Result<T> {
        self.map_err(|error| match error {
            EmbedError::Download { .. } => Error::new(ErrorCode::RemoteError, sentence(&error))
                .hint("Try again, set HF_ENDPOINT to a mirror, or give the files with `--from FOLDER`."),
            _ => Error::new(ErrorCode::StoreUnavailable, sentence(&error))
                .hint("`gate knowledge model add` puts a damaged model right."),
        })
    }
}

impl Engine {
    /// A process loads it when it is first needed, and again only if it was changed.
    pub(super) fn model(&self) -> Result<Option<Arc<Loaded>>> {
        static LOADED: Mutex<Option<Arc<Loaded>>> = Mutex::new(None);
        let (folder, mut loaded) =
            (self.data().model(), LOADED.lock().unwrap_or_else(PoisonError::into_inner));
        let installed = Installed::in_folder(&folder).explain()?;
        loaded.take_if(|loaded| Some(&loaded.installed) != installed.as_ref());
        if let (None, Some(installed)) = (&*loaded, installed) {
            *loaded = Some(Arc::new(Loaded { installed, model: Model::open(&folder).explain()? }));
        }
        Ok(loaded.clone())
    }

    fn model_status(&self) -> Result<ModelStatus> {
        let (folder, mut status) = (self.data().model(), ModelStatus::default());
        let checked = Installed::in_folder(&folder).and_then(|installed| {
            let Some(installed) = installed else { return Ok(()) };
            (status.model, status.is_default) =
                (Some(installed.name.clone()), installed.is_default());
            installed.verify(&folder)
        });
        match checked.explain().and_then(|()| self.model()) {
            Ok(Some(model)) => status.unread = self.missing_vectors(&model)?,
            Ok(None) => {}
            Err(error) => status.problem = Some(error.into_problem().message),
        }
        Ok(status)
    }

    /// Copies the model in `from`, or else downloads the default one. `progress` counts bytes.
    pub fn add_model(
        &self,
        caller: &Caller,
        from: Option<&Path>,
        mut progress: impl FnMut(Progress),
    ) -> Result<()> {
        gate_domain::require_reviewer(&caller.actor, "add a model")?;
        let (_lease, hub) = (self.lease(&self.data().model_lease())?, Hub::from_env());
        let source = from.map_or(Source::Hub(&hub, &DEFAULT_MODEL), Source::Folder);
        let installed = source.install(&self.data().model(), |done| {
            progress(Progress { done, total: DEFAULT_MODEL.bytes.max(done) });
        });
        match installed {
            Err(EmbedError::Io { path, source }) if path.starts_with(self.data().store()) => {
                Err(source).at(&path)
            }
            Err(error) if from.is_some() => {
                Err(Error::new(ErrorCode::ValidationFailed, sentence(&error)).hint(format!(
                    "Name a folder with config.json, vocab.txt and model.safetensors of {}.",
                    DEFAULT_MODEL.name
                )))
            }
            installed => installed.explain().and_then(|_| self.delete_unused_vectors()),
        }
    }
}

fn remove(call: &Call, _: NoInput) -> Result<Reply<ModelStatus>> {
    let _lease = call.engine.lease(&call.engine.data().model_lease())?;
    gate_embed::uninstall(&call.engine.data().model()).explain()?;
    call.engine.delete_unused_vectors()?;
    call.commit(|_| Ok(ModelStatus::default()))
}
