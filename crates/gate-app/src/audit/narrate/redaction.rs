//! Erasing a secret from the log.

use gate_schema::events::ContentRedacted;

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn content_redacted(&self, _event: &ContentRedacted) -> Words {
        self.did("TODO".into())
    }
}
