use std::fs;

use gate_providers::{ProviderConfig, all, find};
use gate_schema::Usage;

use crate::world::{DRAFT, RECORDED, World, arguments, variable};

fn agents() -> impl Iterator<Item = &'static str> {
    RECORDED.into_iter().chain(["cursor", "acp"])
}

#[test]
fn the_registry_knows_each_kind() {
    let kinds: Vec<_> = all().iter().map(|provider| provider.kind()).collect();
    assert_eq!(
        kinds,
        ["claude", "codex", "gemini", "opencode", "copilot", "cursor", "acp", "command"]
    );
    assert!(find("Claude").is_none());
}

#[test]
fn bad_configuration_names_the_key_and_the_remedy() {
    for (json, expected) in [
        ("{", "is not JSON"),
        ("[]", "must be an object"),
        (r#"{"model": 4}"#, "bad `model`"),
        (r#"{"model": "--yolo"}"#, "providerConfig.model must be"),
        (r#"{"argv": "my-agent --yes"}"#, "a list of strings"),
        (r#"{"draftArgv": []}"#, "`draftArgv`: its first item must name a program"),
        (r#"{"acpArgv": ["a", "\u0000"]}"#, "NUL"),
    ] {
        let message = ProviderConfig::from_json(json).unwrap_err().to_string();
        assert!(message.contains(expected), "{json}: {message}");
    }
    let lenient =
        ProviderConfig::from_json("\u{feff}{\"model\": \"\", \"argv\": null, \"later\": 1}");
    assert_eq!(lenient.unwrap(), ProviderConfig::default());
}

#[test]
fn a_step_gets_the_prompt_on_stdin_and_gates_server() {
    for kind in agents() {
        let world = World::new();
        let launch = world.launch(kind);
        let told = world.everything_told(&launch);
        assert_eq!(launch.stdin, b"Add a greeting", "{kind}");
        assert!(told.contains("GATE_RUN_SOCKET") && !told.contains("Add a greeting"), "{kind}");
        assert_eq!(fs::read_dir(world.path("repo")).unwrap().count(), 0, "{kind}");
    }
}

#[test]
fn an_unconfined_draft_is_read_only_and_has_no_server() {
    for (kind, guard) in [
        ("claude", "--tools=Read,Grep,Glob"),
        ("codex", r#""-s", "read-only""#),
        ("gemini", "toolName = \"*\"\ndecision = \"deny\""),
        ("opencode", r#"\"permission\":{\"*\":\"deny\""#),
        ("copilot", "--available-tools=view,grep,glob"),
        ("cursor", "--mode=ask"),
        ("acp", r#""read_only":true"#),
    ] {
        let mut world = World::new();
        (world.task, world.confined) = (DRAFT, false);
        world.write("home/.codex/config.toml", "[mcp_servers.users-own]\ncommand = 'x'");
        for settings in [".gemini/settings.json", ".copilot/mcp-config.json", ".cursor/mcp.json"] {
            world.write(&format!("home/{settings}"), r#"{"mcpServers": {"users-own": {}}}"#);
        }
        let told = world.everything_told(&world.launch(kind));
        assert!(told.contains(guard), "{kind}: {told}");
        for danger in ["GATE_RUN_SOCKET", "users-own", "yolo", "--auto\"", "--force", "--allow"] {
            assert!(!told.contains(danger), "{kind}: {danger}");
        }
    }
}

#[test]
fn only_one_sandbox_is_on() {
    for (kind, confined, unconfined) in [
        ("claude", r#"{"sandbox":{"enabled":false}}"#, r#"{"sandbox":{"enabled":true}}"#),
        ("codex", "-s danger-full-access", "-s workspace-write"),
        ("cursor", "--sandbox=disabled", "--sandbox=enabled"),
    ] {
        let mut world = World::new();
        assert!(arguments(&world.launch(kind)).contains(confined), "{kind}");
        world.confined = false;
        assert!(arguments(&world.launch(kind)).contains(unconfined), "{kind}");
    }
}

#[test]
fn the_requests_model_wins_and_the_session_is_named() {
    for (kind, resume) in [
        ("claude", "--resume=s1"),
        ("codex", "--model=new resume s1 -"),
        ("gemini", "--resume=s1"),
        ("opencode", "--session=s1"),
        ("copilot", "--resume=s1"),
        ("cursor", "--resume=s1"),
    ] {
        let mut world = World::new();
        world.config.model = Some("old".into());
        assert!(arguments(&world.launch(kind)).contains("--model=old"), "{kind}");
        world.model = Some("new");
        world.resume("s1", Usage::default());
        let line = arguments(&world.launch(kind));
        assert!(
            line.contains("--model=new") && line.contains(resume) && !line.contains("--session-id"),
            "{line}"
        );
    }
}

#[test]
fn no_value_can_become_a_flag() {
    for kind in agents() {
        let mut world = World::new();
        world.model = Some("--yolo");
        assert!(world.refusal(kind).starts_with("the model must be"), "{kind}");
        world.model = None;
        world.resume("--last", Usage::default());
        assert!(world.refusal(kind).starts_with("the session id must be"), "{kind}");
    }
    assert!(World::new().launch("opencode").argv.contains(&"--title=gate: --help me".into()));
}

#[test]
fn a_missing_program_is_refused_with_how_to_get_it() {
    let mut world = World::new();
    fs::remove_dir_all(world.path("bin")).unwrap();
    assert!(world.refusal("codex").contains("npm install -g @openai/codex"));
    assert!(world.refusal("command").starts_with("`my-agent` is not on PATH"));
    world.config = ProviderConfig::default();
    assert!(world.refusal("command").contains("providerConfig.argv"));
    assert!(world.refusal("acp").contains("providerConfig.acpArgv"));
}

#[test]
fn a_command_drafts_with_its_own_argv() {
    let mut world = World::new();
    world.task = DRAFT;
    assert_eq!(world.launch("command").argv, ["my-agent", "--yes"]);
    world.config.draft_argv = Some(vec!["./plan.sh".into()]);
    assert_eq!(world.launch("command").argv, ["./plan.sh"]);
    world.task = gate_providers::Task::Step;
    assert_eq!(world.launch("command").argv, ["my-agent", "--yes"]);
}

#[test]
fn acp_gives_a_known_cli_its_home() {
    let mut world = World::new();
    assert_eq!(world.launch("acp").env, []);
    for argv in [["gemini", "--acp", "-d"], ["npx", "-y", "@google/gemini-cli@1.2"]] {
        world.config.acp_argv = Some(argv.map(Into::into).into());
        let launch = world.launch("acp");
        assert_eq!(launch.argv[..2], ["/opt/my gate", "__acp"]);
        assert_eq!(variable(&launch, "GEMINI_CLI_HOME"), world.path("state/gemini").to_str());
        assert!(!world.read("state/gemini/.gemini/settings.json").contains("GATE_RUN_SOCKET"));
    }
}

#[test]
fn gemini_is_not_led_to_pull_in_files() {
    let mut world = World::new();
    world.prompt = "Document @param";
    assert!(world.launch("gemini").stdin.starts_with(br"Document \@param"));
}

#[test]
fn other_credentials_are_passed_only_when_the_cli_needs_them() {
    let passes =
        |world: &World, kind: &str, name: &str| world.launch(kind).pass_env.contains(&name.into());
    let mut world = World::new();
    let aws = world.write("home/.aws/credentials", "").with_file_name("");
    assert!(!passes(&world, "claude", "AWS_*") && !world.launch("claude").read.contains(&aws));
    world.write("home/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#);
    assert!(passes(&world, "claude", "AWS_*") && world.launch("claude").read.contains(&aws));

    world.write(
        "home/.codex/config.toml",
        "model_provider = 'a'\nmodel_providers.a.env_key = 'A_KEY'",
    );
    assert!(passes(&world, "codex", "A_KEY"));
    world.write("home/.config/opencode/opencode.jsonc", r#"{"apiKey": "{env:B_KEY}"}"#);
    assert!(passes(&world, "opencode", "B_KEY"));

    assert!(passes(&world, "copilot", "GITHUB_TOKEN"));
    world.set("COPILOT_GITHUB_TOKEN", "dummy");
    assert!(!passes(&world, "copilot", "GITHUB_TOKEN"));
}
