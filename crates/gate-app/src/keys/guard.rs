//! The one place where signatures are demanded and recorded, whatever the operation.

use gate_projection_keys::Keys;
use gate_schema::{
    Error, ErrorCode, Event, ProjectId, Result,
    events::{ActionSigned, KeyKind, ReviewerKey, Signature},
};
use gate_signature::{Offer, is_recovery, statement::covers};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Signable, refusal, statement};
use crate::{Writer, views::View};

/// Each decision holds the statement, which names them all.
const MAX_SIGNED_DECISIONS: usize = 200;

/// The details of `SIGNATURE_REQUIRED`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Demand {
    #[serde(flatten)]
    pub signable: Signable,
    /// Any one of these may sign it.
    pub keys: Vec<ReviewerKey>,
}

/// Sees the events of every rule before they are appended to a project's chain. One signature
/// covers one rule, so an operation must make all that needs one in a single rule.
pub(crate) fn guard(writer: &Writer, project: ProjectId, events: &mut Vec<Event>) -> Result<()> {
    let (Some(first), Some(last)) =
        (events.iter().position(covers), events.iter().rposition(covers))
    else {
        return Ok(());
    };
    let covered = &mut events[first..=last];
    let Some(signature) = writer.view(project, |view| obtain(writer, view, covered))? else {
        return Ok(());
    };
    match covered.iter().filter(|event| matches!(event, Event::GateDecided(_))).count() {
        0 => {
            let event_count = covered.len() as u32;
            events.insert(first, ActionSigned { event_count, signature }.into());
        }
        decisions if decisions < covered.len() => {
            return Err(Error::internal("A rule mixed decisions with other events."));
        }
        _ => covered.iter_mut().for_each(|event| {
            if let Event::GateDecided(decided) = event {
                decided.signature = Some(signature.clone());
            }
        }),
    }
    Ok(())
}

/// None if the events need no signature, and none was offered.
fn obtain(writer: &Writer, view: View, events: &[Event]) -> Result<Option<Signature>> {
    let mut needs = events.iter().map(|event| gate_domain::keys::need(view.state, event));
    let need = needs.find_map(Result::transpose).transpose()?;
    let offer = writer.presented.signature.as_ref();
    if need.is_none() && offer.is_none() {
        return Ok(None);
    }
    let to = need.unwrap_or("sign this");
    gate_domain::require_reviewer(writer.actor, to)?;
    if events.len() > MAX_SIGNED_DECISIONS && matches!(events[0], Event::GateDecided(_)) {
        let message = format!("One signature covers up to {MAX_SIGNED_DECISIONS} gates.");
        return Err(Error::invalid("", message).hint("Decide each with `gate_decide`."));
    }
    let mut keys = Keys(view.state.0).active()?;
    keys.retain(|key| key.kind != KeyKind::Recovery || is_recovery(key, events));
    let statement = statement(view, |before| before.consent(events))?;
    match offer {
        _ if keys.is_empty() => Err(Error::invalid("signature", "the project has no key")
            .hint("Enrol one first, with `gate key add` or in `gate open`.")),
        None | Some(Offer::Wanted) => {
            let message = format!("It takes a reviewer's signature to {to}.");
            let demand = Demand { signable: statement.into(), keys };
            Err(Error::new(ErrorCode::SignatureRequired, message).details(json!(demand)))
        }
        Some(offer) => {
            offer.accept(&keys, statement).map(Some).map_err(|why| refusal("signature", &why))
        }
    }
}
