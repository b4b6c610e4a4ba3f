//! The bridge against an agent that is scripted at the level of the wire.

// The helpers are test code too, though clippy exempts only `#[test]` functions.
#![allow(clippy::unwrap_used)]

mod agent;

use std::process::ExitCode;

use agent::{Agent, talk};
use gate_providers::{
    FailureKind, MAX_EVENT_BYTES, McpServer,
    bridge::{Event, Job},
};
use gate_schema::Usage;
use serde_json::{Value, json};

fn session(model: Option<&str>) -> Event {
    Event::Session { id: "s1".into(), model: model.map(Into::into) }
}

fn text(text: &str) -> Event {
    Event::Text { text: text.into() }
}

fn failure(events: &[Event]) -> (FailureKind, &str) {
    match events.last() {
        Some(Event::Failed { kind, message }) => (*kind, message),
        other => panic!("it ended with {other:?}"),
    }
}

fn resuming() -> Job {
    Job { resume: Some("s1".into()), ..Job::default() }
}

#[tokio::test]
async fn a_step_gets_the_server_the_model_and_permission() {
    let mcp = McpServer {
        command: "/bin/gate".into(),
        args: vec!["mcp".into()],
        env: vec![("K".into(), "v".into())],
    };
    let job = Job { mcp: Some(mcp), model: Some("big".into()), ..Job::default() };
    let events = talk(job, async |mut agent: Agent| {
        agent.initialize(json!({})).await;
        let choices = json!([{"value": "small", "name": "Small"}, {"value": "big", "name": "Big"}]);
        let option = json!({"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "small", "options": choices});
        let new = agent
            .answer("session/new", json!({"sessionId": "s1", "configOptions": [option]}))
            .await;
        let server = json!({"name": "gate", "command": "/bin/gate", "args": ["mcp"], "env": [{"name": "K", "value": "v"}]});
        assert_eq!((&new["cwd"], &new["mcpServers"]), (&json!("/repo"), &json!([server])));
        let choice = agent.answer("session/set_config_option", json!({"configOptions": []})).await;
        assert_eq!((&choice["configId"], &choice["value"]), (&json!("m"), &json!("big")));

        assert_eq!(
            agent.expect("session/prompt").await["prompt"],
            json!([{"type": "text", "text": "Do it"}])
        );
        agent.update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Run ls", "kind": "execute"})).await;
        assert_eq!(
            agent.ask(json!({"toolCallId": "c", "rawInput": {"command": "ls"}})).await,
            "allow_once"
        );
        let content =
            json!([{"type": "content", "content": {"type": "text", "text": "no such file"}}]);
        agent.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "failed", "content": content})).await;
        agent.update(json!({"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": {"amount": 0.5, "currency": "USD"}})).await;
        agent.say("Done.").await;
        let usage = json!({"totalTokens": 155, "inputTokens": 100, "outputTokens": 30, "cachedReadTokens": 20, "thoughtTokens": 5});
        agent.reply("result", json!({"stopReason": "end_turn", "usage": usage})).await;
    });
    assert_eq!(
        events.await,
        [
            session(Some("big")),
            Event::ToolCall {
                id: "c".into(),
                tool: "execute".into(),
                input: json!({"command": "ls"})
            },
            Event::ToolResult { id: "c".into(), succeeded: false, text: "no such file".into() },
            Event::Cost { dollars: 0.5 },
            text("Done."),
            Event::Tokens {
                usage: Usage {
                    input_tokens: 120,
                    cached_tokens: 20,
                    output_tokens: 35,
                    cost_micros: None
                }
            },
            Event::Done,
        ]
    );
}

#[tokio::test]
async fn a_draft_may_only_read() {
    let events = talk(Job { read_only: true, ..Job::default() }, async |mut agent: Agent| {
        agent.initialize(json!({})).await;
        let modes = json!({"currentModeId": "yolo", "availableModes": [{"id": "yolo", "name": "Y"}, {"id": "default", "name": "D"}]});
        agent.answer("session/new", json!({"sessionId": "s1", "modes": modes})).await;
        assert_eq!(agent.answer("session/set_mode", json!({})).await["modeId"], "default");
        agent.expect("session/prompt").await;
        for kind in ["edit", "delete", "move", "execute", "switch_mode", "other", "brand_new"] {
            assert_eq!(
                agent.ask(json!({"toolCallId": kind, "kind": kind})).await,
                "reject_once",
                "{kind}"
            );
        }
        assert_eq!(agent.ask(json!({"toolCallId": "no kind"})).await, "reject_once");
        assert_eq!(agent.ask(json!({"toolCallId": "r", "kind": "read"})).await, "allow_once");
        agent.end_turn().await;
    });
    assert_eq!(events.await.last(), Some(&Event::Done));
}

