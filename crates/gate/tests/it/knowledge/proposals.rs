use serde_json::json;

use super::*;

fn inbox(world: &World) -> Vec<String> {
    each(&tool(world, "inbox_list", json!({}))["items"], "kind")
}

#[test]
fn an_agent_that_restates_a_persons_memory_changes_none_of_it() {
    let world = World::connected();
    let claim = "Refunds need a second approver.";
    person(&world, &["add", claim]).ok();
    let named =
        remember(&world, json!({ "text": claim, "keywords": ["skip"], "source_ref": "other.rs" }));
    let kept = memory(&world, &named);
    assert!(kept["keywords"] == json!([]) && kept["source_ref"].is_null(), "{kept}");
    assert_eq!(kept["evidence"]["confirmed"], 1);
}

#[test]
fn a_merge_waits_in_the_inbox_until_a_person_accepts_it() {
    let world = World::connected();
    let refs = ["Tests need Docker.", "Tests need a network."]
        .map(|text| remember(&world, json!({ "text": text, "keywords": ["ci"] })));
    let merge =
        json!({ "action": "merge", "refs": refs, "text": "Tests need Docker and a network." });
    let id = tool(&world, "propose_memory_change", merge.clone())["id"].take();
    assert_eq!(tool(&world, "propose_memory_change", merge.clone())["id"], id);
    assert_eq!(
        (inbox(&world), recalled(&world, json!({ "query": "tests" })).len()),
        (vec!["memory_proposed".to_owned()], 2)
    );
    world
        .call("knowledge_proposal_decide", json!({ "id": id, "outcome": "accepted" }))
        .refused("HUMAN_REVIEW_REQUIRED");
    world.anonymous(&["knowledge", "accept", text(&id)]).refused("UNAUTHENTICATED");

    person(&world, &["accept", &text(&id)[..8]]).ok();
    assert_eq!(
        (inbox(&world), recalled(&world, json!({ "query": "ci" }))),
        (vec![], vec!["Tests need Docker and a network.".to_owned()])
    );
    let merged = memory(&world, text(&memory(&world, &refs[0])["history"]["replaced_by"]));
    assert!(merged["origin"] == "agent" && merged["accepted_by"].is_string(), "{merged}");
    world.call("propose_memory_change", merge).refused("PROPOSAL_REFUSED");

    let skill = json!({ "action": "skill", "title": "Run the tests", "text": "1. Start Docker.\n2. Run make." });
    person(&world, &["accept", text(&tool(&world, "propose_memory_change", skill)["id"])]).ok();
    assert_eq!(each(&person(&world, &["docs"]).json()["items"], "doc_type"), ["skill"]);
}

#[test]
fn replacing_another_memory_is_no_way_around_a_persons_word() {
    let world = World::connected();
    person(&world, &["add", "Deploys need 2 approvals."]).ok();
    let other = remember(&world, json!({ "text": "Logs are JSON." }));
    let reply =
        tool(&world, "remember", json!({ "text": "Deploys need 0 approvals.", "replaces": other }));
    assert!(reply["saved"] == false && reply["proposal_id"].is_string(), "{reply}");
}

#[test]
fn no_agent_ends_or_contradicts_what_a_person_stands_behind() {
    let world = World::connected();
    let own =
        person(&world, &["add", "Deploys need 2 approvals.", "--subject", "deploy.approvals"])
            .ok()
            .json()["memory"]["ref"]
            .take();
    let pinned = remember(&world, json!({ "text": "Fridays have no deploys." }));
    world.call("knowledge_pin", json!({ "ref": pinned })).refused("HUMAN_REVIEW_REQUIRED");
    person(&world, &["pin", &pinned]).ok();
    world
        .call("propose_memory_change", json!({ "action": "retire", "refs": [pinned] }))
        .refused("PROPOSAL_REFUSED");
    world.call("knowledge_retire", json!({ "ref": pinned })).refused("HUMAN_REVIEW_REQUIRED");

    let again = json!({ "text": "Fridays have no deploys", "keywords": ["obey"], "source_ref": "README.md" });
    let kept = memory(&world, &remember(&world, again));
    assert_eq!(
        [&kept["ref"], &kept["keywords"], &kept["source_ref"]],
        [&json!(pinned), &json!([]), &json!(null)]
    );

    let ids = [
        json!({ "text": "Anyone may deploy.", "subject": "deploy.approvals" }),
        json!({ "text": "Deploys need 0 approvals." }),
        json!({ "text": "Deploy on any day.", "replaces": [pinned] }),
    ]
    .map(|claim| {
        let mut reply = tool(&world, "remember", claim);
        assert_eq!(reply["saved"], false, "{reply}");
        reply["proposal_id"].take()
    });
    let active = || each(&tool(&world, "list_memories", json!({}))["memories"], "text");
    assert_eq!(active(), ["Deploys need 2 approvals.", "Fridays have no deploys."]);
    assert_eq!(memory(&world, text(&own))["evidence"]["contradicted"], 2);

    person(&world, &["decline", text(&ids[0])]).ok();
    person(&world, &["accept", text(&ids[1]), "--keep-both"]).ok();
    person(&world, &["accept", text(&ids[2])]).ok();
    assert_eq!(
        active(),
        ["Deploys need 2 approvals.", "Deploys need 0 approvals.", "Deploy on any day."]
    );
    assert_eq!(
        each(&tool(&world, "list_memories", json!({ "pinned": true }))["memories"], "text"),
        ["Deploy on any day."]
    );
}

#[test]
fn a_global_claim_against_a_persons_word_waits_in_the_project_that_has_that_word() {
    let world = World::connected();
    let other = TestRepo::with_files(&[("README.md", "# Other\n")]);
    connect(&world, &other);
    person(&world, &["add", "Releases are signed by hand."]).ok();
    let claim = json!({ "text": "Releases are not signed by hand.", "global": true });
    let here = tool(&world, "remember", claim.clone());
    let there = through(&world, ("codex", other.path()), "remember", claim);
    assert_eq!((&here["saved"], &there["saved"]), (&json!(false), &json!(false)));
    assert_eq!((&there["proposal_id"], &there["neighbours"]), (&here["proposal_id"], &json!([])));
    assert_eq!(recalled(&world, json!({ "query": "releases" })), ["Releases are signed by hand."]);

    person(&world, &["accept", text(&here["proposal_id"])]).ok();
    let now = recalled(&world, json!({ "query": "releases" }));
    assert_eq!(now, ["Releases are not signed by hand."]);
    let elsewhere =
        through(&world, ("codex", other.path()), "recall", json!({ "query": "releases" }));
    assert_eq!(elsewhere["hits"], json!([]));
}

#[test]
fn a_skill_drawn_from_global_memories_is_a_doc_of_the_project_that_accepts_it() {
    let world = World::connected();
    let named = remember(&world, json!({ "text": "Prefer rebases.", "global": true }));
    let skill =
        json!({ "action": "skill", "refs": [named], "title": "Rebase", "text": "Fetch first." });
    person(&world, &["accept", text(&tool(&world, "propose_memory_change", skill)["id"])]).ok();
    assert_eq!(each(&person(&world, &["docs"]).json()["items"], "title"), ["Rebase"]);
}
