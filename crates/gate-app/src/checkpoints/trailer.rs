//! The trailer by which a run's commit witnesses the log.

use gate_git::Repository;
use gate_schema::{ObjectId, Result, Timestamp, events::ChainHead};
use uuid::Uuid;

use crate::{Explain, views::View};

const KEY: &str = "Gate-Log";

/// Where a chain stood when a commit was made.
pub(super) struct Witness {
    pub commit: ObjectId,
    pub time: Timestamp,
    pub head: ChainHead,
}

/// The line for a commit that is made now.
pub(crate) fn trailer(view: View) -> Result<String> {
    let chain = view.chain()?;
    Ok(format!("{KEY}: {} {} {}", chain.uuid, chain.head_sequence, chain.head_hash))
}

/// Anyone can write a trailer, so one that has not this form is nobody's word.
pub(super) fn witnesses(repository: &Repository, chain: Uuid) -> Result<Vec<Witness>> {
    let prefix = format!("{chain} ");
    let trailers = repository.trailers(KEY, &prefix).explain()?.into_iter();
    let witness = |trailer: gate_git::provenance::Trailer| {
        let (sequence, hash) = trailer.value.strip_prefix(&prefix)?.trim().split_once(' ')?;
        let head = ChainHead { chain, sequence: sequence.parse().ok()?, hash: hash.parse().ok()? };
        Some(Witness { commit: trailer.commit, time: trailer.authored_at, head })
    };
    Ok(trailers.filter_map(witness).collect())
}
