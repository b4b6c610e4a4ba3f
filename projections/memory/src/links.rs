//! Which files use which, by import or by reference, without reading the edges themselves.

use crate::{Graph, Result, storage::Sql};

impl Graph {
    /// How many other files use this one, and how many it uses. Zeros for an unknown path.
    pub fn linked_files(&self, path: &str) -> Result<(usize, usize)> {
        let sql = "SELECT (SELECT count(*) FROM links WHERE target = id AND source != id),
            (SELECT count(*) FROM links WHERE source = id AND target != id) FROM files WHERE path = ?";
        let counts = self.db.rows(sql, [path], |row| Ok(<(u32, u32)>::try_from(row)?))?.pop();
        Ok(counts.map_or((0, 0), |(users, used)| (users as usize, used as usize)))
    }

    pub fn paths_used_by(&self, path: &str) -> Result<Vec<String>> {
        let sql = "SELECT path FROM links JOIN files ON id = target
            WHERE source = (SELECT id FROM files WHERE path = ?) AND target != source ORDER BY path";
        self.db.rows(sql, [path], |row| Ok(row.get(0)?))
    }
}
