//! A project's git history, and its pull requests and issues on GitHub.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}
