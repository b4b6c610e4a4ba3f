//! Typed access to a projection's rows.

use std::{marker::PhantomData, ops::ControlFlow};

use serde::{Serialize, de::DeserializeOwned};

use crate::{CodecError, Key, KeyRange, Order, RowError, Rows, RowsMut, decode, encode};

/// An ordered map from `K` to `V` inside one projection.
pub struct Table<K, V> {
    projection: &'static str,
    tag: u8,
    types: PhantomData<fn(K) -> V>,
}

impl<K: Key, V: Serialize + DeserializeOwned> Table<K, V> {
    /// `tag` tells the tables of one projection apart. Small tables that change together should
    /// have neighbouring tags, since they then share a page.
    pub const fn new(projection: &'static str, tag: u8) -> Self {
        assert!(tag < u8::MAX, "a range needs a next tag to end at");
        Self { projection, tag, types: PhantomData }
    }

    pub fn get(&self, rows: &dyn Rows, key: &K) -> Result<Option<V>, RowError> {
        let bytes = rows.get(self.projection, &self.key(key))?;
        bytes.map(|bytes| decode(&bytes).map_err(|error| self.damaged(error))).transpose()
    }

    /// For a row that an earlier event must have made.
    pub fn require(&self, rows: &dyn Rows, key: &K) -> Result<V, RowError> {
        self.get(rows, key)?.ok_or(RowError::Missing(self.projection))
    }

    pub fn put(&self, rows: &mut dyn RowsMut, key: &K, value: &V) -> Result<(), RowError> {
        let bytes = encode(value).map_err(|error| self.damaged(error))?;
        rows.put(self.projection, &self.key(key), bytes)
    }

    /// Changes a row that an earlier event must have made.
    pub fn update<T>(
        &self,
        rows: &mut dyn RowsMut,
        key: &K,
        change: impl FnOnce(&mut V) -> T,
    ) -> Result<T, RowError> {
        let mut value = self.require(rows, key)?;
        let result = change(&mut value);
        self.put(rows, key, &value)?;
        Ok(result)
    }

    /// Changes a row, which starts as its default.
    pub fn upsert<T>(
        &self,
        rows: &mut dyn RowsMut,
        key: &K,
        change: impl FnOnce(&mut V) -> T,
    ) -> Result<T, RowError>
    where
        V: Default,
    {
        let mut value = self.get(rows, key)?.unwrap_or_default();
        let result = change(&mut value);
        self.put(rows, key, &value)?;
        Ok(result)
    }

    pub fn delete(&self, rows: &mut dyn RowsMut, key: &K) -> Result<(), RowError> {
        rows.delete(self.projection, &self.key(key))
    }

    pub fn clear(&self, rows: &mut dyn RowsMut) -> Result<(), RowError> {
        let mut keys = Vec::new();
        let range = KeyRange { start: &[self.tag], end: &[self.tag + 1] };
        rows.scan(self.projection, range, Order::Ascending, &mut |key, _| {
            keys.push(key.to_vec());
            ControlFlow::Continue(())
        })?;
        keys.iter().try_for_each(|key| rows.delete(self.projection, key))
    }

    /// Every row, in key order. Only for tables whose size has a limit.
    pub fn all(&self, rows: &dyn Rows) -> Result<Vec<V>, RowError> {
        self.values(rows, &[self.tag], &[self.tag + 1], Order::Ascending, usize::MAX)
    }

    /// Up to `limit` rows whose keys are below `before`, greatest first.
    pub fn last(
        &self,
        rows: &dyn Rows,
        before: Option<&K>,
        limit: usize,
    ) -> Result<Vec<V>, RowError> {
        let end = before.map_or_else(|| vec![self.tag + 1], |key| self.key(key));
        self.values(rows, &[self.tag], &end, Order::Descending, limit)
    }

    fn values(
        &self,
        rows: &dyn Rows,
        start: &[u8],
        end: &[u8],
        order: Order,
        limit: usize,
    ) -> Result<Vec<V>, RowError> {
        let mut values = Vec::new();
        if limit > 0 && start < end {
            rows.scan(self.projection, KeyRange { start, end }, order, &mut |_, bytes| {
                values.push(decode(bytes));
                if values.len() < limit {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
        }
        values.into_iter().collect::<Result<_, _>>().map_err(|error| self.damaged(error))
    }

    fn key(&self, key: &impl Key) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(48);
        bytes.push(self.tag);
        key.write(&mut bytes);
        bytes
    }

    fn damaged(&self, source: CodecError) -> RowError {
        RowError::Damaged { projection: self.projection, source }
    }
}

/// A table of numbered rows in groups, such as each run's output by sequence.
impl<G: Key, V: Serialize + DeserializeOwned> Table<(G, u64), V> {
    /// Up to `limit` rows of a group whose numbers are above `after`, least first.
    pub fn first_in(
        &self,
        rows: &dyn Rows,
        group: &G,
        after: u64,
        limit: usize,
    ) -> Result<Vec<V>, RowError> {
        let start = self.member(group, after.saturating_add(1));
        self.values(rows, &start, &self.member(group, u64::MAX), Order::Ascending, limit)
    }

    /// Up to `limit` rows of a group whose numbers are below `before`, greatest first.
    pub fn last_in(
        &self,
        rows: &dyn Rows,
        group: &G,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<V>, RowError> {
        let end = self.member(group, before.unwrap_or(u64::MAX));
        self.values(rows, &self.member(group, 0), &end, Order::Descending, limit)
    }

    fn member(&self, group: &G, number: u64) -> Vec<u8> {
        let mut bytes = self.key(group);
        number.write(&mut bytes);
        bytes
    }
}
