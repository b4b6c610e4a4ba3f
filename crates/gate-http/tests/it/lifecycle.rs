//! Starting and stopping.

use std::{io::Write, net::TcpStream};

use gate_git::testing::TestRepo;

use crate::support::{Gate, REVIEWER, open, start};

#[test]
fn a_port_in_use_is_named() {
    let gate = Gate::new();
    let port = gate.server.url().rsplit(':').next().unwrap();
    let error = start(open(&gate.repo), "localhost", port.parse().unwrap(), &[]).err().unwrap();
    assert!(error.message.contains(port) && error.message.contains("in use"), "{error}");
}

#[test]
fn a_remote_address_needs_consent() {
    let repo = TestRepo::empty();
    let error = start(open(&repo), "0.0.0.0", 0, &[("ALLOW_REMOTE_BIND", "false")]).err().unwrap();
    assert!(error.hint.contains("ALLOW_REMOTE_BIND=true"), "{error}");
}

#[test]
fn only_the_first_token_from_the_environment_is_enrolled() {
    let mut gate = Gate::new();
    gate.server.stop();
    let variables = [("GATE_REVIEWER_TOKEN", "a-later-token-for-tests")];
    gate.server = start(open(&gate.repo), "127.0.0.1", 0, &variables).unwrap();
    gate.api("GET", "/projects").token(variables[0].1).send().refused(401, "UNAUTHENTICATED");
    gate.api("GET", "/projects").token(REVIEWER).send().expect(200);
}

#[test]
fn a_half_sent_request_does_not_keep_the_server_up() {
    let gate = Gate::new();
    let mut idle = TcpStream::connect(gate.server.url().trim_start_matches("http://")).unwrap();
    idle.write_all(b"GET /health HTTP/1.1\r\n").unwrap();
    gate.request("GET", "/health").send().expect(200);
    idle.set_read_timeout(Some(crate::support::PATIENCE)).unwrap();
    gate.server.stop();
    let read = idle.peek(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(read, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{read:?}");
}
