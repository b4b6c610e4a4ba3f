//! A second implementation of `docs/log-format.md`, which shares no code with the first.

use base64::{Engine, engine::general_purpose::STANDARD};
use gate_log::{LogError, ReceiptState};
use serde_json::{Value, json};

use crate::toy::*;

const DOC: &str = include_str!("../../../../docs/log-format.md");
const GOLDEN: &str = "464d1e473de88030868a4c0ae7b72ddef7bf1c904dfd5d4e9972a6c19d9a585c";

fn hash(bytes: &[u8]) -> Vec<u8> {
    blake3::hash(bytes).as_bytes().to_vec()
}

fn origin(uuid: &[u8]) -> Vec<u8> {
    hash(&[b"gate.chain.v1\0", uuid].concat())
}

fn from_hex(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap().replace('-', "")).unwrap()
}

fn from_base64(value: &Value) -> Vec<u8> {
    STANDARD.decode(value.as_str().unwrap()).unwrap()
}

/// Of an event in the shape that an export gives it.
fn event_hash(previous: &[u8], uuid: &[u8], event: &Value) -> Vec<u8> {
    let text = |value: &Value| {
        let bytes = value.as_str().unwrap().as_bytes();
        [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
    };
    let number = |name: &str| event[name].as_i64().unwrap_or(0).to_be_bytes();
    let mut bytes = [b"gate.event.v1\0", previous, uuid, &number("sequence")].concat();
    bytes.extend(text(&event["type"]));
    bytes.extend(&number("version")[6..]);
    for field in ["type", "id", "client", "proof"] {
        bytes.extend(text(&event["actor"][field]));
    }
    bytes.extend(number("time"));
    bytes.extend(text(&event["correlation"]));
    bytes.extend(number("causation"));
    let receipt = &event["receipt"];
    if receipt.is_null() {
        bytes.extend([0, 0]);
    } else {
        bytes.extend(text(&receipt["state"]));
        bytes.extend(text(&receipt["key"]));
        bytes.extend(from_hex(&receipt["request"]));
        if receipt["state"] == "replied" {
            bytes.extend(hash(&from_base64(&receipt["reply"])));
        }
    }
    let blobs = event["blobs"].as_array().unwrap();
    bytes.extend((blobs.len() as u32).to_be_bytes());
    bytes.extend(blobs.iter().flat_map(from_hex));
    bytes.extend(hash(&from_base64(&event["payload"])));
    hash(&bytes)
}

#[test]
fn the_documented_example_has_the_golden_hash() {
    let uuid = 1u128.to_be_bytes();
    let example = json!({
        "sequence": 1, "type": "note.set", "version": 1,
        "actor": { "type": "reviewer", "id": "ada", "client": "cli", "proof": "terminal" },
        "time": 1_700_000_000_000i64, "correlation": "request-1", "causation": null,
        "receipt": {
            "key": "key-1", "request": hex::encode(hash(b"request")),
            "state": "replied", "reply": "e30=",
        },
        "blobs": [], "payload": "BwJoaQ==",
    });
    assert_eq!(hex::encode(event_hash(&origin(&uuid), &uuid, &example)), GOLDEN);
    assert!(DOC.contains(GOLDEN));

    let store = Fixture::empty();
    let written: Result<_, LogError> = store.log.write(|tx| {
        tx.append(HOME, &stamp(), &[set(7, "hi")])?;
        tx.seal(HOME, receipt("key-1", ReceiptState::Replied(b"{}".to_vec())))
    });
    written.unwrap();
    assert_eq!(store.events()[0].hash.to_string(), GOLDEN);
}

#[test]
fn an_export_verifies_as_documented() {
    let store = Fixture::with_history();
    store.log.export(PROJECT, &store.file("export")).unwrap();
    let text = std::fs::read_to_string(store.file("export")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [header, blob, events @ .., trailer] = &lines[..] else { panic!("too few lines") };
    let chain = "00000000-0000-0000-0000-000000000002";
    let expected =
        json!({"format": "gate-log", "version": 1, "chain": chain, "installation": false});
    assert_eq!(header["header"], expected);
    assert_eq!(hash(&from_base64(&blob["blob"]["content"])), from_hex(&blob["blob"]["hash"]));
    let uuid = from_hex(&header["header"]["chain"]);
    let mut head = origin(&uuid);
    for line in events {
        head = event_hash(&head, &uuid, &line["event"]);
        assert_eq!(head, from_hex(&line["event"]["hash"]));
    }
    assert_eq!(trailer["trailer"], json!({ "blobs": 1, "events": 5, "head": hex::encode(head) }));
}

#[test]
fn a_store_verifies_as_documented() {
    let store = Fixture::with_history();
    let db = store.sqlite();
    let id = db.pragma_query_value(None, "application_id", |row| row.get::<_, u32>(0));
    assert_eq!(id.unwrap(), 0x4761_7465);
    let sql = "SELECT uuid, head_hash FROM chains WHERE id = 1";
    let (uuid, stored_head): (Vec<u8>, Vec<u8>) =
        db.query_row(sql, [], |row| row.try_into()).unwrap();
    let mut select = db.prepare("SELECT * FROM events WHERE chain = 1 ORDER BY position").unwrap();
    let (mut rows, mut head) = (select.query([]).unwrap(), origin(&uuid));
    while let Some(row) = rows.next().unwrap() {
        let text = |name: &str| row.get_unwrap::<_, Option<String>>(name);
        let number = |name: &str| row.get_unwrap::<_, Option<i64>>(name);
        let bytes = |name: &str| row.get_unwrap::<_, Option<Vec<u8>>>(name).unwrap_or_default();
        let reply = match number("receipt_reply_size") {
            Some(size) => zstd::bulk::decompress(&bytes("receipt_reply"), size as usize).unwrap(),
            None => bytes("receipt_reply"),
        };
        let event = json!({
            "sequence": number("sequence"), "type": text("type"), "version": number("version"),
            "actor": {
                "type": text("actor_type"), "id": text("actor_id"),
                "client": text("actor_client"), "proof": text("actor_proof"),
            },
            "time": number("time"), "correlation": text("correlation"),
            "causation": number("causation"),
            "receipt": text("receipt_key").map(|key| json!({
                "key": key, "request": hex::encode(bytes("receipt_request")),
                "state": text("receipt_state"), "reply": STANDARD.encode(reply),
            })),
            "blobs": bytes("blobs").chunks(32).map(hex::encode).collect::<Vec<_>>(),
            "payload": STANDARD.encode(bytes("payload")),
        });
        head = event_hash(&head, &uuid, &event);
        assert_eq!(head, bytes("hash"));
    }
    assert_eq!(head, stored_head);
}

#[test]
fn a_digest_is_as_documented() {
    let row = |uuid: u128, count| {
        let one = 1u64.to_be_bytes();
        [&uuid.to_be_bytes()[..], &one, &[0], &one, &[count]].concat()
    };
    let expected = hash(&[b"gate.rows.v1\0".to_vec(), row(1, 1), row(2, 5)].concat());
    assert_eq!(Fixture::with_history().digests()["count"].0[..], expected);
}
