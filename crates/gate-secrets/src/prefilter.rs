//! Skips quickly to the places where one of many strings may start.

/// For each of a pattern's first three bytes, the patterns that allow that byte there, one bit each.
#[derive(Clone)]
pub struct Prefilter([[u64; 256]; 3]);

impl Prefilter {
    pub const SLOTS: usize = u64::BITS as usize;
    pub const EMPTY: Self = Self([[0; 256]; 3]);

    /// Patterns may share a slot.
    pub const fn add(&mut self, slot: usize, pattern: &[u8]) {
        let mut cell = 0;
        while cell < 3 * 256 {
            let (position, byte) = (cell / 256, cell % 256);
            if position >= pattern.len() || pattern[position] as usize == byte {
                self.0[position][byte] |= 1 << slot;
            }
            cell += 1;
        }
    }

    /// The next place that may start a pattern, and the slots that it may be in. The last two bytes never do.
    pub fn next(&self, text: &[u8], mut at: usize) -> Option<(usize, Slots)> {
        let [first, second, third] = &self.0;
        let length = text.len();
        while at + 2 < length {
            let slots = first[text[at] as usize]
                & second[text[at + 1] as usize]
                & third[text[at + 2] as usize];
            if slots != 0 {
                return Some((at, Slots(slots)));
            }
            at += 1;
        }
        None
    }
}

/// Yields slot numbers, lowest first.
pub struct Slots(u64);

impl Iterator for Slots {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let slot = self.0.trailing_zeros() as usize;
        self.0 = self.0.checked_sub(1)? & self.0;
        Some(slot)
    }
}
