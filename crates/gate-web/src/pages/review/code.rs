//! Source text as markup: its colours, its changed words, and what would otherwise be invisible.

use std::ops::Range;

use gate_app::changes::Line;
use gate_highlight::{Colour, Colours};
use maud::{Markup, html};

use crate::ui::{self, is_hidden};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Style {
    colour: Colour,
    changed: bool,
    hidden: Option<char>,
}

pub fn line(line: &Line, colours: &Colours, changed: &[Range<usize>]) -> Markup {
    let is_changed = |byte: usize| changed.iter().any(|range| range.contains(&byte));
    // A line end or a byte order mark matters only where it is what changed.
    let text = line.text.strip_suffix('\r').filter(|text| !is_changed(text.len()));
    let text = text.unwrap_or(&line.text);
    let number = line.new.or(line.old).unwrap_or_default();
    let has_mark = number == 1 && text.starts_with('\u{feff}') && !is_changed(0);
    let mut runs = Vec::<(Style, Range<usize>)>::new();
    for (at, character) in text.char_indices().skip(has_mark.into()) {
        let hidden = is_hidden(character).then_some(character);
        let style = Style { colour: colours.at(number, at), changed: is_changed(at), hidden };
        let end = at + character.len_utf8();
        match runs.last_mut() {
            Some((last, bytes)) if *last == style && hidden.is_none() => bytes.end = end,
            _ => runs.push((style, at..end)),
        }
    }
    html! {
        @for group in runs.chunk_by(|one, next| one.0.changed == next.0.changed) {
            @let spans = html! { @for (style, bytes) in group { (span(*style, &text[bytes.clone()])) } };
            @if group[0].0.changed { mark { (spans) } } @else { (spans) }
        }
        @if line.cut_bytes > 0 {
            span.aside { (ui::count(line.cut_bytes, "more byte")) " not shown" }
        } @else if line.unterminated && (line.old.is_none() || line.new.is_none()) {
            span.aside { "no newline at end of file" }
        }
    }
}

/// A name, with nothing in it that could make it read as another.
pub fn name(name: impl ToString) -> String {
    let shown = |character: char| match is_hidden(character) || character == '\t' {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    name.to_string().chars().map(shown).collect()
}

fn span(style: Style, text: &str) -> Markup {
    let class = match style.colour {
        Colour::Plain => None,
        Colour::String => Some("string"),
        Colour::Property => Some("property"),
        Colour::Type => Some("type"),
        Colour::Function => Some("function"),
        Colour::Constant => Some("constant"),
        Colour::Tag => Some("tag"),
        Colour::Keyword => Some("keyword"),
        Colour::Comment => Some("comment"),
    };
    html! {
        @match (style.hidden, class) {
            (Some('\r'), _) => span.invisible title="A carriage return" { "CR" },
            (Some(other), _) => span.invisible title="An invisible character" {
                (format!("U+{:04X}", u32::from(other)))
            },
            (None, Some(class)) => span class={ "syntax-" (class) } { (text) },
            (None, None) => (text),
        }
    }
}
