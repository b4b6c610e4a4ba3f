//! The signing keys that reviewers have enrolled.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::Event;

const NAME: &str = "keys";

pub struct KeysProjection;

impl Projection<Event> for KeysProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, _rows: &mut dyn RowsMut, _at: &Recorded<'_, Event>) -> Result<(), RowError> {
        Ok(())
    }
}
