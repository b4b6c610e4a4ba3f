//! Who asked for a commit, what checked it, and who approved it.

use crate::catalogue::Operation;

pub(crate) fn operations() -> Vec<Operation> {
    vec![]
}
