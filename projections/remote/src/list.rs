//! A cached list of GitHub's: its pull requests, or its issues.

use std::fmt;

use gate_log_core::{RowError, Rows, RowsMut, Table};
use gate_schema::{
    Timestamp,
    events::{PullRequest, RemoteIssue, RemotePage},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::NAME;

/// Where an item stands in a list: the time of its last update, then its number.
pub type Place = (u64, u64);

pub trait Item: Clone + PartialEq + Serialize + DeserializeOwned {
    fn number(&self) -> u64;
    fn updated_at(&self) -> Timestamp;

    fn place(&self) -> Place {
        (self.updated_at().millis_since(Timestamp(0)), self.number())
    }
}

impl Item for PullRequest {
    fn number(&self) -> u64 {
        self.number
    }

    fn updated_at(&self) -> Timestamp {
        self.updated_at
    }
}

impl Item for RemoteIssue {
    fn number(&self) -> u64 {
        self.number
    }

    fn updated_at(&self) -> Timestamp {
        self.updated_at
    }
}

/// The repository that a list came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub host: String,
    pub owner: String,
    pub repo: String,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.repo)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub source: Source,
    pub count: u32,
    pub truncated: bool,
    /// The last sync that found a difference.
    pub observed_at: Timestamp,
}

pub struct List<T> {
    summary: Table<(), Summary>,
    pages: Table<(), Vec<RemotePage>>,
    items: Table<u64, T>,
    order: Table<Place, u64>,
}

impl<T: Item> List<T> {
    /// Takes four tags.
    pub(crate) const fn from_tag(tag: u8) -> Self {
        Self {
            summary: Table::new(NAME, tag),
            pages: Table::new(NAME, tag + 1),
            items: Table::new(NAME, tag + 2),
            order: Table::new(NAME, tag + 3),
        }
    }

    /// None before the first sync.
    pub fn summary(&self, rows: &dyn Rows) -> Result<Option<Summary>, RowError> {
        self.summary.get(rows, &())
    }

    pub fn pages(&self, rows: &dyn Rows) -> Result<Vec<RemotePage>, RowError> {
        Ok(self.pages.get(rows, &())?.unwrap_or_default())
    }

    pub fn get(&self, rows: &dyn Rows, number: u64) -> Result<Option<T>, RowError> {
        self.items.get(rows, &number)
    }

    /// By number.
    pub fn all(&self, rows: &dyn Rows) -> Result<Vec<T>, RowError> {
        self.items.all(rows)
    }

    /// Last updated first, from below the place `before`.
    pub fn latest(
        &self,
        rows: &dyn Rows,
        before: Option<Place>,
        limit: usize,
    ) -> Result<Vec<T>, RowError> {
        let numbers = self.order.last(rows, before.as_ref(), limit)?;
        numbers.iter().map(|number| self.items.require(rows, number)).collect()
    }

    pub(crate) fn describe(
        &self,
        rows: &mut dyn RowsMut,
        summary: &Summary,
        pages: &[RemotePage],
    ) -> Result<(), RowError> {
        self.summary.put(rows, &(), summary)?;
        self.pages.put(rows, &(), &pages.to_vec())
    }

    pub(crate) fn change(
        &self,
        rows: &mut dyn RowsMut,
        changed: &[T],
        removed: &[u64],
    ) -> Result<(), RowError> {
        for number in changed.iter().map(T::number).chain(removed.iter().copied()) {
            if let Some(old) = self.get(rows, number)? {
                self.order.delete(rows, &old.place())?;
                self.items.delete(rows, &number)?;
            }
        }
        changed.iter().try_for_each(|item| {
            self.order.put(rows, &item.place(), &item.number())?;
            self.items.put(rows, &item.number(), item)
        })
    }
}
