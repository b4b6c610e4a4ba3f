//! The plan: milestones, steps, the edges between them and the gates that guard them.

use crate::{EdgeId, GateId, JsonObject, NodeId, macros::record, words};

words! {
    pub enum NodeKind {
        Milestone = "milestone",
        Step = "step",
    }

    #[derive(Default)]
    pub enum NodeStatus {
        #[default]
        Planned = "planned",
        Ready = "ready",
        Running = "running",
        Blocked = "blocked",
        Review = "review",
        Approved = "approved",
        Rejected = "rejected",
        Failed = "failed",
        Cancelled = "cancelled",
        Complete = "complete",
    }

    /// Every type blocks in the same way.
    #[derive(Default)]
    pub enum EdgeType {
        #[default]
        DependsOn = "depends_on",
        CodeGate = "code_gate",
        TestGate = "test_gate",
        BuildGate = "build_gate",
        PlanGate = "plan_gate",
        VisualGate = "visual_gate",
        ApprovalGate = "approval_gate",
    }

    pub enum GateType {
        Code = "code",
        Test = "test",
        Build = "build",
        Plan = "plan",
        Visual = "visual",
        Approval = "approval",
    }

    pub enum GateStatus {
        Pending = "pending",
        Passed = "passed",
        Failed = "failed",
        Approved = "approved",
        Waived = "waived",
    }

    /// What an agent did to a node since a person last accepted it.
    pub enum AgentEdit {
        Added = "added",
        Changed = "changed",
    }
}

record! {
    pub struct Node {
        pub id: NodeId,
        /// The short name by which people know it, such as `M1.2`.
        pub key: String,
        pub kind: NodeKind,
        pub title: String,
        pub description: String,
        pub parent_id: Option<NodeId>,
        pub ordinal: i64,
        pub locked: bool,
        pub progress: u8,
        pub metadata: JsonObject,
        /// Overrides the project's provider.
        pub provider_kind: Option<String>,
        pub model: Option<String>,
        pub agent_edit: Option<AgentEdit>,
    }

    pub struct Edge {
        pub id: EdgeId,
        /// The prerequisite.
        pub from_node_id: NodeId,
        pub to_node_id: NodeId,
        pub r#type: EdgeType,
    }

    pub struct Gate {
        pub id: GateId,
        pub node_id: NodeId,
        pub r#type: GateType,
        pub title: String,
        pub blocking: bool,
        pub required_evidence: Vec<String>,
        /// The policy's check that it uses, if not the one named like its type.
        pub check: Option<String>,
        /// Added by Gate to a step that has no blocking gate.
        pub implicit: bool,
        /// The milestone's gate of which this is a step's copy.
        pub inherited_from: Option<GateId>,
        /// A person accepted it, so no agent may remove or weaken it.
        pub accepted: bool,
    }

    #[derive(Default)]
    pub struct Graph {
        pub nodes: Vec<Node>,
        pub edges: Vec<Edge>,
        pub gates: Vec<Gate>,
    }
}

impl NodeStatus {
    /// Whether dependent steps may build on it.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Approved | Self::Complete)
    }
}

impl GateStatus {
    pub fn is_satisfied(self) -> bool {
        matches!(self, Self::Passed | Self::Approved | Self::Waived)
    }
}

impl Gate {
    /// Whether Gate made it, rather than the timeline's author.
    pub fn is_derived(&self) -> bool {
        self.implicit || self.inherited_from.is_some()
    }

    pub fn check_name(&self) -> &str {
        self.check.as_deref().unwrap_or(self.r#type.as_str())
    }
}
