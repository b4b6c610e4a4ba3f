use std::{fs, path::PathBuf};

use gate_providers::{
    Exit,
    FailureKind::{self, Authentication, Other, RateLimit, UnknownSession},
    MAX_EVENT_BYTES, Outcome, draft_answer,
};
use gate_schema::{
    EntryKind::{self, Raw, Text, Thinking, ToolCall, ToolError, ToolResult},
    Stream, Usage,
};
use serde_json::json;

use crate::world::{DRAFT, RECORDED, World};

fn recording(name: &str) -> Option<String> {
    fs::read_to_string(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/streams").join(name))
        .ok()
}

/// The outcome, with the whole transcript as its entries.
fn read(world: &World, kind: &str, stdout: &str, stderr: &str, exit: Exit) -> Outcome {
    let mut reader = world.launch(kind).reader;
    let mut entries = Vec::new();
    for (stream, text) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
        entries.extend(
            text.split_inclusive('\n').flat_map(|line| reader.line(stream, line.as_bytes())),
        );
    }
    let mut outcome = reader.finish(exit);
    outcome.entries.splice(..0, entries);
    outcome
}

fn replay(world: &World, kind: &str, name: &str, code: i32) -> Outcome {
    let [stdout, stderr] =
        ["jsonl", "stderr"].map(|ending| recording(&format!("{kind}/{name}.{ending}")));
    assert!(stdout.is_some() || stderr.is_some(), "no recording of {kind}/{name}");
    read(world, kind, &stdout.unwrap_or_default(), &stderr.unwrap_or_default(), Exit::Code(code))
}

fn kinds(outcome: &Outcome) -> Vec<EntryKind> {
    outcome.entries.iter().map(|entry| entry.kind).collect()
}

fn failure_kind(outcome: &Outcome) -> Option<FailureKind> {
    outcome.failure.as_ref().map(|failure| failure.kind)
}

/// The usage of this many calls to the scripted model.
fn calls(count: u64, cost_micros: Option<u64>) -> Usage {
    Usage {
        input_tokens: 120 * count,
        cached_tokens: 20 * count,
        output_tokens: 30 * count,
        cost_micros,
    }
}

#[test]
fn the_same_edit_reads_the_same_from_every_cli() {
    for kind in RECORDED {
        let outcome = replay(&World::new(), kind, "edit", 0);
        assert_eq!(
            kinds(&outcome),
            [Text, ToolCall, ToolResult, ToolCall, ToolResult, Text],
            "{kind}"
        );
        let entries = &outcome.entries;
        assert_eq!(entries[0].text, "I will add the file.", "{kind}");
        assert!(
            entries[3].text.contains("git add hello.txt") && entries[3].tool.is_some(),
            "{kind}"
        );
        assert!(entries[4].text.starts_with("Add greeting"), "{kind}");
        assert_eq!(entries[3].call_id, entries[4].call_id, "{kind}");
        assert_ne!(entries[1].call_id, entries[3].call_id, "{kind}");
        assert_eq!(outcome.final_text, "Added hello.txt and committed it.", "{kind}");
        assert!(outcome.session_id.is_some() && outcome.failure.is_none(), "{kind}");
    }
}

#[test]
fn input_tokens_include_cached_ones() {
    for (kind, cost) in
        [("claude", Some(3012)), ("codex", None), ("gemini", None), ("opencode", Some(2250))]
    {
        assert_eq!(replay(&World::new(), kind, "edit", 0).usage, calls(3, cost), "{kind}");
    }
}

#[test]
fn usage_after_a_resume_is_that_of_this_launch() {
    // Each recording follows an edit and, for three of them, one earlier follow-up.
    for (kind, earlier, cost) in [
        ("claude", calls(7, Some(7028)), Some(2008)),
        ("codex", calls(6, None), None),
        ("gemini", calls(4, None), None),
        ("opencode", calls(4, Some(3000)), Some(1500)),
        ("copilot", calls(6, None), None),
        ("acp", calls(4, None), None),
    ] {
        let mut world = World::new();
        world.resume("earlier", earlier);
        world.write("scratch/usage.json", &recording("copilot/resume.usage.json").unwrap());
        let outcome = replay(&world, kind, "resume", 0);
        assert_eq!(
            (outcome.usage, outcome.final_text.as_str()),
            (calls(2, cost), "Followed up."),
            "{kind}"
        );
    }
}

