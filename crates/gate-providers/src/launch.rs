//! What is asked of a provider, and what it answers.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use gate_schema::Usage;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{
    Env, Host, ProviderConfig, Reader,
    login::Login,
    reader::{Decoder, EventReader},
};

const MAX_WORD_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub task: Task<'a>,
    pub config: &'a ProviderConfig,
    /// Wins over the configuration's.
    pub model: Option<&'a str>,
    pub cwd: &'a Path,
    pub prompt: &'a str,
    pub title: &'a str,
    pub session: Session<'a>,
    /// Never given to a draft.
    pub mcp: Option<&'a McpServer>,
    /// Whether the caller confines the program. If so, the program's own sandbox is turned off,
    /// and the caller must keep a draft from writing to `cwd`.
    pub confined: bool,
    pub home: &'a Path,
    pub env: &'a Env,
    /// Kept for all launches that continue one conversation, and used by one at a time. It holds
    /// copies of the user's settings, keys included, so hide it from checks and other runs.
    pub state_dir: &'a Path,
    /// Empty, for this launch only, and kept until [`Reader::finish`] returns.
    pub scratch_dir: &'a Path,
    pub gate_program: &'a Path,
}

#[derive(Clone, Copy, Debug)]
pub enum Task<'a> {
    Step,
    Draft { schema: &'a str },
}

#[derive(Clone, Copy, Debug)]
pub enum Session<'a> {
    /// The id is used where the program lets its caller choose one.
    New(Uuid),
    /// `usage_so_far` is the sum over the conversation's earlier launches.
    Resume { id: &'a str, usage_so_far: Usage },
}

/// Gate's own MCP server, which agents know by the name [`McpServer::NAME`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct McpServer {
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

pub struct Launch {
    pub argv: Vec<OsString>,
    /// To write and then close.
    pub stdin: Vec<u8>,
    /// Variables to set. They win over `pass_env`.
    pub env: Vec<(OsString, OsString)>,
    /// Variables needed from the parent: names, or patterns of the form `PREFIX_*`.
    pub pass_env: Vec<String>,
    /// What the program must be able to read and write, apart from `cwd`. All of it exists.
    pub write: Vec<PathBuf>,
    /// What it must be able to read, even if that is hidden from others. All of it exists.
    pub read: Vec<PathBuf>,
    pub reader: Box<dyn Reader>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    /// The configuration or the request. The text names the remedy.
    #[error("{0}")]
    Invalid(String),
    #[error("`{program}` is not on PATH. {remedy}")]
    NotInstalled { program: String, remedy: String },
    #[error("cannot use {} for the provider: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
}

impl ProviderError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }
}

impl<'a> Request<'a> {
    pub fn host(&self) -> Host<'a> {
        Host { home: self.home, env: self.env }
    }

    pub(crate) fn is_draft(&self) -> bool {
        matches!(self.task, Task::Draft { .. })
    }

    pub(crate) fn chosen_model(&self) -> Result<Option<&'a str>, ProviderError> {
        self.model
            .or(self.config.model.as_deref())
            .map(|model| plain_word("the model", model))
            .transpose()
    }

    pub(crate) fn resumed_id(&self) -> Result<Option<&'a str>, ProviderError> {
        match self.session {
            Session::New(_) => Ok(None),
            Session::Resume { id, .. } => plain_word("the session id", id).map(Some),
        }
    }

    /// `--resume` or `--session-id` with its value, for programs that take both.
    pub(crate) fn session_flag(&self) -> Result<String, ProviderError> {
        Ok(match self.session {
            Session::New(id) => format!("--session-id={id}"),
            Session::Resume { id, .. } => format!("--resume={}", plain_word("the session id", id)?),
        })
    }

    pub(crate) fn earlier_usage(&self) -> Usage {
        match self.session {
            Session::New(_) => Usage::default(),
            Session::Resume { usage_so_far, .. } => usage_so_far,
        }
    }

    pub(crate) fn step_mcp(&self) -> Option<&'a McpServer> {
        self.mcp.filter(|_| !self.is_draft())
    }

    pub(crate) fn scratch_file(&self, name: &str, content: &str) -> Result<PathBuf, ProviderError> {
        let path = self.scratch_dir.join(name);
        crate::home::write_new(&path, content.as_bytes()).map_err(ProviderError::at(&path))?;
        Ok(path)
    }
}

