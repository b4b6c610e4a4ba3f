//! `gate hook init` and `gate hook uninstall`.

use serde_json::{Value, json};

use super::Gated;

const EDITOR: &str = ".vscode/mcp.json";
const COMMIT: &str = "echo more >> a && git commit -m More a";

fn init(gated: &Gated) -> Value {
    gated.json(&["hook", "init", "--gate", "review"])
}

/// Every hook and file, with its mode and content.
fn files(gated: &Gated) -> String {
    let find =
        "find . .git/hooks .git/config -type f ! -path './.git/*' ! -path './.gate/*' | sort";
    gated
        .sh(&format!("{find} | while read -r f; do ls -l $f | cut -c1-10; cksum $f; done"))
        .ok()
        .stdout
}

/// Installs twice, sees that a commit needs its review, and that all is put back.
fn assert_round_trip(gated: &Gated, manager: Value) {
    let before = files(gated);
    assert_eq!(init(gated)["commitGate"]["manager"], manager);
    assert_eq!(init(gated)["changes"], json!([]));
    gated.blocked(COMMIT);
    gated.review();
    gated.sh("git commit -m More a").ok();
    gated.assert_last("reviewed");
    gated.anonymous(&["hook", "uninstall"]).ok();
    gated.repo.write("a", "a\n");
    assert_eq!(files(gated), before);
    gated.sh("git commit -m Less a").ok();
}

fn add_hook(gated: &Gated, path: &str, script: &str) {
    gated
        .sh(&format!(
            "mkdir -p $(dirname {path}); cat > {path} <<'END'\n{script}\nEND\nchmod +x {path}"
        ))
        .ok();
}

#[test]
fn earlier_hooks_run_first_and_come_back_byte_for_byte() {
    let editor = "\u{feff}{\r\n\t// Ours\r\n\t\"servers\": {\r\n\t\t\"db\": { \"command\": \"db\" },\r\n\t},\r\n}";
    let gated = Gated::bare(&[("a", "a\n"), (EDITOR, editor)]);
    let by_name =
        "#!/bin/sh\necho \"$(basename \"$0\") $2\" >> ~/ran; test ! -f ~/refuse || exit 7";
    add_hook(&gated, ".git/hooks/pre-commit", by_name);
    add_hook(&gated, ".git/hooks/prepare-commit-msg", by_name);
    assert_round_trip(&gated, Value::Null);
    gated.sh("head -3 ~/ran").ok().says("pre-commit \npre-commit \nprepare-commit-msg message\n");

    init(&gated);
    gated.sh("touch ~/refuse; .git/hooks/pre-commit").exits(7);
    let edited = gated.repo.read(EDITOR);
    assert!(
        edited.contains("// Ours") && edited.contains("\r\n\t\t\"convention-gate\": {"),
        "{edited}"
    );
    gated.repo.write(EDITOR, edited.replace("Ours", "Mine"));

    // Another tool overwrites the hook. Neither its script nor the first one is lost.
    add_hook(&gated, ".git/hooks/pre-commit", "#!/bin/sh\necho second");
    gated.anonymous(&["doctor"]).says("git does not start Gate from pre-commit");
    init(&gated);
    assert!(gated.repo.read(".git/hooks/pre-commit.backup.1").contains("refuse"));
    gated.anonymous(&["hook", "uninstall"]).ok();
    assert!(gated.repo.read(".git/hooks/pre-commit").contains("second"));
    assert_eq!(gated.repo.read(EDITOR), editor.replace("Ours", "Mine"));
}

#[test]
fn a_linked_hook_still_finds_the_files_beside_it() {
    let gated = Gated::bare(&[("a", "a\n"), ("tools/lint", "echo linted >&2\n")]);
    add_hook(&gated, "tools/hook", "#!/bin/sh\nsh \"$(dirname \"$(readlink -f \"$0\")\")/lint\"");
    gated.sh("mkdir -p .git/hooks && ln -s ../../tools/hook .git/hooks/pre-commit").ok();
    init(&gated);
    gated.blocked(COMMIT).says("linted");
}

#[test]
fn a_formatter_that_restages_makes_the_review_stale() {
    let gated = Gated::bare(&[("a", "a\n")]);
    add_hook(&gated, ".git/hooks/pre-commit", "#!/bin/sh\necho formatted > a; git add a");
    init(&gated);
    gated.repo.write("a", "raw\n");
    gated.review();
    gated.blocked("git add a && git commit -m One").says("a changed");
}

