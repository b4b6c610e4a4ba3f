//! As much of HTTP/1.1 as one GET on a connection needs.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::json;

#[derive(Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Request {
    pub(super) fn read(stream: &TcpStream) -> Option<Self> {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let headers = lines.map_while(|line| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        });
        Some(Self { method: words.next()?, path: words.next()?, headers: headers.collect() })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message, "status": status.to_string() }).to_string())
    }

    /// `reset` is in seconds since the epoch.
    pub fn primary_rate_limit(reset: u32) -> Self {
        Self::error(403, "API rate limit exceeded for user ID 1.")
            .with("x-ratelimit-remaining", 0)
            .with("x-ratelimit-reset", reset)
    }

    /// GitHub may add `retry-after` to it.
    pub fn secondary_rate_limit() -> Self {
        Self::error(403, "You have exceeded a secondary rate limit.")
            .with("x-ratelimit-remaining", 4000)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::error(status, "Moved").with("location", location)
    }

    #[must_use]
    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }

    pub(super) fn write(&self, mut stream: &TcpStream) {
        let Self { status, headers, body } = self;
        let mut text = format!("HTTP/1.1 {status} \r\nconnection: close\r\n");
        text.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        text += &format!("content-length: {}\r\n\r\n{body}", body.len());
        // A client past one of its limits hangs up.
        let _ = stream.write_all(text.as_bytes());
    }
}
