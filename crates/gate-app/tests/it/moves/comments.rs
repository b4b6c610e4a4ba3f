//! What a reviewer writes and looks at before deciding.

use gate_schema::RunStatus;
use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON},
    supervisor::worktree,
};

/// Comments on a run that the game has left in review, and claims with an artifact.
pub fn tour(game: &mut Game) {
    let runs = game.runs(|status| status == RunStatus::Review);
    let Some(run) = runs.iter().find(|run| worktree(run).path().exists()) else { return };
    let (id, step) = (run.id(), &run.started.node_id);
    let comment = |line| json!({ "runId": id, "path": "shared", "line": line, "body": "Why?" });
    assert_eq!(game.command(AGENT, "comment_draft", comment(1)), None);
    let first = game.command(PERSON, "comment_draft", comment(1)).unwrap();
    game.command(PERSON, "comment_draft", comment(2)).unwrap();
    game.command(PERSON, "comment_discard", json!({ "runId": id, "commentId": first["id"] }))
        .unwrap();

    worktree(run).write("report.txt", "All pass.\n");
    let gate = game.scene.read(|state| state.node(step)).gates.remove(0);
    let claim = json!({ "gateId": gate, "kind": "test", "headSha": run.head_sha, "artifactPath": "report.txt" });
    game.command(AGENT, "gate_submit_evidence", claim).unwrap();
    let verdict = json!({
        "nodeId": step, "runId": id, "decision": "rejected", "comments": [comment(2)], "followUp": false,
    });
    game.command(PERSON, "step_decide", verdict);
}
