//! Every tool and route of the original Gate: its fields, its limits and its error codes.

mod client;
mod journey;
mod refusals;
mod surface;

use serde_json::{Value, json};

use client::{Client, Front};

#[test]
fn each_of_the_38_tools_keeps_its_fields_limits_and_codes() {
    assert_eq!(Call::all().filter(|call| call.is_tool).count(), 38);
    holds_through(Front::Mcp);
}

#[test]
fn each_route_keeps_its_fields_limits_and_codes() {
    holds_through(Front::Http);
}

fn holds_through(front: Front) {
    let mut client = Client::start(front);
    journey::travel(&mut client);
    let missed: Vec<_> = Call::all()
        .map(|call| call.name)
        .filter(|name| !client.inputs.contains_key(name))
        .collect();
    assert_eq!(missed, [""; 0], "the journey must make every call");
    refusals::meet(&mut client);
    let mut broken = Vec::new();
    for call in Call::all().filter(|call| call.is_tool || front == Front::Http) {
        for limit in call.limits.split_whitespace() {
            broken.extend(try_limit(&mut client, &call, limit));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

/// Gives what went otherwise. At a bound, a call may still be refused for what it asks, but not for that field's size.
fn try_limit(client: &mut Client, call: &Call, limit: &str) -> Vec<String> {
    let (field, range) = limit.split_at(limit.find(['"', '#', '[']).unwrap());
    let (least, most) = range[1..]
        .trim_end_matches(']')
        .split_once("..")
        .unwrap_or(("0", range[1..].trim_end_matches(']')));
    let (least, most): (usize, usize) = (least.parse().unwrap(), most.parse().unwrap());
    let is_in_url = client.sends_in_url(call, field);
    let value = |size: usize| match &range[..1] {
        "#" => json!(size),
        // A limit counts characters, not bytes.
        "\"" => json!("é".repeat(size)),
        _ => (0..size).map(|number| format!("n{number}")).collect::<Value>(),
    };
    // HTTP clamps this one, and cannot tell an empty text in a URL from none.
    let is_clamped = is_in_url && call.name == "activity_feed";
    let below =
        least.checked_sub(1).filter(|size| !(is_in_url && *size == 0 && range.starts_with('"')));
    let sizes = [
        (Some(least), false),
        (Some(most), false),
        (below, !is_clamped),
        (Some(most + 1), !is_clamped),
    ];
    let mut broken = Vec::new();
    for (size, is_past) in sizes {
        let Some(size) = size else { continue };
        let mut input = client.inputs[call.name].clone();
        input[field] = value(size);
        let refusal = client.attempt(call.name, input).err().unwrap_or_default();
        let message = refusal["message"].as_str().unwrap_or_default();
        let is_about_size = ["limit is", "at least", "blank", "whole number"]
            .iter()
            .any(|words| message.contains(words));
        let is_refused =
            refusal["code"] == "VALIDATION_FAILED" && message.starts_with(field) && is_about_size;
        broken.extend(
            (is_refused != is_past)
                .then(|| format!("{} with {field} at {size}: {message:.200}", call.name)),
        );
    }
    broken
}

struct Call {
    name: &'static str,
    is_tool: bool,
    method: &'static str,
    path: &'static str,
    /// Each field that has another name in a query, as `field=name&...`.
    renames: &'static str,
    status: u16,
    /// The field that holds the reply over MCP, if that is a list.
    list: Option<&'static str>,
    shape: &'static str,
    limits: &'static str,
}

impl Call {
    fn all() -> impl Iterator<Item = Self> {
        surface::CALLS.trim().lines().map(|line| {
            let [name, route, shape, limits] =
                line.split('|').map(str::trim).collect::<Vec<_>>()[..]
            else {
                panic!("{line}")
            };
            let [method, path, status] = route.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let (path, renames) = path.split_once('?').unwrap_or((path, ""));
            let (list, shape) =
                shape.split_once("[]").map_or((None, shape), |(list, shape)| (Some(list), shape));
            let (is_tool, name) = (name.starts_with('*'), name.trim_start_matches('*'));
            Self {
                name,
                is_tool,
                method,
                path,
                renames,
                status: status.parse().unwrap(),
                list,
                shape,
                limits,
            }
        })
    }

    fn named(name: &str) -> Self {
        Self::all().find(|call| call.name == name).unwrap_or_else(|| panic!("no call {name}"))
    }
}

/// `at` names the value in a failure.
fn assert_shape(value: &Value, shape: &str, at: &str) {
    if let Value::Array(items) = value {
        assert!(!items.is_empty(), "{at} is empty, so its shape is untested");
        return items.iter().for_each(|item| assert_shape(item, shape, at));
    }
    let fields =
        surface::SHAPES.lines().find_map(|line| line.strip_prefix(shape)?.strip_prefix(" ="));
    for field in fields.unwrap_or_else(|| panic!("no shape {shape}")).split_whitespace() {
        if let Some(included) = field.strip_prefix('+') {
            assert_shape(value, included, at);
            continue;
        }
        let (name, inner) = field.split_once(':').unzip();
        let name = name.unwrap_or(field);
        let found = value.get(name).unwrap_or_else(|| panic!("{at} lacks {name}: {value}"));
        inner.iter().for_each(|inner| assert_shape(found, inner, &format!("{at}.{name}")));
    }
}
