use serde_json::{Value, json};

use super::{each, inbox_kinds, plan_feature, shop, text};
use crate::support::{World, graph};

fn keys(world: &World) -> Vec<String> {
    let timeline = world.call("timeline_get", json!({})).ok().json();
    each(&timeline["nodes"], "key").into_iter().map(str::to_owned).collect()
}

fn of(plan: &Value) -> Value {
    json!({ "planningRequestId": plan["id"] })
}

fn accept(world: &World, plan: &Value) -> Value {
    world.json(&["plans", "accept", text(&plan["id"])])
}

#[test]
fn a_plan_goes_from_a_feature_to_an_approval_then_drifts_and_is_regrounded() {
    let world = shop();
    let plan = plan_feature(&world, "Rounding");
    assert!(plan["provenance"]["groundingFiles"].as_array().unwrap().contains(&json!("cart.py")));
    assert_eq!(plan["context"]["kind"], "planning");
    assert_eq!((keys(&world).len(), inbox_kinds(&world)), (0, vec!["plan_proposed".to_owned()]));
    assert_eq!(world.json(&["feature", "show", "rounding"])["status"], "planning");

    assert_eq!(each(&accept(&world, &plan)["nodes"], "key"), ["M", "A", "B"]);
    assert_eq!(world.json(&["feature", "show", "rounding"])["status"], "approved");
    assert_eq!(world.json(&["run", "A"])["planWarnings"], json!([]));
    assert_eq!(inbox_kinds(&world), ["step_review"]);
    world.gate(&["approve", "A"]).ok();

    let staleness = || world.call("planning_check_staleness", of(&plan)).ok().json();
    assert_eq!(staleness()["status"], "CURRENT");
    world.repo.write("weather.txt", "Rain.\n").commit("Unrelated");
    assert_eq!((&staleness()["status"], inbox_kinds(&world).len()), (&json!("POSSIBLY_STALE"), 0));
    world.repo.git(["mv", "cart.py", "basket.py"]);
    world.repo.commit("Rename");
    assert_eq!(
        (&staleness()["status"], &staleness()["changedGroundingFiles"]),
        (&json!("STALE"), &json!(["cart.py"]))
    );
    assert_eq!(inbox_kinds(&world), ["plan_stale"]);

    let again = world.call("planning_reground", of(&plan)).ok().json();
    assert_eq!(
        (&again["supersedesId"], &again["staleness"]["status"]),
        (&plan["id"], &json!("STALE"))
    );
    let kept = world.call("planning_get", of(&plan)).ok().json();
    assert_eq!((&kept["status"], &kept["supersededById"]), (&json!("accepted"), &again["id"]));
    assert_eq!(inbox_kinds(&world), ["plan_proposed"]);
    assert_eq!(each(&again["changes"]["removed"]["nodes"], "key"), ["B"]);
    accept(&world, &again);
    assert_eq!(keys(&world), ["M", "A", "M-2", "A-2", "B"]);
    assert_eq!((&world.step("A")["status"], inbox_kinds(&world).len()), (&json!("approved"), 0));
    world.agent("test -f done.txt");
    assert_eq!(world.json(&["run", "A-2"])["buildsOn"].as_array().unwrap().len(), 1);
    world.anonymous(&["replay"]).ok();
}

#[test]
fn what_waited_for_a_replaced_step_waits_for_the_new_ones() {
    let world = shop();
    let plan = accept(&world, &plan_feature(&world, "Rounding"));
    let (mut timeline, mut other) =
        (world.call("timeline_get", json!({})).ok().json(), graph(&["X"], &[]));
    other["nodes"][0]["key"] = "Other".into();
    timeline["nodes"].as_array_mut().unwrap().append(other["nodes"].as_array_mut().unwrap());
    timeline["edges"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "fromNodeId": plan["nodes"][1]["id"], "toNodeId": "X" }));
    world.call("timeline_replace_draft", json!({ "graph": timeline })).ok();
    world.gate(&["plans", "reground", "Rounding"]).ok().says("~ X waits for B");
    world.gate(&["plans", "accept", "Rounding"]).ok().says("take the place of M, A, B");
    assert_eq!(world.step("X")["waitingFor"], json!(["B"]));
}

