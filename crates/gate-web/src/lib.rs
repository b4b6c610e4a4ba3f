//! The web workstation: pages rendered from the catalogue's operations.
//!
//! This crate knows no HTTP. A server proves a reviewer, hands a [`Request`] to one of the
//! [`routes`], and sends the [`Reply`]. Pages only read: their scripts make changes through the API.
//!
//! The README beside it says how to add a page.

mod assets;
pub mod href;
mod page;
mod pages;
mod shell;
pub mod ui;
mod visit;

pub use assets::{Asset, asset};
pub use page::{Page, Place, Reply, Route, Section};
pub use shell::{error_page, login_page};
pub use visit::{Request, Visit};

/// Scripts and styles come only from files of this origin.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Every page's route, with its section.
pub fn routes() -> impl Iterator<Item = (&'static Section, &'static Route)> {
    pages::SECTIONS
        .iter()
        .flat_map(|section| section.routes.iter().map(move |route| (*section, route)))
}
