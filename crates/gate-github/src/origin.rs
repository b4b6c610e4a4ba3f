//! The repository that a git remote's URL names.

use std::{fmt, str::FromStr};

use crate::GithubError;

const SCHEMES: &[&str] = &["https", "http", "ssh", "git", "git+ssh", "ssh+git"];
const MAX_NAME_BYTES: usize = 255;

/// It keeps none of the URL's credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// In lower case, without a port.
    pub host: String,
    pub owner: String,
    pub repo: String,
}

impl FromStr for Origin {
    type Err = GithubError;

    /// Takes `SCHEME://[USER@]HOST[:PORT]/OWNER/REPO` and `[USER@]HOST:OWNER/REPO`.
    fn from_str(url: &str) -> Result<Self, GithubError> {
        parse(url.trim()).ok_or(GithubError::BadOrigin)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.repo)
    }
}

fn parse(url: &str) -> Option<Origin> {
    let (host, path) = match url.split_once("://") {
        Some((scheme, rest)) => {
            SCHEMES.iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
            let (authority, path) = rest.split_once('/')?;
            (without_user(authority).split(':').next()?, path)
        }
        None => {
            // To git, a slash before the first colon makes it a local path.
            let (authority, path) = url.split_once(':').filter(|parts| !parts.0.contains('/'))?;
            (without_user(authority), path)
        }
    };
    let (owner, repo) = path.split(['?', '#']).next()?.trim_matches('/').split_once('/')?;
    let repo = repo.strip_suffix(".git").unwrap_or(repo);
    [host, owner, repo].into_iter().all(is_name).then(|| Origin {
        host: host.to_ascii_lowercase(),
        owner: owner.into(),
        repo: repo.into(),
    })
}

fn without_user(authority: &str) -> &str {
    authority.rsplit_once('@').map_or(authority, |(_, host)| host)
}

/// Such a name needs no escaping in the path of a request.
fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.len() <= MAX_NAME_BYTES
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
