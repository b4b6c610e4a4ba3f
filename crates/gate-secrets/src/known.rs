//! Finding one secret whose text is known, whatever its shape.

use std::{fmt, ops::Range};

use memchr::memmem::Finder;

use crate::spelling;

/// A line of a key is also sought alone, if it is this long and has no space, since programs
/// indent and number lines.
const LONE_LINE_BYTES: usize = 20;

/// It has no `Debug` or `Display`, so that it cannot be logged.
pub struct Secret {
    spellings: Vec<Finder<'static>>,
    longest: usize,
    lower_case: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    TooShort,
    TooLong,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort => write!(
                f,
                "The secret has fewer than {} characters, so other text would match it by chance.",
                Secret::MIN_CHARACTERS
            ),
            Self::TooLong => write!(f, "The secret is over {} bytes.", Secret::MAX_BYTES),
        }
    }
}

impl Secret {
    /// Not counting white space and asterisks.
    pub const MIN_CHARACTERS: usize = 8;
    pub const MAX_BYTES: usize = 16 << 10;

    /// White space around it is no part of it.
    pub fn new(text: &str) -> Result<Self, Unfit> {
        let text = text.trim().replace("\r\n", "\n");
        if text.len() > Self::MAX_BYTES {
            return Err(Unfit::TooLong);
        }
        if text.chars().filter(|c| !c.is_whitespace() && *c != '*').count() < Self::MIN_CHARACTERS {
            return Err(Unfit::TooShort);
        }
        let is_distinct = |line: &&str| line.len() >= LONE_LINE_BYTES && !line.contains(' ');
        let mut spellings = spelling::all(&text);
        spellings.extend(text.lines().map(str::trim).filter(is_distinct).map(str::to_owned));
        Ok(Self {
            longest: spellings.iter().map(String::len).max().unwrap_or_default(),
            spellings: spellings.iter().map(|it| Finder::new(it).into_owned()).collect(),
            lower_case: text.to_lowercase(),
        })
    }

    /// The most bytes that one occurrence can have.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Its bytes, in no order and perhaps twice. Line ends are left out, so that masking them
    /// keeps every line's number.
    pub fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for Range { mut start, end } in self.occurrences(bytes) {
            for line in bytes[start..end].split(|byte| matches!(byte, b'\n' | b'\r')) {
                found.extend((!line.is_empty()).then(|| start..start + line.len()));
                start += line.len() + 1;
            }
        }
        found
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.occurrences(bytes).next().is_some()
    }

    /// Whether a word, in any case, is some of it.
    pub fn has_part(&self, word: &str) -> bool {
        self.lower_case.contains(&word.to_lowercase())
    }

    /// For showing a text, such as a file's name, that may hold it.
    pub fn hide(&self, text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        self.find(text.as_bytes()).into_iter().for_each(|range| bytes[range].fill(b'*'));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn occurrences<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.spellings.iter().flat_map(move |spelling| {
            spelling.find_iter(bytes).map(|start| start..start + spelling.needle().len())
        })
    }
}

/// One stream of output, in which a secret may run from one piece into the next.
pub struct Pieces<K> {
    /// The last bytes of the stream, and where each is kept.
    tail: Vec<u8>,
    origins: Vec<(K, usize)>,
}

impl<K> Default for Pieces<K> {
    fn default() -> Self {
        Self { tail: Vec::new(), origins: Vec::new() }
    }
}

impl<K: Copy> Pieces<K> {
    /// Takes the next piece, which is kept at `offset` in `holder`. Gives the place of each byte of
    /// an occurrence that began in an earlier piece and ends in this one.
    pub fn push(
        &mut self,
        secret: &Secret,
        holder: K,
        offset: usize,
        piece: &[u8],
    ) -> Vec<(K, usize)> {
        let (seam, reach) = (self.tail.len(), secret.longest - 1);
        let head = piece.len().min(reach);
        self.extend(holder, offset, piece, 0..head);
        let crossing = secret.occurrences(&self.tail).filter(|it| it.start < seam && seam < it.end);
        let found = crossing.flatten().map(|at| self.origins[at]).collect();
        // What a long piece has between its head and its end is out of any occurrence's reach.
        self.extend(
            holder,
            offset,
            piece,
            head.max(piece.len().saturating_sub(2 * reach))..piece.len(),
        );
        let spare = self.tail.len().saturating_sub(reach);
        self.tail.drain(..spare);
        self.origins.drain(..spare);
        found
    }

    /// Leaves out line ends, which output that is kept by the line has lost already.
    fn extend(&mut self, holder: K, offset: usize, piece: &[u8], range: Range<usize>) {
        for at in range.filter(|&at| !matches!(piece[at], b'\n' | b'\r')) {
            self.tail.push(piece[at]);
            self.origins.push((holder, offset + at));
        }
    }
}
