//! Where every step stands.

use gate_app::views::{ProviderUsage, RunView, StatusView, StepStatus};
use gate_schema::{NodeStatus, some_of};

use super::{agent_edit, duration, listed, next, obstacle, short, status_word, usage, warning};
use crate::out::{Line, bold, dim, escaped, prose, red, spans, table, yellow};

const INDENT: &str = "      ";

/// All of `gate status` but its last line, so it also shows a state that was replayed.
pub fn lines(status: &StatusView) -> Vec<Line> {
    let project = &status.project;
    let about = format!(
        "  base {}, provider {}, level {}",
        project.base_branch, project.provider_kind, project.interaction_level
    );
    let mut lines =
        vec![spans![bold(&project.name), dim(about)], dim(escaped(&project.repo_path.to_string()))];
    if !project.policy_confirmed {
        lines.push(warning(
            "The policy was imported, and nothing runs until `gate policy confirm`.",
        ));
    }
    if status.steps.is_empty() {
        lines.extend([Line::default(), "There is no timeline yet.".into()]);
    }
    let mut parent = None;
    for (step, row) in status.steps.iter().zip(table("  ", status.steps.iter().map(row))) {
        if parent.replace(&step.step.node.parent_id) != Some(&step.step.node.parent_id) {
            lines.push(Line::default());
            let milestone = status
                .milestones
                .iter()
                .find(|each| Some(&each.node.id) == step.step.node.parent_id.as_ref());
            lines.extend(milestone.map(|it| {
                spans![bold(&it.node.key), "  ", bold(&it.node.title), "  ", status_word(it.status)]
            }));
        }
        lines.push(row);
        lines.extend(details(step));
    }
    let spent = status.providers.iter().map(spending);
    let (spent, total) = (spent.collect::<Vec<_>>().join("; "), usage(status.usage));
    if !(spent.is_empty() && total.is_empty()) {
        let total = in_all(&spent, &total);
        lines.extend([Line::default(), spans![bold("Used: "), spent, dim(total)]]);
    }
    if status.proposed_draft.is_some() {
        lines.extend([
            Line::default(),
            prose("A draft waits: `gate plan` shows it, and `gate accept` takes it."),
        ]);
    }
    lines
}

/// What follows the runs' usage, `spent`.
fn in_all(spent: &str, total: &str) -> String {
    match (spent, total) {
        (_, "") => String::new(),
        ("", _) => format!("{total} on drafts"),
        _ => format!("  ({total} in all, with drafts)"),
    }
}

fn row(step: &StepStatus) -> Vec<Line> {
    let shown = if next::is_ready(step) { NodeStatus::Ready } else { step.step.status };
    let remark = match &step.runs[..] {
        _ if !step.waiting_for.is_empty() && shown == NodeStatus::Planned => {
            dim(format!("waits for {}", some_of(&step.waiting_for)))
        }
        _ if !step.failed_checks.is_empty() && !shown.is_done() => {
            red(format!("check {} failed", some_of(&step.failed_checks)))
        }
        _ => Line::default(),
    };
    vec![
        bold(&step.step.node.key),
        status_word(shown),
        step.step.node.title.as_str().into(),
        remark,
    ]
}

fn details(step: &StepStatus) -> Vec<Line> {
    let mut lines = Vec::new();
    if step.step.status != NodeStatus::Complete {
        lines.extend(step.runs.iter().flat_map(|run| run_details(run, step.runs.len() > 1)));
    }
    if !step.providers.is_empty() {
        let spent: Vec<_> = step.providers.iter().map(spending).collect();
        let spent = dim(format!("({})", spent.join("; ")));
        match &mut lines[..] {
            [only] => *only = spans![only.clone(), " ", spent],
            _ => lines.push(spans![INDENT, spent]),
        }
    }
    lines
        .extend(step.step.hold.iter().flat_map(|hold| obstacle(INDENT, hold, &step.step.node.key)));
    lines.extend(step.step.node.agent_edit.map(|edit| spans![INDENT, yellow(agent_edit(edit))]));
    lines
}

fn run_details(run: &RunView, competes: bool) -> Vec<Line> {
    let name =
        if competes { format!("{} {}: ", short(run.id), run.provider_kind) } else { String::new() };
    let mut lines = match &run.error {
        Some(problem) => obstacle(&format!("{INDENT}{name}"), problem, &run.node_key).into(),
        None => vec![spans![INDENT, dim(name), dim(&run.summary)]],
    };
    lines.extend(run.warnings.iter().map(|each| spans![INDENT, warning(&each.message)]));
    lines
}

fn spending(spent: &ProviderUsage) -> String {
    let time = if spent.millis == 0 { String::new() } else { duration(spent.millis) };
    match listed([time, usage(spent.usage)]).as_str() {
        "" => spent.provider_kind.clone(),
        used => format!("{used} with {}", spent.provider_kind),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn before_any_run_the_total_is_that_of_drafts() {
        assert_eq!(in_all("", "450 tokens"), "450 tokens on drafts");
        assert_eq!(in_all("8s with claude", "450 tokens"), "  (450 tokens in all, with drafts)");
        assert_eq!(in_all("8s with command", ""), "");
    }
}
