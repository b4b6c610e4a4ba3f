//! The fake's answers.

use std::collections::{BTreeMap, VecDeque};

use gate_schema::Hash;
use serde_json::{Value, json};

use super::{Reply, Request, TOKEN};

pub const PREFIX: &str = "/api/v3";

#[derive(Default)]
pub struct State {
    pub open: BTreeMap<u64, Value>,
    /// None stands for the usual answer.
    pub scripted: VecDeque<Option<Reply>>,
    pub requests: Vec<(Request, u16)>,
    pub stopped: bool,
}

impl State {
    pub fn answer(&mut self, api: &str, request: Request) -> Reply {
        let reply =
            self.scripted.pop_front().flatten().unwrap_or_else(|| self.usual(api, &request));
        self.requests.push((request, reply.status));
        reply
    }

    fn usual(&self, api: &str, request: &Request) -> Reply {
        if request.header("user-agent").is_none() {
            return Reply::error(403, "Please make sure your request has a User-Agent header.");
        }
        if request.header("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return Reply::error(401, "Bad credentials");
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        match (&*request.method, path.strip_prefix(PREFIX).and_then(|it| it.rsplit_once('/'))) {
            ("GET", Some(("/repos/acme/old-shop", list))) => {
                Reply::redirect(301, &format!("{api}/repositories/7/{list}?{query}"))
            }
            (
                "GET",
                Some(("/repos/acme/shop" | "/repositories/7", list @ ("pulls" | "issues"))),
            ) => self.page(api, list, query, request.header("if-none-match")),
            _ => Reply::error(404, "Not Found"),
        }
    }

    /// Newest first. As on GitHub, the issues include the pull requests.
    fn page(&self, api: &str, list: &str, query: &str, known: Option<&str>) -> Reply {
        let parameter = |name: &str| -> Option<usize> {
            query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse().ok())
        };
        let (size, page) = (parameter("per_page=").unwrap_or(30), parameter("page=").unwrap_or(1));
        let listed = |item: &Value| match (list, item.get("head")) {
            ("pulls", None) => None,
            ("issues", Some(_)) => {
                let mut item = item.clone();
                item["pull_request"] = json!({ "html_url": item["html_url"] });
                Some(item)
            }
            _ => Some(item.clone()),
        };
        let all: Vec<_> = self.open.values().rev().filter_map(listed).collect();
        let pages: Vec<_> = all.chunks(size.min(100)).collect();
        let body = json!(pages.get(page - 1).copied().unwrap_or_default()).to_string();
        let etag = format!("W/\"{}\"", Hash::of(body.as_bytes()));
        if known == Some(&etag) {
            return Reply::new(304, "").with("etag", etag);
        }
        let link = |page: usize, relation: &str| {
            let url = format!("{api}/repositories/7/{list}?state=open&per_page={size}&page={page}");
            format!("<{url}>; rel=\"{relation}\"")
        };
        let mut links = Vec::from_iter((page > 1).then(|| link(page - 1, "prev")));
        if page < pages.len() {
            links.extend([link(page + 1, "next"), link(pages.len(), "last")]);
        }
        let reply = Reply::new(200, body).with("etag", etag).with("x-ratelimit-remaining", 4000);
        if links.is_empty() { reply } else { reply.with("link", links.join(", ")) }
    }
}
