use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Range, Tree};

/// The lexer is fed in pieces, so that reading the same text over and over counts as work.
const CHUNK_BYTES: usize = 1024;
/// A step is one chunk read, or one progress report (a hundred operations of the parser).
const BASE_STEPS: usize = 20_000;
const BYTES_PER_STEP: usize = 4;
/// For work that steps do not measure. Only this limit depends on the machine.
const MAX_TIME: Duration = Duration::from_secs(20);

/// Whether a statement leaves hundreds of `<` open. Each may be a comparison or start type arguments,
/// and the parser ends such a file in one step that takes quadratic memory and cannot be cancelled.
pub(super) fn is_too_ambiguous(source: &str) -> bool {
    const MAX_OPEN: usize = 500;
    let mut open = 0_usize;
    let mut bytes = source.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'<' if bytes.next_if(|next| matches!(next, b'<' | b'=')).is_none() => open += 1,
            b'>' => open = open.saturating_sub(1),
            b';' | b'}' => open = 0,
            _ => {}
        }
        if open > MAX_OPEN {
            return true;
        }
    }
    false
}

/// Parses one file, and parts of it again, within one allowance of work.
pub(super) struct BoundedParser<'s> {
    parser: Parser,
    source: &'s [u8],
    steps_left: Cell<usize>,
    deadline: Instant,
}

impl<'s> BoundedParser<'s> {
    pub fn new(language: &Language, source: &'s str) -> Self {
        let mut parser = Parser::new();
        parser.set_language(language).expect("the grammars are built for this tree-sitter");
        Self {
            parser,
            source: source.as_bytes(),
            steps_left: Cell::new(BASE_STEPS + source.len() / BYTES_PER_STEP),
            deadline: Instant::now() + MAX_TIME,
        }
    }

    /// Parses `part`, or else the whole file. `None` once the allowance is spent.
    pub fn parse(&mut self, part: Option<Range>) -> Option<Tree> {
        let Self { parser, source, steps_left, deadline } = self;
        let step = || {
            let left = if Instant::now() < *deadline { steps_left.get() } else { 0 };
            steps_left.set(left.saturating_sub(1));
            left > 0
        };
        let mut read = |start: usize, _| match source.get(start..) {
            Some(rest) if step() => &rest[..rest.len().min(CHUNK_BYTES)],
            _ => &[][..],
        };
        let mut progress = |_: &ParseState| {
            if step() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        parser.reset();
        parser.set_included_ranges(part.as_slice()).ok()?;
        let options = ParseOptions::new().progress_callback(&mut progress);
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| steps_left.get() > 0)
    }
}
