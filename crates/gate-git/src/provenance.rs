//! Trailers, notes, blame, and whether two commits make the same change.
