//! How a client writes one server.

/// The names of an entry's fields. In a list the first is the usual one, and a dot leads into a nested field.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub command: &'static str,
    /// None if the program and its arguments share the one array under `command`.
    pub args: Option<&'static str>,
    pub env: &'static str,
    /// What `type` must be for a local server, if the client needs it said.
    pub local_type: Option<&'static str>,
    pub url: &'static [&'static str],
    /// A plain `url` with no `type` means SSE, and not streamable HTTP.
    pub url_is_sse: bool,
    pub headers: &'static str,
    /// None where the client is not known to have one.
    pub switch: Option<Switch>,
    /// A list of the variables that the server inherits, for clients that expand nothing.
    pub inherited_env: Option<&'static str>,
    /// The name of the variable that holds a bearer token.
    pub bearer_variable: Option<&'static str>,
    /// A map from headers to the names of the variables that hold them.
    pub header_variables: Option<&'static str>,
    pub allowed_tools: Option<&'static str>,
    pub denied_tools: Option<&'static str>,
    /// Each is `true`, or a list of the tools that run without approval.
    pub approved_tools: &'static [&'static str],
    /// Values of `type` that mark a part of the client, and no configured server.
    pub built_in_types: &'static [&'static str],
}

impl Shape {
    pub(crate) const USUAL: Self = Self {
        command: "command",
        args: Some("args"),
        env: "env",
        local_type: None,
        url: &["url"],
        url_is_sse: false,
        headers: "headers",
        switch: None,
        inherited_env: None,
        bearer_variable: None,
        header_variables: None,
        allowed_tools: None,
        denied_tools: None,
        approved_tools: &[],
        built_in_types: &[],
    };
}

/// What turns a server off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// `enabled: false`
    Enabled,
    /// `disabled: true`
    Disabled,
    /// The file's `mcp.allowed` lacks its name, or `mcp.excluded` has it.
    FileLists,
    /// The `disabledMcpServers` of the project that defines it has its name.
    ProjectList,
}

/// A way to stand for a value that is kept elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    Braced,
    BracedWithDefault,
    Bare,
    Percent,
    DollarEnv,
    DollarFile,
    Input,
    Env,
    File,
}

impl Reference {
    /// `name` is that of a variable, an input or a file.
    pub fn to(self, name: &str) -> String {
        match self {
            Self::Braced => format!("${{{name}}}"),
            Self::BracedWithDefault => format!("${{{name}:-default}}"),
            Self::Bare => format!("${name}"),
            Self::Percent => format!("%{name}%"),
            Self::DollarEnv => format!("${{env:{name}}}"),
            Self::DollarFile => format!("${{file:{name}}}"),
            Self::Input => format!("${{input:{name}}}"),
            Self::Env => format!("{{env:{name}}}"),
            Self::File => format!("{{file:{name}}}"),
        }
    }
}
