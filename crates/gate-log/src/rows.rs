//! The tables that hold inline projections' rows.

use std::{collections::BTreeMap, ops::ControlFlow};

use gate_log_core::{
    ChainId, Hash, KeyRange, Order, Projection, Recorded, RowError, RowVisitor, Rows, RowsMut,
};
use rusqlite::{Connection, OptionalExtension};

use crate::{
    Chain,
    db::{Cached, Db},
    error::{LogError, Result},
};

/// What the name of a projection's table starts with: in use, and while it is being rebuilt.
pub const LIVE: &str = "rows_";
pub const SHADOW: &str = "rebuild_";

/// Each projection's whole content, as one hash.
pub type Digests = BTreeMap<&'static str, Hash>;

pub fn create_table(db: &Connection, table: &str) -> Result<()> {
    Ok(db.execute_batch(&format!(
        "CREATE TABLE {table} (
            chain INTEGER NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL,
            PRIMARY KEY (chain, key)
        ) WITHOUT ROWID"
    ))?)
}

/// One projection's table, with its statements spelled out once.
pub struct RowTable {
    pub projection: &'static str,
    pub name: String,
    get: String,
    ascending: String,
    descending: String,
    put: String,
    delete: String,
}

impl RowTable {
    pub fn new(prefix: &str, projection: &'static str) -> Self {
        let name = format!("{prefix}{projection}");
        let scan =
            format!("SELECT key, value FROM {name} WHERE chain = ? AND key >= ? AND key < ?");
        Self {
            projection,
            get: format!("SELECT value FROM {name} WHERE chain = ? AND key = ?"),
            ascending: format!("{scan} ORDER BY key"),
            descending: format!("{scan} ORDER BY key DESC"),
            put: format!("INSERT OR REPLACE INTO {name} VALUES (?, ?, ?)"),
            delete: format!("DELETE FROM {name} WHERE chain = ? AND key = ?"),
            name,
        }
    }

    pub fn get(&self, db: &Connection, chain: ChainId, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(db.prepare_cached(&self.get)?.query_row((chain.0, key), |row| row.get(0)).optional()?)
    }

    pub fn scan(
        &self,
        db: &Connection,
        chain: ChainId,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<ControlFlow<()>> {
        let mut select = db.prepare_cached(match order {
            Order::Ascending => &self.ascending,
            Order::Descending => &self.descending,
        })?;
        let mut rows = select.query((chain.0, range.start, range.end))?;
        while let Some(row) = rows.next()? {
            if visit(self.bytes(row, 0)?, self.bytes(row, 1)?).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Puts each row that has a value, and deletes each that has none.
    pub fn write<'a>(
        &self,
        db: &Connection,
        chain: ChainId,
        rows: impl IntoIterator<Item = (&'a [u8], Option<&'a [u8]>)>,
    ) -> Result<()> {
        let mut put = db.prepare_cached(&self.put)?;
        for (key, value) in rows {
            match value {
                Some(value) => drop(put.execute((chain.0, key, value))?),
                None => db.run(&self.delete, (chain.0, key))?,
            }
        }
        Ok(())
    }

    /// Names chains by UUID, so that stores with different aliases compare.
    pub fn digest(&self, db: &Connection, chains: &[Chain]) -> Result<Hash> {
        let mut chains = chains.to_vec();
        chains.sort_by_key(|chain| chain.uuid);
        let sql = format!("SELECT key, value FROM {} WHERE chain = ? ORDER BY key", self.name);
        let mut select = db.prepare(&sql)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(b"gate.rows.v1\0");
        for chain in chains {
            let mut rows = select.query([chain.id.0])?;
            while let Some(row) = rows.next()? {
                hasher.update(chain.uuid.as_bytes());
                for bytes in [self.bytes(row, 0)?, self.bytes(row, 1)?] {
                    hasher.update(&(bytes.len() as u64).to_be_bytes()).update(bytes);
                }
            }
        }
        Ok(Hash(hasher.finalize().into()))
    }

    fn bytes<'a>(&self, row: &'a rusqlite::Row<'_>, column: usize) -> Result<&'a [u8]> {
        row.get_ref(column)?.as_bytes().map_err(|_| {
            let what = format!("table {} holds a value of the wrong type", self.name);
            RowError::Storage(what.into()).into()
        })
    }
}

pub fn digests(db: &Connection, tables: &[RowTable], chains: &[Chain]) -> Result<Digests> {
    tables.iter().map(|table| Ok((table.projection, table.digest(db, chains)?))).collect()
}

/// The index of a projection's table among `tables`.
pub fn locate(tables: &[RowTable], projection: &'static str) -> Result<usize, RowError> {
    let found = tables.iter().position(|table| table.projection == projection);
    found.ok_or(RowError::Foreign(projection))
}

pub fn apply<E>(
    projection: &dyn Projection<E>,
    rows: &mut dyn RowsMut,
    chain: ChainId,
    recorded: &Recorded<'_, E>,
) -> Result<()> {
    projection.apply(rows, recorded).map_err(|error| match LogError::from(error) {
        LogError::Rows(source) => {
            let (name, sequence) = (projection.name(), recorded.sequence);
            LogError::Projection { name, chain, sequence, source }
        }
        storage => storage,
    })
}

/// One chain's rows in `tables`, read and written in place.
pub struct LiveRows<'a> {
    pub db: &'a Db,
    pub tables: &'a [RowTable],
    /// The projections whose tables do not hold what this program expects.
    pub stale: &'a [&'static str],
    pub chain: ChainId,
}

impl LiveRows<'_> {
    fn table(&self, projection: &'static str) -> Result<&RowTable, RowError> {
        if self.stale.contains(&projection) {
            return Err(LogError::stale(projection).into());
        }
        Ok(&self.tables[locate(self.tables, projection)?])
    }

    fn set(&self, of: &'static str, key: &[u8], value: Option<&[u8]>) -> Result<(), RowError> {
        let table = self.table(of)?;
        Ok(self.db.projecting(|| table.write(self.db, self.chain, [(key, value)]))?)
    }
}

impl Rows for LiveRows<'_> {
    fn get(&self, projection: &'static str, key: &[u8]) -> Result<Option<Vec<u8>>, RowError> {
        Ok(self.table(projection)?.get(self.db, self.chain, key)?)
    }

    fn scan(
        &self,
        projection: &'static str,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<(), RowError> {
        let _ = self.table(projection)?.scan(self.db, self.chain, range, order, visit)?;
        Ok(())
    }
}

impl RowsMut for LiveRows<'_> {
    fn put(
        &mut self,
        projection: &'static str,
        key: &[u8],
        value: Vec<u8>,
    ) -> Result<(), RowError> {
        self.set(projection, key, Some(&value))
    }

    fn delete(&mut self, projection: &'static str, key: &[u8]) -> Result<(), RowError> {
        self.set(projection, key, None)
    }
}
