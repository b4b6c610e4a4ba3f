//! Every client. Where several read one file, the first of them here speaks for it.

use crate::{
    Base::{self, App, AppData, Home, Movable, Named, Project, System},
    Client, Format, Location,
    Reference::*,
    Shape, Switch,
};

type Keys = &'static [&'static [&'static str]];

const SERVERS: Keys = &[&["servers"]];
const MCP: Keys = &[&["mcp"]];
const MCP_SERVERS: Keys = &[&["mcp_servers"]];
const CONTEXT_SERVERS: Keys = &[&["context_servers"]];
const EXTENSIONS: Keys = &[&["extensions"]];
const AMP: Keys = &[&["amp.mcpServers"]];
const VSCODE_SETTINGS: Keys = &[&["mcp", "servers"], &["mcp.servers"]];
const VSCODE_WORKSPACE: Keys =
    &[&["settings", "mcp", "servers"], &["settings", "mcp.servers"], &["mcp", "servers"]];
const DEV_CONTAINER: Keys = &[
    &["customizations", "vscode", "mcp", "servers"],
    &["customizations", "vscode", "mcp.servers"],
    &["customizations", "vscode", "settings", "mcp", "servers"],
    &["customizations", "vscode", "settings", "mcp.servers"],
];

pub const XDG: Base = Movable { variable: "XDG_CONFIG_HOME", default: ".config" };
const CLAUDE_STATE: Base = Movable { variable: "CLAUDE_CONFIG_DIR", default: "" };
pub const CLAUDE: Base = Movable { variable: "CLAUDE_CONFIG_DIR", default: ".claude" };
const CLAUDE_SYSTEM: Base =
    System { linux: "/etc/claude-code", mac: "/Library/Application Support/ClaudeCode" };
pub const CODEX: Base = Movable { variable: "CODEX_HOME", default: ".codex" };
pub const GEMINI: Base = Movable { variable: "GEMINI_CLI_HOME", default: "" };
pub const COPILOT: Base = Movable { variable: "COPILOT_HOME", default: ".copilot" };
pub const GROK: Base = Movable { variable: "GROK_HOME", default: ".grok" };
pub const QWEN: Base = Movable { variable: "QWEN_HOME", default: ".qwen" };
pub const CLINE: Base = Movable { variable: "CLINE_DIR", default: ".cline" };
pub const HERMES: Base = Movable { variable: "HERMES_HOME", default: ".hermes" };

const ENABLED: Shape = Shape { switch: Some(Switch::Enabled), ..Shape::USUAL };
const DISABLED: Shape = Shape { switch: Some(Switch::Disabled), ..Shape::USUAL };
const LIKE_GEMINI: Shape = Shape {
    url: &["httpUrl", "url"],
    url_is_sse: true,
    switch: Some(Switch::FileLists),
    allowed_tools: Some("includeTools"),
    denied_tools: Some("excludeTools"),
    approved_tools: &["trust"],
    ..Shape::USUAL
};
const LIKE_OPENCODE: Shape =
    Shape { args: None, env: "environment", local_type: Some("local"), ..ENABLED };
const LIKE_CLINE: Shape = Shape {
    denied_tools: Some("disabledTools"),
    approved_tools: &["autoApprove", "alwaysAllow"],
    ..DISABLED
};
const LIKE_WINDSURF: Shape =
    Shape { url: &["serverUrl", "url"], denied_tools: Some("disabledTools"), ..DISABLED };

const fn at(base: Base, path: &'static str) -> Location {
    Location::new(base, path)
}

const fn toml(base: Base, path: &'static str) -> Location {
    at(base, path).written_in(Format::Toml).under(MCP_SERVERS)
}

const fn yaml(base: Base, path: &'static str, keys: Keys) -> Location {
    at(base, path).written_in(Format::Yaml).under(keys)
}

pub static CLIENTS: &[Client] = &[
    Client {
        id: "claude-code",
        label: "Claude Code",
        provider: Some("claude"),
        locations: &[
            at(Project, ".mcp.json").or_bare(),
            at(CLAUDE_STATE, ".claude.json")
                .under(&[&["mcpServers"], &["projects", "*", "mcpServers"]])
                .with_state(),
            at(CLAUDE, "plugins/*/.mcp.json").or_bare(),
            at(CLAUDE, "plugins/cache/*/.mcp.json").or_bare(),
            at(CLAUDE, "plugins/cache/*/*/.mcp.json").or_bare(),
            at(CLAUDE, "plugins/cache/*/*/*/.mcp.json").or_bare(),
            at(CLAUDE_SYSTEM, "managed-mcp.json"),
        ],
        shape: Shape { switch: Some(Switch::ProjectList), ..Shape::USUAL },
        references: &[Braced, BracedWithDefault],
    },
    Client {
        id: "claude-desktop",
        label: "Claude Desktop",
        provider: None,
        locations: &[at(App, "Claude/claude_desktop_config.json")],
        shape: Shape::USUAL,
        references: &[],
    },
    Client {
        id: "cursor",
        label: "Cursor",
        provider: Some("cursor"),
        locations: &[at(Project, ".cursor/mcp.json"), at(Home, ".cursor/mcp.json")],
        shape: Shape::USUAL,
        references: &[DollarEnv],
    },
    Client {
        id: "vscode",
        label: "VS Code",
        provider: None,
        locations: &[
            at(Project, ".vscode/mcp.json").under(SERVERS),
            at(Project, ".mcp.json").under(&[&["mcpServers"], &["servers"]]),
            at(Project, ".vscode/settings.json").under(VSCODE_SETTINGS),
            at(Project, "*.code-workspace").under(VSCODE_WORKSPACE),
            at(Project, ".devcontainer/devcontainer.json").under(DEV_CONTAINER),
            at(Project, ".devcontainer/*/devcontainer.json").under(DEV_CONTAINER),
            at(Project, ".devcontainer.json").under(DEV_CONTAINER),
            at(App, "Code/User/mcp.json").under(SERVERS),
            at(App, "Code/User/profiles/*/mcp.json").under(SERVERS),
            at(App, "Code/User/settings.json").under(VSCODE_SETTINGS),
            at(App, "Code/User/profiles/*/settings.json").under(VSCODE_SETTINGS),
            at(App, "Code - Insiders/User/mcp.json").under(SERVERS),
            at(App, "Code - Insiders/User/profiles/*/mcp.json").under(SERVERS),
            at(App, "Code - Insiders/User/settings.json").under(VSCODE_SETTINGS),
            at(App, "Code - Insiders/User/profiles/*/settings.json").under(VSCODE_SETTINGS),
            at(App, "VSCodium/User/mcp.json").under(SERVERS),
            at(App, "VSCodium/User/profiles/*/mcp.json").under(SERVERS),
            at(App, "VSCodium/User/settings.json").under(VSCODE_SETTINGS),
            at(App, "VSCodium/User/profiles/*/settings.json").under(VSCODE_SETTINGS),
        ],
        shape: Shape { local_type: Some("stdio"), ..Shape::USUAL },
        references: &[DollarEnv, Input],
    },
    Client {
        id: "codex",
        label: "Codex",
        provider: Some("codex"),
        locations: &[
            toml(Project, ".codex/config.toml"),
            toml(CODEX, "config.toml"),
            toml(CODEX, "*.config.toml"),
            toml(System { linux: "/etc/codex", mac: "/etc/codex" }, "config.toml"),
        ],
        shape: Shape {
            headers: "http_headers",
            inherited_env: Some("env_vars"),
            bearer_variable: Some("bearer_token_env_var"),
            header_variables: Some("env_http_headers"),
            allowed_tools: Some("enabled_tools"),
            denied_tools: Some("disabled_tools"),
            ..ENABLED
        },
        references: &[],
    },
    Client {
        id: "gemini",
        label: "Gemini CLI",
        provider: Some("gemini"),
        locations: &[
            at(Project, ".gemini/settings.json"),
            at(GEMINI, ".gemini/settings.json"),
            at(System { linux: "/etc/gemini-cli", mac: "" }, "settings.json"),
        ],
        shape: LIKE_GEMINI,
        references: &[Braced, BracedWithDefault, Bare, Percent],
    },
    Client {
        id: "qwen",
        label: "Qwen Code",
        provider: None,
        locations: &[at(Project, ".qwen/settings.json"), at(QWEN, "settings.json")],
        shape: LIKE_GEMINI,
        references: &[Braced, Bare],
    },
    Client {
        id: "opencode",
        label: "OpenCode",
        provider: Some("opencode"),
        locations: &[
            at(Project, "opencode.json").under(MCP),
            at(Project, "opencode.jsonc").under(MCP),
            at(Project, ".opencode/opencode.json").under(MCP),
            at(Project, ".opencode/opencode.jsonc").under(MCP),
            at(XDG, "opencode/opencode.json").under(MCP),
            at(XDG, "opencode/opencode.jsonc").under(MCP),
            at(XDG, "opencode/config.json").under(MCP),
            at(Named("OPENCODE_CONFIG"), "").under(MCP),
        ],
        shape: LIKE_OPENCODE,
        references: &[Env, File],
    },
    Client {
        id: "kilo",
        label: "Kilo Code",
        provider: None,
        locations: &[
            at(Project, "kilo.json").under(MCP),
            at(Project, "kilo.jsonc").under(MCP),
            at(Project, ".kilo/kilo.json").under(MCP),
            at(Project, ".kilo/kilo.jsonc").under(MCP),
            at(Project, ".kilocode/mcp.json"),
            at(XDG, "kilo/kilo.json").under(MCP),
            at(XDG, "kilo/kilo.jsonc").under(MCP),
            at(XDG, "kilo/config.json").under(MCP),
        ],
        shape: LIKE_OPENCODE,
        references: &[Env],
    },
    Client {
        id: "copilot",
        label: "Copilot CLI",
        provider: Some("copilot"),
        locations: &[
            at(Project, ".mcp.json").or_bare().and_upward(),
            at(Project, ".github/mcp.json").or_bare(),
            at(COPILOT, "mcp-config.json"),
        ],
        shape: Shape { local_type: Some("local"), allowed_tools: Some("tools"), ..Shape::USUAL },
        references: &[Braced, BracedWithDefault],
    },
    Client {
        id: "windsurf",
        label: "Windsurf",
        provider: None,
        locations: &[
            at(Project, ".mcp.json"),
            at(Home, ".codeium/windsurf/mcp_config.json"),
            at(Home, ".codeium/mcp_config.json"),
        ],
        shape: LIKE_WINDSURF,
        references: &[DollarEnv, DollarFile],
    },
    Client {
        id: "zed",
        label: "Zed",
        provider: None,
        locations: &[
            at(Project, ".zed/settings.json").under(CONTEXT_SERVERS),
            at(XDG, "zed/settings.json").under(CONTEXT_SERVERS),
            at(AppData, "Zed/settings.json").under(CONTEXT_SERVERS),
        ],
        shape: ENABLED,
        references: &[],
    },
    Client {
        id: "cline",
        label: "Cline",
        provider: None,
        locations: &[
            at(CLINE, "data/settings/cline_mcp_settings.json"),
            at(
                App,
                "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            ),
            at(
                App,
                "Code - Insiders/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            ),
            at(
                App,
                "VSCodium/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            ),
        ],
        shape: LIKE_CLINE,
        references: &[DollarEnv],
    },
    Client {
        id: "kiro",
        label: "Kiro",
        provider: None,
        locations: &[at(Project, ".kiro/settings/mcp.json"), at(Home, ".kiro/settings/mcp.json")],
        shape: LIKE_CLINE,
        references: &[Braced],
    },
    Client {
        id: "goose",
        label: "Goose",
        provider: None,
        locations: &[
            yaml(XDG, "goose/config.yaml", EXTENSIONS),
            yaml(AppData, "Block/goose/config/config.yaml", EXTENSIONS),
        ],
        shape: Shape {
            command: "cmd",
            env: "envs",
            local_type: Some("stdio"),
            url: &["uri"],
            inherited_env: Some("env_keys"),
            built_in_types: &["builtin", "platform", "frontend"],
            ..ENABLED
        },
        references: &[],
    },
    Client {
        id: "droid",
        label: "Droid",
        provider: None,
        locations: &[at(Project, ".factory/mcp.json"), at(Home, ".factory/mcp.json")],
        shape: Shape { local_type: Some("stdio"), ..DISABLED },
        references: &[Braced],
    },
    Client {
        id: "auggie",
        label: "Auggie",
        provider: None,
        locations: &[
            at(Project, ".augment/settings.json"),
            at(Project, ".augment/settings.local.json"),
            at(Home, ".augment/settings.json"),
        ],
        shape: Shape::USUAL,
        references: &[],
    },
    Client {
        id: "antigravity",
        label: "Antigravity",
        provider: None,
        locations: &[
            at(Project, ".agents/mcp_config.json"),
            at(Home, ".gemini/config/mcp_config.json"),
            at(Home, ".gemini/antigravity/mcp_config.json"),
        ],
        shape: LIKE_WINDSURF,
        references: &[],
    },
    Client {
        id: "grok",
        label: "Grok Build",
        provider: None,
        locations: &[toml(Project, ".grok/config.toml").and_upward(), toml(GROK, "config.toml")],
        shape: ENABLED,
        references: &[Braced, BracedWithDefault],
    },
    Client {
        id: "hermes",
        label: "Hermes Agent",
        provider: None,
        locations: &[yaml(HERMES, "config.yaml", MCP_SERVERS)],
        shape: Shape {
            allowed_tools: Some("tools.include"),
            denied_tools: Some("tools.exclude"),
            ..ENABLED
        },
        references: &[Braced, DollarEnv],
    },
    Client {
        id: "roo",
        label: "Roo Code",
        provider: None,
        locations: &[at(Project, ".roo/mcp.json")],
        shape: LIKE_CLINE,
        references: &[DollarEnv],
    },
    Client {
        id: "junie",
        label: "Junie",
        provider: None,
        locations: &[at(Project, ".junie/mcp/mcp.json"), at(Home, ".junie/mcp/mcp.json")],
        shape: Shape::USUAL,
        references: &[],
    },
    Client {
        id: "warp",
        label: "Warp",
        provider: None,
        locations: &[
            at(Project, ".warp/.mcp.json").or_bare(),
            at(Home, ".warp/.mcp.json").or_bare(),
        ],
        shape: Shape::USUAL,
        references: &[],
    },
    Client {
        id: "amazon-q",
        label: "Amazon Q",
        provider: None,
        locations: &[at(Project, ".amazonq/mcp.json"), at(Home, ".aws/amazonq/mcp.json")],
        shape: DISABLED,
        references: &[],
    },
    Client {
        id: "amp",
        label: "Amp",
        provider: None,
        locations: &[
            at(Project, ".amp/settings.json").under(AMP),
            at(XDG, "amp/settings.json").under(AMP),
        ],
        shape: Shape::USUAL,
        references: &[Braced],
    },
    Client {
        id: "devin",
        label: "Devin",
        provider: None,
        locations: &[at(Project, ".devin/mcp_config.json")],
        shape: Shape::USUAL,
        references: &[],
    },
];
