//! The installation keys that a chain trusts, and its signed checkpoints.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::Event;

const NAME: &str = "checkpoints";

pub struct CheckpointsProjection;

impl Projection<Event> for CheckpointsProjection {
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
