use gate_providers::{
    Availability::{Ready, Unknown, Unreachable},
    Probe, find,
};

use crate::world::World;

fn probe(world: &World, kind: &str) -> Probe {
    find(kind).unwrap().probe(world.host(), &world.config)
}

/// One test, because a program that is being written cannot be started by another thread's child.
#[test]
fn a_probe_tells_what_state_a_cli_is_in() {
    let mut world = World::new();
    world.set("GATE_REVIEWER_TOKEN", "dummy");
    let claude = |status: &str| {
        format!(
            r#"[ "$1" = --version ] && echo "2.1.3$GATE_REVIEWER_TOKEN (Claude Code)" && exit; {status}"#
        )
    };

    let broken = probe(&world, "claude");
    assert_eq!(broken.availability, Unreachable);
    assert!(broken.remedy.unwrap().contains("--version` fails"));

    world.install("claude", &claude(r#"echo '{"loggedIn": true}'"#));
    let ready = probe(&world, "claude");
    assert_eq!(
        (ready.availability, ready.version.as_deref(), ready.remedy),
        (Ready, Some("2.1.3"), None)
    );
    assert!(!ready.complete && !ready.models.is_empty());

    world.install("claude", &claude(r#"echo '{"loggedIn": false}'; exit 1"#));
    let signed_out = probe(&world, "claude");
    assert_eq!((signed_out.availability, signed_out.authenticated), (Unreachable, Some(false)));
    assert!(signed_out.remedy.unwrap().contains("claude auth login"));

    world.install(
        "opencode",
        r#"[ "$1" = models ] && printf 'Migrating a/b first\na/one\nb/two\n' || echo 1.19.5"#,
    );
    let listed = probe(&world, "opencode");
    assert_eq!(
        listed.models.iter().map(|model| model.id.as_str()).collect::<Vec<_>>(),
        ["a/one", "b/two"]
    );
    assert!(listed.complete);

    world.install("claude", "exec /bin/sleep 600");
    let silent = probe(&world, "claude");
    assert_eq!((silent.availability, silent.authenticated), (Unknown, None));
}

#[test]
fn installed_only_looks_on_path() {
    let world = World::new();
    let codex = find("codex").unwrap();
    assert_eq!(codex.installed(world.host(), &world.config), Some(world.path("bin/codex")));
    assert_eq!(probe(&world, "command").availability, Ready);

    std::fs::remove_dir_all(world.path("bin")).unwrap();
    world.write("bin/codex", "not executable");
    assert_eq!(codex.installed(world.host(), &world.config), None);
    assert!(probe(&world, "codex").remedy.unwrap().starts_with("Install Codex"));
    assert_eq!(probe(&world, "command").availability, Unreachable);
}
