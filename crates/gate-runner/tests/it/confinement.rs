use std::{
    os::{
        linux::net::SocketAddrExt,
        unix::{
            fs::symlink,
            net::{SocketAddr, UnixListener},
        },
    },
    process::Command,
};

use gate_runner::{
    Job, RunSocket, Sandbox, SandboxError, SpawnError, credential_paths, landlock_abi,
};

use crate::support::*;

/// A worktree beside a hidden store and a home with a key.
fn world() -> (Scratch, Sandbox) {
    let scratch = Scratch::new();
    for name in [
        "data/store/gate.db",
        "data/notes",
        "home/.ssh/key",
        "home/.ssh/known_hosts",
        "home/.profile",
    ] {
        scratch.file(name, "content\n");
    }
    let mut hide = credential_paths(scratch.path("home"));
    hide.push(scratch.path("data/store"));
    let sandbox = Sandbox { write: vec![scratch.folder("data/work")], hide, ..Sandbox::default() };
    (scratch, sandbox)
}

#[track_caller]
fn assert_allowed(script: &str, scratch: &Scratch, sandbox: &Sandbox) {
    let finished = confined(script, scratch.root(), sandbox);
    assert!(finished.exit.success(), "{script}: {finished:?}");
}

#[track_caller]
fn assert_denied(script: &str, scratch: &Scratch, sandbox: &Sandbox) {
    let finished = confined(script, scratch.root(), sandbox);
    assert!(
        !finished.exit.success() && finished.stderr.contains("Permission denied"),
        "{script}: {finished:?}"
    );
}

#[test]
fn it_writes_only_where_granted() {
    if !has_landlock(3) {
        return;
    }
    let (scratch, mut sandbox) = world();
    sandbox.write.extend([scratch.file("home/state", ""), scratch.path("missing")]);
    assert_allowed(
        "cd data/work; mkdir a b && echo x > a/f && ln a/f b/f && rm -r a b",
        &scratch,
        &sandbox,
    );
    assert_allowed(
        "echo x > home/state && echo x > /dev/null && echo x > /dev/stderr",
        &scratch,
        &sandbox,
    );
    for script in [
        "echo x >> home/.profile",
        "truncate -s0 data/notes",
        "rm data/notes",
        "mkdir new",
        "rm home/state",
    ] {
        assert_denied(script, &scratch, &sandbox);
    }
    assert_eq!(scratch.read("data/notes"), "content\n");
}

#[test]
fn it_reads_everything_but_what_is_hidden() {
    if !has_landlock(1) {
        return;
    }
    let (scratch, mut sandbox) = world();
    symlink("store", scratch.path("data/shortcut")).unwrap();
    symlink(scratch.folder("vault"), scratch.path("home/.aws")).unwrap();
    scratch.file("vault/credentials", "");
    sandbox.read = vec![scratch.path("home/.ssh/known_hosts"), scratch.file("home/.netrc", "")];
    assert_allowed(
        "cat data/notes home/.profile home/.ssh/known_hosts home/.netrc && ls / home",
        &scratch,
        &sandbox,
    );
    for path in
        ["data/store/gate.db", "data/shortcut/gate.db", "home/.ssh/key", "vault/credentials"]
    {
        assert_denied(&format!("cat {path}"), &scratch, &sandbox);
    }
}

#[test]
fn a_hidden_path_that_appears_later_is_hidden_however_many_siblings_it_has() {
    if !has_landlock(1) {
        return;
    }
    let (scratch, sandbox) = world();
    for index in 0..5000 {
        scratch.file(&format!("home/{index}"), "");
    }
    let script = "until [ -e go ]; do sleep 0.01; done; cat home/4999 && ! cat home/.gnupg/key";
    let mut process =
        launcher().spawn(Job { sandbox: Some(sandbox), ..shell(script, scratch.root()) }).unwrap();
    scratch.file("home/.gnupg/key", "");
    scratch.file("go", "");
    assert!(finish(&mut process).exit.success());
}

