//! Login links that are still unused, and browser sessions that are still open.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::Event;

const NAME: &str = "sessions";

pub struct SessionsProjection;

impl Projection<Event> for SessionsProjection {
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
