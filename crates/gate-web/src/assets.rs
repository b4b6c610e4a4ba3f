//! The styles, scripts and images, which are inside the binary.

use std::{borrow::Cow, fmt::Display, sync::LazyLock};

use gate_app::catalogue;
use gate_schema::Hash;
use serde_json::{Value, json};

macro_rules! asset {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name)))
    };
}

const EDITION_PREFIX: &str = "edition-";
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub struct Asset {
    pub bytes: Cow<'static, [u8]>,
    pub media_type: &'static str,
    /// Its address names this edition, so a browser need never ask for it again.
    pub is_immutable: bool,
}

impl Asset {
    pub fn etag(&self) -> String {
        format!("\"{:.32}\"", Hash::of(&self.bytes).to_string())
    }
}

/// The edition is a folder of the address, so that the files which this one imports have it too.
pub(crate) fn href(name: impl Display) -> String {
    format!("/assets/{EDITION_PREFIX}{}/{name}", edition())
}

/// Changes whenever any file does.
fn edition() -> String {
    fn digest() -> String {
        let hashes =
            EMBEDDED.iter().flat_map(|(name, _)| file(name)).map(|bytes| Hash::of(&bytes).0);
        format!("{:.16}", Hash::of(&hashes.flatten().collect::<Vec<_>>()).to_string())
    }
    static OF_THE_BINARY: LazyLock<String> = LazyLock::new(digest);
    if cfg!(debug_assertions) { digest() } else { OF_THE_BINARY.clone() }
}

/// `path` is under `/assets/`. A page from before an upgrade is given today's files.
pub fn asset(path: &str) -> Option<Asset> {
    let named = path.strip_prefix(EDITION_PREFIX).and_then(|rest| rest.split_once('/'));
    let name = named.map_or(path, |(_, name)| name);
    let media_type = match name.rsplit_once('.')?.1 {
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    let bytes = match path {
        "operations.json" => operations().to_string().into_bytes().into(),
        _ => file(name)?,
    };
    Some(Asset { bytes, media_type, is_immutable: named.is_some_and(|(its, _)| its == edition()) })
}

fn file(name: &str) -> Option<Cow<'static, [u8]>> {
    let embedded = || EMBEDDED.iter().find(|each| each.0 == name).map(|each| each.1.into());
    as_edited(name).map(Cow::from).or_else(embedded)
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
