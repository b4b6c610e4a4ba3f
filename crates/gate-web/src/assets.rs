//! The styles, scripts and images, which are inside the binary.

use std::borrow::Cow;

use gate_app::catalogue;
use gate_schema::Hash;
use serde_json::{Value, json};

macro_rules! asset {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name)))
    };
}

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub struct Asset {
    pub bytes: Cow<'static, [u8]>,
    pub media_type: &'static str,
}

impl Asset {
    pub fn etag(&self) -> String {
        format!("\"{:.32}\"", Hash::of(&self.bytes).to_string())
    }
}

/// `name` is the path under `/assets/`.
pub fn asset(name: &str) -> Option<Asset> {
    let media_type = match name.rsplit_once('.')?.1 {
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    let embedded = || EMBEDDED.iter().find(|each| each.0 == name).map(|each| each.1.into());
    let bytes = match name {
        "operations.json" => operations().to_string().into_bytes().into(),
        _ => as_edited(name).map(Cow::from).or_else(embedded)?,
    };
    Some(Asset { bytes, media_type })
}

/// A debug build prefers the source file, so that an edit shows with no compile.
fn as_edited(name: &str) -> Option<Vec<u8>> {
    if !cfg!(debug_assertions) || name.split('/').any(|part| part.starts_with('.')) {
        return None;
    }
    std::fs::read(format!("{}/assets/{name}", env!("CARGO_MANIFEST_DIR"))).ok()
}

/// What a script needs to call an operation by its name.
fn operations() -> Value {
    let routed = catalogue::operations().iter().filter_map(|operation| {
        let route = operation.route?;
        let described = json!({
            "method": route.method,
            "path": route.path,
            "bodyField": route.body_field,
            "renames": Value::from_iter(route.renames.iter().copied()),
        });
        Some((operation.name, described))
    });
    routed.collect()
}
