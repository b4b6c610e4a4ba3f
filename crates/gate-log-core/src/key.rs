//! Row keys, encoded so that bytes sort as the values do.

use uuid::Uuid;

use crate::{BlobHash, ChainId, Hash};

/// No encoded key is a prefix of another of its type, so keys can be joined into tuples.
pub trait Key {
    fn write(&self, out: &mut Vec<u8>);
}

impl Key for () {
    fn write(&self, _: &mut Vec<u8>) {}
}

impl Key for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_be_bytes());
    }
}

impl Key for u32 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_be_bytes());
    }
}

impl Key for ChainId {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

impl Key for Uuid {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.as_bytes());
    }
}

impl Key for Hash {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.0);
    }
}

impl Key for BlobHash {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

impl Key for str {
    /// UTF-8 never holds the byte 0xFF, so adding one to each byte frees zero as a terminator.
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.bytes().map(|byte| byte + 1));
        out.push(0);
    }
}

impl Key for String {
    fn write(&self, out: &mut Vec<u8>) {
        self.as_str().write(out);
    }
}

impl<A: Key, B: Key> Key for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bytes(key: &impl Key) -> Vec<u8> {
        let mut out = Vec::new();
        key.write(&mut out);
        out
    }

    proptest! {
        #[test]
        fn bytes_sort_as_values_do(a in ("[\\x00a-cé]{0,3}", any::<u64>()), b in ("[\\x00a-cé]{0,3}", any::<u64>())) {
            prop_assert_eq!(bytes(&a).cmp(&bytes(&b)), a.cmp(&b));
        }
    }
}