#[tokio::test]
async fn a_replayed_history_is_not_transcript() {
    let events = talk(resuming(), async |mut agent: Agent| {
        agent.initialize(json!({"loadSession": true})).await;
        assert_eq!(agent.expect("session/load").await["sessionId"], "s1");
        agent.say("Old.").await;
        agent.reply("result", json!({})).await;
        agent.say("Old, and late.").await;
        agent.expect("session/prompt").await;
        agent.say("New.").await;
        agent.end_turn().await;
    });
    assert_eq!(events.await, [session(None), text("New."), Event::Done]);
}

#[tokio::test]
async fn a_conversation_that_cannot_be_loaded_is_unknown() {
    let unable = talk(resuming(), async |mut agent: Agent| agent.initialize(json!({})).await);
    assert_eq!(failure(&unable.await).0, FailureKind::UnknownSession);

    for (code, expected) in
        [(-32603, FailureKind::UnknownSession), (-32000, FailureKind::Authentication)]
    {
        let refused = talk(resuming(), async |mut agent: Agent| {
            agent.initialize(json!({"sessionCapabilities": {"resume": {}}})).await;
            agent.expect("session/resume").await;
            agent.reply("error", json!({"code": code, "message": "No."})).await;
        });
        assert_eq!(failure(&refused.await), (expected, "No."));
    }
}

#[tokio::test]
async fn a_prompt_that_does_not_end_its_turn_has_failed() {
    let cases: [(&str, Value, FailureKind, &str); 2] = [
        (
            "error",
            json!({"code": 429, "message": "Slow down."}),
            FailureKind::RateLimit,
            "Slow down.",
        ),
        (
            "result",
            json!({"stopReason": "max_tokens"}),
            FailureKind::Other,
            r#"The agent stopped early: "max_tokens"."#,
        ),
    ];
    for (key, reply, kind, message) in cases {
        let events = talk(Job::default(), async |mut agent: Agent| {
            agent.reach_prompt().await;
            agent.reply(key, reply).await;
        });
        assert_eq!(failure(&events.await), (kind, message));
    }
}

#[tokio::test]
async fn an_agent_that_dies_ends_the_bridge() {
    let at_once = talk(Job::default(), async |mut agent: Agent| {
        agent.expect("initialize").await;
        agent.hang_up().await;
    });
    assert!(failure(&at_once.await).1.contains("acpArgv"));

    let midway = talk(Job::default(), async |mut agent: Agent| {
        agent.reach_prompt().await;
        agent.say("Half").await;
        agent.hang_up().await;
    });
    let events = midway.await;
    assert_eq!((&events[1], failure(&events).0), (&text("Half"), FailureKind::Other));
}

#[tokio::test]
async fn stray_and_huge_lines_are_not_fatal() {
    let events = talk(Job::default(), async |mut agent: Agent| {
        agent.reach_prompt().await;
        agent.print(b"Loaded \xff settings\r\n").await;
        agent.say(&"x".repeat(MAX_EVENT_BYTES)).await;
        agent.update(json!({"sessionUpdate": "brand_new"})).await;
        agent.say("Done.").await;
        agent.end_turn().await;
    });
    let events = events.await;
    assert_eq!(events[1], Event::Raw { text: "Loaded \u{fffd} settings".into() });
    assert!(matches!(&events[2], Event::Notice { text } if text.contains("left out")));
    assert!(
        matches!(&events[3], Event::Raw { text } if text.contains("brand_new")),
        "{:?}",
        events[3]
    );
    assert_eq!(events[4..], [text("Done."), Event::Done]);
}

#[test]
fn the_bridge_needs_a_job() {
    assert_eq!(gate_acp::bridge_main(["one", "two"]), ExitCode::from(2));
    assert_eq!(gate_acp::bridge_main(["/no/such/job.json"]), ExitCode::FAILURE);
}
