//! The commit gate.

use gate_schema::{
    events::{
        Admission, CommitJudged, CommitRecorded, GateSessionClosed, GateSessionOpened,
        ReviewRegistered, ReviewResult, ReviewSource,
    },
    some_of,
};

use super::{Narrator, Tone, Words, clip, count, detail, quote, story};

impl Narrator<'_> {
    pub(super) fn gate_session_opened(&self, opened: &GateSessionOpened) -> Words {
        let verb = if opened.imported_time.is_some() { "imported" } else { "opened" };
        let what = format!(
            "{verb} the gate session {}, which requires {}",
            quote(&opened.description),
            some_of(&opened.required_gates)
        );
        if opened.dropped_gates.is_empty() {
            return self.did(what);
        }
        let dropped = some_of(&opened.dropped_gates);
        story(Tone::Warning, format!("{} {what}, and drops the config's {dropped}.", self.who()))
    }

    pub(super) fn review_registered(&self, review: &ReviewRegistered) -> Words {
        let (tone, outcome) = match review.result {
            ReviewResult::Pass => (Tone::Good, "passed"),
            ReviewResult::Fail => (Tone::Bad, "failed"),
            ReviewResult::Warn => (Tone::Warning, "warned at"),
        };
        let what = format!("{outcome} the commit gate {}", quote(&review.gate));
        match &review.source {
            ReviewSource::Check(check) => {
                story(tone, format!("Gate's check {} {what}.", quote(&check.run.name)))
            }
            ReviewSource::Reviewer => story(tone, format!("{} {what}.", self.who())),
            ReviewSource::SelfReported => self.did(format!(
                "reported that {} {what}, with {}",
                quote(&review.agent),
                count(review.findings.len(), "finding")
            )),
        }
    }

    pub(super) fn gate_session_closed(&self, closed: &GateSessionClosed) -> Words {
        let Some(overridden) = &closed.overridden else {
            return self.noted(format!("closed gate session {}", closed.session_id));
        };
        let unmet = some_of(&[&overridden.failed_gates[..], &overridden.missing_gates].concat());
        let reason = quote(&overridden.reason);
        story(Tone::Warning, format!("{} overrode the commit gates {unmet}: {reason}.", self.who()))
    }

    pub(super) fn commit_judged(&self, judged: &CommitJudged) -> Words {
        let reason = clip(&judged.reason);
        match judged.admission {
            Admission::Blocked => story(Tone::Bad, format!("The hook refused a commit. {reason}")),
            admission => detail(format!("The hook let a commit through as {admission}. {reason}")),
        }
    }

    pub(super) fn commit_recorded(&self, recorded: &CommitRecorded) -> Words {
        let subject = quote(recorded.commit_message.lines().next().unwrap_or_default());
        let tone = match recorded.admission {
            Admission::Reviewed => Tone::Good,
            Admission::Reworded | Admission::Replayed | Admission::Merged => Tone::Plain,
            _ => Tone::Warning,
        };
        let (commit, how) = (recorded.commit.short(), recorded.admission.told());
        story(tone, format!("Commit {commit}, {subject}, {how}. {}", clip(&recorded.reason)))
    }
}
