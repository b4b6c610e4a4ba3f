//! JSON, with comments and trailing commas.

use gate_files::JSONC;
use jsonc_parser::{ast, common::Ranged, errors::ParseErrorKind, parse_to_ast};

use super::{Field, Lines, MAX_DEPTH, Node, Unreadable, Value};

pub fn parse(text: &str) -> Result<Node, Unreadable> {
    let lines = Lines::of(text);
    let parsed = parse_to_ast(text, &Default::default(), &JSONC).map_err(|error| {
        let line = lines.at(error.range().start);
        match error.kind() {
            ParseErrorKind::NestingDepthExceeded => Unreadable::too_deep(line),
            _ => Unreadable::at(
                line,
                format!("it is not valid JSON at line {line}, column {}", error.column_display()),
            ),
        }
    })?;
    parsed.value.map_or(Ok(Node::EMPTY), |value| node(value, &lines, 0))
}

fn node(value: ast::Value, lines: &Lines, depth: usize) -> Result<Node, Unreadable> {
    let line = lines.at(value.start());
    if depth > MAX_DEPTH {
        return Err(Unreadable::too_deep(line));
    }
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
        ast::Value::NumberLit(number) => Value::Text(number.value.into()),
        ast::Value::StringLit(text) => Value::Text(text.value.into()),
        ast::Value::Array(array) => {
            let items = array.elements.into_iter().map(|item| node(item, lines, depth + 1));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        ast::Value::Object(object) => {
            let fields = object.properties.into_iter().map(|property| {
                let line = lines.at(property.range.start);
                let node = node(property.value, lines, depth + 1)?;
                Ok(Field { key: property.name.into_string(), line, node })
            });
            Value::Map(fields.collect::<Result<_, _>>()?)
        }
    };
    Ok(Node { line, value })
}
