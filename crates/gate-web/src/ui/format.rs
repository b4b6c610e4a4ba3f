//! Numbers and times, as people read them.

use gate_schema::{ChangeSize, ObjectId, Timestamp, Usage, Usd};
use maud::{Markup, html};

/// "1 step", "2,000 steps".
pub fn count(amount: impl TryInto<u64>, noun: &str) -> String {
    let amount = amount.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(amount), if amount == 1 { "" } else { "s" })
}

pub fn number(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

/// One of the catalogue's words, as a label.
pub fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        0 => format!("{millis} ms"),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 if seconds % 60 == 0 => format!("{}m", seconds / 60),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// "5m ago". The browser keeps it current, and shows the local time on hover.
pub fn ago(time: Timestamp, now: Timestamp) -> Markup {
    let words = match now.millis_since(time) / 60_000 {
        0 => "just now".to_owned(),
        minutes @ ..60 => format!("{minutes}m ago"),
        minutes @ ..1440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    };
    html! { time datetime=(time) data-ago { (words) } }
}

/// From `start` to `end`. With no end, the browser keeps counting.
pub fn elapsed(start: Timestamp, end: Option<Timestamp>, now: Timestamp) -> Markup {
    let words = duration(end.unwrap_or(now).millis_since(start));
    html! { span data-since=[end.is_none().then_some(start)] { (words) } }
}

/// None if the provider reported no cost.
pub fn cost(usage: Usage) -> Option<String> {
    usage.cost_micros.map(|micros| Usd { micros }.to_string())
}

pub fn commit(id: ObjectId) -> Markup {
    html! { code.sha title=(id) { (id.short()) } }
}

pub fn change(size: ChangeSize) -> Markup {
    html! {
        span.change {
            span.added { "+" (number(size.additions)) } " "
            span.removed { "−" (number(size.deletions)) }
        }
    }
}

/// A hint of Gate's, whose `backticks` mark code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A program's output, without its colour codes.
pub fn plain(output: &str) -> String {
    anstream::adapter::strip_str(output).to_string()
}

/// Controls, and the characters that have no width or reorder their neighbours.
pub fn is_hidden(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}'
            | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{3164}' | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}')
}
