//! The commits, pull requests and remote issues that Gate last saw.

use gate_log_core::{Projection, Recorded, RowError, RowsMut};
use gate_schema::Event;

const NAME: &str = "remote";

pub struct RemoteProjection;

impl Projection<Event> for RemoteProjection {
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
