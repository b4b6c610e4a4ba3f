//! `gate hook run` and `gate hook check`. Like git's own messages, theirs go to stderr.

use std::{ffi::OsString, process::ExitCode};

use gate_app::{
    commits::{Block, CONFIG_FILE, GateState, GateView, Verdict, hooks},
    provenance::Assurance,
};
use gate_hooks::Hook;
use gate_schema::{Result, some_of};
use serde_json::json;

use super::{
    process::{Process, invocation},
    status::gate_lines,
};
use crate::{
    commands::input::one_of,
    context::Context,
    out::{self, Line, bold, count, dim, green, prose, red, spans, yellow},
};

#[derive(clap::Args)]
pub struct Run {
    #[arg(value_parser = one_of(Hook::ALL, Hook::as_str))]
    hook: Hook,
    /// What git gives the hook
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let host = match self.hook {
            Hook::PreCommit | Hook::PostCommit => Process::opening_store(),
            // These often have nothing to decide.
            Hook::PrepareCommitMsg | Hook::PostMerge => Process::default(),
        };
        let decided = invocation().and_then(|invocation| hooks::run(self.hook, &invocation, &host));
        let (lines, is_well) = match (decided, self.hook.can_refuse()) {
            (Ok(None), _) => (Vec::new(), true),
            (Ok(Some(verdict)), true) => (told(&verdict), verdict.allows()),
            (Ok(Some(Verdict::Ungated | Verdict::Blocked(_))), false) => {
                (vec![spans![yellow("WARNING"), ": Gate recorded this commit as ungated."]], true)
            }
            (Ok(Some(_)), false) => (Vec::new(), true),
            (Err(error), true) => {
                let heading = blocked("Gate cannot tell whether it was reviewed.");
                ([vec![heading], out::problem(&error)].concat(), false)
            }
            (Err(error), false) => {
                let heading = spans![yellow("WARNING"), ": the commit is not in Gate's log."];
                ([vec![heading], out::problem(&error)].concat(), false)
            }
        };
        out::note(&lines);
        if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// None unless the words after `gate hook` are exactly those of a hook's script.
pub fn run_if_from_git(words: &[OsString]) -> Option<ExitCode> {
    let [command, name] = words else { return None };
    let hook = Hook::from_word(name.to_str()?).filter(|_| command == "run")?;
    Some(Run { hook, arguments: Vec::new() }.run())
}

pub fn check(context: &Context) -> Result<ExitCode> {
    let verdict =
        hooks::rehearse(&invocation()?, &Process::default())?.unwrap_or(Verdict::Disabled);
    let standing = verdict.standing();
    let answer = json!({
        "allowed": verdict.allows(),
        "admission": verdict.admission(),
        "reason": verdict.reason(),
        "sessionId": standing.map(|standing| &standing.session_id),
        "gates": Vec::from_iter(standing.iter().flat_map(|it| &it.gates).map(GateView::from)),
    });
    context.show(&answer, |_| out::note(&told(&verdict)));
    Ok(if verdict.allows() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn told(verdict: &Verdict) -> Vec<Line> {
    match verdict {
        Verdict::Reviewed(standing) => {
            let passed = format!("{} passed", count(standing.gates.len(), "gate"));
            let mut lines = vec![spans![green(passed), ": ", &standing.description]];
            if !standing.dropped_gates.is_empty() {
                let dropped = some_of(&standing.dropped_gates);
                lines.push(spans![yellow("WARNING"), format!(": this session drops {dropped}.")]);
            }
            lines
        }
        Verdict::Bypassed => vec![spans![
            yellow("BYPASSED").bold(),
            ": WARNING: nobody reviewed this commit, and Gate records that."
        ]],
        Verdict::Unconfigured(why) => {
            vec![spans![yellow("WARNING").bold(), format!(": {why} The commit gate is off.")]]
        }
        Verdict::Blocked(block) => {
            let mut lines = vec![blocked(&verdict.reason())];
            if let Block::Unreviewed(standing) = block {
                let id = dim(format!("  {}", standing.session_id));
                lines.push(spans!["  Session: ", &standing.description, id]);
                lines
                    .extend(gate_lines(&Vec::from_iter(standing.gates.iter().map(GateView::from))));
            }
            lines.push(bold("Next:"));
            lines.extend(steps(block).iter().map(|step| spans!["  - ", prose(step)]));
            lines
        }
        _ => Vec::new(),
    }
}

fn blocked(why: &str) -> Line {
    spans![red("COMMIT BLOCKED").bold(), ": ", why]
}

fn is_persons_and_stale(gate: &GateView) -> bool {
    gate.state == GateState::Stale
        && gate.check.is_none()
        && gate.assurance == Some(Assurance::Verified)
}

/// An agent reads these, so none of them names a way round the gate.
fn steps(block: &Block) -> Vec<String> {
    let again = "Run `git commit` again.".to_owned();
    let mut steps = match block {
        Block::NoSession => vec![
            "Call the MCP tool `create_gate_session` with a `description`. It names the reviews."
                .to_owned(),
            "Do each review, and record its result with `register_gate`.".to_owned(),
            "With no MCP server, `gate call TOOL JSON` does the same.".to_owned(),
            "Or a person can review the staged change, with `gate hook approve`.".to_owned(),
        ],
        Block::BrokenConfig(_) => vec![format!("Mend `{CONFIG_FILE}`.")],
        Block::Bypass | Block::SkippedHook => {
            return vec![
                "Have the change reviewed: `gate hook check` says what is lacking.".to_owned(),
                "Commit it with a plain `git commit`.".to_owned(),
            ];
        }
        Block::Unreviewed(standing) => {
            let unmet: Vec<_> = standing.unmet().map(GateView::from).collect();
            let step = |is_meant: &dyn Fn(&GateView) -> bool, tell: &dyn Fn(String) -> String| {
                let names =
                    Vec::from_iter(unmet.iter().filter(|it| is_meant(it)).map(|it| &it.name));
                (!names.is_empty()).then(|| tell(some_of(&names)))
            };
            let session = &standing.session_id;
            let steps = [
                step(&|gate| gate.state == GateState::Failed, &|names| {
                    format!("Mend what {names} found. `gate hook status` shows it.")
                }),
                step(&is_persons_and_stale, &|names| {
                    format!(
                        "A person passed {names} for exactly the change that they saw. If this \
                         commit leaves some of it out, such as an untracked file, stage that too."
                    )
                }),
                step(&|gate| gate.check.is_none() && !gate.reviewer, &|names| {
                    format!(
                        "Review the change as it is now for {names}, and record each result with \
                         the MCP tool `register_gate`, session_id {session}."
                    )
                }),
                step(&|gate| gate.reviewer, &|names| {
                    format!(
                        "Stage the change, and ask a person to pass {names} with `gate hook approve`."
                    )
                }),
            ];
            steps.into_iter().flatten().collect()
        }
    };
    steps.push(again);
    steps
}
