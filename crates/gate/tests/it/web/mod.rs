//! The web workstation, without a browser.
