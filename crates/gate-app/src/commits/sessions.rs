//! `create_gate_session`, `gate_status` and `list_sessions`.

use gate_domain::commits::{
    GateName, GateState, MAX_GATES, Mode, Rules, Standing, Tie, same_gate,
    sessions::{self, Open},
};
use gate_projection_commits::Session;
use gate_schema::{
    BytePath, Int, List, ObjectId, Result, Text, Timestamp,
    events::{GateSessionId, GateSessionOpened, ReviewResult},
    some_of, words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::Value;

use super::{
    checkout::Checkout,
    views::{assurance, stale_paths},
};
use crate::{
    World,
    catalogue::{Call, Reply},
    provenance::Assurance,
    views::Cursor,
};

const DEFAULT_LIMIT: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Wanted {
    /// The task that the commit is for.
    description: Text<0, 2000>,
    /// By default, those of .gate-config.json. Leaving any of those out is recorded.
    #[serde(default, deserialize_with = "list_or_none")]
    required_gates: Option<List<GateName, MAX_GATES>>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct OfSession {
    /// From create_gate_session.
    session_id: Text<1, 200>,
}

words! {
    #[schemars(inline)]
    pub enum Creation {
        Created = "created",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GateSessionCreated")]
pub struct Created {
    pub status: Creation,
    pub session_id: GateSessionId,
    pub description: String,
    pub required_gates: Vec<String>,
    /// The gates that the config requires and this session does not.
    pub dropped_gates: Vec<String>,
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GateSessionStatus")]
pub(super) struct Status {
    session_id: GateSessionId,
    description: String,
    created_at: Timestamp,
    committed: bool,
    commit: Option<ObjectId>,
    required_gates: Vec<String>,
    /// Every result, oldest first. Each gate's latest counts.
    registered_gates: Vec<Registered>,
    missing_gates: Vec<String>,
    failed_gates: Vec<String>,
    stale_gates: Vec<String>,
    /// Up to 100 of the files that changed after those passed.
    stale_paths: Vec<BytePath>,
    /// For what is staged or, if nothing is, for every change.
    commit_allowed: bool,
    progress: String,
    warning: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Registered {
    name: String,
    result: ReviewResult,
    agent: String,
    findings: u32,
    at: Timestamp,
    assurance: Assurance,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Listing {
    /// 10 by default, and for 0.
    limit: Option<Int<0, 1000>>,
    /// The `nextCursor` of the page before.
    cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GateSessionList")]
pub struct SessionList {
    pub sessions: Vec<Listed>,
    pub total: u64,
    #[serde(rename = "nextCursor")]
    pub next_cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Listed {
    pub id: GateSessionId,
    pub description: String,
    pub created_at: Timestamp,
    pub committed: bool,
    pub gates_registered: usize,
    /// The gates whose latest result is a pass.
    pub gates_passed: usize,
    pub has_override: bool,
    pub weakened: bool,
}

impl OfSession {
    pub fn find(&self, call: &Call) -> Result<Session> {
        call.view(|view| view.state.gate_session(&GateSessionId(self.session_id.to_string())))
    }
}

fn list_or_none<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let list = Some(Value::deserialize(from)?).filter(Value::is_array);
    list.map(T::deserialize).transpose().map_err(D::Error::custom)
}

impl Checkout {
    pub(super) fn opening(
        &self,
        world: &dyn World,
        description: String,
        asked_gates: Vec<String>,
    ) -> GateSessionOpened {
        let id =
            GateSessionId(format!("gate_{}_{:08x}", world.now().0, world.new_id().as_fields().0));
        let (site, base) = (self.site.clone(), self.base());
        sessions::open(&self.rules, Open { id, description, asked_gates, site, base })
    }
}

pub(super) fn create(call: &Call, wanted: Wanted) -> Result<Reply<Created>> {
    let checkout = Checkout::of(call)?;
    let asked = wanted.required_gates.unwrap_or_default().to_strings();
    let opened = checkout.opening(call.engine.world(), wanted.description.into_string(), asked);
    let created = Created {
        status: Creation::Created,
        session_id: opened.id.clone(),
        description: opened.description.clone(),
        required_gates: opened.required_gates.clone(),
        dropped_gates: opened.dropped_gates.clone(),
        message: instructions(&checkout.rules, &opened),
    };
    call.decide(|_, _| Ok(vec![opened.into()]), |_| Ok(created))
}

fn instructions(rules: &Rules, opened: &GateSessionOpened) -> String {
    let mut sentences = vec![
        "Finish the change, do each review, and record it with register_gate.".to_owned(),
        "Run git commit once commit_allowed is true.".to_owned(),
    ];
    sentences.extend(opened.required_gates.iter().filter_map(|gate| {
        Some(match rules.demand(gate).tie? {
            Tie::Check(check) => format!("For {gate}, Gate runs the check {check} itself."),
            Tie::Reviewer => format!("Only a person passes {gate}, with `gate hook approve`."),
        })
    }));
    if !opened.dropped_gates.is_empty() {
        let dropped = some_of(&opened.dropped_gates);
        sentences.push(format!("Leaving out {dropped} is recorded as a weakening."));
    }
    sentences.extend(not_in_force(rules));
    sentences.join(" ")
}

pub(super) fn not_in_force(rules: &Rules) -> Option<String> {
    match &rules.mode {
        Mode::On => None,
        Mode::Off => Some("The config turns the gate off, so the hook allows every commit.".into()),
        Mode::Unusable(why) if rules.strict => Some(format!("{why} The hook allows no commit.")),
        Mode::Unusable(why) => Some(format!("{why} The hook allows every commit.")),
    }
}

pub(super) fn progress(standing: &Standing) -> String {
    format!("{}/{}", standing.named(&[GateState::Passed]).len(), standing.gates.len())
}

pub(super) fn status(call: &Call, of: OfSession) -> Result<Status> {
    let session = of.find(call)?;
    let (standing, commit_allowed, warning) = if session.is_open() {
        let checkout = Checkout::of_session(call, &session)?;
        let (standing, allowed) = checkout.standing(call, &session, checkout.next_tree()?)?;
        let unstaged = if allowed { unreviewed_edits(call, &checkout, &session)? } else { None };
        (standing, allowed, not_in_force(&checkout.rules).or(unstaged))
    } else {
        (Standing::past(&session), false, None)
    };
    let registered = session.marks.iter().map(|mark| Registered {
        name: mark.gate.clone(),
        result: mark.result,
        agent: mark.agent.clone(),
        findings: mark.findings,
        at: mark.time,
        assurance: assurance(&mark.source),
    });
    Ok(Status {
        created_at: session.opened.time,
        committed: !session.is_open(),
        commit: session.commit,
        required_gates: standing.named(GateState::ALL),
        registered_gates: registered.collect(),
        missing_gates: standing.named(&[GateState::Missing]),
        failed_gates: standing.named(&[GateState::Failed]),
        stale_gates: standing.named(&[GateState::Stale]),
        stale_paths: stale_paths(&standing),
        commit_allowed,
        progress: progress(&standing),
        warning,
        session_id: standing.session_id,
        description: standing.description,
    })
}

fn unreviewed_edits(call: &Call, checkout: &Checkout, session: &Session) -> Result<Option<String>> {
    let paths = checkout.standing(call, session, checkout.content()?.working)?.0.stale_paths();
    Ok((!paths.is_empty()).then(|| {
        format!("Only what is staged may be committed. Not reviewed: {}.", some_of(&paths))
    }))
}

pub(super) fn list(call: &Call, Listing { limit, cursor }: Listing) -> Result<SessionList> {
    let limit = limit.map(Int::as_usize).filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
    let before = crate::views::Paging::<1> { limit: None, cursor }.place(0);
    call.view(|view| {
        let mut sessions = view.state.commits().newest(before, limit + 1)?;
        let next = Cursor::cut(&mut sessions, limit, |session| session.number);
        Ok(SessionList {
            sessions: sessions.iter().map(listed).collect(),
            total: view.state.commits().total()?,
            next_cursor: Cursor::at(&[next]),
        })
    })
}

fn listed(session: &Session) -> Listed {
    let (opened, marks) = (&session.opened.event, &session.marks);
    let stands = |&index: &usize| {
        marks[index].result == ReviewResult::Pass
            && !marks[index + 1..].iter().any(|later| same_gate(&later.gate, &marks[index].gate))
    };
    Listed {
        id: opened.id.clone(),
        description: opened.description.clone(),
        created_at: session.opened.time,
        committed: !session.is_open(),
        gates_registered: marks.len(),
        gates_passed: (0..marks.len()).filter(stands).count(),
        has_override: session.closed.as_ref().is_some_and(|it| it.event.overridden.is_some()),
        weakened: !opened.dropped_gates.is_empty(),
    }
}
