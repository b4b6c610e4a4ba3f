//! The panel beside the timeline, for the selected step or milestone.

use gate_app::views::{GateView, NodeView, StepStatus};
use gate_schema::{NodeKind, NodeStatus, some_of};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{changes::gate_terms, edit, plan::Plan, standing};
use crate::{
    href,
    ui::{self, Icon, Tone},
};

pub fn render(plan: &Plan, view: &NodeView) -> Markup {
    let (node, step) = (&view.node, plan.standing(&view.node.id));
    let lock = if node.locked { "Unlock" } else { "Lock" };
    let has_run =
        |view: &NodeView| plan.standing(&view.node.id).is_some_and(|it| !it.runs.is_empty());
    let is_kept =
        plan.steps(&node.id).iter().chain([&view]).any(|it| it.node.locked || has_run(it));
    html! {
        aside.inspector id={ "inspector-" (node.id) } aria-label={ "Details of " (node.key) } {
            header.row {
                span.key { (node.key) } (ui::status(plan.status(view))) span.grow {}
                button.button.quiet.icon-only type="button" data-open="edit-node" data-key="e"
                    aria-label="Edit" title="Edit (e)" { (Icon::Edit) }
                button.button.quiet.icon-only type="button" data-op="node_update" data-key="l"
                    data-input=(json!({ "nodeId": node.id, "locked": !node.locked })) aria-label=(lock)
                    title={ (lock) " (l). No new timeline may drop or rename what is locked." }
                    data-locked[node.locked] { (Icon::Lock) }
                @if !is_kept {
                    button.button.quiet.icon-only type="button" data-op="delete_node"
                        data-input=(json!({ "id": node.id })) aria-label="Delete" title="Delete"
                        data-then=(plan.visit.href_with(&[("node", "")]))
                        data-confirm={ (node.key) " leaves the timeline, with its " @if step.is_none() { "steps, " } "gates and dependencies." } {
                        (Icon::Trash)
                    }
                }
                a.button.quiet.icon-only href=(plan.visit.href_with(&[("node", "")])) data-swap
                    data-key="Escape" aria-label="Close the details" { (Icon::Close) }
            }
            div.stack {
                h2 { (node.title) }
                @if !node.description.is_empty() { (ui::markdown_in_full(&node.description)) }
                @if let Some(edit) = node.agent_edit {
                    (ui::notice(Tone::Warning, format!("An agent {edit} this."), html! {
                        button.button.small type="button" data-op="timeline_accept_edits"
                            data-input=(json!({ "nodeIds": [node.id], "ifVersion": plan.graph.version })) { "Accept" }
                    }))
                }
                @if let Some(step) = step { (reasons(step)) (actions(step)) } @else {
                    a.button href={ (href::section(view.project_id, "expand")) "?milestone=" (href::encode(&node.id)) } { (Icon::Spark) "Expand with more steps" }
                }
            }
            (prerequisites(plan, view))
            (gates(plan, view))
            @if let Some(step) = step.filter(|step| !step.runs.is_empty()) { (runs(plan, step)) }
            (edit::node_dialogs(plan, view))
        }
    }
}

/// Why it is not moving.
fn reasons(step: &StepStatus) -> Markup {
    let status = step.step.status;
    let waits =
        matches!(status, NodeStatus::Planned | NodeStatus::Blocked) && !step.waiting_for.is_empty();
    let stopped =
        step.runs.last().filter(|_| matches!(status, NodeStatus::Failed | NodeStatus::Blocked));
    html! {
        @if let Some(hold) = &step.step.hold { (ui::problem(hold)) }
        @if waits {
            (ui::notice(Tone::Neutral, format!("It can start once you approve {}.", some_of(&step.waiting_for)), html! {}))
        }
        @if let Some(run) = stopped {
            @match &run.error {
                Some(problem) => (ui::problem(problem)),
                None => (ui::notice(Tone::Warning, &run.summary, html! {})),
            }
        }
        @if status == NodeStatus::Review && !step.failed_checks.is_empty() {
            (ui::notice(Tone::Bad, standing::caption(step).1, html! {}))
        }
    }
}

