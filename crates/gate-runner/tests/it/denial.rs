use gate_runner::{Access, Denial, RunSocket, Sandbox, explain_denial};

use crate::support::*;

#[test]
fn the_wording_of_common_tools_is_understood() {
    let scratch = Scratch::new();
    let work = scratch.folder("work");
    let sandbox = Sandbox {
        write: vec![work.clone()],
        hide: vec![scratch.folder("keys")],
        ..Sandbox::default()
    };
    let _socket = RunSocket::listen(scratch.path("db.sock"), |request| request).unwrap();
    scratch.program("tool", "");
    let explain = |line: &str| {
        explain_denial(&line.replace('@', scratch.root().to_str().unwrap()), &sandbox, &work)
    };
    let cases = [
        ("cat: @/keys/id: Permission denied", "keys/id", Access::Read),
        ("cat: ../keys/id: Permission denied", "keys/id", Access::Read),
        ("/bin/sh: 1: cannot create @/my notes: Permission denied", "my notes", Access::Write),
        (
            "mkdir: cannot create directory ‘@/keys/new’: Permission denied",
            "keys/new",
            Access::Write,
        ),
        ("Error: EACCES: permission denied, mkdir '@/out'", "out", Access::Write),
        ("PermissionError: [Errno 13] Permission denied: '@/keys/id'", "keys/id", Access::Read),
        ("error: failed to open `@/lock`: Permission denied (os error 13)", "lock", Access::Write),
        ("go: could not create module cache: mkdir @/go: permission denied", "go", Access::Write),
        (
            "fatal: Unable to create '@/.git/index.lock': Permission denied",
            ".git/index.lock",
            Access::Write,
        ),
        ("dial unix @/db.sock: connect: permission denied", "db.sock", Access::Connect),
        (
            r#"{"cwd":"/a","out":"ok\ncat: @/keys/id: Permission denied\n","to":"/b"}"#,
            "keys/id",
            Access::Read,
        ),
        (
            r#"{"cwd":"/a","out":"cat: @/keys/id: Permission denied","to":"/b"}"#,
            "keys/id",
            Access::Read,
        ),
    ];
    for (line, path, access) in cases {
        assert_eq!(explain(line), Some(Denial { path: scratch.path(path), access }), "{line}");
    }
    for line in [
        "wrote @/out",
        "sh: 1: ./build.sh: Permission denied",
        "@/tool: line 3: notes: Permission denied",
        "git@example.com: Permission denied (publickey).",
        "GET https://example.com/a/b: permission denied",
        "listen EACCES: permission denied 127.0.0.1:80",
    ] {
        assert_eq!(explain(line), None, "{line}");
    }
}

#[test]
fn a_real_denial_names_the_setting_that_lifts_it() {
    if !has_landlock(1) {
        return;
    }
    let scratch = Scratch::new();
    scratch.file("keys/id", "");
    let mut sandbox = Sandbox { hide: vec![scratch.path("keys")], ..Sandbox::default() };
    let script = r#"cat "$PWD/keys/id""#;
    let stderr = confined(script, scratch.root(), &sandbox).stderr;
    let denial = explain_denial(&stderr, &sandbox, scratch.root()).unwrap();
    assert!(denial.to_string().ends_with("add it to the policy's `allowRead`."), "{denial}");
    sandbox.read.push(denial.path);
    assert!(confined(script, scratch.root(), &sandbox).exit.success());
}
