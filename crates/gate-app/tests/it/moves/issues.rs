//! Issues, notes and the inbox.

use serde_json::json;

use super::Dice;
use crate::{
    game::Game,
    scene::{AGENT, PERSON},
};

pub(super) fn play(game: &mut Game, dice: &mut Dice) -> Option<()> {
    let branch = dice.pick(&game.runs(|_| true)).map(|run| run.started.branch);
    let (operation, input) = match dice.below(4) {
        0 => (
            "issue_create",
            json!({ "title": "It broke", "branch": branch, "kind": dice.pick(&["bug", "task"]) }),
        ),
        1 => (
            "issue_update",
            json!({ "issueId": 1 + dice.below(2), "status": dice.pick(&["open", "in_progress", "closed"]) }),
        ),
        2 => ("note_create", json!({ "body": "Mind it", "tags": [dice.pick(&["bug", "money"])] })),
        _ => {
            let inbox =
                game.scene.call(PERSON, "inbox_list", &game.scene.keyed(json!({}))).unwrap();
            ("inbox_dismiss", json!({ "itemKey": dice.pick(inbox["items"].as_array()?)?["key"] }))
        }
    };
    game.command(&dice.actor(game, AGENT), operation, input).map(drop)
}

/// The counts and the index by status agree with the issues themselves.
pub fn tour(game: &mut Game) {
    let issue = game.command(AGENT, "issue_create", json!({ "title": "One more" })).unwrap();
    game.command(AGENT, "issue_update", json!({ "issueId": issue["id"], "status": "closed" }))
        .unwrap();
    game.command(AGENT, "note_create", json!({ "body": "Done" })).unwrap();
    game.command(AGENT, "inbox_dismiss", json!({ "itemKey": "run_failed:none" })).unwrap();
    game.scene.read(|state| {
        let (issues, closed) = (state.issues(), gate_schema::events::IssueStatus::Closed);
        let (all, counts) = (issues.newest(None, None, usize::MAX)?, issues.counts()?);
        let counted = all.iter().filter(|issue| issue.status == closed).count();
        assert_eq!((all.len() as u64, counted as u64), (counts.issues, counts.closed));
        assert_eq!(issues.newest(Some(closed), None, usize::MAX)?.len(), counted);
        Ok(())
    });
}
