use std::{fs, os::unix::fs::symlink, process::Command};

use gate_runner::Environment;

use crate::support::*;

fn names(environment: Environment) -> String {
    environment
        .build()
        .into_iter()
        .map(|(name, _)| name.into_string().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn only_listed_variables_pass_and_never_gates_tokens() {
    let parent = "PATH LC_TIME PIP_INDEX_URL CARGO_REGISTRY_TOKEN npm_config__authToken SSH_AUTH_SOCK DB_URL DB_USER \
                  GATE_REVIEWER_TOKEN GATE_DATA_DIR";
    let environment = Environment::new(parent.split_whitespace().map(|name| (name, "value")));
    assert_eq!(names(environment.clone()), "LC_TIME PATH PIP_INDEX_URL");
    let asked = environment.allow([
        "DB_*",
        "CARGO_REGISTRY_TOKEN",
        "GATE_*",
        "GATE_REVIEWER_TOKEN",
        "UNSET",
    ]);
    assert_eq!(
        names(asked.set("GATE_TOKEN", "value")),
        "CARGO_REGISTRY_TOKEN DB_URL DB_USER GATE_DATA_DIR LC_TIME PATH PIP_INDEX_URL"
    );
}

#[test]
fn what_a_command_left_in_the_cache_cannot_redirect_its_preparation() {
    let scratch = Scratch::new();
    scratch.file("home/.cargo/config.toml", "the user's");
    symlink(scratch.path("home/.cargo"), scratch.folder("cache").join("cargo")).unwrap();
    let prepare = || {
        let environment = Environment::new([("HOME", scratch.path("home"))]);
        environment.private_folders(scratch.path("tmp"), scratch.path("cache")).unwrap().build()
    };
    assert!(prepare().contains(&("CARGO_HOME".into(), scratch.path("cache/cargo").into())));
    fs::remove_file(scratch.path("cache/cargo/config.toml")).unwrap();
    scratch.file("cache/cargo/config.toml", "a command's");
    prepare();
    assert_eq!(scratch.read("home/.cargo/config.toml"), "the user's");
    assert_eq!(scratch.read("cache/cargo/config.toml"), "the user's");
}

#[test]
fn a_notification_is_passed_as_text_and_never_waited_on_for_long() {
    let scratch = Scratch::new();
    let notify = || {
        let mut command = Command::new(FIXTURE);
        command.args(["notify", "-u $(id)", "<b>a</b> & \x1b[0m"]).env("PATH", scratch.root());
        command.current_dir(scratch.root()).output().unwrap().status.success()
    };
    assert!(!notify());
    scratch.program("notify-send", r#"printf '%s|' "$@" > shown; exec /bin/sleep 600"#);
    assert!(!notify());
    assert_eq!(
        scratch.read("shown"),
        "--app-name=Gate|--|-u $(id)|&lt;b&gt;a&lt;/b&gt; &amp;  [0m|"
    );
}
