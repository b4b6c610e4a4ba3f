//! Styled text that cannot hold a terminal's control sequences.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use gate_schema::is_unsafe;
use unicode_width::UnicodeWidthStr;

/// One line. Whatever is put in it is cleaned, so its only escapes are those of its own styles.
#[derive(Clone, Debug, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    fn styled(style: Style, text: impl Display) -> Self {
        Self(vec![(style, clean(&text.to_string()))])
    }

    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0.into_iter().filter(|(_, text)| !text.is_empty()));
        self
    }

    pub fn bold(self) -> Self {
        Self(self.0.into_iter().map(|(style, text)| (style.bold(), text)).collect())
    }

    /// Its pieces, without their styles.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, text)| text.as_str())
    }

    /// In a terminal's columns.
    pub fn width(&self) -> usize {
        self.texts().map(|text| if is_plain(text) { text.len() } else { text.width() }).sum()
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::styled(Style::new(), text.as_ref())
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(style, text)| write!(f, "{style}{text}{style:#}"))
    }
}

pub fn bold(text: impl Display) -> Line {
    Line::styled(Style::new().bold(), text)
}

pub fn dim(text: impl Display) -> Line {
    Line::styled(Style::new().dimmed(), text)
}

pub fn red(text: impl Display) -> Line {
    Line::styled(AnsiColor::Red.on_default(), text)
}

pub fn green(text: impl Display) -> Line {
    Line::styled(AnsiColor::Green.on_default(), text)
}

pub fn yellow(text: impl Display) -> Line {
    Line::styled(AnsiColor::Yellow.on_default(), text)
}

pub fn cyan(text: impl Display) -> Line {
    Line::styled(AnsiColor::Cyan.on_default(), text)
}

/// Colours what is in backticks.
pub fn prose(text: &str) -> Line {
    text.split('`').enumerate().fold(Line::default(), |line, (index, piece)| match index {
        0 => line.then(piece),
        _ if index % 2 == 1 => line.then("`").then(cyan(piece)),
        _ => line.then("`").then(piece),
    })
}

/// Printable ASCII, as most text is.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Drops escape sequences and control characters. Line ends become spaces, and tabs stay.
pub fn clean(text: &str) -> String {
    if is_plain(text) {
        return text.to_owned();
    }
    let kept = anstream::adapter::strip_str(text).flat_map(str::chars);
    let kept = kept.map(|character| if character == '\n' { ' ' } else { character });
    kept.filter(|character| *character == '\t' || !is_unsafe(*character)).collect()
}

/// Shows control characters rather than dropping them, for what a reviewer must see exactly.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(character),
            _ if is_unsafe(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_terminal_obeys_survives() {
        let text = "a\x1b[2J\x1b]0;title\x07b\r\x08\u{9b}\u{202e}é\nc";
        assert_eq!(Line::from(text).to_string(), "abé c");
    }

    #[test]
    fn escaping_hides_nothing() {
        assert_eq!(escaped("a\x1b[2J\r\n\tb\u{202e}"), "a\\u{1b}[2J\\r\\n\tb\\u{202e}");
    }
}
