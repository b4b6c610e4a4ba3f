//! Turns text into terms: the stem of each part of an identifier, then that of the whole.

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Longer words are encoded data, not names.
const MAX_WORD_BYTES: usize = 120;
const MAX_CACHED_WORDS: usize = 50_000;
/// From here on, scripts put no spaces between words, so each character is a term.
const FIRST_UNSPACED: char = '\u{2e80}';

/// The runs of letters, digits and underscores. A number with dots, such as `v3.12`, is one word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || next_word(&mut rest))
}

fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    loop {
        let text = rest.trim_start_matches(|c| !is_in_word(c));
        let first = text.chars().next()?;
        let run =
            |text: &str| text.find(|c| !is_in_word(c) || c >= FIRST_UNSPACED).unwrap_or(text.len());
        let mut end = if first >= FIRST_UNSPACED { first.len_utf8() } else { run(text) };
        let starts_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        if starts_number(text.strip_prefix('v').unwrap_or(text)) {
            while let Some(more) = text[end..].strip_prefix('.').filter(|it| starts_number(it)) {
                end += 1 + run(more);
            }
        }
        let word;
        (word, *rest) = text.split_at(end);
        if word.len() <= MAX_WORD_BYTES {
            return Some(word);
        }
    }
}

/// `parseHTTP2Header_v1` has `parse`, `http2`, `header` and `v1`.
pub fn parts(word: &str) -> Vec<String> {
    if word.contains('.') {
        return vec![word.trim_start_matches('v').to_lowercase()];
    }
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let (mut start, mut previous) = (0, '_');
        let mut characters = piece.char_indices().peekable();
        while let Some((at, c)) = characters.next() {
            let starts_a_name = characters.peek().is_some_and(|(_, next)| next.is_lowercase());
            if at > 0 && c.is_uppercase() && (!previous.is_uppercase() || starts_a_name) {
                parts.push(piece[start..at].to_lowercase());
                start = at;
            }
            previous = c;
        }
        parts.push(piece[start..].to_lowercase());
    }
    parts
}

pub fn stem(lower: &str) -> String {
    if lower.len() > 2 && lower.is_ascii() {
        Stemmer::new(Algorithm::English).stem(lower).into_owned()
    } else {
        lower.to_owned()
    }
}

/// The last term stands for the whole word, the same for `send_file` and `sendFile`.
pub fn of_word(word: &str) -> Vec<String> {
    let parts = parts(word);
    let whole = (parts.len() > 1).then(|| parts.concat());
    parts.iter().chain(&whole).filter(|part| part.len() > 1).map(|part| stem(part)).collect()
}

/// Remembers words, since code repeats them and stemming costs more than all the rest.
#[derive(Clone, Default)]
pub struct Analyzer {
    /// The terms of each word, separated by spaces.
    known: FxHashMap<Box<str>, Box<str>>,
}

impl Analyzer {
    fn with_terms(&mut self, word: &str, take: impl FnOnce(&str)) {
        if let Some(terms) = self.known.get(word) {
            return take(terms);
        }
        if self.known.len() >= MAX_CACHED_WORDS {
            self.known.clear();
        }
        let terms = of_word(word).join(" ");
        take(&terms);
        self.known.insert(word.into(), terms.into());
    }
}

pub struct Terms<'a> {
    analyzer: &'a mut Analyzer,
    rest: &'a str,
    /// The terms of the current word, of which `taken` bytes have been given out.
    word: String,
    taken: usize,
    token: Token,
}

impl Tokenizer for Analyzer {
    type TokenStream<'a> = Terms<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Terms<'a> {
        // A term's position is its line.
        let token = Token { position: 1, ..Token::default() };
        Terms { analyzer: self, rest: text, word: String::new(), taken: 0, token }
    }
}

impl TokenStream for Terms<'_> {
    fn advance(&mut self) -> bool {
        while self.taken >= self.word.len() {
            let before = self.rest;
            let Some(word) = next_word(&mut self.rest) else { return false };
            let gap = &before[..before.len() - self.rest.len() - word.len()];
            self.token.position += gap.bytes().filter(|&byte| byte == b'\n').count();
            self.analyzer.with_terms(word, |terms| terms.clone_into(&mut self.word));
            self.taken = 0;
        }
        let left = &self.word[self.taken..];
        let length = left.bytes().position(|byte| byte == b' ').unwrap_or(left.len());
        left[..length].clone_into(&mut self.token.text);
        self.taken += length + 1;
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indexed(text: &str) -> String {
        let mut terms = Vec::new();
        Analyzer::default().token_stream(text).process(&mut |token| terms.push(token.text.clone()));
        terms.join(" ")
    }

    #[test]
    fn identifiers_are_indexed_split_and_whole() {
        assert_eq!(indexed("send_file(x)"), "send file sendfil");
        assert_eq!(indexed("sendFile"), indexed("SEND_FILE"));
        assert_eq!(parts("parseHTTP2Header_v1"), ["parse", "http2", "header", "v1"]);
        assert_eq!(parts("XMLReader"), ["xml", "reader"]);
    }

    #[test]
    fn a_version_is_one_term() {
        assert_eq!(
            indexed("Python 3.9. v2.1.0rc1, 10.max(utf8.16)"),
            "python 3.9 2.1.0rc1 10 max utf8 16"
        );
    }

    #[test]
    fn a_position_is_a_line() {
        let (mut analyzer, mut lines) = (Analyzer::default(), Vec::new());
        analyzer.token_stream("aa bb\r\n\nx\ncc").process(&mut |token| lines.push(token.position));
        assert_eq!(lines, [1, 1, 4]);
    }

    #[test]
    fn other_scripts_are_terms_too() {
        assert_eq!(indexed("\u{feff}Größe, 請求書abc"), "größe 請 求 書 abc");
    }

    #[test]
    fn encoded_data_is_left_out() {
        assert_eq!(indexed(&format!("cookies {} ___ parsed", "Q".repeat(500))), "cooki pars");
    }
}
