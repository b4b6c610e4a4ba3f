//! The rules, and what each finds.

mod combination;
mod fix;
mod server;

pub(crate) use combination::findings as of_agents;
pub(crate) use server::findings as of_server;

use crate::{
    document::Unreadable,
    report::{Finding, Severity, words},
};

words! {
    pub enum Rule {
        LiteralCredential = "GATE001",
        CredentialFolder = "GATE002",
        BroadGrant = "GATE003",
        Production = "GATE004",
        ToolsNotListed = "GATE005",
        RunsCommands = "GATE006",
        NoApproval = "GATE007",
        Unencrypted = "GATE008",
        UnpinnedOrArchived = "GATE009",
        DataCanLeave = "GATE010",
        UnusableCredential = "GATE011",
        Unreadable = "GATE012",
    }
}

impl Rule {
    pub fn title(self) -> &'static str {
        match self {
            Self::LiteralCredential => "A credential is written in a config",
            Self::CredentialFolder => "A grant reaches a credential folder or the Docker socket",
            Self::BroadGrant => "A grant of the home folder or the root, or a privileged container",
            Self::Production => "A server points at production",
            Self::ToolsNotListed => "A server's tools are not known",
            Self::RunsCommands => "A server runs arbitrary commands, or a download",
            Self::NoApproval => "Tools that can change things run without approval",
            Self::Unencrypted => "Plain HTTP beyond loopback, or TLS checks turned off",
            Self::UnpinnedOrArchived => "A package or image is unpinned or archived",
            Self::DataCanLeave => {
                "One agent has private data, untrusted input and a way to send data out"
            }
            Self::UnusableCredential => {
                "A placeholder, or a reference that the client will not expand"
            }
            Self::Unreadable => "A config could not be read",
        }
    }

    /// A leak that git tracks, and production that can be changed, are one step worse.
    pub fn severity(self) -> Severity {
        match self {
            Self::CredentialFolder => Severity::Critical,
            Self::LiteralCredential | Self::BroadGrant | Self::RunsCommands => Severity::High,
            Self::Production
            | Self::NoApproval
            | Self::Unencrypted
            | Self::DataCanLeave
            | Self::Unreadable => Severity::Medium,
            Self::ToolsNotListed | Self::UnpinnedOrArchived => Severity::Low,
            Self::UnusableCredential => Severity::Info,
        }
    }
}

pub(crate) fn unreadable(file: String, problem: &Unreadable) -> Finding {
    Finding {
        rule: Rule::Unreadable,
        severity: Rule::Unreadable.severity(),
        server: None,
        file,
        line: problem.line.max(1),
        message: format!("The file could not be scanned, because {}.", problem.cause),
        fix: "Correct the file and scan again. Until then, what it grants is not known.".into(),
        reason: None,
    }
}
