//! TOML.

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Field, Lines, MAX_DEPTH, Node, Unreadable, Value};

pub fn parse(text: &str) -> Result<Node, Unreadable> {
    let lines = Lines::of(text);
    let table = DeTable::parse(text).map_err(|error| {
        let line = error.span().map_or(1, |span| lines.at(span.start));
        Unreadable::at(line, format!("it is not valid TOML at line {line}"))
    })?;
    node(&Spanned::new(0..0, DeValue::Table(table.into_inner())), &lines, 0)
}

fn node(value: &Spanned<DeValue>, lines: &Lines, depth: usize) -> Result<Node, Unreadable> {
    let line = lines.at(value.span().start);
    if depth > MAX_DEPTH {
        return Err(Unreadable::too_deep(line));
    }
    let value = match value.get_ref() {
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => Value::Text(number.as_str().into()),
        DeValue::Float(number) => Value::Text(number.as_str().into()),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::Array(items) => {
            let items = items.iter().map(|item| node(item, lines, depth + 1));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let fields = table.iter().map(|(key, value)| {
                let (line, node) = (lines.at(key.span().start), node(value, lines, depth + 1)?);
                Ok(Field { key: key.get_ref().to_string(), line, node })
            });
            Value::Map(fields.collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { line, value })
}
