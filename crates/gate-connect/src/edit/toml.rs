//! TOML.

use std::ops::Range;

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::{
    Cause, Splice, braces,
    outline::{Member, Node, Shape, line_break, line_number, line_start, next_line},
};

pub fn outline(text: &str) -> Result<Node, Cause> {
    let table = DeTable::parse(text).map_err(|error| {
        let at = error.span().unwrap_or_default().start;
        format!("it is not valid TOML at line {}", line_number(text, at))
    })?;
    Ok(node(text, &DeValue::Table(table.into_inner()), 0..0))
}

fn node(text: &str, value: &DeValue, span: Range<usize>) -> Node {
    let shape = match value {
        DeValue::Boolean(flag) => Shape::Scalar((*flag).into()),
        DeValue::String(string) => Shape::Scalar(string.as_ref().into()),
        DeValue::Array(items) => {
            Shape::List(items.iter().map(|item| node(text, item.get_ref(), item.span())).collect())
        }
        DeValue::Table(table) => {
            let members = table.iter().map(|(key, value)| Member {
                name: key.get_ref().to_string(),
                key: key.span(),
                node: node(text, value.get_ref(), value.span()),
            });
            let mut members: Vec<_> = members.collect();
            members.sort_by_key(|member| member.key.start);
            Shape::Map(members)
        }
        _ => Shape::Scalar(text.get(span.clone()).into()),
    };
    Node { span, shape }
}

/// A new table goes at the end, where it can take no line from another.
pub fn insert(
    text: &str,
    map: &Node,
    key: Option<&str>,
    server: &str,
    entry: &Value,
) -> Option<Vec<Splice>> {
    let inline = |value| toml::Value::try_from(value).ok();
    if map.is_braced(text) {
        return Some(braces::insert(text, map, &format!("{server} = {}", inline(entry)?), None));
    }
    let gap = if text.is_empty() { "" } else { "\n" };
    let mut table = format!("{}{gap}[{}.{server}]\n", line_break(text, text.len()), key?);
    for (name, value) in entry.as_object()? {
        table += &format!("{name} = {}\n", inline(value)?);
    }
    Some(vec![Splice::insert(text.len(), table)])
}

/// Takes each line that holds a part of the member, wherever its tables are.
pub fn remove(text: &str, member: &Member) -> Vec<Splice> {
    let mut spans = vec![member.key.clone()];
    gather(&member.node, &mut spans);
    spans.sort_by_key(|span| span.start);
    let mut lines: Vec<Range<usize>> = Vec::new();
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        let (mut start, end) = (line_start(text, span.start), next_line(text, span.end));
        let above = line_start(text, start.saturating_sub(1));
        if text[start..].starts_with('[') && text[above..start].trim().is_empty() {
            start = above;
        }
        match lines.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => lines.push(start..end),
        }
    }
    lines.into_iter().map(Splice::delete).collect()
}

fn gather(node: &Node, spans: &mut Vec<Range<usize>>) {
    spans.push(node.span.clone());
    match &node.shape {
        Shape::Scalar(_) => {}
        Shape::List(items) => items.iter().for_each(|item| gather(item, spans)),
        Shape::Map(members) => members.iter().for_each(|member| gather(&member.node, spans)),
    }
}