impl McpServer {
    pub const NAME: &str = "gate";

    /// The entry of `mcpServers` that most programs understand.
    pub(crate) fn entry(&self) -> Result<Value, ProviderError> {
        let env: Map<_, _> =
            self.env.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        Ok(json!({"command": unicode(&self.command)?, "args": self.args, "env": env}))
    }
}

pub(crate) fn unicode(path: &Path) -> Result<&str, ProviderError> {
    path.to_str().ok_or_else(|| {
        ProviderError::Invalid(format!(
            "agents cannot be given {}: use a path that is UTF-8",
            path.display()
        ))
    })
}

/// Refuses a value that a program could read as a flag.
pub(crate) fn plain_word<'a>(what: &str, word: &'a str) -> Result<&'a str, ProviderError> {
    if word.is_empty()
        || word.len() > MAX_WORD_BYTES
        || word.starts_with('-')
        || word.contains(char::is_control)
    {
        return Err(ProviderError::Invalid(format!(
            "{what} must be one line of 1 to {MAX_WORD_BYTES} bytes that does not start with a dash"
        )));
    }
    Ok(word)
}

/// A [`Launch`] being put together.
#[derive(Default)]
pub(crate) struct Setup {
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    pass_env: Vec<String>,
    /// In place of the plain prompt.
    pub stdin: Option<String>,
    pub write: Vec<PathBuf>,
    pub read: Vec<PathBuf>,
    pub login: Option<Login>,
}

impl Setup {
    pub fn arg(&mut self, argument: impl Into<OsString>) -> &mut Self {
        self.argv.push(argument.into());
        self
    }

    pub fn args(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.argv.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn model_flag(&mut self, request: &Request<'_>) -> Result<&mut Self, ProviderError> {
        Ok(self.args(request.chosen_model()?.map(|model| format!("--model={model}"))))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn pass(&mut self, names: &[&str]) -> &mut Self {
        self.pass_env.extend(names.iter().map(ToString::to_string));
        self
    }

    /// Lets the program reach a model on AWS with the user's credentials.
    pub fn allow_aws(&mut self, host: Host<'_>) {
        self.read.push(host.home.join(".aws"));
        let files =
            ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"];
        self.read.extend(files.iter().filter_map(|name| host.path(name)));
        self.pass(&["AWS_*"]);
    }

    /// Lets the program reach a model on Google Cloud with the user's default credentials.
    pub fn allow_google_cloud(&mut self, host: Host<'_>) {
        let default = host
            .folder("CLOUDSDK_CONFIG", ".config/gcloud")
            .join("application_default_credentials.json");
        self.read.push(host.path("GOOGLE_APPLICATION_CREDENTIALS").unwrap_or(default));
        self.pass(&[
            "GOOGLE_*",
            "GCLOUD_PROJECT",
            "CLOUDSDK_CONFIG",
            "CLOUD_ML_REGION",
            "VERTEX_*",
        ]);
    }

    /// `sign_in` is the remedy for a failed login.
    pub fn finish(
        mut self,
        request: &Request<'_>,
        decoder: impl Decoder + 'static,
        sign_in: &'static str,
    ) -> Result<Launch, ProviderError> {
        self.write.push(request.scratch_dir.into());
        self.read.extend(request.step_mcp().map(|server| server.command.clone()));
        self.read.retain(|path| path.is_absolute() && path.exists());
        let reader = EventReader::new(decoder, request.chosen_model()?, self.login, sign_in);
        Ok(Launch {
            argv: self.argv,
            stdin: self.stdin.unwrap_or_else(|| request.prompt.into()).into(),
            env: self.env,
            pass_env: self.pass_env,
            write: self.write,
            read: self.read,
            reader: Box::new(reader),
        })
    }
}
