// Helpers unwrap too.
#![allow(clippy::unwrap_used)]

mod cases;
mod changes;
mod clients;
mod credentials;
mod files;
mod known;
mod rules;
mod secrecy;
mod support;
