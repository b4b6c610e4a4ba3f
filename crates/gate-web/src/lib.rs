//! The web workstation: pages rendered from the catalogue's operations.
