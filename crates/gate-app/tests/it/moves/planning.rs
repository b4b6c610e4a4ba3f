//! Features and their plans, on whatever timeline the game has left.

use gate_app::Caller;
use gate_domain::{
    graph::GraphInput,
    planning::{self, Source},
};
use gate_log::Blob;
use gate_schema::{
    DraftId, NodeId, PlanId, Usage,
    events::{CapsuleKind, DraftProposed, Drift, Proposal, Risk},
};
use serde_json::json;

use crate::{
    game::Game,
    scene::{AGENT, PERSON, PROJECT},
};

pub fn tour(game: &mut Game) {
    let policy =
        json!({ "interactionLevel": "assist", "maxParallelRuns": 64, "allowDirtyBase": true });
    game.command(PERSON, "project_update_policy", policy).unwrap();
    let feature = game
        .command(AGENT, "feature_create", json!({ "title": "Till", "intent": "Mend the total" }))
        .unwrap();
    let feature = Source::Feature(serde_json::from_value(feature["id"].clone()).unwrap());
    let first = propose(game, &feature, None);
    let second = propose(game, &feature, Some(first));
    let expansion = propose(game, &Source::Milestone(NodeId("M".into())), None);
    let of = |plan: PlanId| json!({ "planningRequestId": plan });
    assert!(game.command(AGENT, "planning_accept", of(second)).is_none());
    assert!(game.command(PERSON, "planning_accept", of(first)).is_none());

    let before = game.scene.read(|state| Ok(state.timeline().graph()?));
    let accepted = game.command(PERSON, "planning_accept", of(second)).unwrap();
    game.command(PERSON, "planning_accept", of(expansion)).unwrap();
    let after = game.scene.read(|state| Ok(state.timeline().graph()?));
    assert!(
        before.nodes.iter().all(|node| after.nodes.contains(node)),
        "a plan changed another's node"
    );
    assert!(
        before.edges.iter().all(|edge| after.edges.contains(edge)),
        "a plan dropped another's edge"
    );
    assert_eq!(after.nodes.len(), before.nodes.len() + 3);

    game.scene.repo.write("till.py", "def total(): return 0\n").commit("Another till");
    let started = game
        .command(PERSON, "step_start", json!({ "nodeId": accepted["nodes"][1]["id"] }))
        .unwrap();
    assert_eq!(started["planWarnings"][0]["status"], "STALE");
    let third = propose(game, &feature, Some(second));
    game.command(PERSON, "planning_decline", of(third)).unwrap();
}

/// As the catalogue does it, with the provider's answer made up. Its ids and keys are the timeline's own.
fn propose(game: &Game, source: &Source, supersedes_id: Option<PlanId>) -> PlanId {
    let (scene, engine, caller) =
        (&game.scene, &game.scene.engine, Caller::new(AGENT.clone(), "test"));
    let answer: GraphInput = serde_json::from_value(json!({
        "nodes": [
            { "id": "M", "key": "M", "kind": "milestone", "title": "Till" },
            { "id": "a", "key": "a", "kind": "step", "title": "Mend it", "parentId": "M" },
        ],
        "edges": [],
    }))
    .unwrap();
    engine.refresh_memory(&caller, PROJECT, false).unwrap();
    let capsule =
        engine.compile_capsule(PROJECT, CapsuleKind::Planning, "Mend the total", 2000).unwrap();
    let impact =
        scene.call(AGENT, "memory_impact", &scene.keyed(json!({ "query": "total" }))).unwrap();
    let (impact, id, draft_id) =
        (Blob::new(impact.to_string().as_bytes()), PlanId(scene.new_id()), DraftId(scene.new_id()));
    let recorded = engine.write(&caller, |writer| {
        let capsule = writer.record_capsule(&capsule)?;
        writer.put_blob(&impact)?;
        writer.decide(PROJECT, |state, _| {
            let (graph, produced_node_ids) =
                source
                    .addition(state, supersedes_id)?
                    .draft(state, &answer, &mut || scene.new_id())?;
            let draft = DraftProposed {
                draft_id,
                goal: source.goal(state)?,
                graph,
                provider_kind: "command".into(),
                model: None,
                prompts: Vec::new(),
                usage: Usage::default(),
                millis: 1,
                base_sha: capsule.repository_sha,
            };
            let proposal = Proposal {
                planning_request_id: id,
                source_type: source.kind(),
                source_id: source.id(),
                draft_id,
                risk: Risk::Low,
                capsule_id: capsule.id,
                repository_sha: capsule.repository_sha,
                grounding_files: vec!["till.py".into()],
                impact: impact.hash(),
                produced_node_ids,
                supersedes_id,
            };
            planning::propose(state, proposal, draft, supersedes_id.map(|_| Drift::Stale))
        })
    });
    recorded.unwrap();
    id
}
