//! Line comments that have not been sent yet, and the artifacts of evidence.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::Event;

const NAME: &str = "comments";

pub struct CommentsProjection;

impl Projection<Event> for CommentsProjection {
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
