//! What the environment says about the server.

use gate_app::Engine;
use gate_schema::{Error, Result};

pub(crate) const ALLOW_REMOTE_BIND: &str = "ALLOW_REMOTE_BIND";
pub(crate) const ALLOWED_HOSTS: &str = "GATE_ALLOWED_HOSTS";
const JSON_LIMIT: &str = "GATE_JSON_LIMIT";

const DEFAULT_JSON_LIMIT: usize = 1 << 20;
const LARGEST_JSON_LIMIT: usize = 1 << 30;

pub struct Settings {
    pub(crate) allow_remote_bind: bool,
    /// Names, besides those of this machine's addresses, that a `Host` header may hold.
    pub(crate) allowed_hosts: Vec<String>,
    pub(crate) json_limit: usize,
    pub(crate) first_reviewer_token: Option<String>,
}

impl Settings {
    /// `variable` gives an environment variable's value. A blank one counts as not set.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let set = |name| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let hosts = set(ALLOWED_HOSTS).unwrap_or_default().to_ascii_lowercase();
        Ok(Self {
            allow_remote_bind: set(ALLOW_REMOTE_BIND).is_some_and(|value| value == "true"),
            allowed_hosts: hosts.split(',').map(|host| host.trim().to_owned()).collect(),
            json_limit: set(JSON_LIMIT).map_or(Ok(DEFAULT_JSON_LIMIT), |size| json_limit(&size))?,
            first_reviewer_token: set(Engine::REVIEWER_TOKEN_VARIABLE),
        })
    }
}

fn json_limit(size: &str) -> Result<usize> {
    bytes(size).filter(|bytes| (1..=LARGEST_JSON_LIMIT).contains(bytes)).ok_or_else(|| {
        Error::invalid(JSON_LIMIT, format!("{size:?} is not a size from 1 byte to 1gb"))
            .hint("Give a number of bytes, or a size such as `500kb` or `2mb`.")
    })
}

fn bytes(size: &str) -> Option<usize> {
    let (number, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
    let unit: u32 = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        "g" | "gb" | "gib" => 1 << 30,
        _ => return None,
    };
    Some((number.trim().parse::<f64>().ok()? * f64::from(unit)) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_a_size_with_or_without_a_unit() {
        for (size, bytes) in [("2048", 2048), ("1.5 KB", 1536), ("2mb", 2 << 20)] {
            assert_eq!(json_limit(size), Ok(bytes));
        }
        for size in ["0", "-1kb", "lots", "2tb", "2gb", "1.2.3"] {
            assert!(json_limit(size).unwrap_err().message.starts_with(JSON_LIMIT), "{size}");
        }
    }
}
