//! Fetching what a partial clone lacks in one batch, where git would ask for each object alone.

use std::collections::HashSet;

use gate_schema::{BytePath, ObjectId};

use crate::{Result, parse, process::Git};

/// Fetches the missing files of `commit` that are `wanted`. Does nothing in a full clone.
pub fn fetch_missing(
    git: &Git,
    commit: ObjectId,
    wanted: impl Fn(&BytePath) -> bool,
) -> Result<()> {
    let Some(remote) = promisor(git)? else { return Ok(()) };
    // Listing the files fetches any missing trees.
    let files = tree_entries(git, commit)?;
    let list = git.call(["rev-list", "--objects", "--no-object-names", "--missing=print"]);
    let list = list.arg(format!("{commit}^{{tree}}")).slow().text()?;
    let missing: HashSet<_> = list.lines().filter_map(|line| line.strip_prefix('?')).collect();
    let ids = files.iter().filter(|file| wanted(&file.path)).map(|file| file.id.to_string());
    let ids: String = ids.filter(|id| missing.contains(id.as_str())).map(|id| id + "\n").collect();
    if !ids.is_empty() {
        let git = git.clone().config("fetch.negotiationAlgorithm", "noop");
        let fetch = git.call(["fetch", "--no-tags", "--no-write-fetch-head", "--filter=blob:none"]);
        fetch.args(["--stdin", "--", &remote]).input(ids).slow().run()?;
    }
    Ok(())
}

/// Every file and submodule of `commit`.
pub fn tree_entries(git: &Git, commit: ObjectId) -> Result<Vec<parse::TreeEntry>> {
    parse::tree_entries(&git.call(["ls-tree", "-r", "-z", &commit.to_string()]).slow().run()?)
}

fn promisor(git: &Git) -> Result<Option<String>> {
    let settings = git.settings(r"^(remote\..*\.promisor|extensions\.partialclone)$")?;
    Ok(settings.iter().find_map(|setting| match setting.key.strip_prefix(b"remote.") {
        Some(_) if setting.value == b"false" => None,
        Some(rest) => rest.strip_suffix(b".promisor").map(parse::text),
        None => Some(parse::text(&setting.value)),
    }))
}
