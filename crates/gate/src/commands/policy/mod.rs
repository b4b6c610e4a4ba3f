//! `gate policy`.

mod shape;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{catalogue::Input, views::ProjectView};
use gate_schema::{Error, InteractionLevel, Result, Settings, SettingsPatch};
use serde_json::{Map, Value, json};

use self::shape::Shape;
use super::{input, provider::Choice, status::say_next};
use crate::{
    context::Context,
    out::{self, Line, bold, dim, escaped, green, red, say, table},
    report,
};

#[derive(clap::Args)]
pub struct Policy {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the policy, as `gate policy` alone does
    Show,
    /// Set one key, such as `maxRepairs 2` or `checks.lint "npm run lint"`
    Set {
        #[arg(value_name = "KEY[.SUB]")]
        key: String,
        /// Text, a number, true, false or JSON. A list takes several values
        #[arg(required = true, allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// Give one key its default again, or remove a check
    Unset {
        #[arg(value_name = "KEY[.SUB]")]
        key: String,
    },
    /// Set the keys that a JSON file has, which may hold comments
    Apply {
        /// `-` reads stdin
        file: PathBuf,
    },
    /// Let Gate run the commands of an imported policy
    Confirm,
}

type Keys = Map<String, Value>;

impl Policy {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (project, shape): (ProjectView, _) =
            (context.call("project_get", json!({}))?, Shape::of_policy()?);
        let present = policy_of(&project, &shape);
        let patch = match self.action.unwrap_or(Action::Show) {
            Action::Show => return Ok(show(context, &project, &present)),
            Action::Confirm => return confirm(context, &project, &present),
            Action::Set { key, value } => set(&shape, &present, &key, &value)?,
            Action::Unset { key } => unset(&shape, &present, &key)?,
            Action::Apply { file } => read(&file)?,
        };
        let whole = Value::Object(patch.clone());
        shape.refuse_unknown_keys(&whole)?;
        SettingsPatch::parse(&whole).map_err(|error| {
            error.hint("Mend that value. `gate policy` shows the present ones.")
        })?;
        let proposed: Keys = present.clone().into_iter().chain(patch).collect();
        let asked = changes(&present, &proposed);
        if asked.is_empty() {
            context.show(&present, |_| say!["The policy already says that."]);
            return say_next(context);
        }
        let reviewer = context.reviewer(&asked, "Change the policy?")?;
        let updated =
            policy_of(&context.call_as(&reviewer, "project_update_policy", whole)?, &shape);
        context.show(&updated, |updated| {
            say![green("Updated").bold(), " the policy."];
            if !context.asks() {
                out::print(&changes(&present, updated));
            }
        });
        say_next(context)
    }
}

/// In the form that `apply` reads.
fn policy_of(project: &ProjectView, shape: &Shape) -> Keys {
    let all = json!(project);
    shape.keys().into_iter().map(|key| (key.to_owned(), all[key].clone())).collect()
}

fn defaults() -> Value {
    let mut defaults = json!(Settings::default());
    let branches = [
        ("stableBranch", Value::Null),
        ("productionBranch", Value::Null),
        ("protectedBranches", json!([])),
        ("branchPrefix", json!("")),
        ("interactionLevel", json!(InteractionLevel::default())),
    ];
    branches.into_iter().for_each(|(key, value)| defaults[key] = value);
    defaults
}

fn show(context: &Context, project: &ProjectView, policy: &Keys) -> ExitCode {
    context.show(policy, |policy| {
        out::print(&table("", rows(policy, true)));
        if project.policy_confirmed {
            return out::next("gate policy set KEY VALUE", "change one");
        }
        out::print(&[report::warning(
            "This policy was imported, and nothing runs until it is confirmed.",
        )]);
        out::next("gate policy confirm", "let Gate run its commands");
    });
    ExitCode::SUCCESS
}

fn confirm(context: &Context, project: &ProjectView, policy: &Keys) -> Result<ExitCode> {
    let shown = table("  ", Choice::of(project).rows().into_iter().chain(rows(policy, false)));
    let reviewer = context.reviewer(&shown, "Let Gate run these commands on this machine?")?;
    let project: ProjectView = context.call_as(&reviewer, "project_confirm_policy", json!({}))?;
    context.show(&project, |_| say![green("Confirmed").bold(), " the policy."]);
    say_next(context)
}

