//! Memories, docs, notes between agents, and workspaces.

use gate_app::{Caller, knowledge::workspaces::Choice};
use gate_projection_knowledge::{Listing, Shelf, entry_of};
use gate_recall::Index;
use gate_schema::events::MemoryKind;
use serde_json::{Value, json};

use crate::{
    game::Game,
    scene::{AGENT, PERSON, PROJECT},
};

pub fn tour(game: &mut Game) {
    let mut remember = |actor, input: Value| game.command(actor, "remember", input).unwrap();
    let first = remember(AGENT, json!({ "text": "The theme is light.", "subject": "ui.theme" }));
    let first = first["memory"]["ref"].clone();
    remember(
        AGENT,
        json!({ "text": "The theme is light", "keywords": ["colours"], "used": [first] }),
    );
    let firm = remember(PERSON, json!({ "text": "The theme is dark.", "subject": "ui.theme" }));
    let disputed =
        remember(AGENT, json!({ "text": "The theme is blue.", "replaces": firm["memory"]["ref"] }));
    let spare = remember(AGENT, json!({ "text": "Fonts are bundled." }))["memory"]["ref"].take();
    let doc = json!({ "title": "Theme", "doc_type": "design", "markdown": "# Dark", "user_approved": true });
    let doc = game.command(AGENT, "create_doc", doc).unwrap()["id"].take();
    for (actor, operation, input) in [
        (PERSON, "knowledge_pin", json!({ "ref": firm["memory"]["ref"] })),
        (
            PERSON,
            "knowledge_proposal_decide",
            json!({ "id": disputed["proposal_id"], "outcome": "accepted" }),
        ),
        (PERSON, "knowledge_retire", json!({ "ref": spare })),
        (AGENT, "append_to_doc", json!({ "id": doc, "markdown": "Or blue." })),
        (PERSON, "doc_archive", json!({ "id": doc })),
        (AGENT, "log_mission_progress", json!({ "summary": "Chose a theme." })),
        (PERSON, "knowledge_model_remove", json!({})),
        (AGENT, "handoff", json!({ "note": "Icons are next." })),
    ] {
        game.command(actor, operation, input).unwrap();
    }
    let recalled = game
        .scene
        .call(AGENT, "recall", &json!({ "projectId": PROJECT, "query": "theme" }))
        .unwrap();
    assert_eq!(recalled["hits"][0]["text"], "The theme is blue.");
    share(game);
    index_holds_the_active_alone(game);
}

fn share(game: &mut Game) {
    let (engine, folder) = (&game.scene.engine, game.scene.repo.beside("team"));
    let person = Caller::new(PERSON.clone(), "test");
    let choice = Choice { kinds: vec![MemoryKind::Fact], ..Choice::default() };
    let publication = engine.choose_knowledge(PROJECT, "shop", &choice).unwrap();
    engine.publish_knowledge(&person, PROJECT, publication, &folder).unwrap();
    let offer = engine.inspect_workspace(folder.to_str().unwrap()).unwrap();
    engine.add_workspace(&person, "team", offer).unwrap();
    game.command(PERSON, "workspace_remove", json!({ "name": "team" })).unwrap();
}

fn index_holds_the_active_alone(game: &Game) {
    game.scene.read(|state| {
        let (knowledge, index) = (state.knowledge(), state.knowledge().index(Shelf::Active));
        let [active] = &knowledge.newest(Listing::Active, usize::MAX)?[..] else {
            panic!("one is active")
        };
        assert_eq!(index.size()?.length, u64::from(entry_of(&active.claim).length()));
        let holders: Vec<_> =
            index.postings("theme", usize::MAX)?.iter().map(|it| it.entry).collect();
        assert_eq!(
            (holders, index.frequency("theme")?, index.frequency("font")?),
            (vec![active.number], 1, 0)
        );
        Ok(())
    });
}
