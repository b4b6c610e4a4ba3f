//! Real build tools, confined, with a home of their own. Each dependency comes from where the user's configuration
//! says, which here is a local folder.

use std::{env, path::PathBuf};

use gate_runner::{Environment, Job, Sandbox, credential_paths};

use crate::support::*;

/// Runs `script` confined in `work`, and returns what it printed.
fn build(scratch: &Scratch, script: &str) -> String {
    let real_home = PathBuf::from(env::var_os("HOME").unwrap());
    let (home, work) = (scratch.folder("home"), scratch.folder("work"));
    let toolchains = ["PATH", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_ROOT", "GOROOT"];
    let parent = [("RUSTUP_HOME", real_home.join(".rustup").into()), ("HOME", home.clone().into())];
    let parent = parent
        .into_iter()
        .chain(toolchains.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    let (tmp, cache) = (scratch.path("tmp"), scratch.path("cache"));
    let env = Environment::new(parent).private_folders(&tmp, &cache).unwrap().build();
    let sandbox = Sandbox {
        write: vec![work.clone(), tmp, cache],
        hide: credential_paths(home),
        ..Sandbox::default()
    };
    let finished =
        run(Job { env, sandbox: Some(sandbox), ..Job::new(["sh", "-ec", script], work) });
    assert!(finished.exit.success(), "{finished:?}");
    finished.stdout
}

#[test]
fn cargo_builds_from_the_users_registry_and_cannot_change_their_settings() {
    if !has_landlock(2) {
        return;
    }
    let scratch = Scratch::new();
    let manifest =
        |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    scratch.file("mirror/greeting/Cargo.toml", &manifest("greeting"));
    scratch.file("mirror/greeting/src/lib.rs", r#"pub const TEXT: &str = "hello";"#);
    scratch.file("mirror/greeting/.cargo-checksum.json", r#"{"files":{}}"#);
    let config = format!(
        "source.crates-io.replace-with = 'mine'\nsource.mine.directory = {:?}",
        scratch.path("mirror")
    );
    scratch.file("home/.cargo/config.toml", &config);
    scratch.file("home/.cargo/credentials.toml", "");
    scratch.file(
        "work/Cargo.toml",
        &(manifest("app") + "[dependencies]\ngreeting = '1'\n[workspace]\n"),
    );
    scratch.file("work/src/main.rs", r#"fn main() { println!("{}", greeting::TEXT) }"#);
    let script = r#"cargo run --offline; echo x >> "$CARGO_HOME/config.toml" || mkdir ~/.cargo/bin || echo refused"#;
    assert_eq!(build(&scratch, script), "hello\nrefused\n");
}

#[test]
fn npm_installs_a_package_and_reads_the_users_settings() {
    if !has_landlock(2) || !has_tool("npm --version") {
        return;
    }
    let scratch = Scratch::new();
    scratch.file(
        "home/.npmrc",
        "offline=true\naudit=false\nupdate-notifier=false\nregistry=http://mirror.invalid/\n",
    );
    scratch.file("greeting/package.json", r#"{"name":"greeting","version":"1.0.0"}"#);
    scratch.file("greeting/index.js", "module.exports = 'hello'");
    scratch.file("work/package.json", "{}");
    let script = r#"npm pack ../greeting >&2; npm install ./greeting-1.0.0.tgz >&2
        node -p "require('greeting')"; npm config get registry"#;
    assert_eq!(build(&scratch, script), "hello\nhttp://mirror.invalid/\n");
}

#[test]
fn pip_installs_into_a_venv_from_the_users_index() {
    if !has_landlock(2) || !has_tool("python3 -c 'import ensurepip, venv'") {
        return;
    }
    let scratch = Scratch::new();
    let config =
        format!("[global]\nno-index = true\nfind-links = {}\n", scratch.path("work").display());
    scratch.file("home/.config/pip/pip.conf", &config);
    scratch.file("wheel/greeting.py", "print('hello')");
    scratch.file(
        "wheel/greeting-1.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
    );
    scratch.file("wheel/greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
    scratch.file("wheel/greeting-1.dist-info/RECORD", "");
    let script = "python3 -m zipfile -c greeting-1-py3-none-any.whl ../wheel/*
        python3 -m venv .venv; .venv/bin/pip install greeting >&2; .venv/bin/python -m greeting";
    assert_eq!(build(&scratch, script), "hello\n");
}

#[test]
fn go_builds_and_reads_the_users_settings() {
    if !has_landlock(2) || !has_tool("go version") {
        return;
    }
    let scratch = Scratch::new();
    scratch.file("home/.config/go/env", "GOPROXY=off\n");
    scratch.file("work/go.mod", "module app\n");
    scratch.file("work/main.go", "package main\nfunc main() { println(\"hello\") }\n");
    assert_eq!(build(&scratch, "go build; ./app 2>&1; go env GOPROXY"), "hello\noff\n");
}
