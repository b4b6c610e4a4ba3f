//! Runs one prompt on an agent that speaks the Agent Client Protocol.
//!
//! The bridge is a process of its own, so that it is confined, limited and cancelled like any
//! other provider's program. It prints [`Event`]s, which the `acp` provider reads.

mod conversation;
mod transport;
mod updates;

use std::{
    ffi::OsString,
    io::{self, Write},
    process::{ExitCode, Stdio},
    sync::Arc,
    time::Duration,
};

use gate_providers::{
    FailureKind,
    bridge::{Event, Job, SUBCOMMAND},
};
use tokio::{process::Command, time::timeout};

pub use conversation::converse;

/// How long an agent has to save its conversation once its input is closed.
const EXIT_GRACE: Duration = Duration::from_secs(3);

/// Receives what happens, in order.
pub type Emit = Arc<dyn Fn(Event) + Send + Sync>;

/// Takes the arguments after `gate __acp`, and the prompt on stdin.
pub fn bridge_main(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let [job_file] = &args[..] else {
        eprintln!(
            "usage: gate {SUBCOMMAND} JOB_FILE (Gate runs this itself, for the `acp` provider)"
        );
        return ExitCode::from(2);
    };
    let ending = || -> io::Result<Event> {
        let job = (std::fs::read(job_file).and_then(|json| Ok(serde_json::from_slice(&json)?)))
            .map_err(|error| {
                io::Error::other(format!("cannot read {}: {error}", job_file.display()))
            })?;
        let prompt = io::read_to_string(io::stdin())?;
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(run(&job, prompt))
    };
    let ending = ending().unwrap_or_else(|error| Event::Failed {
        kind: FailureKind::Other,
        message: error.to_string(),
    });
    let code = if ending == Event::Done { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    print(ending);
    code
}

async fn run(job: &Job, prompt: String) -> io::Result<Event> {
    let (program, arguments) =
        job.argv.split_first().ok_or_else(|| io::Error::other("acpArgv is empty"))?;
    let mut agent =
        (Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()))
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start `{program}`: {error}")))?;
    let pipes = agent.stdout.take().zip(agent.stdin.take());
    let (from_agent, to_agent) = pipes.ok_or_else(|| io::Error::other("the agent has no pipes"))?;

    let mut ending =
        converse(job, std::env::current_dir()?, prompt, from_agent, to_agent, Arc::new(print))
            .await;
    if let (Ok(Ok(status)), Event::Failed { message, .. }) =
        (timeout(EXIT_GRACE, agent.wait()).await, &mut ending)
        && !status.success()
    {
        message.push_str(&format!(" (`{program}` ended with {status})"));
    }
    Ok(ending)
}

fn print(event: Event) {
    let mut stdout = io::stdout().lock();
    // If nobody reads, the run is being ended anyway.
    serde_json::to_writer(&mut stdout, &event)
        .map_err(io::Error::from)
        .and_then(|()| writeln!(stdout))
        .ok();
}
