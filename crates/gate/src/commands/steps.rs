//! Finding the step or run that a person means.

use gate_app::views::{Page, RunView, StatusView, StepStatus};
use gate_schema::{Error, ErrorCode, Result, RunId, some_of};
use serde_json::json;

use crate::{context::Context, report::short};

/// Shorter starts of an id could be mistyped keys.
const SHORTEST_RUN_PREFIX: usize = 4;

pub fn status(context: &Context) -> Result<StatusView> {
    context.call("project_status", json!({}))
}

/// By key, else by id, else by key in any case.
pub fn find<'a>(context: &Context, status: &'a StatusView, name: &str) -> Result<&'a StepStatus> {
    let steps = || status.steps.iter();
    let exact = steps()
        .find(|it| it.step.node.key == name)
        .or_else(|| steps().find(|it| it.step.node.id.0 == name));
    let is_named = |key: &str| key.to_lowercase() == name.to_lowercase();
    let loose: Vec<_> = steps().filter(|it| is_named(&it.step.node.key)).collect();
    match (exact, &loose[..]) {
        (Some(step), _) | (None, &[step]) => {
            context.step.get_or_init(|| step.step.node.key.clone());
            Ok(step)
        }
        _ => Err(
            match status.milestones.iter().find(|it| is_named(&it.node.key) || it.node.id.0 == name)
            {
                Some(milestone) => {
                    let own = steps()
                        .filter(|it| it.step.node.parent_id.as_ref() == Some(&milestone.node.id));
                    Error::new(
                        ErrorCode::StepRequired,
                        format!("{} is a milestone.", milestone.node.key),
                    )
                    .hint(format!("Name one of its steps: {}.", keys(own)))
                }
                None if status.steps.is_empty() => Error::not_found("step", name)
                    .hint("Make a timeline with `gate plan GOAL`, then `gate accept`."),
                None => {
                    Error::not_found("step", name).hint(format!("The steps are {}.", keys(steps())))
                }
            },
        ),
    }
}

pub fn keys<'a>(steps: impl Iterator<Item = &'a StepStatus>) -> String {
    some_of(&steps.map(|it| &it.step.node.key).collect::<Vec<_>>())
}

/// One of a step's attempts, by the start of its id or by its provider.
pub fn attempt<'a>(runs: impl IntoIterator<Item = &'a RunView>, name: &str) -> Result<&'a RunView> {
    let runs: Vec<_> = runs.into_iter().collect();
    let named = runs.iter().filter(|run| run.provider_kind == name || is_prefix(name, run.id));
    match named.collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        _ => Err(Error::new(
            ErrorCode::NotFound,
            format!("{name} does not name one of the step's latest runs."),
        )
        .hint(format!("Its latest runs: {}.", attempts(&runs)))),
    }
}

pub fn attempts(runs: &[&RunView]) -> String {
    match runs {
        [] => "none".to_owned(),
        _ => some_of(
            &runs
                .iter()
                .map(|run| format!("{} ({})", short(run.id), run.provider_kind))
                .collect::<Vec<_>>(),
        ),
    }
}

/// A step's latest runs, or the one run, however old, whose id starts so.
pub fn runs_named(context: &Context, status: &StatusView, name: &str) -> Result<Vec<RunView>> {
    let no_step = match find(context, status, name) {
        Ok(step) if step.runs.is_empty() => return Err(not_run(step)),
        Ok(step) => return Ok(step.runs.clone()),
        Err(error) => error,
    };
    Ok(vec![newest_until(context, |run| is_prefix(name, run.id))?.ok_or(no_step)?])
}

/// The run that went on in the worktree of `run`, if one has.
pub fn successor(context: &Context, run: RunId) -> Result<Option<RunView>> {
    let found = newest_until(context, |each| each.follows == Some(run) || each.id == run)?;
    Ok(found.filter(|found| found.id != run))
}

fn newest_until(context: &Context, wanted: impl Fn(&RunView) -> bool) -> Result<Option<RunView>> {
    let mut cursor = None;
    loop {
        let page: Page<RunView> =
            context.call("run_list", json!({ "limit": 20, "cursor": cursor }))?;
        match (page.items.into_iter().find(&wanted), page.next_cursor) {
            (None, Some(next)) => cursor = Some(next),
            (found, _) => return Ok(found),
        }
    }
}

pub fn not_run(step: &StepStatus) -> Error {
    let key = &step.step.node.key;
    Error::new(ErrorCode::StepNotReady, format!("{key} has not run yet."))
        .hint(format!("Start it with `gate run {}`.", crate::out::quoted(key)))
}

fn is_prefix(name: &str, run: RunId) -> bool {
    name.len() >= SHORTEST_RUN_PREFIX && run.to_string().starts_with(&name.to_lowercase())
}
