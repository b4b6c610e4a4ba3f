//! `gate scan`.
