//! Installation keys, checkpoints, and in-toto statements in DSSE envelopes.
