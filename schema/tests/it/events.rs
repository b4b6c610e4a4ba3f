//! Each stored payload still means what it meant.

use gate_log_core::{Event as _, EventKind, decode, encode};
use gate_schema::{Event, TranscriptEntry, events};
use serde_json::{Value, json};

use crate::golden::{self, Sample};

fn encode_sample(kind: EventKind, json: &Value) -> Vec<u8> {
    let event = events::deserialize(kind.name, json).unwrap();
    let event = event.unwrap_or_else(|error| panic!("{json} is no {kind:?}: {error}"));
    assert_eq!(event.kind(), kind, "only a current version can be recorded");
    event.encode().unwrap()
}

fn file_name(kind: EventKind) -> String {
    format!("{}.v{}.json", kind.name, kind.version)
}

/// Whether `now` has everything that `then` had. An upcaster may add fields.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| keeps(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

/// A `None` or an empty list would leave the encoding of its content unpinned.
fn is_full(json: &Value) -> bool {
    match json {
        Value::Null => false,
        Value::Array(items) => !items.is_empty() && items.iter().all(is_full),
        Value::Object(fields) => !fields.is_empty() && fields.values().all(is_full),
        _ => true,
    }
}

#[test]
fn every_event_version_decodes_to_the_json_kept_beside_its_bytes() {
    for &kind in Event::KINDS {
        let name = format!("events/{}", file_name(kind));
        let samples = golden::samples(&name, |json| encode_sample(kind, json));
        assert!(is_full(&samples[0].json), "{name}: the first sample must fill every field");
        let changed = format!("{name}: a stored event changed its shape; add a version instead");
        for Sample { json, bytes } in samples {
            let event = Event::decode(kind.name, kind.version, &bytes).expect(&changed);
            if event.kind() == kind {
                assert_eq!(json!(event), json, "{changed}");
                assert_eq!(event.encode().unwrap(), bytes, "{changed}");
            } else {
                assert!(keeps(&json!(event), &json), "{name} is upcast to {}", json!(event));
            }
        }
    }
}

#[test]
fn no_event_version_that_has_samples_was_dropped() {
    let known: Vec<_> = Event::KINDS.iter().copied().map(file_name).collect();
    for file in golden::path("events").read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert!(known.contains(&name), "{name} is no longer read, and old logs may hold it");
    }
}

#[test]
fn a_transcript_blob_keeps_its_encoding() {
    type Transcript = Vec<TranscriptEntry>;
    let record =
        |json: &Value| encode(&serde_json::from_value::<Transcript>(json.clone()).unwrap());
    for Sample { json, bytes } in golden::samples("transcript.json", |json| record(json).unwrap()) {
        let entries: Transcript = decode(&bytes).unwrap();
        assert_eq!(json!(entries), json);
        assert_eq!(encode(&entries).unwrap(), bytes);
    }
}

#[test]
fn a_path_that_is_not_utf8_keeps_its_bytes() {
    let stored = [3, b'a', 0xff, b'z'];
    let path: gate_schema::BytePath = decode(&stored).unwrap();
    assert_eq!(path.0, stored[1..]);
    assert_eq!(encode(&path).unwrap(), stored);
}
