use serde_json::json;

use super::{inbox_kinds, plan_feature, shop, text};
use crate::support::World;

#[test]
fn a_failed_run_stays_until_it_is_followed_up_overcome_or_dismissed() {
    let world = World::planned(&["A", "B", "C"], &[]);
    world.agent("exit 3");
    let runs = ["A", "B", "C"].map(|step| world.gate(&["--json", "run", step]).exits(1).json());
    let key = |run: usize| format!("run_failed:{}", text(&runs[run]["id"]));
    assert_eq!(world.json(&["inbox"])["counts"], json!({ "run_failed": 3 }));

    assert_eq!(world.json(&["inbox", "convert", &key(0)[..19]])["branch"], runs[0]["branch"]);
    let dismissed = world.json(&["inbox", "dismiss", &key(1)]);
    assert_eq!(world.call("inbox_dismiss", json!({ "itemKey": key(1) })).ok().json(), dismissed);
    assert_eq!(world.json(&["inbox"])["items"][0]["key"], key(2));
    assert_eq!(world.json(&["inbox", "--dismissed"])["items"][0]["key"], key(1));
    world.agent("echo done > done.txt");
    world.gate(&["run", "C"]).ok();
    assert_eq!(inbox_kinds(&world), ["step_review"]);
    world.gate(&["inbox", "--all"]).ok().says("gate review C --project 1");
}

#[test]
fn a_conflict_shows_before_anyone_starts_the_step_and_goes_when_it_is_resolved() {
    let world = World::planned(&["A", "B", "C"], &[("A", "C"), ("B", "C")]);
    world.agent("echo $GATE_STEP_KEY > done.txt");
    let commits = ["A", "B"].map(|step| {
        let run = world.json(&["run", step]);
        world.gate(&["approve", step]).ok();
        text(&run["headSha"]).to_owned()
    });
    let item = world.json(&["inbox"])["items"][0].take();
    assert!(
        item["kind"] == "dependency_conflict" && text(&item["detail"]).contains("done.txt"),
        "{item}"
    );
    for commit in commits {
        world.repo.git(["merge", "--no-edit", "--strategy-option=ours", &commit]);
    }
    assert_eq!(inbox_kinds(&world), [""; 0]);
}

#[test]
fn an_agents_edit_waits_for_a_person_if_the_policy_says_so() {
    let world = World::planned(&["A"], &[]);
    world.gate(&["policy", "set", "agentEdits", "propose"]).ok();
    world
        .call("timeline_replace_draft", json!({ "graph": crate::support::graph(&["A", "B"], &[]) }))
        .ok();
    assert_eq!(world.json(&["inbox"])["counts"], json!({ "edits_proposed": 1 }));
    world
        .call("inbox_dismiss", json!({ "itemKey": world.json(&["inbox"])["items"][0]["key"] }))
        .ok();
    world.gate(&["inbox"]).ok().says("Agents have dismissed 1 item");
}

#[test]
fn no_cap_hides_a_drifted_plan() {
    let world = shop();
    let plans = 26;
    for number in 0..plans {
        let plan = plan_feature(&world, &format!("Feature {number}"));
        world.gate(&["plans", "accept", text(&plan["id"])]).ok();
    }
    world.repo.write("cart.py", "def cart_total(prices): pass\n").commit("Change");
    let first = world.call("inbox_list", json!({ "limit": 25 })).ok().json();
    let rest =
        world.call("inbox_list", json!({ "limit": 25, "cursor": first["nextCursor"] })).ok().json();
    assert_eq!(
        (&rest["counts"], &rest["items"][0]["subject"]),
        (&json!({ "plan_stale": plans }), &json!("Feature 0"))
    );

    world.gate(&["feature", "set", "Feature 0", "cancelled"]).ok();
    assert_eq!(world.json(&["inbox"])["counts"]["plan_stale"], plans - 1);
}
