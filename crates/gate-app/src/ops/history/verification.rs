//! Verifying reads the whole store, so it happens only on request, and its result is remembered.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use gate_log::Chain;
use gate_schema::{Hash, Result, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Explain,
    catalogue::Call,
    checkpoints::{self, Witnesses},
    keys,
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Refresh {
    /// Check every hash and signature of the store now.
    #[serde(default)]
    refresh: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// The project's last event.
    pub head_sequence: u64,
    pub head_hash: Hash,
    /// Null until this process has been asked to check.
    pub verified: Option<Verified>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verified {
    pub time: Timestamp,
    /// The project's last event when the check began.
    pub through: u64,
    /// In the whole store, as are `blobs` and `faults`.
    pub events: u64,
    pub blobs: u64,
    /// Empty if every hash and signature holds.
    pub faults: Vec<String>,
}

struct Check {
    time: Timestamp,
    heads: Vec<Chain>,
    found: gate_log::Verification,
}

/// The last check of each store.
fn checks() -> MutexGuard<'static, BTreeMap<PathBuf, Check>> {
    static CHECKS: Mutex<BTreeMap<PathBuf, Check>> = Mutex::new(BTreeMap::new());
    CHECKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn get(call: &Call, Refresh { refresh }: Refresh) -> Result<Verification> {
    let head = call.view(|view| view.chain())?;
    if refresh {
        check(call.engine)?;
    }
    let verified =
        checks().get(call.engine.log().path()).map(|Check { time, heads, found }| Verified {
            time: *time,
            through: heads
                .iter()
                .find(|then| then.uuid == head.uuid)
                .map_or(0, |then| then.head_sequence),
            events: found.events,
            blobs: found.blobs,
            faults: found.faults.iter().map(ToString::to_string).collect(),
        });
    Ok(Verification { head_sequence: head.head_sequence, head_hash: head.head_hash, verified })
}

fn check(engine: &Engine) -> Result<()> {
    // One takes every core.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (log, time) = (engine.log(), engine.world().now());
    let (heads, mut found) = (log.chains().explain()?, log.verify(|_| {}).explain()?);
    // The signatures are checked against hashes that are taken on trust.
    if found.faults.is_empty() {
        let witnesses =
            Witnesses { data: Some(engine.data().clone()), git: true, ..Witnesses::default() };
        found.faults.extend(checkpoints::check(log, None, &witnesses)?.faults);
        for report in keys::check(log, None)? {
            let chain = heads.iter().find(|head| head.uuid == report.chain).map(|head| head.id);
            found.faults.extend(keys::faults(report, chain));
        }
    }
    checks().insert(log.path().to_owned(), Check { time, heads, found });
    Ok(())
}
