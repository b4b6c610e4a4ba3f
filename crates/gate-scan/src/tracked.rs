//! Asks git which configs it tracks. This is the one program that a scan may start.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use crate::files::repository_root;

/// Those of `paths`, which are relative to `root`, that are in the index. Where git cannot say, none are.
pub fn among(root: &Path, paths: &[&str]) -> Vec<String> {
    if paths.is_empty() || repository_root(root).is_none() {
        return Vec::new();
    }
    let mut git = Command::new("git");
    // A repository's own settings could name a monitor to run, or a remote to fetch from.
    git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z", "--"])
        .args(paths)
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .current_dir(root)
        .stdin(Stdio::null());
    let listed = git.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).split_terminator('\0').map(Into::into).collect()
}
