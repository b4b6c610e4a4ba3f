//! How a status looks. Each has a shape as well as a colour.

use gate_schema::{GateStatus, NodeStatus, RunStatus};
use maud::{Markup, Render, html};

/// Rendered as a class, which sets `--tone` and `--tone-soft` for an element and all inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Accent,
    Active,
    Good,
    Warning,
    Bad,
}

impl Render for Tone {
    fn render_to(&self, html: &mut String) {
        html.push_str(match self {
            Self::Neutral => "tone-neutral",
            Self::Accent => "tone-accent",
            Self::Active => "tone-active",
            Self::Good => "tone-good",
            Self::Warning => "tone-warning",
            Self::Bad => "tone-bad",
        });
    }
}

#[derive(Clone, Copy)]
pub struct Status {
    pub label: &'static str,
    pub tone: Tone,
    pub shape: Shape,
}

/// What is drawn in the ring.
#[derive(Clone, Copy)]
pub enum Shape {
    Dashed,
    Empty,
    Turning,
    Dot,
    Tick,
    Filled,
    Cross,
    Bar,
    Slash,
}

impl From<NodeStatus> for Status {
    fn from(status: NodeStatus) -> Self {
        let (label, tone, shape) = match status {
            NodeStatus::Planned => ("Planned", Tone::Neutral, Shape::Dashed),
            NodeStatus::Ready => ("Ready", Tone::Neutral, Shape::Empty),
            NodeStatus::Running => ("Running", Tone::Active, Shape::Turning),
            NodeStatus::Blocked => ("Blocked", Tone::Warning, Shape::Bar),
            NodeStatus::Review => ("In review", Tone::Accent, Shape::Dot),
            NodeStatus::Approved => ("Approved", Tone::Good, Shape::Tick),
            NodeStatus::Rejected => ("Changes requested", Tone::Warning, Shape::Cross),
            NodeStatus::Failed => ("Failed", Tone::Bad, Shape::Cross),
            NodeStatus::Cancelled => ("Cancelled", Tone::Neutral, Shape::Slash),
            NodeStatus::Complete => ("Complete", Tone::Good, Shape::Filled),
        };
        Self { label, tone, shape }
    }
}

impl From<RunStatus> for Status {
    fn from(status: RunStatus) -> Self {
        let (label, tone, shape) = match status {
            RunStatus::Starting => ("Starting", Tone::Active, Shape::Turning),
            RunStatus::Running => return NodeStatus::Running.into(),
            RunStatus::Review => ("Finished", Tone::Good, Shape::Tick),
            RunStatus::Failed => return NodeStatus::Failed.into(),
            RunStatus::Cancelled => return NodeStatus::Cancelled.into(),
            RunStatus::Interrupted => ("Interrupted", Tone::Warning, Shape::Bar),
        };
        Self { label, tone, shape }
    }
}

impl From<GateStatus> for Status {
    fn from(status: GateStatus) -> Self {
        let (label, tone, shape) = match status {
            GateStatus::Pending => ("Pending", Tone::Neutral, Shape::Dashed),
            GateStatus::Passed => ("Passed", Tone::Good, Shape::Tick),
            GateStatus::Approved => return NodeStatus::Approved.into(),
            GateStatus::Failed => return NodeStatus::Failed.into(),
            GateStatus::Waived => ("Waived", Tone::Warning, Shape::Slash),
        };
        Self { label, tone, shape }
    }
}

/// The shape alone, named for a screen reader.
pub fn status_icon(status: impl Into<Status>) -> Markup {
    let status = status.into();
    html! {
        span class={ "status-icon " (status.tone) } role="img" aria-label=(status.label)
            title=(status.label) { (ring(status.shape)) }
    }
}

/// The shape and the word.
pub fn status(status: impl Into<Status>) -> Markup {
    let status = status.into();
    html! { span class={ "badge " (status.tone) } { (ring(status.shape)) (status.label) } }
}

fn ring(shape: Shape) -> Markup {
    const TICK: &str = "M5.4 8.2l1.8 1.8 3.4-3.8";
    let (class, mark) = match shape {
        Shape::Dashed => ("dashed", ""),
        Shape::Empty => ("", ""),
        Shape::Turning => ("turning", "M8 2a6 6 0 0 1 6 6"),
        Shape::Dot => ("dot", "M8 8h.01"),
        Shape::Tick => ("", TICK),
        Shape::Filled => ("filled", TICK),
        Shape::Cross => ("", "M6 6l4 4M10 6l-4 4"),
        Shape::Bar => ("", "M5.3 8h5.4"),
        Shape::Slash => ("", "M4 12l8-8"),
    };
    html! {
        svg class={ "icon ring " (class) } viewBox="0 0 16 16" aria-hidden="true" {
            circle cx="8" cy="8" r="6" {}
            path d=(mark) {}
        }
    }
}
