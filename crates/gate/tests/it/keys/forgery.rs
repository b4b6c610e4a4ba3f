//! Histories written by someone who has everything on disk, but not the passkey.

use gate_log::EventQuery;
use gate_log_core::{ChainId, Stamp};
use gate_schema::{
    Actor, Decision, Event, GateId, NodeId, NodeStatus, Proof, Work,
    events::{GateDecided, NodeTransitioned, PolicyUpdated},
};
use gate_signature::{Checker, Flaw, software::Passkey};
use serde_json::json;

use super::{Desk, ORIGIN, approve, in_review, plan};
use crate::support::{Ran, path_text};

const CHAIN: ChainId = ChainId(1);

impl Desk {
    fn history(&self) -> Vec<Event> {
        let query = EventQuery { chain: Some(CHAIN), after: 0, limit: usize::MAX };
        let stored = self.engine.log().read(|log| log.events(&query)).unwrap();
        stored.into_iter().map(|it| it.event).collect()
    }

    /// Appends past every rule, with sound hashes and read models.
    fn forge(&self, event: impl Into<Event>) -> u64 {
        let ada = Actor::Reviewer { name: "ada".to_owned(), proof: Proof::Token };
        let (actor, time) = (ada.attribution("test"), self.engine.world().now());
        let stamp = Stamp { actor, time, correlation: "forged".to_owned(), causation: None };
        let events = [event.into()];
        self.engine.log().write(|log| log.append(CHAIN, &stamp, &events)).unwrap();
        self.history().len() as u64
    }

    fn flaws(&self, events: &[Event]) -> Vec<Flaw> {
        let mut checker = Checker::new(self.engine.log().chains().unwrap()[1].uuid);
        (1..).zip(events).for_each(|(sequence, event)| checker.see(sequence, event));
        checker.finish().findings.iter().map(|finding| finding.flaw).collect()
    }

    fn work(&self, step: &str) -> Work {
        let run = &self.world.step(step)["runs"][0];
        let work = json!({ "nodeId": step, "runId": run["id"], "commit": run["headSha"] });
        serde_json::from_value(work).unwrap()
    }
}

fn decisions(events: &mut [Event]) -> impl Iterator<Item = &mut GateDecided> {
    events.iter_mut().filter_map(|event| match event {
        Event::GateDecided(decided) => Some(decided),
        _ => None,
    })
}

fn arrival(work: Work, to: NodeStatus) -> NodeTransitioned {
    let node_id = work.node_id.clone();
    NodeTransitioned { node_id, from: NodeStatus::Review, to, work: Some(work), base_sha: None }
}

