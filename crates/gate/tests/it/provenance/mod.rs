//! Checkpoints, attestations and `gate why`.
