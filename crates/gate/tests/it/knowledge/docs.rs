use serde_json::json;

use super::*;

fn plan(title: &str, markdown: &str) -> Value {
    json!({ "title": title, "doc_type": "plan", "markdown": markdown, "user_approved": true })
}

#[test]
fn a_doc_needs_a_yes_is_found_by_section_and_is_rewritten_on_its_branch() {
    let world = World::connected();
    world
        .call("create_doc", json!({ "title": "T", "doc_type": "plan", "markdown": "M" }))
        .refused("APPROVAL_REQUIRED");
    let on_trunk =
        ["One", "Two"].map(|title| tool(&world, "create_doc", plan(title, "Some words.")));
    assert_ne!(on_trunk[0]["id"], on_trunk[1]["id"]);
    world.call("get_doc", json!({ "target": { "kind": "branch" } })).refused("AMBIGUOUS_TARGET");

    world.repo.git(["switch", "-c", "queue"]);
    let id =
        tool(&world, "create_doc", plan("Queue", "# Broker\nRabbitMQ carries jobs."))["id"].take();
    let again =
        tool(&world, "create_doc", plan("Queue, again", "# Broker\nPostgres carries jobs."));
    assert_eq!((&again["id"], &again["rewritten"]), (&id, &json!(true)));
    let target = json!({ "kind": "branch", "doc_type": "plan" });
    tool(
        &world,
        "append_to_doc",
        json!({ "target": target, "markdown": "# Rollout\nDrain the workers first." }),
    );
    assert_eq!(
        tool(&world, "get_doc", json!({ "id": id }))["markdown"],
        "# Broker\nPostgres carries jobs.\n\n# Rollout\nDrain the workers first."
    );

    let search = |query: &str| {
        tool(&world, "recall", json!({ "query": query, "kind": "docs" }))["docs"].take()
    };
    assert_eq!(each(&search("draining workers"), "heading"), ["Rollout"]);
    assert_eq!(search("rabbitmq"), json!([]));

    world.call("doc_archive", json!({ "id": id })).refused("HUMAN_REVIEW_REQUIRED");
    person(&world, &["retire", text(&id), "--reason", "Done"]).refused("VALIDATION_FAILED");
    assert_ne!(search("draining workers"), json!([]));
    person(&world, &["retire", text(&id)]).ok();
    assert_eq!(search("draining workers"), json!([]));
    world.call("append_to_doc", json!({ "id": id, "markdown": "More" })).refused("TARGET_ARCHIVED");
    world.call("get_doc", json!({ "id": "d:00000000" })).refused("NOT_FOUND");
}
