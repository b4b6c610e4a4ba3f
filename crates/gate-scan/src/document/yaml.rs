//! YAML, built from the parser's events so that aliases are paid for as they are expanded.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Field, MAX_DEPTH, Node, Unreadable, Value};

/// All that anchors and aliases may copy.
const MAX_COPIED_BYTES: usize = 512 << 10;

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Each with its height.
    anchors: HashMap<usize, (Node, usize)>,
    copied: usize,
}

pub fn parse(text: &str) -> Result<Node, Unreadable> {
    let mut builder =
        Builder { parser: Parser::new_from_str(text), anchors: HashMap::new(), copied: 0 };
    let mut document = Node::EMPTY;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(document),
            (Event::DocumentStart(_), line) => match (builder.node(0)?, &document.value) {
                (None | Some(Node { value: Value::Null, .. }), _) => {}
                (Some(node), Value::Null) => document = node,
                _ => return Err(Unreadable::at(line, "it holds more than one YAML document")),
            },
            _ => {}
        }
    }
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, u32), Unreadable> {
        match self.parser.next() {
            Some(Ok((event, span))) => Ok((event, span.start.line() as u32)),
            Some(Err(error)) => Err(invalid(error.marker().line() as u32)),
            None => Ok((Event::StreamEnd, 1)),
        }
    }

    /// None at the end of a list or a map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Unreadable> {
        let (event, line) = self.next()?;
        if depth > MAX_DEPTH {
            return Err(Unreadable::too_deep(line));
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => (scalar(&text, style), anchor),
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (Value::List(items.collect::<Result<_, _>>()?), anchor)
            }
            Event::MappingStart(anchor, _) => (Value::Map(self.fields(depth + 1)?), anchor),
            Event::Alias(anchor) => {
                let (node, height) = self.anchors.get(&anchor).ok_or_else(|| invalid(line))?;
                if depth + height > MAX_DEPTH {
                    return Err(Unreadable::too_deep(line));
                }
                return copy(node, &mut self.copied, line).map(Some);
            }
            _ => return Ok(None),
        };
        let node = Node { line, value };
        if anchor > 0 {
            self.anchors.insert(anchor, (copy(&node, &mut self.copied, line)?, height(&node)));
        }
        Ok(Some(node))
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<Field>, Unreadable> {
        let (mut fields, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(depth)? {
            let node = self.node(depth)?.ok_or_else(|| invalid(key.line))?;
            match key.text().unwrap_or_default() {
                "<<" => merged
                    .extend(node.items().iter().chain([&node]).flat_map(Node::fields).cloned()),
                name => fields.push(Field { key: name.into(), line: key.line, node }),
            }
        }
        if !merged.is_empty() {
            let mut seen: HashSet<_> = fields.iter().map(|field| field.key.clone()).collect();
            fields.extend(merged.into_iter().filter(|field| seen.insert(field.key.clone())));
        }
        Ok(fields)
    }
}

fn copy(node: &Node, copied: &mut usize, line: u32) -> Result<Node, Unreadable> {
    *copied += node.size();
    if *copied > MAX_COPIED_BYTES {
        let cause = format!("its aliases expand to more than {} KiB", MAX_COPIED_BYTES >> 10);
        return Err(Unreadable::at(line, cause));
    }
    Ok(node.clone())
}

fn height(node: &Node) -> usize {
    let children = node.items().iter().chain(node.fields().iter().map(|field| &field.node));
    children.map(|child| height(child) + 1).max().unwrap_or(0)
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    match (style, text) {
        (ScalarStyle::Plain, "" | "~" | "null" | "Null" | "NULL") => Value::Null,
        (ScalarStyle::Plain, "true" | "True" | "TRUE" | "yes") => Value::Bool(true),
        (ScalarStyle::Plain, "false" | "False" | "FALSE" | "no") => Value::Bool(false),
        _ => Value::Text(text.into()),
    }
}

fn invalid(line: u32) -> Unreadable {
    Unreadable::at(line, format!("it is not valid YAML at line {line}"))
}
