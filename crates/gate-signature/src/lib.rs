//! Checks reviewers' WebAuthn and SSH signatures, offline.
