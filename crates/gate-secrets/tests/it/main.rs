#![allow(clippy::unwrap_used)]

mod known;
mod properties;
mod redactor;
mod shapes;

/// Random-looking letters and digits. Secrets are put together at run time, so that none is committed.
fn noise(length: usize) -> String {
    const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    (0..length).map(|index| char::from(ALPHABET[(index * 27 + 5) % ALPHABET.len()])).collect()
}

fn private_key() -> String {
    let label = "RSA PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{0}\n{0}\n{1}==\n-----END {label}-----", noise(64), noise(10))
}
