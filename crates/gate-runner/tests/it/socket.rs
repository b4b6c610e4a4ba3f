use std::{
    io::{BufRead, BufReader, ErrorKind},
    os::unix::net::UnixStream,
    process::{Command, Stdio},
};

use gate_runner::{MAX_MESSAGE_BYTES, RunSocket};

use crate::support::*;

#[test]
fn a_descendant_is_answered_on_a_path_too_long_for_an_address() {
    let scratch = Scratch::new();
    let folder = scratch.folder(&"deep/".repeat(60));
    let path = folder.join("run.sock");
    let socket = RunSocket::listen(&path, |request| request.to_ascii_uppercase()).unwrap();
    assert_eq!(run(shell(r#""$FIXTURE" call "$PWD/run.sock" hello"#, &folder)).stdout, "HELLO\n");
    drop(socket);
    assert_eq!(RunSocket::call(&path, b"").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_stranger_is_refused_and_only_a_dead_listener_is_replaced() {
    let scratch = Scratch::new();
    let path = scratch.path("run.sock");
    let mut listener = Command::new(FIXTURE)
        .arg("listen")
        .arg(&path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(listener.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(RunSocket::call(&path, b"hello").unwrap_err().kind(), ErrorKind::PermissionDenied);
    assert_eq!(
        RunSocket::listen(&path, |request| request).err().unwrap().kind(),
        ErrorKind::AddrInUse
    );
    listener.kill().unwrap();
    listener.wait().unwrap();
    let _socket = RunSocket::listen(&path, |request| request).unwrap();
    assert_eq!(RunSocket::call(&path, b"hello").unwrap(), b"hello");
}

#[test]
fn bad_exchanges_fail_alone() {
    let scratch = Scratch::new();
    let path = scratch.path("run.sock");
    let _socket = RunSocket::listen(&path, |request| match &request[..] {
        b"panic" => panic!("a handler's bug"),
        b"flood" => vec![0; MAX_MESSAGE_BYTES + 1],
        _ => request,
    })
    .unwrap();
    let _silent = UnixStream::connect(&path).unwrap();
    let error = |request: &[u8]| RunSocket::call(&path, request).unwrap_err().to_string();
    assert!(error(b"panic").contains("supervisor failed"));
    assert!(error(b"flood").contains("limit of 16 MiB"));
    assert!(error(&vec![0; MAX_MESSAGE_BYTES + 1]).contains("limit of 16 MiB"));
    assert_eq!(
        RunSocket::call(&path, &vec![1; MAX_MESSAGE_BYTES]).unwrap().len(),
        MAX_MESSAGE_BYTES
    );
}