#[test]
fn lines_added_to_gates_scripts_are_kept() {
    let gated = Gated::new();
    gated.sh("echo 'echo first' >> .git/hooks/pre-commit").ok();
    init(&gated);
    assert!(gated.repo.read(".git/hooks/pre-commit.edited").contains("echo first"));
    gated.sh("echo 'echo second' >> .git/hooks/post-commit").ok();
    gated.anonymous(&["hook", "uninstall"]).ok();
    assert!(gated.repo.read(".git/hooks/post-commit.edited").contains("echo second"));
}

#[test]
fn a_hooks_path_is_followed_and_a_shared_one_only_if_asked() {
    let gated = Gated::bare(&[("a", "a\n")]);
    gated.sh("git config core.hooksPath tools/hooks").ok();
    assert_round_trip(&gated, Value::Null);

    gated
        .sh("git config --unset core.hooksPath; git config --global core.hooksPath '~/hooks'")
        .ok();
    gated.gate(&["hook", "init"]).refused("INVALID_REPOSITORY").says("--shared-hooks");
    assert!(!gated.home.join("hooks").exists());
    gated.gate(&["hook", "init", "--shared-hooks"]).ok();
    gated.blocked(COMMIT);
    assert_eq!(
        gated
            .sh("git init -q ../other && git -C ../other commit -q --allow-empty -m Free")
            .ok()
            .stderr,
        ""
    );

    gated.sh("git config core.hooksPath /dev/null").ok();
    gated.anonymous(&["hook", "status"]).ok().says("not active");
    gated.gate(&["hook", "init"]).refused("INVALID_REPOSITORY").says("git runs no hook");
}

/// The managers here are stand-ins that start hooks as the real ones do.
#[test]
fn husky_and_pre_commit_start_gate_themselves() {
    let gated = Gated::bare(&[("a", "a\n"), (".husky/pre-commit", "echo lint\nexit 0")]);
    for hook in gate_hooks::Hook::ALL {
        let script =
            format!("#!/bin/sh\ntest -f .husky/{hook} || exit 0\nsh -e .husky/{hook} \"$@\"");
        add_hook(&gated, &format!(".husky/_/{hook}"), &script);
    }
    gated.sh("git config core.hooksPath .husky/_").ok();
    assert_round_trip(&gated, json!("husky"));

    let gated = Gated::bare(&[("a", "a\n")]);
    let script = "#!/bin/sh\n# File generated by pre-commit\ntest ! -x $0.legacy || $0.legacy";
    add_hook(&gated, ".git/hooks/pre-commit", script);
    assert_round_trip(&gated, json!("pre-commit"));
}

/// Gate is installed beside this `pre-commit` script.
fn husky(script: &str) -> Gated {
    let gated = Gated::bare(&[("a", "a\n"), (".husky/pre-commit", script)]);
    for hook in gate_hooks::Hook::ALL {
        add_hook(&gated, &format!(".husky/_/{hook}"), &format!("#!/bin/sh\nsh -e .husky/{hook}"));
    }
    gated.sh("git config core.hooksPath .husky/_").ok();
    init(&gated);
    gated
}

#[test]
fn a_husky_script_neither_skips_gate_nor_loses_its_failure() {
    husky("if false; then\nexit 1\nfi\n").blocked(COMMIT);
    husky("exec true 2>&1\n").blocked(COMMIT);
    husky("if true; then exec true; fi\n").blocked(COMMIT);
    husky("if true; then\n  exit 0\nfi\n").blocked(COMMIT);
    let gated = husky("false && echo lint\n");
    gated.repo.write("a", "1\n");
    gated.review();
    gated.sh("git commit -m One a").exits(1);
}

#[test]
fn gate_leaves_a_script_that_was_edited_between_two_inits() {
    let gated = husky("echo lint\n");
    gated.sh("echo 'echo more' >> .husky/pre-commit").ok();
    init(&gated);
    gated.anonymous(&["hook", "uninstall"]).ok();
    assert_eq!(gated.repo.read(".husky/pre-commit"), "echo lint\necho more\n");
}

#[test]
fn lefthook_is_extended_or_else_told_of() {
    let gated = Gated::bare(&[("a", "a\n"), ("lefthook.yml", "pre-commit:\n  parallel: false")]);
    let script = "#!/bin/sh\n# call_lefthook\ngrep -q lefthook-gate lefthook.yml || exit 0\n\
        sed -n '/run: .*pre-commit$/s/.*run: //p' lefthook-gate.yml | sh";
    add_hook(&gated, ".git/hooks/pre-commit", script);
    assert_round_trip(&gated, json!("lefthook"));

    gated.repo.write("lefthook.yml", "extends:\n  - ours.yml\n");
    gated
        .gate(&["hook", "init"])
        .exits(1)
        .says("Add `lefthook-gate.yml` to `extends`")
        .says("not active");
}

