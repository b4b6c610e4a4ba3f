//! Requests: paging, redirects, conditions and rate limits.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use gate_schema::{Timestamp, events::RemotePage};
use serde::Deserialize;
use ureq::{
    Agent,
    http::HeaderMap,
    tls::{RootCerts, TlsConfig},
};

use crate::{Fetched, GithubError, Origin, Resource, Result, Settings, items::Entry, link};

/// The version that every supported Enterprise Server has too.
const API_VERSION: &str = "2022-11-28";
/// The most that GitHub gives.
const PER_PAGE: usize = 100;
const MAX_REDIRECTS: usize = 5;
const MAX_MESSAGE_BYTES: usize = 500;
/// How long GitHub asks a client to wait when a rate limit names no time.
const DEFAULT_WAIT_SECONDS: u32 = 60;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of each list. Later pages are left out.
    pub pages: usize,
    pub page_bytes: u64,
    pub total_bytes: u64,
    pub request_time: Duration,
    pub total_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            pages: 100,
            page_bytes: 32 << 20,
            total_bytes: 512 << 20,
            request_time: Duration::from_secs(30),
            total_time: Duration::from_secs(600),
        }
    }
}

/// What is open now.
#[derive(Debug)]
pub struct Listing<T> {
    /// The items of the pages that had changed. One that moved during the sync may come twice.
    pub fetched: Vec<Fetched<T>>,
    /// The numbers on the pages that had not.
    pub unchanged: Vec<u64>,
    /// To give to the next sync.
    pub pages: Vec<RemotePage>,
    pub truncated: bool,
}

/// One sync of one repository. It never waits out a rate limit, and never tries again.
pub struct Client<'a> {
    settings: &'a Settings,
    origin: &'a Origin,
    limits: Limits,
    agent: Agent,
    began: Instant,
    bytes: u64,
    /// Set once a reply has used the token's last request.
    spent_until: Option<Timestamp>,
}

