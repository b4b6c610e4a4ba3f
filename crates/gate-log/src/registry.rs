//! The inline projections that this program has, against those that the store has.

use std::collections::BTreeMap;

use gate_log_core::{Event, Projection};
use rusqlite::Connection;

use crate::{
    error::{LogError, Result},
    events, migrate,
    rows::{LIVE, RowTable},
};

pub type Projections<E> = &'static [&'static dyn Projection<E>];

pub struct Registry<E: 'static> {
    pub projections: Projections<E>,
    /// In the order of `projections`.
    pub tables: Vec<RowTable>,
}

/// How the store's read models differ from this program's.
#[derive(Default)]
pub struct Drift {
    /// Missing from the store, or there in another version.
    pub stale: Vec<&'static str>,
    /// Registered by another program.
    pub foreign: Vec<String>,
}

impl Drift {
    /// A write would leave a read model behind, unless there is no drift.
    pub fn refuse(&self) -> Result<()> {
        let first = self.stale.first().copied().or(self.foreign.first().map(String::as_str));
        first.map_or(Ok(()), |name| Err(LogError::stale(name)))
    }
}

impl<E: Event> Registry<E> {
    pub fn new(projections: Projections<E>) -> Result<Self> {
        let mut tables = Vec::<RowTable>::new();
        for name in projections.iter().map(|projection| projection.name()) {
            check_name(name)?;
            if tables.iter().any(|table| table.projection == name) {
                return Err(LogError::Misuse(format!("two projections are named {name}")));
            }
            tables.push(RowTable::new(LIVE, name));
        }
        Ok(Self { projections, tables })
    }

    pub fn drift(&self, db: &Connection) -> Result<Drift> {
        migrate::refuse_newer(db)?;
        let mut select = db.prepare_cached(
            "SELECT name, iif(? || name IN (SELECT name FROM sqlite_schema), version, NULL)
             FROM projections",
        )?;
        let mut stored: BTreeMap<String, Option<i64>> =
            select.query_map([LIVE], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let mut stale = Vec::new();
        for projection in self.projections {
            if stored.remove(projection.name()).flatten() != Some(projection.version().into()) {
                stale.push(projection.name());
            }
        }
        Ok(Drift { stale, foreign: stored.into_keys().collect() })
    }
}

/// Names become parts of table and file names.
pub fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        let what = format!("projection name {name:?} is not lower-case letters and underscores");
        return Err(LogError::Misuse(what));
    }
    Ok(())
}

/// Refuses a store that holds an event which this program cannot read.
pub fn refuse_unknown_events<E: Event>(db: &Connection) -> Result<()> {
    // The last event is looked at too, in case it was stored with the triggers off.
    let mut select = db.prepare_cached(
        "SELECT type, version FROM event_kinds UNION ALL
         SELECT type, version FROM events WHERE position = (SELECT max(position) FROM events)",
    )?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        events::known_kind::<E>(&row.get::<_, String>(0)?, row.get(1)?)?;
    }
    Ok(())
}
