use std::fs;

use gate_git::testing::TestRepo;
use serde_json::json;

use super::*;
use crate::support::path_text;

fn shared(world: &World, query: &str) -> Value {
    tool(world, "recall", json!({ "query": query, "scope": "workspaces" }))
}

#[test]
fn chosen_knowledge_is_read_elsewhere_apart_from_what_is_private() {
    let (ada, bob) = (World::connected(), World::connected());
    let chosen = remember(
        &ada,
        json!({ "text": "Invoices are numbered without gaps.", "reason": "The law." }),
    );
    remember(&ada, json!({ "text": "Invoices of one customer are late." }));
    let doc = json!({ "title": "Billing", "doc_type": "design", "markdown": "Invoices lock a counter.", "user_approved": true });
    let doc = tool(&ada, "create_doc", doc)["id"].take();
    let folder = ada.repo.beside("team");
    ada.anonymous(&["knowledge", "publish", path_text(&folder), "--all"])
        .refused("UNAUTHENTICATED");
    let published = person(&ada, &["publish", path_text(&folder), &chosen, text(&doc)]).ok().json();
    let (file, original) =
        (text(&published["path"]), fs::read_to_string(text(&published["path"])).unwrap());
    assert!(!original.contains("late"));

    remember(&bob, json!({ "text": "Invoices are sent as PDF." }));
    bob.anonymous(&["knowledge", "workspace", "add", path_text(&folder)])
        .refused("UNAUTHENTICATED");
    let added = person(&bob, &["workspace", "add", path_text(&folder)]).ok().json();
    assert_eq!(added["items"][0]["publications"][0]["key"], published["key"]);
    let found = shared(&bob, "invoices");
    assert_eq!(each(&found["hits"], "ref"), [chosen.as_str()]);
    assert_eq!([&found["hits"][0]["shared"], &found["docs"][0]["shared"]], [true, true]);
    for scope in ["project", "all"] {
        assert_eq!(
            recalled(&bob, json!({ "query": "invoices", "scope": scope })),
            ["Invoices are sent as PDF."]
        );
    }
    assert_eq!(tool(&bob, "get_doc", json!({ "id": doc }))["shared"], true);
    bob.call("append_to_doc", json!({ "id": doc, "markdown": "More" })).refused("NOT_FOUND");
    assert_eq!(fs::read_to_string(file).unwrap(), original);

    fs::write(file, format!("\u{feff}{}", original.replace('\n', "\r\n"))).unwrap();
    assert_eq!(shared(&bob, "invoices")["hits"], found["hits"]);
    fs::write(file, original.replace("without gaps", "at random")).unwrap();
    let altered = shared(&bob, "invoices");
    assert!(
        altered["hits"] == json!([]) && text(&altered["warnings"][0]).contains("changed after"),
        "{altered}"
    );
    person(&bob, &["workspace"]).exits(1);
    person(&bob, &["workspace", "remove", "team"]).ok();
    assert!(shared(&bob, "invoices")["warnings"].is_null());
}

#[test]
fn a_repository_is_synced_and_a_new_publisher_waits_for_a_reviewer() {
    let (ada, bob) = (World::connected(), World::connected());
    let team = TestRepo::with_files(&[("README.md", "# Team\n")]);
    let (folder, url) =
        (team.path().join("knowledge"), format!("file://{}", team.path().display()));
    let publish = |world: &World, name: &str, claim: &str| {
        remember(world, json!({ "text": claim }));
        person(world, &["publish", path_text(&folder), "--all", "--name", name])
    };
    person(&bob, &["workspace", "add", &url]).refused("INVALID_WORKSPACE");
    publish(&ada, "ada", "Deploys are automatic.").ok();
    team.commit("Publish");
    person(&bob, &["workspace", "add", &url, "--name", "team"]).ok();

    publish(&ada, "ada", "Deploys pause at night.").ok();
    publish(&bob, "ada", "Deploys are announced.").refused("ALREADY_EXISTS");
    publish(&bob, "bob", "Deploys are announced.").ok();
    team.commit("Publish more");
    let count = || shared(&bob, "deploys")["hits"].as_array().unwrap().len();
    assert_eq!(count(), 1);
    person(&bob, &["workspace", "sync"]).exits(1).says("not trusted");
    assert_eq!(count(), 2);
    person(&bob, &["workspace", "add", &url, "--name", "team"]).ok();
    assert_eq!(count(), 3);
    assert_eq!(bob.data.join("store/workspaces").read_dir().unwrap().count(), 1);

    fs::remove_dir_all(team.path().join(".git")).unwrap();
    person(&bob, &["workspace", "sync"]).exits(1).says("as it was");
    assert_eq!(count(), 3);
}
