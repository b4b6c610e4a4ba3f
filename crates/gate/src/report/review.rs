//! What a reviewer reads: the diff, then what Gate verified, set apart from what was only claimed.

use gate_app::{
    ops::review::AttemptReview,
    scan::RunScan,
    views::{ApprovalView, EvidenceView, NodeView, ReviewGateView},
};
use gate_schema::{ChangeKind, Decision, EvidenceState, FileChange, GateStatus};

use super::{agent_edit, block, duration, listed, obstacle, run, short, status_word, warning};
use crate::out::{Line, bold, count, cyan, dim, escaped, green, quoted, red, spans, table, yellow};

/// The end of a failing check's output is what explains it.
const OUTPUT_LINES: usize = 20;

pub fn heading(step: &NodeView) -> Vec<Line> {
    let mut lines = vec![spans![
        bold(&step.node.key),
        "  ",
        bold(&step.node.title),
        "  ",
        status_word(step.status)
    ]];
    lines.extend(
        step.node.agent_edit.map(|edit| warning(&format!("This step was {}.", agent_edit(edit)))),
    );
    lines
}

pub fn commit(attempt: &AttemptReview) -> Vec<Line> {
    let run = &attempt.run;
    let confinement =
        run.confinement.map(|it| if it.files { "confined" } else { "unconfined" }.to_owned());
    let about = listed([run::provider(run), run.status.to_string()].into_iter().chain(confinement));
    let rows = [
        vec![dim("run"), spans![short(run.id), dim(format!(" ({about})"))]],
        vec![
            dim("commit"),
            spans![yellow(run.head_sha.short()), dim(format!(" (from {})", run.base_sha.short()))],
        ],
        vec![dim("branch"), run.branch.as_str().into()],
    ];
    let mut lines = table("  ", rows);
    lines.extend(
        run.error
            .iter()
            .chain(&attempt.worktree_problem)
            .flat_map(|problem| obstacle("  ", problem, &run.node_key)),
    );
    lines.extend(run.warnings.iter().map(|each| spans!["  ", warning(&each.message)]));
    lines
}

/// Every byte that a terminal would obey or drop is shown, since a person decides on this.
pub fn patch(patch: &str) -> Vec<Line> {
    let mut in_hunk = false;
    let mut lines = Vec::new();
    for line in patch.split_terminator('\n') {
        in_hunk = line.starts_with("@@") || in_hunk && !line.starts_with("diff ");
        let (text, end) = line.strip_suffix('\r').map_or((line, ""), |text| (text, "\\r"));
        let text = escaped(text);
        let text = match line.as_bytes().first() {
            _ if !in_hunk => bold(text),
            Some(b'@') => cyan(text),
            Some(b'+') => green(text),
            Some(b'-') => red(text),
            _ => text.into(),
        };
        lines.push(spans![text, dim(end)]);
    }
    lines
}

pub fn diff(attempt: &AttemptReview) -> Vec<Line> {
    let mut lines = patch(&attempt.patch);
    if attempt.patch_truncated {
        let (from, to) = (attempt.run.base_sha.short(), attempt.run.head_sha.short());
        lines.push(warning(&format!(
            "The diff is cut short. `git diff {from} {to}` shows all of it."
        )));
    }
    lines
}

pub fn files(attempt: &AttemptReview) -> Vec<Line> {
    if attempt.files.is_empty() {
        return vec![yellow(if attempt.run.change.is_some() {
            "This run changed nothing."
        } else {
            "Nothing is committed yet."
        })];
    }
    let mut lines = vec![bold(format!("{} changed", count(attempt.files.len(), "file")))];
    lines.extend(table("  ", attempt.files.iter().map(file)));
    lines
}

fn file(change: &FileChange) -> Vec<Line> {
    let kind = match change.kind {
        ChangeKind::Added => green("A"),
        ChangeKind::Modified => cyan("M"),
        ChangeKind::Deleted => red("D"),
        ChangeKind::Renamed => cyan("R"),
    };
    let paths =
        change.renamed_from.iter().chain([&change.path]).map(|path| escaped(&path.to_string()));
    let size = match change.binary {
        true => dim("binary"),
        false => spans![
            green(format!("+{}", change.additions)),
            " ",
            red(format!("-{}", change.deletions))
        ],
    };
    vec![kind, paths.collect::<Vec<_>>().join(" -> ").into(), size]
}

/// The MCP servers that the run had, and the `changes` that its diff makes to their configs.
pub fn reach(scan: &RunScan, changes: Vec<Line>) -> Vec<Line> {
    let mut lines = Vec::from_iter(scan.reach.as_ref().map(|reach| {
        let worst = reach.worst.map(|worst| format!(", the worst {worst}")).unwrap_or_default();
        let (servers, findings) =
            (count(reach.servers, "MCP server"), count(reach.findings, "finding"));
        dim(format!("Its provider could reach {servers}: {findings}{worst}."))
    }));
    if !changes.is_empty() {
        lines.push(yellow("This change alters what agents can reach").bold());
        lines.extend(changes);
    }
    lines
}