/// Lefthook owns `pre-commit`.
fn lefthook() -> Gated {
    let gated = Gated::bare(&[("a", "a\n"), ("lefthook.yml", "pre-commit: {}\n")]);
    add_hook(&gated, ".git/hooks/pre-commit", "#!/bin/sh\n# call_lefthook");
    gated
}

#[test]
fn what_a_person_added_to_lefthooks_extends_stays() {
    let gated = lefthook();
    init(&gated);
    let config = gated.repo.read("lefthook.yml");
    gated.repo.write("lefthook.yml", config.replace("extends:\n", "extends:\n  - ours.yml\n"));
    gated.anonymous(&["hook", "uninstall"]).ok();
    assert_eq!(gated.repo.read("lefthook.yml"), "pre-commit: {}\nextends:\n  - ours.yml\n");
}

#[test]
fn an_extension_that_is_commented_out_is_not_active() {
    let gated = lefthook();
    init(&gated);
    gated.repo.write("lefthook.yml", "pre-commit: {}\n# extends: [lefthook-gate.yml]\n");
    gated.anonymous(&["hook", "status"]).ok().says("not active");
    init(&gated);
    assert!(gated.repo.read("lefthook.yml").contains("\nextends:\n"));
}

#[test]
fn a_link_out_of_the_repository_is_not_written_through() {
    let gated = lefthook();
    gated.sh("echo mine > ~/notes && ln -s ~/notes lefthook-gate.yml").ok();
    gated.gate(&["hook", "init"]).refused("INVALID_REPOSITORY").says("out of the repository");
    gated.sh("rm lefthook-gate.yml && mkdir ~/editor && ln -s ~/editor .vscode").ok();
    gated.gate(&["hook", "init"]).says("Gate cannot read .vscode/mcp.json");
    assert_eq!(gated.sh("cat ~/notes; ls ~/editor").ok().stdout, "mine\n");
}

#[test]
fn the_old_tools_hook_entry_and_store_are_taken_over() {
    let review = json!({ "name": "Review", "result": "pass", "findings": [{ "severity": "odd" }], "registeredAt": "2025-03-01T09:05:00.000Z" });
    let store = json!([
        { "id": "gate_2_b", "description": "Open", "createdAt": "2025-03-02T09:00:00.000Z", "gates": [review] },
        { "id": "gate_1_a", "description": "Done", "createdAt": "2025-03-01T09:00:00.000Z", "committed": true,
          "requiredGates": ["x"], "override": { "reason": "Late", "missing": ["x"], "failed": [] } },
        { "description": "No id" },
    ]);
    let editor =
        r#"{"servers": {"convention-gate": {"command": "node", "args": ["/old/server.js"]}}}"#;
    let gated =
        Gated::bare(&[("a", "a\n"), (".gate-store.json", &store.to_string()), (EDITOR, editor)]);
    add_hook(&gated, ".git/hooks/pre-commit", "#!/bin/sh\n# convention-gate\nexit 1");
    add_hook(&gated, ".git/hooks/pre-commit.backup", "#!/bin/sh\necho the first hook >&2");
    gated.anonymous(&["hook", "init"]).refused("UNAUTHENTICATED");
    assert_eq!(init(&gated)["import"], json!({ "imported": 2, "known": 0, "unreadable": 1 }));
    assert!(!gated.repo.read(EDITOR).contains("node"));
    gated.gate(&["hook", "init", "--gate", "other"]).refused("ALREADY_EXISTS");

    let listed = gated.tool("list_sessions", json!({}))["sessions"].take();
    assert_eq!(
        json!([
            listed[0]["id"],
            listed[0]["gates_passed"],
            listed[1]["created_at"],
            listed[1]["has_override"]
        ]),
        json!(["gate_2_b", 1, "2025-03-01T09:00:00.000Z", true])
    );
    gated.blocked(COMMIT).says("the first hook").says("it was imported");
    gated.anonymous(&["hook", "uninstall"]).ok();
    assert_eq!(gated.repo.read(EDITOR), editor);
    assert!(gated.repo.read(".git/hooks/pre-commit").contains("convention-gate"));
    assert_eq!(init(&gated)["import"]["known"], 2);
}
