//! Whose attestations an audit believes, and which approvals it accepts.

use std::path::Path;

use gate_attest::{Assurance, AttestedReview, KeyId, Statement};
use gate_files::without_dots;
use gate_git::Repository;
use gate_schema::{
    Decision, Error, Result,
    events::{Fingerprint, InstallationKey, KeyKind, ReviewResult, ReviewerKey},
    some_of,
};

use super::{Coverage, Range, claims::Claim, rules::Finding};
use crate::Explain;

#[derive(Clone, Default)]
pub struct Trust {
    pub keys: Vec<InstallationKey>,
    /// If there are any, one of them must have signed each blocking review.
    pub reviewer_keys: Vec<ReviewerKey>,
    /// Only so that a refusal can name its cause.
    pub revoked_keys: Vec<Fingerprint>,
    pub refuses_waivers: bool,
    /// Whether the commit gate's word will do where no person approved.
    pub accepts_self_reported: bool,
}

impl Trust {
    pub(super) fn needs_signatures(&self) -> bool {
        !(self.reviewer_keys.is_empty() && self.revoked_keys.is_empty())
    }

    /// What keeps a review from counting as a trusted reviewer's own word on this very commit.
    fn doubt(&self, statement: &Statement, review: &AttestedReview) -> Option<String> {
        if !self.needs_signatures() {
            return None;
        }
        let Some(signature) = &review.signature else { return Some("is not signed".into()) };
        let mut keys = self.reviewer_keys.iter().filter(|key| key.kind != KeyKind::Recovery);
        let Some(key) = keys.find(|key| key.fingerprint == signature.key) else {
            let is_revoked = self.revoked_keys.contains(&signature.key);
            let which = if is_revoked { "a key that was revoked" } else { "an unknown key" };
            return Some(format!("is signed by {which}, {}", signature.key));
        };
        if let Err(why) = gate_signature::verify(key, signature) {
            return Some(format!("has a bad signature: {why}"));
        }
        let has = |start: String, end: String| {
            signature.statement.lines().any(|line| line.starts_with(&start) && line.ends_with(&end))
        };
        let predicate = &statement.predicate;
        let (whole, gate) = (|line| has(line, String::new()), serde_json::json!(review.gate));
        let is_of_this = has("project: ".into(), format!(" (id {})", predicate.project.uuid))
            && match predicate.session {
                // It was signed before there was a commit to name.
                Some(_) => {
                    whole(format!("parent: {}", predicate.base))
                        && whole(format!("tree: {}", predicate.tree))
                        && whole(format!("commit gate: {} {gate}", ReviewResult::Pass))
                }
                None => {
                    whole(format!("commit: {}", statement.commit()))
                        && has(format!("gate: {} ", review.decision), format!(" (id {gate})"))
                }
            };
        (!is_of_this).then(|| "was signed for another commit, gate or verdict".into())
    }

    /// Says who approved, or why the attestation does not count.
    pub(super) fn weigh(&self, Claim { envelope, statement }: &Claim) -> Result<String, Finding> {
        if envelope.signer_among(&self.keys).is_none() {
            return Err(match envelope.named_signer() {
                Some(named) if self.keys.iter().all(|key| KeyId::of(key) != *named) => Finding(
                    Coverage::UnknownKey,
                    format!("its attestation is by an unknown key, {named}"),
                ),
                _ => Finding(
                    Coverage::BadSignature,
                    "its attestation does not match its signature".into(),
                ),
            });
        }
        let refuse = |why: String| Err(Finding(Coverage::NotApproved, why));
        let (mut reviewers, mut waived, mut claimed) = (Vec::new(), Vec::new(), Vec::new());
        let session = statement.predicate.session.as_ref();
        for gate in session.iter().flat_map(|session| &session.dropped_gates) {
            if self.refuses_waivers {
                return refuse(format!("its gate session dropped {gate:?}"));
            }
            waived.push(format!("{gate:?}"));
        }
        for review in statement.predicate.reviews.iter().filter(|review| review.blocking) {
            let gate = &review.title;
            match (review.assurance, review.decision) {
                // An agent's word adds nothing to a person's, and takes nothing from it.
                (Assurance::SelfReported, Decision::Approved) if session.is_some() => {
                    claimed.push(format!("{gate:?}"));
                    continue;
                }
                (Assurance::SelfReported, _) => {
                    return refuse(format!("the review of {gate:?} is only self-reported"));
                }
                (_, Decision::Rejected) => return refuse(format!("{gate:?} was rejected")),
                (_, Decision::Waived) if self.refuses_waivers => {
                    return refuse(format!("{gate:?} was waived"));
                }
                (_, Decision::Waived) => waived.push(format!("{gate:?}")),
                (_, Decision::Approved) => {}
            }
            if let Some(why) = self.doubt(statement, review) {
                return refuse(format!("the review of {gate:?} {why}"));
            }
            reviewers.push(&review.reviewer);
        }
        reviewers.sort();
        reviewers.dedup();
        let may_lack_person =
            session.is_some() && self.accepts_self_reported && !self.needs_signatures();
        let checks = statement.predicate.checks.iter().filter(|_| session.is_some());
        let checks = checks.map(|check| format!("{:?}", check.name)).collect();
        if reviewers.is_empty() && !may_lack_person {
            return refuse(match claimed[..] {
                [] => "its attestation holds no review".into(),
                _ => format!("the review of {} is only self-reported", some_of(&claimed)),
            });
        }
        let reviewers: Vec<_> = reviewers.into_iter().cloned().collect();
        let parts = [
            ("approved by", reviewers),
            ("self-reported", claimed),
            ("Gate ran", checks),
            ("waiving", waived),
        ];
        let parts = parts.iter().filter(|(_, names)| !names.is_empty());
        Ok(Vec::from_iter(parts.map(|(what, names)| format!("{what} {}", some_of(names))))
            .join(", "))
    }
}

/// The content of a file of trusted keys, if it is one that the repository tracks: as it is at the
/// range's base, so that the range cannot vouch for itself. None for a file to read from disk.
pub fn trust_file(repository: &Repository, range: Range, path: &Path) -> Result<Option<Vec<u8>>> {
    let refuse = |why: &str| {
        Error::invalid("key", format!("{} {why}", path.display()))
            .hint("Keep trusted keys outside the checkout, or commit them before the range's base.")
    };
    let root = repository.root();
    let absolute = std::path::absolute(path).map_err(|_| refuse("is no path"))?;
    let named = without_dots(&absolute);
    let real = absolute.canonicalize().unwrap_or_else(|_| named.clone());
    let passes_through = absolute
        .ancestors()
        .skip(1)
        .any(|it| it.canonicalize().is_ok_and(|it| it.starts_with(root)));
    let inside = match (named.strip_prefix(root), real.strip_prefix(root)) {
        (Ok(inside), _) => inside,
        (_, Ok(inside)) if !passes_through => inside,
        // A link in the checkout leads wherever the range wants.
        _ if passes_through && named != real => {
            return Err(refuse("is reached through a link in the checkout"));
        }
        _ => return Ok(None),
    };
    if let Some(content) = repository.file_at(range.base, inside).explain()? {
        return Ok(Some(content));
    }
    let mut folders = inside.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
    if root.join(inside) != real || folders.any(|folder| root.join(folder).join(".git").exists()) {
        return Err(refuse("is reached through a link or a submodule in the checkout"));
    }
    for commit in [range.tip, repository.head().explain()?.commit] {
        if repository.file_at(commit, inside).explain()?.is_some() {
            return Err(refuse("comes from commits that the range's base lacks"));
        }
    }
    Ok(None)
}
