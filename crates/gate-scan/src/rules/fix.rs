//! How to keep a credential out of a config, in its client's own syntax.

use gate_clients::{Client, Reference};

use crate::{
    credentials::{Area, Held, State},
    text::words,
};

pub fn by_reference(client: &Client, server: &str, held: &Held) -> String {
    let (shape, place) = (&client.shape, &held.place);
    let variable = variable_for(server, held);
    if place.area == Area::InputDefault {
        return "Remove the input's `default`, so that the client asks for it.".into();
    }
    if let Some(syntax) = client.references.first() {
        let mut fix =
            format!("Write `{}` in its place, and set that variable.", syntax.to(&variable));
        if client.references.contains(&Reference::Input) {
            let input = Reference::Input.to(&variable.to_lowercase().replace('_', "-"));
            fix.push_str(&format!(
                " Or write `{input}`, and declare it in `inputs` with `\"password\": true`."
            ));
        }
        return fix;
    }
    let is_bearer =
        place.name == "bearer_token" || place.name.eq_ignore_ascii_case("authorization");
    let is_toml = shape.bearer_variable.is_some();
    let entry = match (
        place.area,
        shape.bearer_variable,
        shape.header_variables,
        shape.inherited_env,
    ) {
        (Area::Header | Area::Field, Some(field), ..) if is_bearer => {
            format!("{field} = \"{variable}\"")
        }
        (Area::Url, Some(field), ..) => format!("{field} = \"{variable}\""),
        (Area::Header, _, Some(field), _) => {
            format!("{field} = {{ \"{}\" = \"{variable}\" }}", place.name)
        }
        (.., Some(field)) if is_toml => format!("{field} = [\"{variable}\"]"),
        (.., Some(field)) => format!("{field}: [{variable}]"),
        _ => {
            return format!(
                "{} expands no references. Use the server's own sign-in, or start it from a script that sets {variable}.",
                client.label
            );
        }
    };
    let change = if place.area == Area::Env { "" } else { ", if the server can take it that way" };
    format!("Remove it, add `{entry}`, and set that variable{change}.")
}

fn variable_for(server: &str, held: &Held) -> String {
    let is_variable = |name: &&String| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if let State::Referenced { variable: Some(name), .. } = &held.state
        && is_variable(&name)
    {
        return name.clone();
    }
    let kind = held.kind.to_string().to_lowercase();
    // Such as the password inside `DATABASE_URL`.
    let is_part = kind.contains("password") && !held.place.name.to_lowercase().contains("pass");
    if let Some(name) = Some(&held.place.name)
        .filter(is_variable)
        .filter(|_| held.place.area == Area::Env && !is_part)
    {
        return name.clone();
    }
    let ending =
        ["password", "key", "secret"].into_iter().find(|it| kind.contains(it)).unwrap_or("token");
    let start = words(server)
        .filter(|word| word.is_ascii())
        .skip_while(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Vec::from_iter(start.take(4).chain([ending])).join("_").to_uppercase()
}
