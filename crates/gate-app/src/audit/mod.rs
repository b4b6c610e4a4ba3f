//! Reading, proving and moving the log.
//!
//! These are not in the catalogue: they take local files, and must work on a store that no
//! operation could read.

mod history;
mod import;
mod narrate;
mod replay;
mod subject;

use gate_log::Store;
use gate_schema::{Error, ErrorCode, Result};

pub use history::{Filter, History};
pub use import::Arrival;
pub use narrate::{Told, Tone, Weight, narrate};
pub use replay::{Outcome, load, rebuild, replay};

use crate::{DataDir, Explain};

/// The store as it is. Unlike [`Engine::open`](crate::Engine::open), it makes and mends nothing.
pub fn existing_store(data: &DataDir) -> Result<Store> {
    let path = data.database();
    if let Ok(false) = path.try_exists() {
        let missing = format!("There is no store at {}.", path.display());
        return Err(Error::new(ErrorCode::NotFound, missing)
            .hint("Check GATE_DATA_DIR. `gate init` makes a store."));
    }
    Store::open(&path).explain()
}
