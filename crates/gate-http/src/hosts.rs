//! Keeps other sites' pages from reaching the server through a person's browser.

use std::net::IpAddr;

use axum::http::{HeaderMap, header, uri::Authority};
use gate_schema::{Error, ErrorCode, Result};

use crate::settings::ALLOWED_HOSTS;

pub struct Hosts {
    /// Whether the server listens beyond loopback.
    pub remote: bool,
    /// In lower case.
    pub names: Vec<String>,
}

impl Hosts {
    /// A `Host` may have any port, since a tunnel changes it. An `Origin` must be that `Host`:
    /// another port of this machine may be serving what an agent wrote.
    pub fn check(&self, headers: &HeaderMap) -> Result<()> {
        let all = |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or("?"));
        let host = all(header::HOST).collect::<Vec<_>>().join(",");
        if !self.is_own(&host) {
            let message = format!("The Host {host:.100} is not this server's.");
            return Err(Error::new(ErrorCode::Forbidden, message).hint(format!(
                "Use the address that `gate serve` printed, or add the name to {ALLOWED_HOSTS}."
            )));
        }
        let is_foreign = |origin: &&str| match origin.split_once("://") {
            Some(("http" | "https", authority)) => !authority.eq_ignore_ascii_case(&host),
            _ => true,
        };
        all(header::ORIGIN).find(is_foreign).map_or(Ok(()), |origin| {
            Err(Error::new(ErrorCode::Forbidden, format!("The Origin {origin:.100} is foreign."))
                .hint(
                    "Only Gate's own pages may call it from a browser. A script sends no Origin.",
                ))
        })
    }

    fn is_own(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host().to_ascii_lowercase();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            _ if name.is_empty() || host.contains(['@', ',']) => false,
            _ if name == "localhost" || self.names.contains(&name) => true,
            // Unlike a name, an address cannot be rebound.
            Ok(address) => self.remote || address.is_loopback(),
            Err(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_server_also_answers_to_any_address_but_to_no_other_name() {
        let [local, remote] = [false, true].map(|remote| Hosts { remote, names: vec![] });
        assert!(local.is_own("[::1]:4177") && local.is_own("LOCALHOST"));
        assert!(remote.is_own("192.0.2.7:4177") && !local.is_own("192.0.2.7:4177"));
        for host in ["", "gate.example", "localhost.example", "x@localhost", "localhost:1,other"] {
            assert!(!remote.is_own(host), "{host}");
        }
    }
}
