//! A run's change, as a reviewer reads it.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}