fn actions(step: &StepStatus) -> Markup {
    let (project, id) = (step.step.project_id, &step.step.node.id);
    let begin = |operation: &str, icon: Icon, label: &str| {
        html! {
            button.button.primary type="button" data-op=(operation) data-input=(json!({ "nodeId": id }))
                data-command={ (label) " " (step.step.node.key) } { (icon) (label) }
        }
    };
    let move_to = |status: NodeStatus, label: &str, warning: &str| {
        html! {
            button.button type="button" data-op="node_update" data-confirm=(warning) data-command=(label)
                data-input=(json!({ "nodeId": id, "status": status })) { (label) }
        }
    };
    let cancel =
        move_to(NodeStatus::Cancelled, "Cancel the step", "Nothing starts it until you reopen it.");
    let review = href::review(project, id);
    let active = step.runs.iter().find(|run| run.status.is_active());
    html! {
        div.row.wrap {
            @match standing::shown_status(step) {
                NodeStatus::Ready => {
                    (begin("step_start", Icon::Play, "Start"))
                    button.button type="button" data-open="compete" data-command="Let agents compete" { "Compete" }
                    (cancel)
                    (edit::compete_dialog(&step.step.node))
                },
                NodeStatus::Planned => {
                    (move_to(NodeStatus::Ready, "Skip the wait", "It becomes ready now, and starts without the work that it waits for."))
                    (cancel)
                },
                NodeStatus::Running => @match active {
                    Some(run) => a.button.primary href=(href::run(project, run.id)) data-key="o" { (Icon::Terminal) "Watch the run" },
                    None => (move_to(NodeStatus::Blocked, "Mark as blocked", "It is marked running, and has no run.")),
                },
                NodeStatus::Review => a.button.primary href=(review) data-key="o" { (Icon::Review) "Review" },
                NodeStatus::Blocked if step.runs.is_empty() => { (begin("step_start", Icon::Play, "Start")) (cancel) },
                NodeStatus::Blocked | NodeStatus::Failed => { (begin("step_retry", Icon::Retry, "Retry")) (cancel) },
                NodeStatus::Rejected => { (begin("step_retry", Icon::Retry, "Send back to the agent")) (cancel) },
                NodeStatus::Cancelled if step.runs.is_empty() => (move_to(NodeStatus::Ready, "Reopen", "It becomes ready, whatever it waits for.")),
                NodeStatus::Cancelled => (begin("step_retry", Icon::Retry, "Resume")),
                NodeStatus::Approved | NodeStatus::Complete => a.button href=(review) data-key="o" { (Icon::Review) "See the review" },
            }
        }
    }
}

fn part(title: &str, add: Markup, rows: Markup) -> Markup {
    html! { section.part { div.row { h3.section-title.grow { (title) } (add) } (rows) } }
}

fn add_button(dialog: &str, label: &str) -> Markup {
    html! {
        button.button.quiet.icon-only.small type="button" data-open=(dialog) aria-label=(label)
            title=(label) data-command=(label) { (Icon::Plus) }
    }
}

fn remove_button(action: &str, input: Value, what: &str, warning: Option<&str>) -> Markup {
    html! {
        button.button.quiet.icon-only.small type="button" data-op=(action) data-input=(input)
            aria-label={ "Remove " (what) } title="Remove" data-confirm=[warning] { (Icon::Close) }
    }
}

fn prerequisites(plan: &Plan, view: &NodeView) -> Markup {
    let own = plan.prerequisites(&view.node.id);
    let inherited = view.node.parent_id.iter().flat_map(|id| plan.prerequisites(id));
    let inherited: Vec<_> = inherited.filter(|other| other.node.id != view.node.id).collect();
    let link = |other: &NodeView| {
        html! {
            a.row.grow href=[plan.href(&other.node.id)] data-swap {
                (ui::status_icon(plan.status(other))) span.key { (other.node.key) }
                span.truncate { (other.node.title) }
            }
        }
    };
    let rows = html! {
        @for other in &own {
            div.line {
                (link(other))
                (remove_button("delete_edge", json!({ "fromNodeId": other.node.id, "toNodeId": view.node.id }), &other.node.key, None))
            }
        }
        @for other in &inherited { div.line { (link(other)) span.count { "by its milestone" } } }
        @if own.is_empty() && inherited.is_empty() { p.line.muted { "Nothing" } }
    };
    part("Comes after", add_button("add-edge", "Add a prerequisite"), rows)
}

fn gates(plan: &Plan, view: &NodeView) -> Markup {
    let row = |GateView { gate, status, .. }: &GateView| {
        html! {
            div.line {
                (ui::status_icon(*status))
                span.grow.keep-lines { (gate.title) span.count { " · " (gate_terms(gate)) } }
                @if !gate.is_derived() {
                    (remove_button("delete_gate", json!({ "id": gate.id }), &gate.title, Some("The work can then be approved without it.")))
                }
            }
        }
    };
    let gates = plan.gates(&view.node.id);
    let rows = html! {
        @for gate in gates { (row(gate)) }
        @if gates.is_empty() && view.node.kind == NodeKind::Milestone {
            p.line.muted { "None. A gate here binds each of its steps." }
        }
    };
    part("Gates", add_button("add-gate", "Add a gate"), rows)
}

fn runs(plan: &Plan, step: &StepStatus) -> Markup {
    let rows = html! {
        @for run in &step.runs {
            a.line href=(href::run(run.project_id, run.id)) {
                (ui::status_icon(run.status))
                span.grow.truncate { (ui::provider_name(&run.provider_kind)) }
                @if let Some(size) = run.change { (ui::change(size)) }
                @if let Some(cost) = ui::cost(run.usage) { span.count { (cost) } }
                span.count { (ui::ago(run.started_at, plan.visit.now)) }
            }
        }
    };
    part(if step.runs.len() > 1 { "Competing attempts" } else { "Latest run" }, html! {}, rows)
}
