//! A GitHub on loopback, which answers as the REST API's documentation says. Everything here
//! panics on failure.

mod api;
mod http;

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use serde_json::{Value, json};

pub use self::http::{Reply, Request};
use crate::Settings;

/// It has the shape of no real token, so only Gate's knowledge of it can keep it out of the log.
pub const TOKEN: &str = "open-sesame-for-the-fake";
/// The one repository that it has.
pub const ORIGIN: &str = "git@github.com:acme/shop.git";

/// Stops when dropped.
pub struct FakeGithub {
    address: SocketAddr,
    state: Arc<Mutex<api::State>>,
}

impl FakeGithub {
    /// It serves under `/api/v3`, as an Enterprise Server does. `acme/old-shop` redirects to
    /// `acme/shop`.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("listen on loopback");
        let address = listener.local_addr().expect("an address");
        let state = Arc::<Mutex<api::State>>::default();
        let (fake, state) = (Self { address, state: state.clone() }, state);
        let api = fake.url();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let request = Request::read(&stream);
                let mut state = state.lock().expect("the fake's state");
                if state.stopped {
                    break;
                }
                if let Some(request) = request {
                    state.answer(&api, request).write(&stream);
                }
            }
        });
        fake
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, api::PREFIX)
    }

    pub fn settings(&self) -> Settings {
        Settings::new(&self.url(), TOKEN).expect("a loopback API")
    }

    /// Opens a [`pull_request`] or an [`issue`], or replaces the one of its number.
    pub fn put(&self, item: Value) {
        self.state().open.insert(item["number"].as_u64().expect("a number"), item);
    }

    pub fn close(&self, number: u64) {
        self.state().open.remove(&number).expect("an open item");
    }

    /// Answers `after` more requests as usual, and the next one with `reply`.
    pub fn interrupt(&self, after: usize, reply: Reply) {
        let mut state = self.state();
        state.scripted.extend((0..after).map(|_| None).chain([Some(reply)]));
    }

    /// The requests since the last call, each with the status that it got.
    pub fn take_requests(&self) -> Vec<(Request, u16)> {
        std::mem::take(&mut self.state().requests)
    }

    pub fn take_statuses(&self) -> Vec<u16> {
        self.take_requests().into_iter().map(|(_, status)| status).collect()
    }

    fn state(&self) -> MutexGuard<'_, api::State> {
        self.state.lock().expect("the fake's state")
    }
}

impl Drop for FakeGithub {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.stopped = true;
        }
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

/// A higher number was updated later.
pub fn issue(number: u64, title: &str) -> Value {
    let updated = gate_schema::Timestamp(1_750_000_000_000 + number as i64 * 1000);
    json!({
        "number": number,
        "state": "open",
        "title": title,
        "body": format!("About {number}."),
        "user": { "login": "ada" },
        "labels": [{ "name": "bug", "color": "d73a4a" }],
        "assignees": [{ "login": "grace" }],
        "html_url": format!("https://github.com/acme/shop/issues/{number}"),
        "updated_at": updated.to_string().replace(".000", ""),
    })
}

pub fn pull_request(number: u64, title: &str, branch: &str) -> Value {
    let mut pull = issue(number, title);
    pull["html_url"] = json!(format!("https://github.com/acme/shop/pull/{number}"));
    pull["draft"] = json!(false);
    pull["head"] = json!({ "ref": branch, "repo": { "id": 7 } });
    pull["base"] = json!({ "ref": "main", "repo": { "id": 7 } });
    pull
}