#[test]
fn replay_names_each_forgery_in_a_store_and_in_its_export() {
    let desk = Desk::strict(in_review());
    desk.signed("step_decide", approve("B")).unwrap();
    desk.world.gate(&["replay"]).ok();
    let (real, a) = (decisions(&mut desk.history()).next().unwrap().clone(), desk.work("A"));
    let on_a = GateDecided {
        gate_id: GateId("A-test".to_owned()),
        node_id: NodeId("A".to_owned()),
        run_id: Some(a.run_id),
        head_sha: Some(a.commit),
        ..real.clone()
    };
    let mut policy = desk.engine.view("1".parse().unwrap(), |it| it.state.policy()).unwrap();
    policy.settings.0.require_signature = false;
    let loosened = PolicyUpdated { policy };
    let forged = [
        (desk.forge(arrival(a.clone(), NodeStatus::Approved)), "missing signature: step A became"),
        (desk.forge(real.clone()), "reused signature: gate B-test was approved"),
        (desk.forge(arrival(a.clone(), NodeStatus::Rejected)), ""),
        (desk.forge(arrival(a.clone(), NodeStatus::Complete)), "missing signature: step A became"),
        (desk.forge(GateDecided { head_sha: Some(a.commit), ..real.clone() }), "moved signature"),
        (desk.forge(loosened.clone()), "missing signature: policy requireSignature"),
        // It changes nothing, and must not make the loosening good.
        (desk.forge(loosened), ""),
        (desk.forge(GateDecided { gate_id: on_a.gate_id.clone(), ..real }), "moved signature"),
        (desk.forge(GateDecided { signature: None, ..on_a }), "missing signature: gate A-test"),
    ];
    let names_all = |ran: Ran| {
        let named = forged.iter().filter(|(_, words)| !words.is_empty());
        named
            .fold(ran.exits(1), |ran, (at, words)| ran.says(&format!("sequence {at}, {words}")))
            .says(&format!("where the log has `commit: {}`", a.commit))
            .says(r#"where the log has `gate: approved "Tests pass" (id "A-test")`"#);
    };
    names_all(desk.world.gate(&["replay"]));
    let export = desk.world.home.join("shop.jsonl");
    desk.world.gate(&["export", path_text(&export)]).ok();
    let mut offline = desk.world.command(&["replay", path_text(&export)]);
    offline.current_dir(&desk.world.home).env("GATE_DATA_DIR", desk.world.home.join("none"));
    names_all(Ran::of(&mut offline));
    let outcome = Ran::of(offline.arg("--json")).exits(1).json();
    assert_eq!(outcome["ok"], false);
    assert_eq!(outcome["signatures"][0]["findings"].as_array().unwrap().len(), 7);
}

#[test]
fn a_rewritten_history_is_found_out() {
    let mut desk = Desk::strict(in_review());
    let bob = Passkey::new("bob", ORIGIN);
    desk.signed("key_enrol", desk.enrolment(&bob, false).0).unwrap();
    desk.signed("project_update_policy", json!({ "setup": null, "allowEnv": ["CI"] })).unwrap();
    let mut fewer = plan();
    fewer["gates"][1]["title"] = "Tests run".into();
    desk.signed("timeline_replace_draft", json!({ "graph": fewer })).unwrap();
    desk.passkey = bob;
    desk.signed("step_decide", approve("A")).unwrap();
    let sound = desk.history();
    assert_eq!(desk.flaws(&sound), []);
    let after = |change: &dyn Fn(&mut Vec<Event>)| {
        let mut events = sound.clone();
        change(&mut events);
        desk.flaws(&events)
    };
    let signing = |nth: usize| {
        let mut places = (0..sound.len()).filter(|at| matches!(sound[*at], Event::ActionSigned(_)));
        places.nth(nth).unwrap()
    };
    use Flaw::*;

    assert_eq!(after(&|all| decisions(all).for_each(|it| it.note = "Fine".into())), [Altered]);
    assert_eq!(after(&|all| decisions(all).for_each(|it| it.tree = it.head_sha)), [Moved]);
    assert_eq!(after(&|all| decisions(all).for_each(|it| it.decision = Decision::Waived)), [Moved]);
    let restated = |it: &mut GateDecided| {
        let signature = it.signature.as_mut().unwrap();
        signature.statement = signature.statement.replace("gate: approved", "gate: waived");
        it.decision = Decision::Waived;
    };
    assert_eq!(after(&|all| decisions(all).for_each(restated)), [Invalid]);
    // Bob's key, enrolled with no consent, taints what it signs.
    assert_eq!(after(&|all| drop(all.remove(signing(1)))), [Missing, Misplaced, Untrusted]);
    assert_eq!(after(&|all| drop(all.drain(signing(2)..signing(2) + 2))), [Misplaced]);
    assert_eq!(after(&|all| drop(all.remove(signing(3)))), [Missing, Misplaced]);
    let widened = |all: &mut Vec<Event>| match &mut all[signing(2) + 1] {
        Event::PolicyUpdated(updated) => updated.policy.settings.0.confine = false,
        other => panic!("{other:?}"),
    };
    assert_eq!(after(&widened), [Moved]);

    let mut elsewhere = Checker::new(uuid::Uuid::nil());
    (1..).zip(&sound).for_each(|(sequence, event)| elsewhere.see(sequence, event));
    let report = elsewhere.finish();
    assert_eq!((report.verified, report.findings[0].flaw), (0, Moved));
}
