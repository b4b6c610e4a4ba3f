//! A reviewer's browser sessions.

use gate_schema::events::{LoginLinkIssued, SessionClosed, SessionOpened};

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn login_link_issued(&self, _event: &LoginLinkIssued) -> Words {
        self.noted("made a login link".into())
    }

    pub(super) fn session_opened(&self, _event: &SessionOpened) -> Words {
        self.did("logged a browser in".into())
    }

    pub(super) fn session_closed(&self, _event: &SessionClosed) -> Words {
        self.did("logged a browser out".into())
    }
}
