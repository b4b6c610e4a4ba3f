//! Rows held in memory, for running rules and projections with no database.

use std::{collections::BTreeMap, ops::Bound};

use crate::{KeyRange, Order, RowError, RowVisitor, Rows, RowsMut};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryRows(BTreeMap<&'static str, BTreeMap<Vec<u8>, Vec<u8>>>);

impl Rows for MemoryRows {
    fn get(&self, projection: &'static str, key: &[u8]) -> Result<Option<Vec<u8>>, RowError> {
        Ok(self.0.get(projection).and_then(|rows| rows.get(key)).cloned())
    }

    fn scan(
        &self,
        projection: &'static str,
        range: KeyRange<'_>,
        order: Order,
        visit: &mut RowVisitor<'_>,
    ) -> Result<(), RowError> {
        let Some(rows) = self.0.get(projection) else { return Ok(()) };
        let mut found =
            rows.range::<[u8], _>((Bound::Included(range.start), Bound::Excluded(range.end)));
        let _ = match order {
            Order::Ascending => found.try_for_each(|(key, value)| visit(key, value)),
            Order::Descending => found.rev().try_for_each(|(key, value)| visit(key, value)),
        };
        Ok(())
    }
}

impl RowsMut for MemoryRows {
    fn put(
        &mut self,
        projection: &'static str,
        key: &[u8],
        value: Vec<u8>,
    ) -> Result<(), RowError> {
        self.0.entry(projection).or_default().insert(key.to_vec(), value);
        Ok(())
    }

    fn delete(&mut self, projection: &'static str, key: &[u8]) -> Result<(), RowError> {
        self.0.entry(projection).or_default().remove(key);
        Ok(())
    }
}
