//! Lists of commits.

use gate_schema::{BytePath, ObjectId, Timestamp, events::GitCommit};

use crate::{Repository, Result, parse};

/// The end of the year 9998. Git takes any number for a date, and RFC 3339 does not.
const LAST_SECOND: i64 = 253_370_764_799;

impl Repository {
    /// The newest `limit` commits that `tip` holds, each before its parents. Their texts are as
    /// their authors wrote them.
    pub fn commits(&self, tip: ObjectId, limit: usize) -> Result<Vec<GitCommit>> {
        // Unlike `git log`, this heeds none of the user's settings for display.
        let list = ["rev-list", "--date-order", "--no-commit-header"];
        let list = self.git.call(list).arg("--format=%H%x00%ct%x00%an%x00%s");
        let list = list.args([format!("--max-count={limit}"), tip.to_string()]).arg("--");
        let output = list.slow().run()?;
        output.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).map(commit).collect()
    }

    /// The paths that differ between two commits. None if `from` is no longer in the repository.
    pub fn paths_changed(&self, from: ObjectId, to: ObjectId) -> Result<Option<Vec<BytePath>>> {
        if self.git.resolve(&format!("{from}^{{commit}}"))?.is_none() {
            return Ok(None);
        }
        Ok(Some(self.change(from, to)?.paths))
    }
}

fn commit(line: &[u8]) -> Result<GitCommit> {
    let fields: Vec<_> = line.splitn(4, |byte| *byte == 0).collect();
    let [hash, seconds, author, subject] = fields[..] else { return Err(parse::unexpected(line)) };
    let seconds: i64 = parse::value(seconds).unwrap_or(0);
    Ok(GitCommit {
        hash: parse::id(hash)?,
        author: parse::text(author),
        subject: parse::text(subject),
        committed_at: Timestamp(seconds.clamp(0, LAST_SECOND) * 1000),
    })
}
