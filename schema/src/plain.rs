//! Keeping people's and agents' text from acting on a terminal.

use std::fmt::Write;

/// Controls, and the marks that reorder or break a line.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// JSON lets through some characters that a terminal obeys. This escapes them too.
pub fn terminal_safe_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'.. if is_unsafe(character) => {
                _ = write!(safe, "\\u{:04x}", u32::from(character))
            }
            _ => safe.push(character),
        }
    }
    safe
}