struct Reply {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings, origin: &'a Origin, limits: Limits) -> Result<Self> {
        settings.require_serves(origin)?;
        #[expect(deprecated, reason = "its one lack is post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let mut config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("gate/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // They are followed here, where each one's origin is checked.
            .max_redirects(0)
            .timeout_global(Some(limits.request_time));
        if settings.server.is_loopback() {
            config = config.proxy(None);
        }
        let (agent, began) = (config.build().new_agent(), Instant::now());
        Ok(Self { settings, origin, limits, agent, began, bytes: 0, spent_until: None })
    }

    /// `known` are the pages of the last listing of this repository.
    pub fn list<T: Resource>(&mut self, known: &[RemotePage]) -> Result<Listing<T>> {
        let mut listing = Listing {
            fetched: Vec::new(),
            unchanged: Vec::new(),
            pages: Vec::new(),
            truncated: false,
        };
        // By creation, so that an edit moves nothing from one page to another.
        let mut next = Some(format!(
            "{}/repos/{}/{}?state=open&sort=created&direction=desc&per_page={PER_PAGE}",
            self.settings.prefix,
            self.origin,
            T::PATH
        ));
        let mut visited = HashSet::new();
        while let Some(path) = next {
            if visited.len() == self.limits.pages {
                listing.truncated = true;
                break;
            }
            if !visited.insert(path.clone()) {
                return Err(GithubError::BadReply("its pages go round in a circle".into()));
            }
            let known = known.iter().find(|page| page.path == path);
            next = self.read_page(path, known, &mut listing)?;
        }
        listing.pages.retain(|RemotePage { path, etag, next, .. }| {
            ![path, etag].into_iter().chain(next).any(|text| self.settings.is_in(text))
        });
        Ok(listing)
    }

    /// Gives the path of the next one.
    fn read_page<T: Resource>(
        &mut self,
        path: String,
        known: Option<&RemotePage>,
        listing: &mut Listing<T>,
    ) -> Result<Option<String>> {
        let reply = self.follow(&path, known.map(|page| page.etag.as_str()))?;
        let links = reply.headers.get_all("link").iter().filter_map(|it| it.to_str().ok());
        let next = links.filter_map(link::next).next();
        let next = next.map(|link| self.settings.path_of(link)).transpose()?;
        match (reply.status, known) {
            (200, _) => {}
            (304, Some(known)) => {
                let next = next.or_else(|| known.next.clone());
                listing.unchanged.extend(&known.numbers);
                listing.pages.push(RemotePage { next: next.clone(), ..known.clone() });
                return Ok(next);
            }
            _ => return Err(self.refusal(&reply)),
        }
        let entries: Vec<Entry> = serde_json::from_slice(&reply.body).map_err(|error| {
            GithubError::BadReply(self.settings.clean(&error.to_string(), MAX_MESSAGE_BYTES))
        })?;
        // An ETag covers only the body, so a 304 for a full last page could hide a new one.
        let may_grow = next.is_none() && entries.len() >= PER_PAGE;
        let mut numbers = Vec::new();
        for entry in entries {
            let number = entry.number;
            if let Some(fetched) = T::read(entry, self.settings) {
                numbers.push(number);
                listing.fetched.push(fetched);
            }
        }
        if let Some(etag) = reply.header("etag").filter(|_| !may_grow) {
            listing.pages.push(RemotePage { path, etag: etag.into(), next: next.clone(), numbers });
        }
        Ok(next)
    }

    fn follow(&mut self, path: &str, etag: Option<&str>) -> Result<Reply> {
        let mut reply = self.get(path, etag)?;
        for followed in 0.. {
            match (reply.status, reply.header("location")) {
                (301 | 302 | 303 | 307 | 308, Some(_)) if followed == MAX_REDIRECTS => {
                    return Err(GithubError::PastLimit(format!("{MAX_REDIRECTS} redirects")));
                }
                (301 | 302 | 303 | 307 | 308, Some(location)) => {
                    reply = self.get(location, etag)?
                }
                _ => break,
            }
        }
        Ok(reply)
    }

    /// The only place from which the token is sent.
    fn get(&mut self, link: &str, etag: Option<&str>) -> Result<Reply> {
        let url = format!("{}{}", self.settings.server, self.settings.path_of(link)?);
        if let Some(until) = self.spent_until {
            return Err(GithubError::RateLimited { until });
        }
        if self.began.elapsed() >= self.limits.total_time {
            let seconds = self.limits.total_time.as_secs();
            return Err(GithubError::PastLimit(format!("{seconds} seconds")));
        }
        let mut request = (self.agent.get(url))
            .header("Accept", "application/vnd.github+json")
            .header("Authorization", format!("Bearer {}", self.settings.token))
            .header("X-GitHub-Api-Version", API_VERSION);
        if let Some(etag) = etag {
            request = request.header("If-None-Match", etag);
        }
        let (head, mut body) = request.call().map_err(|error| self.failure(error))?.into_parts();
        let body = body.with_config().limit(self.limits.page_bytes).read_to_vec();
        let body = body.map_err(|error| self.failure(error))?;
        self.bytes += body.len() as u64;
        if self.bytes > self.limits.total_bytes {
            return Err(GithubError::PastLimit(format!("{} bytes", self.limits.total_bytes)));
        }
        let reply = Reply { status: head.status.as_u16(), headers: head.headers, body };
        self.spent_until = reply.spent_until();
        Ok(reply)
    }

    fn failure(&self, error: ureq::Error) -> GithubError {
        let cause = match error {
            ureq::Error::BodyExceedsLimit(limit) => {
                return GithubError::PastLimit(format!("{limit} bytes for a page"));
            }
            ureq::Error::Timeout(_) => format!("no answer in {:?}", self.limits.request_time),
            ureq::Error::Io(error) => error.to_string(),
            error => error.to_string(),
        };
        let cause = self.settings.clean(&cause, MAX_MESSAGE_BYTES);
        GithubError::Unreachable { api: self.settings.server.to_string(), cause }
    }

    fn refusal(&self, reply: &Reply) -> GithubError {
        #[derive(Deserialize)]
        struct Said {
            message: String,
        }
        let said = serde_json::from_slice(&reply.body).map(|Said { message }| message);
        let message = said.as_deref().unwrap_or("It gave no reason.");
        let (status, message) = (reply.status, self.settings.clean(message, MAX_MESSAGE_BYTES));
        let retry_at = reply.number("retry-after").map(from_now).max(reply.spent_until());
        let is_limited = retry_at.is_some() || message.to_lowercase().contains("rate limit");
        match status {
            403 | 429 if is_limited || status == 429 => GithubError::RateLimited {
                until: retry_at.unwrap_or_else(|| from_now(DEFAULT_WAIT_SECONDS)),
            },
            401 | 403 => GithubError::Unauthorized { status, message },
            404 => GithubError::NotFound(self.origin.to_string()),
            _ => GithubError::Failed { status, message },
        }
    }
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.header(name)?.trim().parse().ok()
    }

    /// When the primary rate limit starts afresh, if it is used up.
    fn spent_until(&self) -> Option<Timestamp> {
        (self.number("x-ratelimit-remaining")? == 0).then(|| {
            let reset = self.number("x-ratelimit-reset").map(|at| Timestamp(i64::from(at) * 1000));
            reset.unwrap_or_else(|| from_now(DEFAULT_WAIT_SECONDS))
        })
    }
}

fn from_now(seconds: u32) -> Timestamp {
    let then = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + u64::from(seconds);
    // Rounded up to a whole second.
    Timestamp(i64::try_from((then + 1) * 1000).unwrap_or(i64::MAX))
}