#[test]
fn a_grant_that_contains_a_hidden_path_is_refused() {
    if !has_landlock(1) {
        return;
    }
    let (scratch, sandbox) = world();
    symlink("data", scratch.path("alias")).unwrap();
    for grant in ["data", "alias", "data/work/.."].map(|name| scratch.path(name)) {
        let expected = SandboxError::ContainsHidden {
            grant: grant.clone(),
            hidden: scratch.path("data/store"),
        };
        assert_eq!(
            Sandbox { read: vec![grant.clone()], ..sandbox.clone() }.validate().unwrap_err(),
            expected
        );
        let sandbox = Some(Sandbox { write: vec![grant], ..sandbox.clone() });
        let outcome = launcher().spawn(Job { sandbox, ..shell("true", scratch.root()) });
        assert!(matches!(outcome, Err(SpawnError::Sandbox(error)) if error == expected));
    }
    let relative = Sandbox { hide: vec!["store".into()], ..sandbox };
    assert_eq!(relative.validate(), Err(SandboxError::Relative("store".into())));
}

#[test]
fn a_symlink_left_in_a_writable_folder_widens_no_later_grant() {
    if !has_landlock(1) {
        return;
    }
    let (scratch, mut sandbox) = world();
    symlink(scratch.path("home/.profile"), scratch.path("data/work/state")).unwrap();
    sandbox.write.push(scratch.path("data/work/state"));
    assert_denied("echo x >> home/.profile", &scratch, &sandbox);
}

#[test]
fn it_has_no_terminal_and_no_sight_of_another_process() {
    if !has_landlock(6) {
        return;
    }
    let (scratch, sandbox) = world();
    let mut other = Command::new("sleep").arg("600").spawn().unwrap();
    let signalled = confined(&format!("kill {}", other.id()), scratch.root(), &sandbox);
    let inspected = confined(
        &format!("cat /proc/{}/environ > /dev/null", other.id()),
        scratch.root(),
        &sandbox,
    );
    other.kill().unwrap();
    other.wait().unwrap();
    assert!(signalled.stderr.contains("not permitted"), "{signalled:?}");
    assert!(inspected.stderr.contains("Permission denied"), "{inspected:?}");
    assert_allowed("sleep 600 & kill $!", &scratch, &sandbox);
    assert_denied("true < /dev/ptmx", &scratch, &sandbox);
}

#[test]
fn it_reaches_only_granted_sockets_or_says_that_the_kernel_cannot_see_to_that() {
    if !has_landlock(6) {
        return;
    }
    let (scratch, mut sandbox) = world();
    let _sockets = ["data/store/run.sock", "data/work/own.sock", "other.sock"]
        .map(|name| RunSocket::listen(scratch.path(name), |request| request).unwrap());
    sandbox.sockets.push(scratch.path("data/store/run.sock"));
    assert_allowed(r#""$FIXTURE" call data/store/run.sock hello"#, &scratch, &sandbox);
    assert_allowed(r#""$FIXTURE" call data/work/own.sock hello"#, &scratch, &sandbox);
    let guards_sockets = landlock_abi() >= Some(9);
    let assert_other = if guards_sockets { assert_denied } else { assert_allowed };
    assert_other(r#""$FIXTURE" call other.sock hello"#, &scratch, &sandbox);

    let process =
        launcher().spawn(Job { sandbox: Some(sandbox), ..shell("true", scratch.root()) }).unwrap();
    let enforced = process.confinement();
    assert_eq!(enforced.landlock_abi, landlock_abi());
    assert!(enforced.files && enforced.signals && enforced.abstract_sockets);
    assert_eq!(enforced.unix_sockets, guards_sockets);
}

#[test]
fn it_reaches_no_abstract_socket_but_its_own() {
    if !has_landlock(6) || !has_tool("python3 --version") {
        return;
    }
    let (scratch, sandbox) = world();
    let name = scratch.root().display().to_string();
    let _listener =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let script =
        format!(r#"python3 -c 'from socket import *; socket(AF_UNIX).connect("\0{name}")'"#);
    assert!(run(shell(&script, scratch.root())).exit.success());
    assert!(confined(&script, scratch.root(), &sandbox).stderr.contains("not permitted"));
}