#[test]
fn usage_grows_while_the_agent_works() {
    for kind in ["claude", "opencode"] {
        let mut reader = World::new().launch(kind).reader;
        let mut seen = Vec::new();
        for line in recording(&format!("{kind}/edit.jsonl")).unwrap().lines() {
            reader.line(Stream::Stdout, line.as_bytes());
            seen.push(reader.usage().input_tokens);
        }
        seen.dedup();
        assert_eq!(seen, [0, 120, 240, 360], "{kind}");
    }
}

#[test]
fn a_call_to_a_gate_tool_is_shown_with_its_result() {
    for kind in RECORDED {
        let entries = replay(&World::new(), kind, "mcp", 0).entries;
        let call = entries.iter().position(|entry| {
            entry.tool.as_ref().is_some_and(|tool| tool.ends_with("project_list"))
        });
        let result = &entries[call.unwrap() + 1];
        assert_eq!(
            (result.kind, result.text.as_str()),
            (ToolResult, r#"{"projects":[{"id":1}]}"#),
            "{kind}"
        );
    }
}

#[test]
fn every_cli_yields_its_draft() {
    for kind in RECORDED.into_iter().chain(["cursor"]) {
        let answer = draft_answer(&replay(&World::new(), kind, "draft", 0));
        assert_eq!(answer, Ok(json!({"steps": [{"title": "Add a greeting file"}]})), "{kind}");
    }
    assert_eq!(
        draft_answer(&replay(&World::new(), "acp", "draft", 0)),
        Ok(json!({"nodes": ["a"], "note": null}))
    );
}

#[test]
fn failures_are_told_as_what_they_are() {
    let cases: [(_, _, &[_]); 4] = [
        (
            "auth-failure",
            Authentication,
            &[
                ("claude", 1),
                ("codex", 1),
                ("gemini", 145),
                ("opencode", 1),
                ("copilot", 1),
                ("acp", 1),
            ],
        ),
        ("no-login", Authentication, &[("claude", 1), ("codex", 1), ("gemini", 41), ("cursor", 1)]),
        (
            "rate-limit",
            RateLimit,
            &[("claude", 1), ("codex", 1), ("gemini", 173), ("opencode", 1), ("copilot", 1)],
        ),
        (
            "unknown-session",
            UnknownSession,
            &[("claude", 1), ("codex", 1), ("gemini", 42), ("opencode", 1), ("copilot", 1)],
        ),
    ];
    for (name, expected, programs) in cases {
        for &(kind, code) in programs {
            let failure = replay(&World::new(), kind, name, code).failure.unwrap();
            assert_eq!(failure.kind, expected, "{kind}/{name}: {failure:?}");
            assert!(!failure.message.contains('\u{1b}'), "{kind}/{name}");
            assert!(
                expected != Authentication || kind == "acp" || failure.remedy.contains(kind),
                "{kind}/{name}"
            );
        }
    }
}

#[test]
fn a_refused_tool_is_an_error_in_the_transcript() {
    let claude = replay(&World::new(), "claude", "denied", 0);
    assert_eq!(kinds(&claude), [Text, ToolCall, ToolResult, ToolCall, ToolError, Text]);
    assert_eq!(failure_kind(&claude), None);
    assert_eq!(failure_kind(&replay(&World::new(), "codex", "denied", 0)), None);

    let stopped_short = replay(&World::new(), "opencode", "denied", 0);
    assert_eq!(kinds(&stopped_short), [ToolCall, ToolError]);
    assert!(stopped_short.failure.unwrap().message.contains("before the agent had ended its turn"));
}

#[test]
fn a_killed_cli_has_failed_and_can_be_resumed() {
    for kind in RECORDED.into_iter().chain(["cursor", "acp"]) {
        let stream = recording(&format!("{kind}/edit.jsonl")).unwrap();
        let outcome = read(
            &World::new(),
            kind,
            &stream[..stream.len() / 2],
            "rate limit, retrying",
            Exit::Signal(9),
        );
        assert_eq!(failure_kind(&outcome), Some(Other), "{kind}");
        assert!(outcome.session_id.is_some(), "{kind}");
    }
}

#[test]
fn claude_need_not_be_left_to_repeat_a_refused_login() {
    let mut reader = World::new().launch("claude").reader;
    let mut retry = |attempt: u32, status: u16, error: &str| {
        let event = json!({"type": "system", "subtype": "api_retry", "attempt": attempt, "error_status": status, "error": error});
        reader.line(Stream::Stdout, event.to_string().as_bytes());
        reader.should_stop()
    };
    assert!(!retry(1, 401, "authentication_failed"));
    assert!(!retry(9, 429, "rate_limit"));
    assert!(retry(3, 401, "authentication_failed"));
    assert_eq!(failure_kind(&reader.finish(Exit::Signal(15))), Some(Authentication));
}

#[test]
fn cursor_ends_on_its_last_message() {
    let outcome = replay(&World::new(), "cursor", "edit", 0);
    assert_eq!(kinds(&outcome), [Thinking, Text, ToolCall, ToolResult, ToolCall, ToolError, Text]);
    assert_eq!(outcome.entries[0].text, "One file will do.");
    assert_eq!(outcome.entries[4].tool.as_deref(), Some("shell"));
    assert_eq!(
        (outcome.final_text.as_str(), outcome.usage.tokens(), outcome.failure),
        ("Added hello.txt.", 450, None)
    );
}

#[test]
fn an_unknown_line_is_kept_and_changes_nothing() {
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let wide = format!(
        r#"{{"type":"tool_use","tool_name":"t","tool_id":"1","parameters":[{}0]}}"#,
        "0,".repeat(200_000)
    );
    let odd = ["plain words", "{", "[1]", r#"{"type":"brand_new"}"#, r#"{"type":7}"#, &deep, &wide];
    for kind in RECORDED.into_iter().chain(["cursor", "acp"]) {
        let clean = replay(&World::new(), kind, "edit", 0);
        let stream = recording(&format!("{kind}/edit.jsonl")).unwrap().replace('\n', "\r\n");
        let mut noisy = read(
            &World::new(),
            kind,
            &format!("{}\n\u{feff}{stream}", odd.join("\n")),
            "",
            Exit::Code(0),
        );
        let kept: Vec<_> =
            noisy.entries.drain(..odd.len()).map(|entry| (entry.kind, entry.text)).collect();
        assert!(kept == odd.map(|line| (Raw, line.to_owned())), "{kind}");
        assert_eq!(noisy, clean, "{kind}");

        let invalid = World::new().launch(kind).reader.line(Stream::Stdout, b"{\"a\":\"\xff\"}");
        assert_eq!(invalid[0].text, "{\"a\":\"\u{fffd}\"}", "{kind}");
    }
}

#[test]
fn a_session_id_that_looks_like_a_flag_is_not_kept() {
    let line = r#"{"type":"thread.started","thread_id":"--last"}"#;
    assert_eq!(read(&World::new(), "codex", line, "", Exit::Code(0)).session_id, None);
}

#[test]
fn endless_text_is_passed_on_whole_and_not_hoarded() {
    let content = "wörds ".repeat(9000) + "sec";
    let piece = |text: &str| {
        json!({"type": "message", "role": "assistant", "content": text}).to_string() + "\n"
    };
    let outcome = read(
        &World::new(),
        "gemini",
        &(piece(&content) + &piece("ret ")).repeat(140),
        "",
        Exit::Code(0),
    );
    assert!(outcome.final_text.len() <= MAX_EVENT_BYTES + 4 && draft_answer(&outcome).is_err());
    let texts: Vec<_> = outcome.entries.iter().map(|entry| entry.text.as_str()).collect();
    assert!(texts.iter().all(|text| text.len() < 200_000 && text.ends_with(' ')));
    assert!(texts.concat() == (content + "ret ").repeat(140));
}

#[test]
fn a_command_is_judged_by_its_exit_status() {
    let mut world = World::new();
    let fine =
        read(&world, "command", "{\"type\":\"error\"}\ndone\n\n", "warning\n", Exit::Code(0));
    assert_eq!(
        (kinds(&fine), fine.final_text.as_str(), &fine.failure),
        (vec![Raw; 4], "done", &None)
    );

    let stderr = "noise\n".repeat(1000) + "bad API key";
    let failure = read(&world, "command", "", &stderr, Exit::Code(3)).failure.unwrap();
    assert_eq!(failure.kind, Other);
    assert!(failure.message.contains("status 3") && failure.message.ends_with("bad API key"));

    world.task = DRAFT;
    let draft = read(
        &world,
        "command",
        "{\r\n \"nodes\": []\r\n}\r\n",
        "{\"from\": \"a much longer stderr\"}",
        Exit::Code(0),
    );
    assert_eq!(draft_answer(&draft), Ok(json!({"nodes": []})));
}
