use gate_schema::{Error, ErrorCode, Timestamp};
use serde_json::json;

use crate::{API_VARIABLE, HOSTS_VARIABLE, TOKEN_VARIABLE};

pub type Result<T, E = GithubError> = std::result::Result<T, E>;

/// None holds the token, or a URL that a person wrote.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GithubError {
    #[error("{TOKEN_VARIABLE} is not set.")]
    NoToken,
    #[error("{TOKEN_VARIABLE} holds a space, or another character that no token has.")]
    BadToken,
    #[error("{API_VARIABLE} {0}.")]
    BadApi(&'static str),
    #[error("The repository has no remote named `origin`.")]
    NoOrigin,
    #[error("The URL of `origin` does not name a host, an owner and a repository.")]
    BadOrigin,
    #[error("`origin` is on {host}, which the API at {api} is not known to serve.")]
    OtherHost { host: String, api: String },
    #[error("GitHub refused the token ({status}): {message}")]
    Unauthorized { status: u16, message: String },
    #[error("GitHub has no repository {0}, or hides it from this token.")]
    NotFound(String),
    #[error("GitHub has limited this token's requests until {until}.")]
    RateLimited { until: Timestamp },
    #[error("GitHub answered {status}: {message}")]
    Failed { status: u16, message: String },
    #[error("Cannot reach {api}: {cause}.")]
    Unreachable { api: String, cause: String },
    #[error("GitHub pointed to an address outside {0}, where Gate does not send the token.")]
    ForeignLink(String),
    #[error("The API's reply is not what GitHub sends: {0}.")]
    BadReply(String),
    #[error("The sync passed its limit of {0}.")]
    PastLimit(String),
}

impl From<GithubError> for Error {
    fn from(error: GithubError) -> Self {
        use GithubError::*;
        let coded = |code| Self::new(code, error.to_string());
        match &error {
            NoToken | BadToken => coded(ErrorCode::RemoteNotConfigured),
            BadApi(_) => coded(ErrorCode::RemoteNotConfigured).hint(
                "Unset it for github.com, or set it to `https://HOST/api/v3` for an Enterprise Server.",
            ),
            NoOrigin => coded(ErrorCode::RemoteUnknown),
            BadOrigin => coded(ErrorCode::RemoteUnknown)
                .hint("Change it with `git remote set-url origin git@github.com:OWNER/REPO.git`."),
            OtherHost { host, api } => coded(ErrorCode::RemoteUnknown).hint(format!(
                "For an Enterprise Server, set `{API_VARIABLE}=https://{host}/api/v3`. If {host} is \
                 another name for the GitHub at {api}, such as an SSH alias, set \
                 `{HOSTS_VARIABLE}={host}`."
            )),
            Unauthorized { .. } => coded(ErrorCode::RemoteUnauthorized),
            NotFound(_) => coded(ErrorCode::RemoteNotFound),
            RateLimited { until } => coded(ErrorCode::RemoteError)
                .hint("That is its rate limit. Sync again after that time. What the last sync found is kept.")
                .details(json!({ "retryAt": until })),
            Unreachable { .. } => coded(ErrorCode::RemoteError).hint(format!(
                "Check the network, {API_VARIABLE} and HTTPS_PROXY. A private certificate \
                 authority belongs in the system's roots. What the last sync found is kept."
            )),
            ForeignLink(_) | BadReply(_) => coded(ErrorCode::RemoteError).hint(format!(
                "Set {API_VARIABLE} to the API's own address. An Enterprise Server's ends in `/api/v3`."
            )),
            Failed { .. } | PastLimit(_) => coded(ErrorCode::RemoteError),
        }
    }
}
