//! A step's runs, evidence and decisions, in words.

use gate_schema::{
    Decision, NodeStatus, Proof, RunReason,
    events::{EvidenceSubmitted, GateDecided, NodeTransitioned, RunStarted},
};

use super::{Narrator, Tone, Words, count, detail, quote, short, story};

impl Narrator<'_> {
    pub(super) fn transition(&self, moved: &NodeTransitioned) -> Words {
        let at = moved
            .work
            .as_ref()
            .map(|work| format!(" at {}", work.commit.short()))
            .unwrap_or_default();
        match moved.to {
            NodeStatus::Approved => story(Tone::Good, format!("The step is approved{at}.")),
            NodeStatus::Complete => story(Tone::Good, format!("The step is complete{at}.")),
            to => detail(format!("It went from {} to {to}.", moved.from)),
        }
    }

    pub(super) fn start(&self, run: &RunStarted) -> String {
        let (id, provider) = (short(run.run_id), &run.provider_kind);
        let why = match run.reason {
            RunReason::Start => {
                let title = self.state.node(&run.node_id).map(|linked| linked.node.title);
                let title = title.unwrap_or_else(|_| run.node_id.to_string());
                format!("on {}, from {}", quote(&title), run.base_sha.short())
            }
            RunReason::FollowUp => "to address the rejection".to_owned(),
            RunReason::Repair => "to mend a failing check".to_owned(),
            RunReason::Retry => "to try again".to_owned(),
            RunReason::Recheck => return format!("started run {id} to check the branch again"),
        };
        format!("started run {id} with {provider}, {why}")
    }

    pub(super) fn evidence(&self, evidence: &EvidenceSubmitted) -> Words {
        let commit: String = evidence.head_sha.chars().take(10).collect();
        let exit =
            evidence.exit_code.map(|code| format!(" with exit code {code}")).unwrap_or_default();
        let Some(check) = &evidence.check else {
            let (who, gate) = (self.who(), self.gate(&evidence.gate_id));
            let claim =
                format!("{who} submitted {} evidence{exit} for {gate}, unverified.", evidence.kind);
            return story(Tone::Plain, claim);
        };
        let (tone, result) = match (check.timed_out, evidence.failed()) {
            (true, _) => (Tone::Bad, "timed out".to_owned()),
            (false, true) => (Tone::Bad, format!("failed{exit}")),
            (false, false) => (Tone::Good, "passed".to_owned()),
        };
        story(
            tone,
            format!("Gate ran the check {} at {commit}, and it {result}.", quote(&check.name)),
        )
    }

    pub(super) fn decision(&self, decided: &GateDecided) -> Words {
        let tone = match decided.decision {
            Decision::Approved => Tone::Good,
            Decision::Waived => Tone::Warning,
            Decision::Rejected => Tone::Bad,
        };
        let mut text =
            format!("{} {} {}", self.who(), decided.decision, self.gate(&decided.gate_id));
        text.extend(decided.head_sha.map(|commit| format!(" at {}", commit.short())));
        text += &match Proof::from_word(&self.actor.proof) {
            Some(Proof::Terminal) => ", on a terminal".to_owned(),
            Some(Proof::Browser) => ", in a browser".to_owned(),
            Some(Proof::Token) => ", with a token".to_owned(),
            _ => format!(", proved by {}", self.actor.proof),
        };
        if let Some(signature) = &decided.signature {
            text += &format!(", signing with {}", self.signing_key(&signature.key));
        }
        if !decided.comments.is_empty() {
            text += &format!(", leaving {}", count(decided.comments.len(), "comment"));
        }
        match decided.note.as_str() {
            "" => story(tone, text + "."),
            note => story(tone, format!("{text}: {}", quote(note))),
        }
    }
}
