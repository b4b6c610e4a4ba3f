//! `gate redact`.