/// The operation replaces a top-level key whole, so the rest of that key is sent with the change.
fn set(shape: &Shape, present: &Keys, key: &str, words: &[String]) -> Result<Keys> {
    let value =
        key.split('.').try_fold(shape.clone(), |shape, part| shape.child(part))?.value(words)?;
    let mut patch = top_level(present, key);
    *key.split('.').fold(&mut patch, |place, part| &mut place[part]) = value;
    Ok(into_keys(patch))
}

fn unset(shape: &Shape, present: &Keys, key: &str) -> Result<Keys> {
    key.split('.').try_fold(shape.clone(), |shape, part| shape.child(part))?;
    let Some((parent, last)) = key.rsplit_once('.') else {
        let default = defaults().get(key).cloned();
        let default = default.ok_or_else(|| {
            Error::invalid(key, "has no default").hint("Give it a value with `gate policy set`.")
        })?;
        return Ok(Keys::from_iter([(key.to_owned(), default)]));
    };
    let mut patch = top_level(present, key);
    let holder = parent.split('.').try_fold(&mut patch, |place, part| place.get_mut(part));
    match holder.and_then(|holder| holder.as_object_mut()?.shift_remove(last)) {
        Some(_) => Ok(into_keys(patch)),
        None => Err(Error::invalid(key, "is not set").hint("`gate policy` shows what is.")),
    }
}

fn top_level(present: &Keys, key: &str) -> Value {
    let top = key.split('.').next().unwrap_or(key);
    json!({ top: present.get(top) })
}

fn into_keys(value: Value) -> Keys {
    if let Value::Object(keys) = value { keys } else { Keys::new() }
}

fn read(file: &Path) -> Result<Keys> {
    let name = file.display().to_string();
    match shape::parse(&input::text(file)?, &name)? {
        Value::Object(keys) => Ok(keys),
        _ => Err(Error::invalid("", format!("{name} does not hold a JSON object."))
            .hint("`gate policy --json` prints a policy in the right form.")),
    }
}

/// Dotted keys with their values as JSON, leaving out what is not set.
fn flattened(policy: &Keys) -> Vec<(String, String)> {
    let mut flat = Vec::new();
    for (key, value) in policy {
        match value {
            Value::Null => {}
            Value::Object(inner) => flat.extend(
                flattened(inner).into_iter().map(|(rest, value)| (format!("{key}.{rest}"), value)),
            ),
            _ => flat.push((key.clone(), escaped(&value.to_string()))),
        }
    }
    flat
}

fn rows(policy: &Keys, with_defaults: bool) -> Vec<Vec<Line>> {
    let (defaults, mut rows) = (defaults(), Vec::new());
    for (key, value) in policy {
        let is_default = defaults.get(key) == Some(value);
        let mut flat = flattened(&Keys::from_iter([(key.clone(), value.clone())]));
        flat.resize(flat.len().max(1), (key.clone(), "none".to_owned()));
        let shown = flat.into_iter().filter(|_| with_defaults || !is_default);
        rows.extend(shown.map(|(key, value)| match is_default {
            true => vec![key.into(), dim(value)],
            false => vec![bold(escaped(&key)), value.into()],
        }));
    }
    rows
}

fn changes(before: &Keys, after: &Keys) -> Vec<Line> {
    let (before, after) = (flattened(before), flattened(after));
    let gone = before.iter().filter(|entry| !after.contains(entry));
    let come = after.iter().filter(|entry| !before.contains(entry));
    let gone = gone.map(|(key, value)| (key, red(format!("- {}  {value}", escaped(key)))));
    let mut lines: Vec<_> = gone
        .chain(come.map(|(key, value)| (key, green(format!("+ {}  {value}", escaped(key))))))
        .collect();
    lines.sort_by_key(|(key, _)| *key);
    lines.into_iter().map(|(_, line)| line).collect()
}
