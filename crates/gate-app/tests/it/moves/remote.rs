//! What Gate has seen of a project's git history and of GitHub.

use gate_app::Caller;
use gate_github::testing::{FakeGithub, ORIGIN, issue, pull_request};
use gate_projection_remote::pull_request_from;
use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PROJECT, Scene},
};

pub fn tour(game: &mut Game) {
    history(game);
    github(&game.scene);
}

/// Syncs a history that grows, and is then rewritten.
fn history(game: &mut Game) {
    game.scene.repo.commit("To be amended");
    game.command(AGENT, "git_sync", json!({})).unwrap();
    game.scene.repo.write("amended", "").git(["add", "amended"]);
    game.scene.repo.git(["commit", "--amend", "--message=Amended"]);
    game.scene.repo.write("untracked", "");
    let overview = game.scene.engine.git_overview(PROJECT).unwrap();
    assert_eq!(overview.git_events[0].message, "To be amended");
    assert_eq!(overview.changed_files, ["amended".into(), "untracked".into()]);
    let status = overview.git_status.unwrap();
    assert_eq!((status.head_sha, status.dirty), (game.scene.repo.head(), true));

    game.scene.repo.commit("Track it");
    assert_eq!(game.command(AGENT, "git_sync", json!({})).unwrap()["added"], 2);
    assert_eq!(game.scene.engine.git_overview(PROJECT).unwrap().changed_files, []);
}

/// `remote_sync` takes its settings from the environment, so this makes the two calls that it does.
fn github(Scene { engine, repo, .. }: &Scene) {
    let fake = FakeGithub::start();
    let sync = || {
        let observation = engine.observe_remote(PROJECT, &fake.settings()).unwrap();
        engine.write(&Caller::new(AGENT.clone(), "test"), |it| observation.record(it)).unwrap();
    };
    let pull_request_of = |branch: &str| {
        let found = engine.view(PROJECT, |view| Ok(pull_request_from(view.state.0, branch)?));
        found.unwrap().map(|it| it.number)
    };
    repo.git(["remote", "add", "origin", ORIGIN]);
    let mut forked = pull_request(3, "A stranger's", "topic");
    forked["head"]["repo"] = json!(null);
    for item in [issue(1, "A bug"), pull_request(2, "A mend", "topic"), forked] {
        fake.put(item);
    }
    sync();
    assert_eq!((pull_request_of("topic"), pull_request_of("top")), (Some(2), None));

    fake.close(1);
    fake.close(3);
    fake.put(pull_request(2, "A mend", "renamed"));
    sync();
    assert_eq!((pull_request_of("topic"), pull_request_of("renamed")), (None, Some(2)));
}