#[test]
fn a_plan_that_is_carried_out_does_not_drift_and_an_ended_feature_gets_none() {
    let world = shop();
    world.drafts(&graph(&["A"], &[]));
    world.agent("echo '# Rounded' >> cart.py; echo done > done.txt");
    accept(&world, &plan_feature(&world, "Rounding"));
    let run = world.json(&["run", "A"]);
    world.gate(&["approve", "A"]).ok();
    world.repo.git(["merge", text(&run["headSha"])]);
    assert_eq!(inbox_kinds(&world), [""; 0]);
    world.gate(&["feature", "set", "Rounding", "cancelled"]).ok();
    world.gate(&["feature", "plan", "Rounding"]).refused("INVALID_FEATURE_TRANSITION");
}

#[test]
fn starting_from_a_drifted_plan_warns_and_records_it() {
    let world = shop();
    accept(&world, &plan_feature(&world, "Rounding"));
    world.repo.write("cart.py", "def cart_total(prices): pass\n").commit("Change");
    world.gate(&["run", "A"]).ok().says("is STALE").says("cart.py");
    let warned = crate::audit::logged(&world, &["--type", "plan.staleness.warned"]);
    assert_eq!(warned[0]["payload"]["changedGroundingFiles"], json!(["cart.py"]));
}

#[test]
fn a_plan_whose_commit_is_gone_is_possibly_stale() {
    let world = shop();
    let plan = plan_feature(&world, "Rounding");
    world.repo.git(["commit", "--amend", "--message=Other"]);
    world.repo.git(["reflog", "expire", "--expire=now", "--all"]);
    world.repo.git(["gc", "--quiet", "--prune=now"]);
    world.call("planning_check_staleness", of(&plan)).ok().says("POSSIBLY_STALE").says("is gone");
}

#[test]
fn plans_with_the_same_ids_and_keys_live_side_by_side() {
    let world = shop();
    world.drafts(&json!({
        "nodes": [
            { "id": "m", "key": "M1", "kind": "milestone", "title": "Work" },
            { "id": "s", "key": "M1.1", "kind": "step", "title": "Do it", "parentId": "m" },
        ],
        "edges": [],
    }));
    world.gate(&["plan", "By hand"]).ok();
    let (one, two) = (plan_feature(&world, "One"), plan_feature(&world, "Two"));
    // The waiting draft is still the one of the whole timeline.
    world.gate(&["accept"]).ok();
    accept(&world, &two);
    world.gate(&["plans", "show"]).ok().says("+   M3.1").says("adds 1 step");
    accept(&world, &one);
    assert_eq!(keys(&world), ["M1", "M1.1", "M2", "M2.1", "M3", "M3.1"]);

    world.agent("cat > done.txt");
    for (step, goal) in [("M1.1", "By hand"), ("M2.1", "Two"), ("M3.1", "One")] {
        let run = world.json(&["run", step]);
        let prompt = world.repo.git(["show", &format!("{}:done.txt", text(&run["headSha"]))]);
        assert!(prompt.contains(&format!("# The goal that it serves\n\n{goal}\n")), "{prompt}");
    }
}

