//! What masking may not do to a reply or a blob. The rule for payloads is in the schema, since
//! every replay holds stored redactions to it.

use gate_facts::FileFacts;
use gate_schema::{BlobHash, Event, TranscriptEntry, events::changed_field};
use serde_json::Value;

const ENCODING: &str = "the encoding";
/// How the names of a reply's fields end, where a client acts on the value.
const BINDING: &[&str] = &["Id", "Ids", "Sha", "Hash"];
const BINDING_NAMES: &[&str] = &["id", "key", "branch", "commit", "tree", "decision", "status"];

/// A retry must get a reply that still parses, and that names the same things.
pub(super) fn in_reply(before: &[u8], after: &[u8]) -> Option<String> {
    let [Ok(before), Ok(after)] =
        [before, after].map(|it| serde_json::from_slice(it).map(without_code_ids))
    else {
        return Some(ENCODING.to_owned());
    };
    changed_field(&before, &after, &|path| {
        let name = path.last().copied().unwrap_or_default();
        let binds = BINDING_NAMES.contains(&name) || BINDING.iter().any(|end| name.ends_with(end));
        binds && !path.contains(&"metadata") || path.contains(&"signature")
    })
}

/// The id of a node of Memory spells a name from the source, and is masked with it.
fn without_code_ids(value: Value) -> Value {
    match value {
        Value::String(id) if id.starts_with("memory:") => Value::Null,
        Value::Array(items) => items.into_iter().map(without_code_ids).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (name, without_code_ids(field))).collect()
        }
        other => other,
    }
}

/// A blob must still be readable as what its event says it is.
pub(super) fn in_blob(event: &Event, hash: BlobHash, after: &[u8]) -> Option<String> {
    let is_readable = match event {
        Event::RunOutput(_) => gate_log_core::decode::<Vec<TranscriptEntry>>(after).is_ok(),
        Event::ContextCompiled(_)
        | Event::PlanProposed(_)
        | Event::ExpansionProposed(_)
        | Event::ScanRecorded(_) => serde_json::from_slice::<Value>(after).is_ok(),
        Event::FilesRecorded(it) if it.files.iter().any(|file| file.facts == Some(hash)) => {
            FileFacts::decode(after).is_ok()
        }
        _ => true,
    };
    (!is_readable).then(|| ENCODING.to_owned())
}

/// The path of the source file whose text or facts a blob is.
pub(super) fn source_of(event: &Event, hash: BlobHash) -> Option<&str> {
    let Event::FilesRecorded(recorded) = event else { return None };
    let file = recorded.files.iter().find(|file| file.text == hash || file.facts == Some(hash));
    file.map(|file| file.path.as_str())
}
