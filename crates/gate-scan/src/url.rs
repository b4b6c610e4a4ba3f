//! The parts of a URL as people write one in a config: with references in it, and passwords left unescaped.

use crate::{reference, text::strip_prefix_in_any_case};

pub struct Url<'a> {
    pub scheme: &'a str,
    pub user: Option<&'a str>,
    pub password: Option<&'a str>,
    /// With its port.
    authority: &'a str,
    pub path: &'a str,
    /// The query, the fragment, or JDBC's `;name=value` list.
    pub parameters: &'a str,
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let masked = reference::mask(text);
        let (scheme, rest) = masked.split_once("://")?;
        if !scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:_".contains(c)) {
            return None;
        }
        let (scheme, text) = (&text[..scheme.len()], &text[scheme.len() + 3..]);
        let user_info = &rest[..user_info_end(rest).unwrap_or(0)];
        let start = if user_info.is_empty() { 0 } else { user_info.len() + 1 };
        let seek =
            |from: usize, ends: &[char]| rest[from..].find(ends).map_or(rest.len(), |at| from + at);
        let path_start = seek(start, &['/', '?', '#', ';']);
        let path_end = seek(path_start, &['?', '#', ';']);
        let colon = user_info.find(':');
        Some(Self {
            scheme,
            user: (start > 0).then(|| &text[..colon.unwrap_or(user_info.len())]),
            password: colon.map(|at| &text[at + 1..user_info.len()]),
            authority: &text[start..path_start],
            path: &text[path_start..path_end],
            parameters: text.get(path_end + 1..).unwrap_or_default(),
        })
    }

    /// In lower case. None if a reference stands in it.
    pub fn host(&self) -> Option<String> {
        let host = match self.authority.strip_prefix('[') {
            Some(address) => address.split(']').next()?,
            None => self.authority.split(':').next()?,
        };
        let is_plain = host.chars().all(|c| c.is_alphanumeric() || "-._:".contains(c));
        (is_plain && !host.is_empty()).then(|| host.trim_end_matches('.').to_lowercase())
    }

    pub fn is_web(&self) -> bool {
        ["http", "ws"].iter().any(|start| strip_prefix_in_any_case(self.scheme, start).is_some())
    }

    pub fn is_unencrypted_beyond_loopback(&self) -> bool {
        let is_local = |host: String| match host.parse::<std::net::IpAddr>() {
            Ok(address) => address.is_loopback() || address.is_unspecified(),
            Err(_) => {
                host == "localhost"
                    || host.ends_with(".localhost")
                    || host == "host.docker.internal"
            }
        };
        crate::text::is_one_of(self.scheme, &["http", "ws"]) && !self.host().is_none_or(is_local)
    }
}

/// Where the `@` before the host is. An unescaped password may hold `@`, `/`, `?` and `#` itself.
fn user_info_end(rest: &str) -> Option<usize> {
    let authority = rest.split(['/', '?', '#']).next()?;
    let host_and_port = authority.split(';').next()?;
    let is_port = |port: &str| port.chars().all(|c| c.is_ascii_digit() || c == '_');
    if !host_and_port.contains('@')
        && (host_and_port.starts_with('[')
            || host_and_port
                .split(',')
                .all(|it| it.split_once(':').is_none_or(|(_, port)| is_port(port))))
    {
        return None;
    }
    if authority.split('@').next().is_some_and(|user| !user.contains(':')) {
        return authority.rfind('@');
    }
    let first = rest.find('@')?;
    // A later one that is in a parameter's value, or that starts a path segment, comes after the host.
    let before_parameters =
        rest[first..].find('=').map_or(rest.len(), |at| first + at).max(authority.len());
    let mut signs = rest[..before_parameters].rmatch_indices('@').map(|(at, _)| at);
    signs.find(|at| !rest[..*at].ends_with('/')).or(Some(first))
}
