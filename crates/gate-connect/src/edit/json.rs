//! JSON, with comments and trailing commas.

use gate_files::JSONC;
use jsonc_parser::{ast, common::Ranged, parse_to_ast};
use serde_json::Value;

use super::{
    Cause, Splice, braces,
    outline::{Member, Node, Shape, indent, line_break, line_number},
};

pub fn outline(text: &str) -> Result<Node, Cause> {
    let parsed = parse_to_ast(text, &Default::default(), &JSONC).map_err(|error| {
        format!("it is not valid JSON at line {}", line_number(text, error.range().start))
    })?;
    Ok(parsed.value.map_or_else(|| Node::nothing(text), node))
}

fn node(value: ast::Value) -> Node {
    let span = value.start()..value.end();
    let member = |property: ast::ObjectProp| Member {
        key: property.name.start()..property.name.end(),
        name: property.name.into_string(),
        node: node(property.value),
    };
    let shape = match value {
        ast::Value::NullKeyword(_) => Shape::Scalar(Value::Null),
        ast::Value::BooleanLit(flag) => Shape::Scalar(flag.value.into()),
        ast::Value::NumberLit(number) => Shape::Scalar(number.value.into()),
        ast::Value::StringLit(text) => Shape::Scalar(text.value.into()),
        ast::Value::Array(array) => Shape::List(array.elements.into_iter().map(node).collect()),
        ast::Value::Object(map) => Shape::Map(map.properties.into_iter().map(member).collect()),
    };
    Node { span, shape }
}

/// `map` may also be null, or missing from an empty file.
pub fn insert(text: &str, map: &Node, name: &str, value: &Value) -> Vec<Splice> {
    let unit = braces::indent_unit(text);
    let lines = member(name, value, unit);
    if map.is_braced(text) {
        return braces::insert(text, map, &format!("\"{name}\": {value}"), Some(&lines));
    }
    let (object, at) = (object([lines], unit), map.span.start);
    let new = match map.span.is_empty() {
        true => format!("{}{object}\n", line_break(text, at)),
        false => object.replace('\n', &format!("\n{}", indent(text, at))),
    };
    vec![Splice { range: map.span.clone(), text: new }]
}

fn member(name: &str, value: &Value, unit: &str) -> String {
    let value = match value {
        Value::Object(fields) => {
            object(fields.iter().map(|(name, value)| member(name, value, unit)), unit)
        }
        value => one_line(value),
    };
    format!("\"{name}\": {value}")
}

fn object(members: impl IntoIterator<Item = String>, unit: &str) -> String {
    let body = members.into_iter().collect::<Vec<_>>().join(",\n");
    format!("{{\n{unit}{}\n}}", body.replace('\n', &format!("\n{unit}")))
}

/// It is also valid YAML.
pub fn one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", "))
        }
        value => value.to_string(),
    }
}
