//! What needs a reviewer's signature.