/// Each gate, and whether it can pass.
pub fn gates(attempt: &AttemptReview) -> Vec<Line> {
    let rows = attempt.gates.iter().map(|view| {
        let gate = &view.gate.gate;
        let kind = if gate.blocking {
            gate.r#type.to_string()
        } else {
            format!("{}, advisory", gate.r#type)
        };
        vec![standing(view), spans![&gate.title, dim(format!(" ({kind})"))]]
    });
    let mut lines = vec![bold("Gates")];
    for (view, row) in attempt.gates.iter().zip(table("  ", rows)) {
        lines.push(row);
        let obstacle = view.obstacle.as_ref().filter(|_| !view.gate.status.is_satisfied());
        lines.extend(obstacle.map(|problem| spans!["      ", dim(&problem.message)]));
    }
    lines
}

fn standing(view: &ReviewGateView) -> Line {
    match view.gate.status {
        GateStatus::Waived => yellow("waived"),
        status if status.is_satisfied() => green("approved"),
        _ if view.can_approve => green("can pass"),
        _ => red("cannot pass"),
    }
}

pub fn evidence(attempt: &AttemptReview, in_full: bool) -> Vec<Line> {
    let all = attempt.gates.iter().flat_map(|view| view.latest_evidence.iter().chain(&view.claim));
    let (mut verified, claimed): (Vec<_>, Vec<_>) = all.partition(|evidence| evidence.verified);
    // Gates that use the same check share one running of it.
    verified.sort_by_key(|evidence| evidence.check.as_ref().map(|check| &check.name));
    verified.dedup_by_key(|evidence| evidence.check.as_ref().map(|check| check.name.clone()));
    let mut lines = vec![bold("Verified: checks that Gate ran")];
    if verified.is_empty() {
        lines.push(spans!["  ", yellow("none")]);
    }
    lines.extend(verified.into_iter().flat_map(|evidence| piece(evidence, in_full)));
    if !claimed.is_empty() {
        lines.extend([Line::default(), bold("Claimed: an agent's word, not verified")]);
        lines.extend(claimed.into_iter().flat_map(|evidence| piece(evidence, in_full)));
    }
    lines
}

fn piece(evidence: &EvidenceView, in_full: bool) -> Vec<Line> {
    let verdict = match &evidence.check {
        Some(check) if check.timed_out => red("timed out"),
        Some(_) if evidence.failed => red("failed"),
        Some(_) => green("passed"),
        None => yellow("claimed"),
    };
    let name = evidence.check.as_ref().map_or(&evidence.kind, |check| &check.name);
    let about = listed([
        evidence.exit_code.map(|code| format!("exit {code}")).unwrap_or_default(),
        evidence.check.as_ref().map_or_else(
            || format!("by {}", evidence.actor_id),
            |check| duration(check.duration_millis),
        ),
        evidence.artifact_path.as_deref().map(escaped).unwrap_or_default(),
    ]);
    let command = evidence
        .command
        .as_ref()
        .map(|command| format!(": {}", escaped(command)))
        .unwrap_or_default();
    let stale = if evidence.status == EvidenceState::Stale { "  stale" } else { "" };
    let mut lines =
        vec![spans!["  ", verdict, "  ", name, command, dim(format!("  ({about})")), red(stale)]];
    if in_full || evidence.failed || !evidence.verified {
        let mut output: Vec<_> = block(dim("      | "), &evidence.output).collect();
        let left_out = if in_full { 0 } else { output.len().saturating_sub(OUTPUT_LINES) };
        if left_out > 0 {
            lines.push(dim(format!(
                "      ... {}; --full shows them",
                count(left_out, "earlier line")
            )));
        }
        lines.extend(output.drain(left_out..));
    }
    lines
}

pub fn decisions(attempt: &AttemptReview) -> Vec<Line> {
    let mut decisions: Vec<_> = attempt.decisions.iter().collect();
    // One confirmation decides all of a step's gates.
    decisions.dedup_by_key(|each| (each.decision, each.created_at));
    decisions
        .first()
        .map(|_| bold("Decisions"))
        .into_iter()
        .chain(decisions.into_iter().flat_map(decision))
        .collect()
}

/// Why an earlier run was rejected. Empty if it was not.
pub fn sent_back(earlier: &AttemptReview) -> Vec<Line> {
    let mut lines = Vec::new();
    for rejection in earlier.decisions.iter().filter(|it| it.decision == Decision::Rejected) {
        // The heading says which commit it was about.
        lines.extend(decision(&ApprovalView { stale: false, ..rejection.clone() }));
    }
    if !lines.is_empty() {
        lines.insert(0, bold(format!("Sent back at {}", earlier.run.head_sha.short())));
    }
    lines
}

fn decision(decided: &ApprovalView) -> Vec<Line> {
    let word = match decided.decision {
        Decision::Approved => green(decided.decision),
        Decision::Waived => yellow(decided.decision),
        Decision::Rejected => red(decided.decision),
    };
    let about = dim(format!("  ({}, {})", decided.proof, decided.created_at));
    let mut lines = vec![spans![
        "  ",
        word,
        " by ",
        &decided.actor_id,
        about,
        red(if decided.stale { "  stale" } else { "" })
    ]];
    lines.extend(block("      ", &decided.note));
    let comments = decided.comments.iter();
    lines.extend(comments.map(|it| {
        spans![
            "      ",
            cyan(format!("{}:{}", escaped(&it.path.to_string()), it.line)),
            " ",
            &it.body
        ]
    }));
    lines
}

pub fn is_approved(attempt: &AttemptReview) -> bool {
    attempt.gates.iter().all(|view| !view.gate.gate.blocking || view.gate.status.is_satisfied())
}

/// The first thing that keeps a blocking gate from passing.
pub fn blocker(attempt: &AttemptReview) -> Option<&gate_schema::Problem> {
    let open = attempt
        .gates
        .iter()
        .filter(|view| view.gate.gate.blocking && view.gate.status != GateStatus::Waived);
    open.filter_map(|view| view.obstacle.as_ref()).next()
}

/// The command that approves exactly what was shown.
pub fn approval(attempt: &AttemptReview, competes: bool) -> String {
    let run = &attempt.run;
    let which = if competes { format!(" --run {}", short(run.id)) } else { String::new() };
    format!("gate approve {}{which} --head {}", quoted(&run.node_key), run.head_sha.short())
}
