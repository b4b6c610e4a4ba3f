//! Branches, automation, limits and confinement.

use gate_schema::{AgentEdits, InteractionLevel, Limits, Result, Stage, StartFrom};
use maud::{Markup, html};

use super::{lines, policy_card, saved_by, shell_line, switch};
use crate::{Visit, ui};

const LEVELS: [(InteractionLevel, &str, &str); 4] = [
    (InteractionLevel::Observe, "Observe", "Gate starts nothing."),
    (InteractionLevel::Assist, "Assist", "A step starts when a person or an agent asks."),
    (
        InteractionLevel::Automatic,
        "Automatic",
        "Steps start as they become ready, and rejections go back to the agent.",
    ),
    (InteractionLevel::Custom, "Custom", "Choose each of these yourself."),
];

fn select<T: maud::Render + PartialEq>(name: &str, chosen: T, options: &[(T, &str)]) -> Markup {
    html! {
        select name=(name) { @for (value, label) in options { option value=(value) selected[*value == chosen] { (label) } } }
    }
}

pub fn general(visit: &Visit) -> Result<Markup> {
    let project = visit.project()?;
    let branch = |name: &str, value: Option<&String>, label: &str| {
        ui::field(
            label,
            "",
            html! { input.mono name=(name) value=[value] placeholder="None" spellcheck="false"; },
        )
    };
    let stages = [
        (Stage::Greenfield, "Greenfield"),
        (Stage::Active, "Active"),
        (Stage::Maintenance, "Maintenance"),
    ];
    let stages = stages.map(|(stage, label)| (stage.as_str(), label));
    let starts = [
        (StartFrom::Prerequisites.as_str(), "Its prerequisites' approved work"),
        (StartFrom::Base.as_str(), "The base branch alone"),
    ];
    Ok(html! {
        (saved_by("project_update_stage", "Project", html! {
            dl.facts {
                dt { "Name" } dd { (project.name) }
                dt { "Repository" } dd { code { (project.repo_path) } }
            }
            (ui::field("Stage", "Agents are told it with their context.", select("stage", project.stage.as_str(), &stages)))
        }))
        (policy_card("Branches", html! {
            div.columns {
                (branch("baseBranch", Some(&project.base_branch), "Base"))
                (branch("stableBranch", project.stable_branch.as_ref(), "Stable"))
                (branch("productionBranch", project.production_branch.as_ref(), "Production"))
            }
            (lines("protectedBranches", &project.protected_branches, "Protected branches", "One on each line. Gate reports if one moves during a run. The three above always count."))
            div.columns {
                (branch("branchPrefix", Some(&project.branch_prefix), "Prefix of a run's branch"))
                (ui::field("A step starts from", "", select("startFrom", project.settings.start_from.as_str(), &starts)))
            }
            (switch("allowDirtyBase", project.settings.allow_dirty_base, "Start steps although the checkout has uncommitted changes", "A run does not see those changes."))
        }))
    })
}

pub fn automation(visit: &Visit) -> Result<Markup> {
    let project = visit.project()?;
    let (settings, switches) = (&project.settings, project.settings.switches);
    let edits = [
        (AgentEdits::Apply.as_str(), "Apply at once"),
        (AgentEdits::Propose.as_str(), "Wait for a reviewer"),
    ];
    Ok(html! {
        (policy_card("What Gate may start", html! {
            @for (level, label, help) in LEVELS {
                (ui::choice(label, help, html! {
                    input type="radio" name="interactionLevel" value=(level) checked[level == project.interaction_level];
                }))
            }
            div.custom-switches.stack.tight {
                (switch("switches.startOnRequest", switches.start_on_request, "Start a step on request", ""))
                (switch("switches.startWhenReady", switches.start_when_ready, "Start each step as it becomes ready", ""))
                (switch("switches.followUpRejections", switches.follow_up_rejections, "Send a rejection's note back to the agent", ""))
                (switch("switches.resumeInterrupted", switches.resume_interrupted, "Resume a run that was interrupted", ""))
            }
            p.field-help { "No level approves. Only a person does." }
        }))
        (policy_card("Scheduling", html! {
            div.columns {
                (ui::field("Runs at once", "", html! {
                    input type="number" name="maxParallelRuns" min="1" max="64" required value=(settings.max_parallel_runs.get());
                }))
                (ui::field("Repairs after a failed check", "", html! {
                    input type="number" name="maxRepairs" min="0" max="10" required value=(settings.max_repairs.get());
                }))
                (ui::field("An agent's timeline edits", "", select("agentEdits", settings.agent_edits.as_str(), &edits)))
            }
            (switch("runAhead", settings.run_ahead, "Run ahead", "Start a step once its prerequisites' checks pass, before they are approved."))
        }))
        (policy_card("Limits", html! {
            (limits("runLimits", "Each run", settings.run_limits))
            (limits("projectLimits", "The whole project", settings.project_limits))
        }))
        (policy_card("When something needs a person", html! {
            (switch("desktopNotifications", settings.desktop_notifications, "Show a desktop notification", ""))
            (shell_line("notifyCommand", settings.notify_command.as_deref(), "Run a command", "A shell line. The details are in its `GATE_NOTIFY_*` variables."))
        }))
    })
}

fn limits(name: &str, legend: &str, limits: Limits) -> Markup {
    let number = |field: &str, label: &str, step: &str, value: Option<String>| {
        ui::field(
            label,
            "",
            html! {
                input type="number" name={ (name) "." (field) } min="0" step=(step) value=[value] placeholder="No limit";
            },
        )
    };
    html! {
        fieldset {
            legend.section-title { (legend) }
            div.columns {
                (number("seconds", "Seconds", "1", limits.seconds.map(|it| it.get().to_string())))
                (number("tokens", "Tokens", "1", limits.tokens.map(|it| it.get().to_string())))
                (number("costUsd", "US dollars", "any", limits.cost_usd.map(|it| (it.micros as f64 / 1e6).to_string())))
            }
        }
    }
}

pub fn confinement(visit: &Visit) -> Result<Markup> {
    let settings = &visit.project()?.settings;
    Ok(html! {
        (policy_card("Confinement", html! {
            (switch("confine", settings.confine, "Confine agents, checks and set-up", "They cannot read Gate's store or your credentials, and write only to their worktree and caches."))
            (switch("allowUnconfined", settings.allow_unconfined, "Run unconfined where the system has no Landlock", "An agent could then reach all that you can."))
        }))
        (policy_card("Exceptions", html! {
            (lines("allowWrite", &settings.allow_write.to_strings(), "Writable paths", "One on each line, starting with `/` or `~/`."))
            (lines("allowRead", &settings.allow_read.to_strings(), "Readable paths inside credential folders", ""))
            (lines("allowSockets", &settings.allow_sockets.to_strings(), "Unix sockets", ""))
            (lines("allowEnv", &settings.allow_env.to_strings(), "Environment variables", "As `NAME` or `PREFIX_*`."))
        }))
    })
}
