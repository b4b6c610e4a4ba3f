//! Input values that carry their limits in their type, and so in their JSON Schema.

use std::{borrow::Cow, ops::Deref};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// Text of `MIN` to `MAX` characters, with no NUL, trimmed of white space.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Text<const MIN: usize, const MAX: usize>(String);

impl<const MIN: usize, const MAX: usize> Text<MIN, MAX> {
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim();
        match text.chars().count() {
            0 if MIN > 0 => Err("must not be blank".to_owned()),
            length if length < MIN => Err(format!("must have at least {MIN} characters")),
            length if length > MAX => Err(too_long(length, MAX, "characters")),
            _ if text.contains('\0') => Err("must not hold a NUL character".to_owned()),
            _ => Ok(Self(text.to_owned())),
        }
    }

    pub fn into_string(self) -> String {
        self.0
    }

    /// None for empty text, which counts as not given.
    pub fn non_empty(self) -> Option<String> {
        Some(self.0).filter(|text| !text.is_empty())
    }
}

impl<const MIN: usize, const MAX: usize> Deref for Text<MIN, MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de, const MIN: usize, const MAX: usize> Deserialize<'de> for Text<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}

/// Up to `MAX` characters, kept exactly as they came.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Verbatim<const MAX: usize>(pub String);

impl<'de, const MAX: usize> Deserialize<'de> for Verbatim<MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        match text.chars().count() {
            length if length > MAX => Err(D::Error::custom(too_long(length, MAX, "characters"))),
            _ => Ok(Self(text)),
        }
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Int<const MIN: u64, const MAX: u64>(u64);

impl<const MIN: u64, const MAX: u64> Int<MIN, MAX> {
    pub fn clamped(number: u64) -> Self {
        Self(number.clamp(MIN, MAX))
    }

    pub fn get(self) -> u64 {
        self.0
    }

    pub fn as_usize(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }
}

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Int<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let number = serde_json::Value::deserialize(from)?.as_u64();
        let problem = || D::Error::custom(format!("must be a whole number from {MIN} to {MAX}"));
        number.filter(|number| (MIN..=MAX).contains(number)).map(Self).ok_or_else(problem)
    }
}

/// A list of up to `MAX` items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct List<T, const MAX: usize>(pub Vec<T>);

impl<T, const MAX: usize> Default for List<T, MAX> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const MAX: usize> Deref for List<T, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<const MIN: usize, const LENGTH: usize, const MAX: usize> List<Text<MIN, LENGTH>, MAX> {
    pub fn to_strings(&self) -> Vec<String> {
        self.iter().map(|text| text.to_string()).collect()
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let items = Vec::deserialize(from)?;
        match items.len() {
            length if length > MAX => Err(D::Error::custom(too_long(length, MAX, "items"))),
            _ => Ok(Self(items)),
        }
    }
}

fn too_long(length: usize, limit: usize, unit: &str) -> String {
    format!("has {length} {unit}, and the limit is {limit}")
}

/// For `deserialize_with` on an `Option<Option<T>>`, to tell null from a field left out.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

macro_rules! bounded_schema {
    ([$($generics:tt)+] $type:ty, |$generator:pat_param| $schema:tt) => {
        impl<$($generics)+> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

bounded_schema!([const MIN: usize, const MAX: usize] Text<MIN, MAX>,
    |_| { "type": "string", "minLength": MIN, "maxLength": MAX });
bounded_schema!([const MAX: usize] Verbatim<MAX>, |_| { "type": "string", "maxLength": MAX });
bounded_schema!([const MIN: u64, const MAX: u64] Int<MIN, MAX>,
    |_| { "type": "integer", "minimum": MIN, "maximum": MAX });
bounded_schema!([T: JsonSchema, const MAX: usize] List<T, MAX>,
    |generator| { "type": "array", "items": generator.subschema_for::<T>(), "maxItems": MAX });
