//! Reads `.env` files as loosely as their many dialects need. It expands nothing and never fails.

/// Each name with its value as written, less quotes and comment. A line that is commented out counts too.
pub fn entries(text: &str) -> Vec<(&str, &str)> {
    let mut entries = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let (line, mut next) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some((name, value)) = line.split_once('=') {
            let value = value.trim_start();
            let in_quotes = quoted(&rest[line.len() - value.len()..]).filter(|_| !value.is_empty());
            let value = match in_quotes {
                Some((value, after)) => {
                    next = after;
                    value
                }
                None => value
                    .split(" #")
                    .next()
                    .unwrap_or(value)
                    .trim_end()
                    .trim_start_matches(['"', '\'']),
            };
            entries.extend(name.split_whitespace().next_back().map(|name| (name, value)));
        }
        rest = next;
    }
    entries
}

/// The content of the quotes that `text` starts with, which may span lines, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let inside = &text[1..];
    let mut escaped = false;
    inside.split_once(|c: char| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped && quote == '"';
        closes
    })
}
