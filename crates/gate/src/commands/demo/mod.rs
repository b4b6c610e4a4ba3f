//! `gate demo`: the real commands, in a throwaway home, with a script for an agent.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use gate_app::{DataDir, Engine};
use gate_schema::{Error, ErrorCode, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::follow::{INTERRUPTED, interruption};
use crate::{
    context::Context,
    out::{self, Line, bold, cyan, dim, prose, quoted, say, spans},
};

/// All that the demo takes from the user's environment.
const INHERITED: [&str; 8] =
    ["PATH", "TMPDIR", "TERM", "LANG", "TZ", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"];

#[derive(clap::Args)]
pub struct Demo {
    /// Keep the repository and the data folder, to look around in
    #[arg(long)]
    keep: bool,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let folder = tempfile::TempDir::with_prefix("gate-demo-").map_err(cannot_write)?;
        let mut stage = Stage {
            root: folder.path().canonicalize().map_err(cannot_write)?,
            token: uuid::Uuid::new_v4().to_string(),
            json: context.json,
            interrupted: interruption()?,
            played: Vec::new(),
        };
        let played = stage.build().and_then(|()| stage.play());
        let kept = self.keep.then(|| folder.keep());
        if stage.interrupted.load(Ordering::Relaxed) {
            return Ok(ExitCode::from(INTERRUPTED));
        }
        played?;
        let replay = stage.played.last().map(|scene| &scene.output);
        context.show(
            &json!({ "ok": true, "commands": stage.played, "replay": replay, "kept": kept }),
            |_| {
                say![];
                match kept {
                    Some(_) => {
                        let [repo, data] = ["greeter", "data"]
                            .map(|name| quoted(&stage.root.join(name).to_string_lossy()));
                        say![
                            "Look around with ",
                            cyan(format!("cd {repo} && GATE_DATA_DIR={data} gate status"))
                        ];
                    }
                    None => out::print(&[prose(
                        "That was the whole loop. Its files are removed; `--keep` keeps them.",
                    )]),
                }
                out::next("gate init", "in a repository of your own");
            },
        );
        Ok(ExitCode::SUCCESS)
    }
}

struct Stage {
    root: PathBuf,
    token: String,
    json: bool,
    interrupted: Arc<AtomicBool>,
    played: Vec<Scene>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Scene {
    command: String,
    exit_code: i32,
    /// What it printed under `--json`, if that was one value.
    output: Value,
}

impl Stage {
    fn build(&self) -> Result<()> {
        let files = [
            ("greeter/greet.sh", "echo \"Hello, world!\"\n"),
            ("greeter/test.sh", include_str!("test.sh")),
            ("greeter/agent.sh", include_str!("agent.sh")),
            ("home/.gitconfig", "[user]\n\tname = Demo\n\temail = demo@example.com\n"),
        ];
        for (name, content) in files {
            let path = self.root.join(name);
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&path, content))
                .map_err(cannot_write)?;
        }
        self.quietly("git".as_ref(), &["init", "--initial-branch=main"])?;
        self.quietly("git".as_ref(), &["add", "."])?;
        self.quietly("git".as_ref(), &["commit", "--message", "Greet the world"])
    }

    fn play(&mut self) -> Result<()> {
        let mut init =
            vec!["init", "--check", "sh test.sh", "--draft-command", "sh agent.sh draft"];
        init.extend(gate_runner::landlock_abi().is_none().then_some("--allow-unconfined"));
        init.extend(["--", "sh", "agent.sh"]);
        self.scene(
            "Connect a throwaway repository. A script plays the agent, and a token the reviewer.",
            &init,
            0,
        )?;
        self.quietly(&program()?, &["policy", "set", "desktopNotifications", "false"])?;
        self.scene(
            "State a goal. The agent proposes a timeline.",
            &["plan", "Greet people by name"],
            0,
        )?;
        self.scene("A person accepts it.", &["accept"], 0)?;
        self.scene("The agent works in a worktree of its own. Then Gate commits, and runs the check itself.", &["run"], 0)?;
        self.scene(
            "The agent says that the tests pass. Gate saw them fail.",
            &["review", "M1.1"],
            0,
        )?;
        self.scene(
            "So not even the reviewer can approve it, short of a recorded waiver.",
            &["approve", "M1.1"],
            1,
        )?;
        let reject = ["reject", "M1.1", "-m", "With no name, greet the world."];
        self.scene("A rejection goes back to the agent, in the same worktree.", &reject, 0)?;
        self.scene(
            "It mends its work, and Gate checks the new commit.",
            &["logs", "M1.1", "--follow"],
            0,
        )?;
        self.scene(
            "Now there is proof, and a person approves. Branch main has not moved.",
            &["approve", "M1.1"],
            0,
        )?;
        self.scene(
            "All of it is in one hash-chained log, which replays to the same state.",
            &["replay"],
            0,
        )
    }

    fn scene(&mut self, narration: &str, args: &[&str], expected: i32) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Err(Error::internal("The demo was interrupted."));
        }
        let typed =
            format!("gate {}", args.iter().map(|arg| quoted(arg)).collect::<Vec<_>>().join(" "));
        let mut command = self.command(&program()?);
        if self.json {
            command.arg("--json");
        } else {
            let number = self.played.len() + 1;
            out::print(&[
                Line::default(),
                cyan(format!("== {number}. {narration}")).bold(),
                spans![dim("$ "), bold(&typed)],
            ]);
            // An expected refusal is part of the story, so it goes where the story does.
            command.stdout(Stdio::inherit()).stderr(std::io::stdout());
        }
        let ran = command.args(args).output().map_err(Error::internal)?;
        if ran.status.code() != Some(expected) {
            let said = String::from_utf8_lossy(&ran.stdout);
            let message = format!(
                "`{typed}` ended with {}, and the demo expected {expected}.\n{said}",
                ran.status
            );
            return Err(Error::internal(message.trim_end())
                .hint("`gate doctor` shows what this machine lacks."));
        }
        let output = serde_json::from_slice(&ran.stdout).unwrap_or_default();
        self.played.push(Scene { command: typed, exit_code: expected, output });
        Ok(())
    }

    fn quietly(&self, program: &Path, args: &[&str]) -> Result<()> {
        let failure = match self.command(program).args(args).output() {
            Ok(ran) if ran.status.success() => return Ok(()),
            Ok(ran) => String::from_utf8_lossy(&ran.stderr).into_owned(),
            Err(error) => error.to_string(),
        };
        let message =
            format!("`{} {}` failed: {}", program.display(), args.join(" "), failure.trim());
        Err(Error::internal(message)
            .hint("The demo needs sh and git. `gate doctor` shows what this machine lacks."))
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root.join("greeter")).stdin(Stdio::null()).env_clear();
        command
            .envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", self.root.join("home")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env(DataDir::VARIABLE, self.root.join("data"))
            .env(Engine::REVIEWER_TOKEN_VARIABLE, &self.token);
        command
    }
}

fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::internal)
}

fn cannot_write(error: std::io::Error) -> Error {
    Error::new(
        ErrorCode::StoreUnavailable,
        format!("The demo cannot write its temporary folder: {error}."),
    )
    .hint("Set TMPDIR to a folder that you can write.")
}
