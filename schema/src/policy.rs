//! What a reviewer decides about a project: its branches, its commands and its limits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{
    AsJson, Int, List, Text,
    macros::{inline_schema, record},
    present, words,
};

words! {
    #[derive(Default)]
    pub enum InteractionLevel {
        Observe = "observe",
        #[default]
        Assist = "assist",
        Automatic = "automatic",
        Custom = "custom",
    }

    #[derive(Default)]
    pub enum Stage {
        Greenfield = "greenfield",
        #[default]
        Active = "active",
        Maintenance = "maintenance",
    }

    pub enum StartFrom {
        Prerequisites = "prerequisites",
        Base = "base",
    }

    pub enum AgentEdits {
        Apply = "apply",
        Propose = "propose",
    }
}

/// A shell line.
pub type ShellLine = Text<1, 4096>;
pub type Seconds = Int<1, 31_536_000>;

record! {
    pub struct Policy {
        pub base_branch: String,
        pub stable_branch: Option<String>,
        pub production_branch: Option<String>,
        /// Sorted, and always holding the three above.
        pub protected_branches: Vec<String>,
        pub branch_prefix: String,
        pub interaction_level: InteractionLevel,
        pub settings: AsJson<Settings>,
    }

    pub struct Check {
        pub command: ShellLine,
        /// 1,800 if not given.
        pub timeout_seconds: Option<Seconds>,
    }

    /// What Gate may start. The interaction levels other than `custom` are fixed sets of these.
    #[derive(Copy, Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Switches {
        /// Start a step when a person or an agent asks.
        pub start_on_request: bool,
        /// Start each step as it becomes ready.
        pub start_when_ready: bool,
        /// Send a rejection's note back to the agent without being asked to.
        pub follow_up_rejections: bool,
        /// Resume a run whose supervisor died.
        pub resume_interrupted: bool,
    }

    #[derive(Copy, Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Limits {
        pub seconds: Option<Seconds>,
        pub tokens: Option<Int<1, 1_000_000_000_000>>,
        pub cost_usd: Option<Usd>,
    }
}

impl Policy {
    pub fn switches(&self) -> Switches {
        let automatic = match self.interaction_level {
            InteractionLevel::Observe => return Switches::default(),
            InteractionLevel::Custom => return self.settings.switches,
            InteractionLevel::Assist => false,
            InteractionLevel::Automatic => true,
        };
        Switches {
            start_on_request: true,
            start_when_ready: automatic,
            follow_up_rejections: automatic,
            resume_interrupted: automatic,
        }
    }
}

impl Check {
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;

    pub fn timeout(&self) -> std::time::Duration {
        let seconds = self.timeout_seconds.map_or(Self::DEFAULT_TIMEOUT_SECONDS, Int::get);
        std::time::Duration::from_secs(seconds)
    }
}

/// US dollars, held as millionths so that sums are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd {
    pub micros: u64,
}

impl Usd {
    fn dollars(self) -> f64 {
        self.micros as f64 / 1e6
    }
}

impl std::fmt::Display for Usd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = if self.micros < 100_000 { 4 } else { 2 };
        f.pad(&format!("${:.digits$}", self.dollars()))
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(self.dollars())
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let dollars = f64::deserialize(from)?;
        if !(1e-6..=1e6).contains(&dollars) {
            return Err(D::Error::custom("must be from 0.000001 to 1000000 dollars"));
        }
        Ok(Self { micros: (dollars * 1e6).round() as u64 })
    }
}

inline_schema!(Usd, { "type": "number", "minimum": 1e-6, "maximum": 1e6 });

/// Declares each setting once, for the stored [`Settings`] and for a change to them.
macro_rules! settings {
    ($($(#[$meta:meta])* $name:ident: $type:ty = $default:expr,)+) => {
        /// Stored as JSON, so that a setting can be added with no frozen copy of this struct. An
        /// older Gate must not ignore it, so raise the versions of the events that hold a policy.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", default, deny_unknown_fields)]
        #[schemars(description = "")]
        pub struct Settings {
            $($(#[$meta])* pub $name: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)+ }
            }
        }

        #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct SettingsPatch {
            $(
                $(#[$meta])*
                #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )+
        }

        impl SettingsPatch {
            pub fn apply(self, settings: &mut Settings) {
                $(if let Some(value) = self.$name {
                    settings.$name = value;
                })+
            }
        }
    };
}

type Paths = List<Text<1, 4096>, 100>;

settings! {
    /// The commands that Gate runs at a run's commit, by name.
    checks: BTreeMap<Text<1, 80>, Check> = BTreeMap::new(),
    /// A shell line that readies a new worktree or check checkout, such as `npm ci`.
    setup: Option<ShellLine> = None,
    /// Ignored files to copy from the checkout into each worktree. They are never committed.
    copy_files: Paths = List::default(),
    /// Start steps although the checkout has uncommitted changes.
    allow_dirty_base: bool = false,
    /// Whether a step starts from its prerequisites' work, or from the base alone.
    start_from: StartFrom = StartFrom::Prerequisites,
    /// How many runs may be active at once.
    max_parallel_runs: Int<1, 64> = Int::clamped(4),
    /// Start a step once its prerequisites' checks have passed, before they are approved.
    run_ahead: bool = false,
    /// How many times a failing check's output goes back to the agent.
    max_repairs: Int<0, 10> = Int::clamped(0),
    /// With `propose`, a step that an agent added or changed waits for a reviewer.
    agent_edits: AgentEdits = AgentEdits::Apply,
    /// What Gate may start at the interaction level `custom`.
    switches: Switches = Switches { start_on_request: true, ..Switches::default() },
    /// The most time, tokens and cost that one run's agent may use.
    run_limits: Limits = Limits::default(),
    /// The most that all of the project's runs may use together.
    project_limits: Limits = Limits::default(),
    /// Confine providers, checks and set-up.
    confine: bool = true,
    /// Run unconfined where the system has no Landlock.
    allow_unconfined: bool = false,
    /// More paths that confined programs may write.
    allow_write: Paths = List::default(),
    /// Paths inside credential folders that confined programs may read.
    allow_read: Paths = List::default(),
    /// Unix sockets that confined programs may reach.
    allow_sockets: Paths = List::default(),
    /// More environment variables to pass on, as `NAME` or `PREFIX_*`.
    allow_env: List<Text<1, 200>, 100> = List::default(),
    /// Decisions, and changes that would weaken them, need a passkey or an SSH signature.
    require_signature: bool = false,
    /// Refuse to start a step if a scan of its provider's MCP configs finds something this severe.
    scan_refuses: Option<crate::events::Severity> = None,
    /// A shell line to run when something needs a person.
    notify_command: Option<ShellLine> = None,
    /// Show a desktop notification when something needs a person.
    desktop_notifications: bool = true,
}