#[test]
fn accepting_an_expansion_keeps_what_changed_since() {
    let world = shop();
    world.call("timeline_replace_draft", json!({ "graph": graph(&["X"], &[]) })).ok();
    let plan = world.json(&["expand", "m"]);
    assert_eq!(each(&plan["draft"]["graph"]["nodes"], "key"), ["M", "X", "M-2", "M-3"]);
    world
        .call("timeline_replace_draft", json!({ "graph": graph(&["Y", "M-3"], &[("Y", "M-3")]) }))
        .ok();
    accept(&world, &plan);
    assert_eq!(keys(&world), ["M", "Y", "M-3", "M-4", "M-5"]);
    assert_eq!(world.step("M-5")["waitingFor"], json!(["M-4"]));
    assert_eq!(
        (&world.step("M-3")["waitingFor"], &world.step("Y")["agentEdit"]),
        (&json!(["Y"]), &json!("added"))
    );

    let orphan = world.json(&["expand", "M"]);
    let server = world.serve();
    server.request(
        Some(crate::support::TOKEN),
        "PUT",
        "/projects/1/timeline",
        json!({ "nodes": [], "edges": [] }),
    );
    assert_eq!(
        world.call("planning_get", of(&orphan)).ok().json()["changes"]["problem"]["code"],
        "EXPANSION_CONFLICT"
    );
    world.gate(&["plans", "accept"]).refused("EXPANSION_CONFLICT");
}

#[test]
fn only_a_reviewer_decides_a_plan_and_only_once() {
    let world = shop();
    let plan = plan_feature(&world, "Rounding");
    let (source, draft) =
        (json!({ "featureId": plan["sourceId"] }), json!({ "draftId": plan["draft"]["id"] }));
    for (operation, input) in [
        ("planning_accept", of(&plan)),
        ("planning_decline", of(&plan)),
        ("timeline_accept_draft", draft),
    ] {
        world.call(operation, input).refused("HUMAN_REVIEW_REQUIRED");
    }
    world.gate(&["accept", text(&plan["draft"]["id"])]).exits(1).says("gate plans accept");
    world.call("feature_plan", source.clone()).refused("PLANNING_ALREADY_PROPOSED");

    let again = world.call("planning_reground", of(&plan)).ok().json();
    assert_eq!(world.call("planning_get", of(&plan)).ok().json()["status"], "superseded");
    world.gate(&["plans", "accept", text(&plan["id"])]).refused("PLANNING_NOT_PROPOSED");
    world.call("planning_reground", of(&plan)).refused("PLANNING_ALREADY_PROPOSED");
    assert_eq!(world.json(&["plans", "decline", "-m", "Too broad"])["declineReason"], "Too broad");
    world.gate(&["plans", "accept", text(&again["id"])]).refused("PLANNING_NOT_PROPOSED");
    assert_eq!((keys(&world).len(), inbox_kinds(&world).len()), (0, 0));
    world.call("feature_plan", source).ok();
}

#[test]
fn a_plan_is_given_code_and_a_free_draft_only_the_digest() {
    let world = shop();
    world.call("timeline_replace_draft", json!({ "graph": graph(&["X"], &[]) })).ok();
    // The provider cannot write, so it answers with what it was asked.
    let answer = graph(&["A"], &[]).to_string().replace("Do A", "$seen");
    let seen = r#"asked=$(cat); for it in 'return sum' '"till.py"' 'milestone M (id M): The work'; do
        case $asked in *"$it"*) seen="${seen}y";; *) seen="${seen}n";; esac; done"#;
    world.drafter(&format!("{seen}\ncat <<END\n{answer}\nEND\n"));
    assert_eq!(world.json(&["plan", "Round cart_total"])["graph"]["nodes"][1]["title"], "nyy");
    assert_eq!(plan_feature(&world, "Rounding")["draft"]["graph"]["nodes"][1]["title"], "yyy");
}

#[test]
fn a_failed_plan_leaves_its_source_free_and_two_callers_get_one_plan() {
    let world = shop();
    let issue = json!({ "issueId": world.json(&["issue", "add", "cart_total is off"])["id"] });
    world.drafter("echo nonsense");
    world.call("issue_plan", issue.clone()).refused("PROVIDER_OUTPUT_INVALID");
    world.drafts(&graph(&["A"], &[]));
    let mut codes = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| world.call("issue_plan", issue.clone()).code))
            .map(|caller| caller.join().unwrap())
    });
    codes.sort();
    assert_eq!(codes, [Some(0), Some(1)]);
    assert_eq!(crate::audit::logged(&world, &["--type", "context.compiled"]).len(), 2);
}
