//! The colour of each byte of a file.

use std::{
    cmp::Reverse,
    ops::{ControlFlow, Range},
    time::{Duration, Instant},
};

use tree_sitter::{ParseOptions, Parser, QueryCursor, QueryCursorOptions, StreamingIterator};

use crate::grammar::Grammar;

/// A file that takes longer stays plain.
const MAX_TIME: Duration = Duration::from_secs(3);
/// A statement with more unclosed `<` costs a parser quadratic memory, in a step that cannot be stopped.
const MAX_OPEN_ANGLES: usize = 500;

/// Where a query gives one token several, the later in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Colour {
    Plain,
    String,
    Property,
    Type,
    Function,
    Constant,
    Tag,
    Keyword,
    Comment,
}

impl Colour {
    fn of_capture(name: &str) -> Option<Self> {
        Some(match (name, name.split('.').next()?) {
            ("string.special.key", _) | (_, "property" | "attribute") => Self::Property,
            ("variable.builtin", _) | (_, "constant" | "number" | "boolean" | "escape") => {
                Self::Constant
            }
            (_, "embedded") => Self::Plain,
            (_, "string") => Self::String,
            (_, "type" | "constructor") => Self::Type,
            (_, "function") => Self::Function,
            (_, "tag") => Self::Tag,
            (_, "keyword") => Self::Keyword,
            (_, "comment") => Self::Comment,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Colours {
    bytes: Vec<Colour>,
    line_starts: Vec<usize>,
}

impl Colours {
    /// Empty if no grammar knows the path, or the text is too hard to parse.
    pub fn of(path: &str, text: &str) -> Self {
        let Some(mut tokens) = Grammar::of_path(path).and_then(|grammar| tokens(grammar, text))
        else {
            return Self::default();
        };
        // An outer token is painted before those inside it.
        tokens.sort_by_key(|(range, colour)| (range.start, Reverse(range.end), *colour));
        let mut bytes = vec![Colour::Plain; text.len()];
        for (range, colour) in tokens {
            bytes.get_mut(range).unwrap_or_default().fill(colour);
        }
        let later_starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Self { bytes, line_starts: std::iter::once(0).chain(later_starts).collect() }
    }

    /// `line` counts from 1, and `byte` from 0 in that line.
    pub fn at(&self, line: u32, byte: usize) -> Colour {
        let start = (line as usize).checked_sub(1).and_then(|index| self.line_starts.get(index));
        start.and_then(|start| self.bytes.get(start + byte)).copied().unwrap_or(Colour::Plain)
    }
}

fn tokens(grammar: &Grammar, text: &str) -> Option<Vec<(Range<usize>, Colour)>> {
    if leaves_many_angles_open(text) {
        return None;
    }
    let deadline = Instant::now() + MAX_TIME;
    let in_time = || {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.language).ok()?;
    let tree = parser.parse_with_options(
        &mut |start, _| text.as_bytes().get(start..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut |_| in_time())),
    )?;
    let colours: Vec<_> =
        grammar.query.capture_names().iter().map(|name| Colour::of_capture(name)).collect();
    let (mut cursor, mut tokens) = (QueryCursor::new(), Vec::new());
    let mut progress = |_: &_| in_time();
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let mut matches =
        cursor.matches_with_options(&grammar.query, tree.root_node(), text.as_bytes(), options);
    while let Some(found) = matches.next() {
        for capture in found.captures() {
            let colour = colours[capture.index as usize];
            tokens.extend(colour.map(|colour| (capture.node.byte_range(), colour)));
        }
    }
    Some(tokens)
}

fn leaves_many_angles_open(text: &str) -> bool {
    let open = text.bytes().scan(0_usize, |open, byte| {
        *open = match byte {
            b'<' => *open + 1,
            b'>' => open.saturating_sub(1),
            b';' | b'}' => 0,
            _ => *open,
        };
        Some(*open)
    });
    open.max() > Some(MAX_OPEN_ANGLES)
}
