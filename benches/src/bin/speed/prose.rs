//! Text that compresses as source code does, and never repeats, so that no two blobs are one.

const SOURCE: &str = concat!(include_str!("worker.rs"), include_str!("scale.rs"));

pub struct Prose {
    author: u64,
    written: usize,
    at: usize,
}

impl Prose {
    pub fn new(author: u64) -> Self {
        Self { author, written: 0, at: 0 }
    }

    /// A little over `bytes` long.
    pub fn text(&mut self, bytes: usize) -> String {
        self.written += 1;
        self.at = (self.at + 7919) % (SOURCE.len() - bytes);
        let [start, end] = [self.at, self.at + bytes].map(|at| SOURCE.floor_char_boundary(at));
        format!("{}.{} {}", self.author, self.written, &SOURCE[start..end])
    }
}
