//! A throwaway user, with a stand-in for each program on `PATH`.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use gate_providers::{
    Env, Host, Launch, McpServer, ProviderConfig, ProviderError, Request, Session, Task,
};
use gate_schema::Usage;
use tempfile::TempDir;
use uuid::Uuid;

/// Those whose streams are recordings of the real program.
pub const RECORDED: [&str; 5] = ["claude", "codex", "gemini", "opencode", "copilot"];
pub const DRAFT: Task<'_> = Task::Draft { schema: r#"{"type":"object"}"# };

pub struct World {
    root: TempDir,
    pub home: PathBuf,
    pub env: Env,
    pub config: ProviderConfig,
    pub task: Task<'static>,
    pub session: Session<'static>,
    pub model: Option<&'static str>,
    pub prompt: &'static str,
    pub confined: bool,
}

impl World {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        let real = root.path().canonicalize().unwrap();
        let world = Self {
            home: real.join("home"),
            env: [("PATH", real.join("bin"))].into_iter().collect(),
            config: ProviderConfig::from_json(r#"{"argv": ["my-agent", "--yes"]}"#).unwrap(),
            task: Task::Step,
            session: Session::New(Uuid::nil()),
            model: None,
            prompt: "Add a greeting",
            confined: true,
            root,
        };
        for folder in ["home", "repo", "state", "scratch"] {
            fs::create_dir(world.path(folder)).unwrap();
        }
        for program in RECORDED.into_iter().chain(["cursor-agent", "my-agent", "npx"]) {
            world.install(program, "exit 1");
        }
        world
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(relative)
    }

    pub fn write(&self, relative: &str, content: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn json(&self, relative: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    pub fn install(&self, program: &str, script: &str) {
        let path = self.write(&format!("bin/{program}"), &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let others = self.env.iter().map(|(name, value)| (name.clone(), value.clone()));
        self.env = others.chain([(name.into(), value.into())]).collect();
    }

    pub fn resume(&mut self, id: &'static str, usage_so_far: Usage) {
        self.session = Session::Resume { id, usage_so_far };
    }

    pub fn host(&self) -> Host<'_> {
        Host { home: &self.home, env: &self.env }
    }

    pub fn launch(&self, kind: &str) -> Launch {
        self.try_launch(kind).unwrap()
    }

    pub fn refusal(&self, kind: &str) -> String {
        self.try_launch(kind).err().unwrap().to_string()
    }

    fn try_launch(&self, kind: &str) -> Result<Launch, ProviderError> {
        let mcp = McpServer {
            command: "/opt/my gate".into(),
            args: vec!["mcp".into()],
            env: vec![("GATE_RUN_SOCKET".into(), "/run/\"one\"".into())],
        };
        gate_providers::find(kind).unwrap().launch(&Request {
            task: self.task,
            config: &self.config,
            model: self.model,
            cwd: &self.path("repo"),
            prompt: self.prompt,
            title: "--help\nme",
            session: self.session,
            mcp: Some(&mcp),
            confined: self.confined,
            home: &self.home,
            env: &self.env,
            state_dir: &self.path("state"),
            scratch_dir: &self.path("scratch"),
            gate_program: Path::new("/opt/my gate"),
        })
    }

    /// All that the program is told: its arguments, its variables and the files made for it.
    pub fn everything_told(&self, launch: &Launch) -> String {
        let mut told = format!("{:?} {:?}", launch.argv, launch.env);
        let mut waiting = vec![self.path("state"), self.path("scratch")];
        while let Some(path) = waiting.pop() {
            // Links lead back to the user's own files, such as those of other CLIs.
            if path.is_symlink() {
                continue;
            }
            if path.is_dir() {
                waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else {
                told += &fs::read_to_string(path).unwrap();
            }
        }
        told
    }
}

pub fn arguments(launch: &Launch) -> String {
    launch.argv[1..].iter().map(|argument| argument.to_str().unwrap()).collect::<Vec<_>>().join(" ")
}

pub fn variable<'a>(launch: &'a Launch, name: &str) -> Option<&'a str> {
    launch.env.iter().find(|(each, _)| each == name).map(|(_, value)| value.to_str().unwrap())
}
