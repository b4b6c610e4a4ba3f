//! What a hook's process knows of the git that started it.

use std::{
    cell::Cell,
    env, fs,
    os::unix::process::parent_id,
    path::PathBuf,
    thread::{self, JoinHandle},
};

use gate_app::{
    DataDir, Engine,
    commits::hooks::{Host, Invocation, News},
};
use gate_schema::Result;

use crate::{
    context::working_directory,
    out::{self, Activity, dim},
    report,
};

const BYPASS: &str = "GATE_BYPASS";
const BYPASS_REASON: &str = "GATE_BYPASS_REASON";
/// A hook manager puts a few processes of its own between git and Gate.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Process {
    /// The usual store, by its database, as another thread opens it.
    opening: Cell<Option<(PathBuf, JoinHandle<Result<Engine>>)>>,
}

impl Process {
    /// Opening the store takes about as long as reading the repository, so they go side by side.
    pub fn opening_store() -> Self {
        let begin = |data: DataDir| {
            let database = Some(data.database()).filter(|path| path.exists())?;
            Some((database, thread::Builder::new().spawn(move || open(&data)).ok()?))
        };
        Self { opening: Cell::new(DataDir::from_env().ok().and_then(begin)) }
    }
}

fn open(data: &DataDir) -> Result<Engine> {
    let mut bar = None;
    let engine = Engine::open(data, |progress| {
        bar.get_or_insert_with(|| Activity::bar("Rebuilding read models")).advance(progress);
    })?;
    // Git is waiting, and what the hook commits is durable in the WAL. Closing the store would
    // also copy that into the database, which the next process can do.
    std::mem::forget(engine.clone());
    Ok(engine)
}

pub fn invocation() -> Result<Invocation> {
    let is_bypassed = env::var(BYPASS).is_ok_and(|value| value == "1" || value == "true");
    Ok(Invocation {
        folder: working_directory()?,
        index: env::var_os("GIT_INDEX_FILE").filter(|it| !it.is_empty()).map(PathBuf::from),
        bypass: is_bypassed.then(|| env::var(BYPASS_REASON).unwrap_or_default()),
        parent: parent_id(),
    })
}

impl Host for Process {
    fn data(&self) -> Result<DataDir> {
        DataDir::from_env()
    }

    fn open(&self, data: &DataDir) -> Result<Engine> {
        let begun = self.opening.take().filter(|(database, _)| *database == data.database());
        begun.and_then(|(_, thread)| thread.join().ok()).unwrap_or_else(|| open(data))
    }

    /// Git does not tell its hooks. With no `/proc`, a commit that changes no file passes for one.
    fn is_amending(&self) -> bool {
        let mut process = parent_id().to_string();
        for _ in 0..MAX_ANCESTORS {
            let read = |name| fs::read(format!("/proc/{process}/{name}"));
            let (Ok(line), Ok(status)) = (read("cmdline"), read("status")) else { break };
            let (line, status) = (String::from_utf8_lossy(&line), String::from_utf8_lossy(&status));
            let mut words = line.split('\0');
            if words.next().and_then(|program| program.rsplit('/').next()) == Some("git") {
                // Git takes any start of an option that no other has.
                return words.any(|word| word.len() >= "--am".len() && "--amend".starts_with(word));
            }
            let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"));
            process = parent.unwrap_or_default().trim().to_owned();
        }
        !fs::exists("/proc/self").unwrap_or(false)
    }

    fn tell(&self, news: News) {
        out::note(&match news {
            News::Checking(name) => vec![dim(format!("Gate is running the check {name}."))],
            News::CheckFailed(output) => report::block("  ", output).collect(),
            News::NotRecorded(error) => {
                vec![report::warning(&format!("This is not in Gate's log. {}", error.message))]
            }
        });
    }
}
