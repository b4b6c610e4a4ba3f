//! Erasing a secret from everything that Gate keeps.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}
