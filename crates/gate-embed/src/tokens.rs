//! Splits text into the word pieces of an uncased BERT.

use rustc_hash::FxHashMap;
use unicode_general_category::{GeneralCategory::*, get_general_category};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, unfit};

pub(crate) const VOCABULARY: &str = "vocab.txt";
/// A longer word is unknown, as it was in training.
const MAX_WORD_CHARACTERS: usize = 100;

/// A line of the vocabulary, and so a row of the model's table of words.
pub(crate) type Token = usize;

pub(crate) struct Vocabulary {
    pieces: FxHashMap<String, Token>,
    opening: Token,
    closing: Token,
    unknown: Token,
}

impl Vocabulary {
    pub fn new(lines: &str) -> Result<Self> {
        let pieces: FxHashMap<_, _> = lines.lines().map(str::to_owned).zip(0..).collect();
        let special = |name: &str| {
            pieces.get(name).copied().ok_or_else(|| unfit(VOCABULARY, format!("has no {name}")))
        };
        let (opening, closing, unknown) = (special("[CLS]")?, special("[SEP]")?, special("[UNK]")?);
        Ok(Self { pieces, opening, closing, unknown })
    }

    /// The end of a text that needs more than `limit` is left out.
    pub fn tokens(&self, text: &str, limit: usize) -> Vec<Token> {
        let spaced = spaced(text);
        let pieces = spaced.split_whitespace().flat_map(|word| {
            let fits = word.chars().count() <= MAX_WORD_CHARACTERS;
            fits.then(|| self.split(word)).flatten().unwrap_or_else(|| vec![self.unknown])
        });
        let kept = pieces.take(limit.saturating_sub(2));
        [self.opening].into_iter().chain(kept).chain([self.closing]).collect()
    }

    /// Takes the longest known piece each time.
    fn split(&self, word: &str) -> Option<Vec<Token>> {
        let (mut tokens, mut rest) = (Vec::new(), word.to_owned());
        let mut marker = "";
        while rest.len() > marker.len() {
            let ends = (marker.len() + 1..=rest.len()).rev();
            let (end, token) =
                ends.filter_map(|end| Some((end, *self.pieces.get(rest.get(..end)?)?))).next()?;
            tokens.push(token);
            marker = "##";
            rest.replace_range(..end, marker);
        }
        Some(tokens)
    }
}

/// In lower case and without accents, with spaces around whatever is a word by itself.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.nfd() {
        let stands_alone = match get_general_category(character) {
            _ if matches!(character, '\t' | '\n' | '\r') => false,
            _ if character == char::REPLACEMENT_CHARACTER => continue,
            Control | Format | PrivateUse | NonspacingMark => continue,
            ConnectorPunctuation | DashPunctuation | OpenPunctuation | ClosePunctuation
            | InitialPunctuation | FinalPunctuation | OtherPunctuation => true,
            _ => character.is_ascii_punctuation() || is_ideograph(character),
        };
        match stands_alone {
            true => spaced.extend([' ', character, ' ']),
            false => spaced.extend(character.to_lowercase()),
        }
    }
    spaced
}

fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x2_fa1f
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str, limit: usize) -> String {
        let known = ["[UNK]", "[CLS]", "[SEP]", "cafe", "re", "retry", "##s", "##ing", "?", "書"];
        let vocabulary = Vocabulary::new(&known.join("\n")).expect("it has the special pieces");
        Vec::from_iter(vocabulary.tokens(text, limit).into_iter().map(|at| known[at])).join(" ")
    }

    #[test]
    fn the_longest_piece_is_taken_whatever_the_case_and_accents() {
        assert_eq!(pieces("Retrying\tCAFÉ\u{200b}S?", 20), "[CLS] retry ##ing cafe ##s ? [SEP]");
        assert_eq!(pieces("re書re", 20), "[CLS] re 書 re [SEP]");
    }

    #[test]
    fn a_word_with_an_unknown_piece_is_unknown_as_a_whole() {
        assert_eq!(pieces("retryß cafe", 20), "[CLS] [UNK] cafe [SEP]");
        assert_eq!(pieces(&format!("re{}", "s".repeat(99)), 200), "[CLS] [UNK] [SEP]");
    }

    #[test]
    fn a_long_text_is_cut_and_still_closed() {
        assert_eq!(pieces("cafes cafes", 5), "[CLS] cafe ##s cafe [SEP]");
    }
}
