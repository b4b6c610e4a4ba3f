//! Credentials, Host and Origin.

use gate_app::catalogue::{self, Access};
use serde_json::json;

use crate::{
    routes::sample_path,
    support::{Gate, REVIEWER},
};

#[test]
fn only_the_probes_answer_without_a_credential() {
    let gate = Gate::new();
    assert_eq!(gate.request("GET", "/health").send().expect(200), json!({ "process": "healthy" }));
    assert_eq!(gate.request("GET", "/ready").send().expect(200), json!({ "database": "ready" }));
    for path in ["/", "/api/v1/projects", "/openapi.json", "/mcp", "/ws?projectId=1"] {
        for method in ["GET", "POST"] {
            let answer = gate.request(method, path).send();
            answer.refused(401, "UNAUTHENTICATED");
            assert_eq!(answer.headers["www-authenticate"], "Bearer");
        }
        gate.request("GET", path).token("mistyped").send().refused(401, "UNAUTHENTICATED");
    }
}

#[test]
fn a_revoked_token_stops_working_at_once() {
    let gate = Gate::new();
    let (revoke, agent) = gate.agent_token();
    gate.api("GET", "/projects").token(&agent).send().expect(200);
    gate.api("POST", &revoke).send().expect(200);
    gate.api("GET", "/projects").token(&agent).send().refused(401, "UNAUTHENTICATED");
}

#[test]
fn an_agent_is_refused_a_reviewers_routes_whatever_it_sends() {
    let gate = Gate::with(&[("GATE_JSON_LIMIT", "1kb")]);
    let (_, agent) = gate.agent_token();
    let before = gate.events();
    let reviewers = catalogue::operations().iter().filter(|each| each.access == Access::Reviewer);
    let routes: Vec<_> = reviewers.filter_map(|operation| operation.route).collect();
    assert!(routes.iter().any(|route| route.path.ends_with("/decisions")));
    for route in routes {
        let request = gate.api(&route.method.to_string(), &sample_path(&route)).token(&agent);
        let answer = request.without("idempotency-key").body(&"not JSON".repeat(200));
        answer.refused(403, "HUMAN_REVIEW_REQUIRED");
    }
    assert_eq!(gate.events(), before);
}

#[test]
fn a_foreign_host_or_origin_is_refused_on_every_path() {
    let gate = Gate::with(&[("GATE_ALLOWED_HOSTS", "Gate.test, other.test")]);
    for path in ["/health", "/api/v1/projects", "/mcp", "/ws", "/nowhere"] {
        for (name, value) in [
            ("host", "rebound.test"),
            ("origin", "https://site.test"),
            ("origin", "http://127.0.0.1:1"),
            ("origin", "null"),
        ] {
            let request = gate.request("GET", path).token(REVIEWER).header(name, value);
            let error = request.send().refused(403, "FORBIDDEN");
            assert!(error["message"].as_str().unwrap().contains(value));
        }
    }
    gate.api("GET", "/projects").header("origin", gate.server.url()).send().expect(200);
    for host in ["localhost:9000", "gate.test"] {
        gate.api("GET", "/projects").header("host", host).send().expect(200);
    }
}
