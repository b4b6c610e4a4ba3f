//! A write-back cache over row tables, so that a replay writes a busy row once and in key order.

use std::{
    collections::BTreeMap,
    ops::{Bound, ControlFlow},
    slice,
};

use gate_log_core::{ChainId, KeyRange, Order, Projection, RowError, RowVisitor, Rows, RowsMut};
use rusqlite::Connection;

use crate::{
    StoredEvent,
    error::Result,
    rows::{self, RowTable},
};

/// Bounds both memory and the time for which a flush keeps writers waiting.
const FULL_AT_BYTES: usize = 16 << 20;
/// What a row costs in the map and the allocator, besides its bytes.
const ROW_OVERHEAD: usize = 96;

/// Rows not yet written. `None` is a deletion.
type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub struct Overlay {
    pub tables: Vec<RowTable>,
    /// In the order of `tables`.
    changes: Vec<BTreeMap<ChainId, Changes>>,
    bytes: usize,
}

impl Overlay {
    pub fn new(tables: Vec<RowTable>) -> Self {
        Self { changes: vec![BTreeMap::new(); tables.len()], tables, bytes: 0 }
    }

    /// Applies the projection that owns the table at `index`.
    pub fn apply<E>(
        &mut self,
        db: &Connection,
        index: usize,
        projection: &dyn Projection<E>,
        event: &StoredEvent<E>,
    ) -> Result<()> {
        let mut own = OwnRows {
            db,
            table: &self.tables[index],
            changes: &mut self.changes[index],
            bytes: &mut self.bytes,
            chain: event.chain,
        };
        rows::apply(projection, &mut own, event.chain, &event.recorded())
    }

    pub fn rows<'a>(&'a self, db: &'a Connection, chain: ChainId) -> impl Rows + 'a {
        MergedRows { db, tables: &self.tables, changes: &self.changes, chain }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= FULL_AT_BYTES
    }

    pub fn flush(&mut self, db: &Connection) -> Result<()> {
        for (table, chains) in self.tables.iter().zip(&mut self.changes) {
            for (chain, changes) in std::mem::take(chains) {
                let rows = changes.iter().map(|(key, value)| (&key[..], value.as_deref()));
                table.write(db, chain, rows)?;
            }
        }
        self.bytes = 0;
        Ok(())
    }
}

struct MergedRows<'a> {
    db: &'a Connection,
    tables: &'a [RowTable],
    changes: &'a [BTreeMap<ChainId, Changes>],
    chain: ChainId,
}

impl MergedRows<'_> {
    fn layers(&self, projection: &'static str) -> Result<(&RowTable, &Changes), RowError> {
        static UNCHANGED: Changes = Changes::new();
        let index = rows::locate(self.tables, projection)?;
        Ok((&self.tables[index], self.changes[index].get(&self.chain).unwrap_or(&UNCHANGED)))
    }
}

impl Rows for MergedRows<'_> {
    fn get(&self, projection: &'static str, key: &[u8]) -> Result<Option<Vec<u8>>, RowError> {
        let (table, changes) = self.layers(projection)?;
        match changes.get(key) {
            Some(changed) => Ok(changed.clone()),
            None => Ok(table.get(self.db, self.chain, key)?),
        }
    }

    fn scan(
        &self,
        projection: &'static str,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<(), RowError> {
        let (table, changes) = self.layers(projection)?;
        if range.start >= range.end {
            return Ok(());
        }
        let mut changed =
            changes.range::<[u8], _>((Bound::Included(range.start), Bound::Excluded(range.end)));
        let mut changed = std::iter::from_fn(|| match order {
            Order::Ascending => changed.next(),
            Order::Descending => changed.next_back(),
        })
        .map(|(key, value)| (&key[..], value.as_deref()))
        .peekable();
        let is_due = |key: &[u8], stored: &[u8]| match order {
            Order::Ascending => key <= stored,
            Order::Descending => key >= stored,
        };
        let mut emit = |(key, value): (&[u8], Option<&[u8]>)| {
            value.map_or(ControlFlow::Continue(()), |value| visit(key, value))
        };
        let flow = table.scan(self.db, self.chain, range, order, &mut |stored, value| {
            while let Some(change) = changed.next_if(|(key, _)| is_due(key, stored)) {
                if change.0 == stored {
                    return emit(change);
                }
                emit(change)?;
            }
            emit((stored, Some(value)))
        })?;
        if flow.is_continue() {
            let _ = changed.try_for_each(emit);
        }
        Ok(())
    }
}

/// What one projection may read and write.
struct OwnRows<'a> {
    db: &'a Connection,
    table: &'a RowTable,
    changes: &'a mut BTreeMap<ChainId, Changes>,
    bytes: &'a mut usize,
    chain: ChainId,
}

impl OwnRows<'_> {
    fn merged(&self) -> MergedRows<'_> {
        let (tables, changes) = (slice::from_ref(self.table), slice::from_ref(&*self.changes));
        MergedRows { db: self.db, tables, changes, chain: self.chain }
    }

    fn set(
        &mut self,
        of: &'static str,
        key: &[u8],
        value: Option<Vec<u8>>,
    ) -> Result<(), RowError> {
        rows::locate(slice::from_ref(self.table), of)?;
        let cost = |value: &Option<Vec<u8>>| {
            ROW_OVERHEAD + key.len() + value.as_ref().map_or(0, Vec::capacity)
        };
        *self.bytes += cost(&value);
        if let Some(old) = self.changes.entry(self.chain).or_default().insert(key.to_vec(), value) {
            *self.bytes -= cost(&old);
        }
        Ok(())
    }
}

impl Rows for OwnRows<'_> {
    fn get(&self, projection: &'static str, key: &[u8]) -> Result<Option<Vec<u8>>, RowError> {
        self.merged().get(projection, key)
    }

    fn scan(
        &self,
        projection: &'static str,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<(), RowError> {
        self.merged().scan(projection, range, order, visit)
    }
}

impl RowsMut for OwnRows<'_> {
    fn put(
        &mut self,
        projection: &'static str,
        key: &[u8],
        value: Vec<u8>,
    ) -> Result<(), RowError> {
        self.set(projection, key, Some(value))
    }

    fn delete(&mut self, projection: &'static str, key: &[u8]) -> Result<(), RowError> {
        self.set(projection, key, None)
    }
}
