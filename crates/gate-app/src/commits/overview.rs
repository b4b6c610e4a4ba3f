//! Reading the commit gate, for `gate hook` and the pages.

use gate_domain::commits::{Mode, Standing};
use gate_hooks::{Hook, Manager};
use gate_projection_commits::Session;
use gate_schema::{
    BytePath, ObjectId, Result, Text,
    events::{CommitSite, GateSessionId},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    checkout::{Checkout, layout},
    sessions::not_in_force,
    views::{PassageView, ReviewView, SessionView},
};
use crate::{
    Explain,
    catalogue::{Call, NoInput},
    views::{Cursor, Page, Paging},
};

const PATCH_BYTES: usize = 500_000;
/// Of a session's reviews, the newest that are shown in full.
const MAX_SHOWN: usize = 100;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CommitGateOverview")]
pub struct Overview {
    pub root: BytePath,
    pub site: CommitSite,
    /// Whether the config is there, can be read, and has the gate on.
    pub enabled: bool,
    /// What follows if it is not.
    pub warning: Option<String>,
    pub strict: bool,
    pub bind_content: bool,
    pub required_gates: Vec<String>,
    pub hooks_folder: BytePath,
    pub manager: Option<Manager>,
    /// The hooks from which git would not start Gate.
    pub inactive_hooks: Vec<Hook>,
    /// Those that the hook considers, starting with the one that was last worked on.
    pub sessions: Vec<SessionView>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "GateSessionDetail")]
pub struct SessionDetail {
    #[serde(flatten)]
    pub session: SessionView,
    /// The newest 100, newest first.
    pub reviews: Vec<ReviewView>,
    /// None once the session is used up, or its worktree is gone.
    pub pending: Option<Pending>,
}

/// What is staged or, if nothing is, every change.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PendingCommit")]
pub struct Pending {
    pub base: Option<ObjectId>,
    pub tree: ObjectId,
    pub patch: String,
    pub truncated: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Identified {
    session_id: Text<1, 200>,
}

impl Overview {
    pub fn is_installed(&self) -> bool {
        self.inactive_hooks.len() < Hook::ALL.len()
    }
}

impl Identified {
    pub fn find(&self, call: &Call) -> Result<Session> {
        call.view(|view| view.state.gate_session(&GateSessionId(self.session_id.to_string())))
    }
}

pub(super) fn get(call: &Call, _: NoInput) -> Result<Overview> {
    let checkout = Checkout::of(call)?;
    let open = checkout.open_sessions(call)?;
    let layout = layout(&checkout.copy)?;
    let mut sessions = Vec::new();
    if !open.is_empty() {
        let tree = checkout.next_tree()?;
        for session in &open {
            let (standing, allows) = checkout.standing(call, session, tree)?;
            sessions.push(SessionView::of(session, &standing, allows));
        }
    }
    let Checkout { site, rules, .. } = checkout;
    Ok(Overview {
        root: layout.root.as_path().into(),
        site,
        enabled: rules.mode == Mode::On,
        warning: not_in_force(&rules),
        strict: rules.strict,
        bind_content: rules.bind_content,
        required_gates: rules.required_gates,
        hooks_folder: layout.hooks.as_path().into(),
        manager: layout.manager(),
        inactive_hooks: layout.inactive(),
        sessions,
    })
}

pub(super) fn session(call: &Call, of: Identified) -> Result<SessionDetail> {
    let session = of.find(call)?;
    let reviews = call.view(|view| {
        let marks = session.marks.iter().rev().take(MAX_SHOWN);
        marks
            .map(|mark| ReviewView::of(view, view.state.commits().review(mark.sequence)?))
            .collect()
    })?;
    let checkout = session.is_open().then(|| Checkout::of_session(call, &session).ok()).flatten();
    let Some(checkout) = checkout else {
        let session = SessionView::of(&session, &Standing::past(&session), false);
        return Ok(SessionDetail { session, reviews, pending: None });
    };
    let tree = checkout.next_tree()?;
    let (standing, allows) = checkout.standing(call, &session, tree)?;
    let diff = checkout.copy.repository().patch(checkout.base_tree()?, tree, PATCH_BYTES);
    let diff = diff.explain()?;
    let patch = gate_secrets::redact(&diff.text).into_owned();
    Ok(SessionDetail {
        session: SessionView::of(&session, &standing, allows),
        reviews,
        pending: Some(Pending { base: checkout.base(), tree, patch, truncated: diff.truncated }),
    })
}

pub(super) fn log(call: &Call, paging: Paging<500>) -> Result<Page<PassageView>> {
    let limit = paging.limit_or(50);
    let mut found =
        call.view(|view| Ok(view.state.commits().passages(paging.place(0), limit + 1)?))?;
    let next = Cursor::cut(&mut found, limit, |entry| entry.sequence);
    Ok(Page {
        items: found.into_iter().map(Into::into).collect(),
        next_cursor: Cursor::at(&[next]),
    })
}
